"""Tell a request from a text that only talks about one, by English function words.

An encoder puts "unlock it", "never unlock it" and "I unlocked it" close together. Grammar keeps
them apart, whatever the verb.
"""

import re
from collections.abc import Sequence
from typing import Literal

Mood = Literal["plain", "negated", "unwanted", "question", "report"]
MARKED: tuple[Mood, ...] = ("negated", "unwanted", "question", "report")

# Words that open a request without saying anything.
LEAD_IN = re.compile(
    r"(?:(?:please|hey|hi|ok|okay|oh|so|well|just|now|and|but|then|also|actually|um|uh|er"
    r"|no(?! need| reason)|wait"
    r"|go ahead and|try and|be a \w+ and|do me a favou?r and|whatever you do) )*"
)
# Words that open no command, though an example may start with them.
NOT_VERBS = frozenset((
    "a", "an", "the", "my", "our", "your", "his", "her", "it", "its", "i", "me", "we", "you",
    "that", "this", "some", "as", "and", "but", "so", "like", "which", "because", "before", "for",
    "with", "when", "not", "in", "on", "at", "please", "now",
))  # fmt: skip
_ASKS = (
    r"(?:can|could|would|will) (?:you|u)|(?:can|could|may) (?:i|we) (?:have|get|hear)"
    r"|why (?:dont you|not)|(?:how|what) about|is it possible|do you (?:mind|think you)"
    r"|are you able|(?:if|hoping) you (?:could|would|can)|(?:dont|do not) forget|^never mind"
    r"|(?:if|hope) you dont mind"
)
_ASKS_ANYWHERE = re.compile(rf"\b(?:{_ASKS})\b")
_OPENS_WITH_ASKING = re.compile(rf"(?:{_ASKS})\b")
_NEGATED = re.compile(
    r"^(?:dont|do not|never|avoid|refrain|lets not)\b"
    r"|(?<!\bi )(?<!\bwe )(?<!\bthey )\b(?:dont|do not|never)\b"
    r"|\b(?:no need|not to|no reason|under no|on no account|mustnt|must not|shouldnt|should not"
    r"|neednt|better not|rather not|rather you didnt|(?:you|please|lets) not|want you to not)\b"
    r"|\b(?:dont|do not|didnt|did not|never) (?:\w+ )?(?:want|need|ask|asked|tell|told) you\b"
    r"|\b(?:dont|do not) want (?:\w+ ){1,4}\w+ed\b|\b(?:didnt|did not|never) (?:say|said)\b"
)
_UNWANTED = re.compile(
    r"^(?:i|we) (?:really )?(?:dont|do not|no longer) (?:want|need|like|feel like)\b"
)
_PERSON = r"(?:i|we|you|he|she|they|it|someone|somebody|anyone|anybody|people)"
_QUESTION = re.compile(
    r"^(?:is|isnt|are|arent|was|wasnt|were|am|did|didnt|does|doesnt|has|hasnt|should|shall|why"
    r"|when(?! (?:you|u) )|who|whos|whose|what|whats|which|where|wheres|how|hows|suppose|imagine"
    rf"|(?:do|have|havent) {_PERSON}\b(?<!have it)|(?:will|would|can|could) (?!you|u |i |we )"
    r"|if (?!you|its|it is|possible))\b"
)
_INDIRECT_QUESTION = re.compile(
    r"\b(?:tell me|know|check|see|wonder|wondering|find out|explain) (?:if|whether|how|why)\b"
    r"(?! you)|\b(?:is|was) it (?:\w+ed|on|off|open)$"
)
_IRREGULAR_PAST = (
    "was|were|had|did|didnt|went|got|left|made|took|gave|kept|ran|said|told|saw|came|forgot|lost"
    "|broke|bought|heard|woke|lit|shut|put|set|cut|let|hit|thought|found|felt|sent|spent|slept"
)
_OTHERS = r"(?:he|she|they|someone|somebody|nobody|everyone|(?:my|our|his|her|their) (?:\w+ )?\w+)"
_ADVERB = r"(?:(?:just|already|once|finally|also|accidentally|have|has|had) )*"
_PAST = rf"(?:(?!wanted|wondered|needed|hoped)\w+[^e\W]ed|{_IRREGULAR_PAST})"
_REPORT = re.compile(
    rf"^(?:i|ive|we|weve|you|youve|he|hes|she|shes|they|theyve|someone|somebody) {_ADVERB}{_PAST}\b"
    r"(?! (?:hoping|wondering))"
    rf"|^(?:my|our|his|her|their|the) (?:\w+ ){{1,2}}{_ADVERB}(?:\w+[^e\W]ed|was|were|left|went"
    r"|kept|got|came|had) (?:the|my|our|it|a|on|off|up|down|left|all)\b"
    r"|^(?:ill|i will|we will|i might|we might|i may|(?:im|i am|we are) (?:going to|gonna))"
    r" (?!have|need|take|be|want|bed|sleep|the)"
    rf"|^(?:i|we|you|{_OTHERS}) (?:always|usually|often|sometimes|normally|never|used to|forgot)\b"
    r"|^(?:he|she|they|hes|shes|theyre|theyll) \w"
    r"|(?<!from )\b(?:yesterday|last (?:night|week|month|year|time))$|\b(?:ago|myself)$"
)
# What follows one of these is the request; what comes before only gives its reason.
_TURN = re.compile(
    r" (?:so|please|now) (?!i |we |it |they |the |that )\w+ \w"
    r"|(?<!^i)(?<!^we) (?!and |then )\w+ (?:on|off|up|down|open) \w+(?<!ed) (?:it|them)\b"
)


def mood(words: Sequence[str]) -> Mood:
    # Without apostrophes, which recognisers drop. "We're" must not turn into "were".
    text = " ".join(words).replace("we're", "we are").replace("'", "")
    text = text[LEAD_IN.match(text).end() :]  # type: ignore[union-attr]
    if _NEGATED.search(_ASKS_ANYWHERE.sub("you", text)):
        return "negated"
    if _UNWANTED.match(text) and not (_ASKS_ANYWHERE.search(text) or _TURN.search(text)):
        return "unwanted"
    if asked := _OPENS_WITH_ASKING.match(text):
        return "question" if _INDIRECT_QUESTION.search(text, asked.end()) else "plain"
    if _ASKS_ANYWHERE.search(text):
        return "plain"
    if _QUESTION.match(text) or _INDIRECT_QUESTION.search(text):
        return "question"
    return "report" if _REPORT.search(text) and not _TURN.search(text) else "plain"
