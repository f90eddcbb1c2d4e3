"""English wording under which acting now, on what was named, would be wrong."""

import re
from collections.abc import Sequence

# These reach over every command in a text.
WHOLE_TEXT = ("excepting", "taken back")
# An intent that takes a time or a duration has a use for this one.
LATER = "for later"

_UNIT = r"(?:sec(?:ond)?|min(?:ute)?|hour)s?"
_PATTERNS = {
    "excepting": r"\b(?:except|apart from|other than|besides|excluding)\b"
    r"|\b(?:all|every|everything|everywhere|anything) (?:\w+ ){0,4}but\b",
    "taken back": r"\w+ \w+ (?:.* )?(?:never mind|nevermind|just kidding|only joking"
    r"|forget (?:it|that)|(?:cancel|scratch) that"
    r"|no wait|wait no|actually (?:no|dont)|i meant?|no (?:the|not))\b",
    LATER: rf"\b(?:in|after) (?:(?:\d\S*|an?|half|quarter|of|few|couple|about) )+{_UNIT}\b"
    r"|\bat (?:\d+:\d\d|\d+ (?:\d\d )?(?:am|pm|oclock)|noon|midnight|sunset|sunrise)\b"
    r"|\bat (?:[1-9]|1[0-2])(?: \d\d)?$|(?<!for )\btomorrow(?: \w+)?$|^tomorrow\b"
    r"|\b(?:later|remind me|(?:when|once|after) (?:i|we))\b",
    "a statement": r"^(?:the|my|our) (?:\w+ ){1,3}(?:is|are) (?:still |already |now )?"
    r"(?:on|off|open|shut|\w+ed)(?: again| now| already)?$",
}
_COMPILED = {name: re.compile(pattern) for name, pattern in _PATTERNS.items()}
ALL = tuple(_PATTERNS)


def hedges(words: Sequence[str]) -> tuple[str, ...]:
    text = " ".join(words).replace("'", "")
    return tuple(name for name, pattern in _COMPILED.items() if pattern.search(text))
