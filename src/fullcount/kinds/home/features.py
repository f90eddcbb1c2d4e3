"""What the learned reader sees of each span. Fitting and reading both go through this."""

import functools
import zlib
from collections.abc import Iterable

from fullcount.commands.tagging import Span
from fullcount.kinds.home.names import HouseNames

# The verbs that a command can have; then the requests that patterns and templates fill in; then a
# target with nothing asked of it, a request that a home cannot serve, and no request at all.
COMMANDS = (
    "on", "off", "toggle", "open", "close", "lock", "unlock", "stop", "pause", "resume", "next",
    "previous", "mute", "unmute", "dock", "up", "down", "set", "ask",
)  # fmt: skip
VERBS = (*COMMANDS, "timer", "list", "search", "announce", "topic", "bare", "other", "talk")
# The sort of thing that a command is about, even if it names none.
SORTS = (
    "any", "light", "tint", "player", "climate", "fan", "cover", "lock", "vacuum", "mower",
    "humidifier", "coffee",
)  # fmt: skip
# What a span does in its sentence. "when" is a time or a condition.
ROLES = ("other", "target", "value", "when", "aside")

_KEPT_WORDS = 2_000
_GRAM_SIZES = (3, 5)
_LONGEST_SPELT = 24


@functools.lru_cache(_KEPT_WORDS)
def of_words(words: tuple[str, ...], language: str) -> tuple[str, ...]:
    """Runs of letters are shared between languages, so that related ones learn together."""
    found = []
    for word in words:
        edged = f"<{word[:_LONGEST_SPELT]}>"
        found += [f"{language} {word}", f"{language} {edged[:5]}*"]
        found += [edged[at : at + n] for n in _GRAM_SIZES for at in range(len(edged) - n + 1)]
    return tuple(found)


def of_span(span: Span, names: HouseNames) -> list[str]:
    """What the pack and the home know of it, in terms that are the same in every language."""
    found = sorted("color" if cue.startswith("color:") else cue for cue in span.cues)
    found.append("cues " + " ".join(found))
    for term in span.terms:
        found.append(term.group if term.kind and term.group else (term.group or "word")[:4])
        found += ["plural"] if term.is_plural else []
        found += ["in a place's name"] if names.areas.having.get(term.stems[-1]) else []
    found += {f"whole {one.partition('.')[0]}" for one in sorted(span.spelt)[:3]}
    if len(span.terms) == 1 and not span.spelt:
        found += [f"part {one}" for one in names.domains_with(span.terms[0].stems[-1])]
    if span.number is not None:
        found += ["number", f"number {min(int(abs(span.number)).bit_length(), 10)}"]
    flags = {"unknown": span.is_unknown, "length": span.seconds, "pause": span.is_after_pause}
    return [*found, *(name for name, is_so in flags.items() if is_so)]


def of_text(language: str, is_asked: bool, follows: bool) -> list[str]:
    """`follows` is whether the conversation has had a turn before."""
    return [f"in {language}", *["?"] * is_asked, *["follows"] * follows]


def keys(features: Iterable[str], mark: str) -> list[int]:
    """`mark` keeps what is known of a span apart from a run of letters that is spelt the same."""
    return [zlib.crc32(f"{mark}{one}".encode()) for one in features]
