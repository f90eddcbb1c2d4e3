"""Take the labels that say who speaks out of a transcript's text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fullcount.core.speech import Final, Partial

# Forms that speech never has: "[SPEAKER_00]:", "SPEAKER_00:" and "(speaker 1)" from Whisper's
# tools, and ">> Name:" or a bare ">>" from broadcast and automatic captions.
_CERTAIN = re.compile(
    r"\[(?P<a>[^\]]{1,60})\]:\s*|[\[(]?(?P<b>(?i:speaker)[ _]?\w{1,3})[\]):]+\s*"
    r"|>>+\s*(?:(?P<c>[^:.!?]{1,60}):\s+)?"
)
# "Name: " from Zoom and "(Name) " from Meet. Speech can open so too: "Note: ...", "(laughs) ...".
_LIKELY = (re.compile(r"([^:：!?]{1,60})(?::\s+|：)"), re.compile(r"\(([^()]{1,60})\)\s+"))
_MOST_NAME_WORDS = 6


def named(heard: Sequence[Partial | Final]) -> Iterator[Partial | Final]:
    """A line with no label goes on with the speaker before it."""
    lines = [one.text for one in heard if isinstance(one, Final) and one.text]
    likely = next(filter(None, (_labels(form, lines) for form in _LIKELY)), {})
    speaker, turns = None, 0
    for one in heard:
        if not isinstance(one, Final):
            yield one
        elif found := _CERTAIN.match(one.text) or likely.get(one.text):
            turns += 1
            speaker = next(filter(None, found.groups()), f"turn {turns}").strip()
            yield replace(one, text=one.text[found.end() :], speaker=speaker)
        else:
            yield replace(one, speaker=speaker)


def _labels(form: re.Pattern[str], lines: Sequence[str]) -> dict[str, re.Match[str]]:
    """By the line that has each. A tool that writes labels writes them on most lines."""
    found = [match for line in lines if (match := form.match(line))]
    uses = Counter(match[1] for match in found)
    labels = [match for match in found if _is_a_name(match[1], uses[match[1]])]
    return {match.string: match for match in labels} if 2 * len(labels) > len(lines) else {}


def _is_a_name(text: str, uses: int) -> bool:
    """One that is not written with capitals has to come again."""
    parts = text.split()
    return len(parts) <= _MOST_NAME_WORDS and (uses > 1 or not any(p[0].islower() for p in parts))
