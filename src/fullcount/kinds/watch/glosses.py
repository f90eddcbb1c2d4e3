"""Have the language model put a Chinese rule into English, once, for the English entailment model.

That model is the stronger one by far, also on Chinese speech, but it cannot read a Chinese claim.
"""

from collections.abc import Iterable
from typing import Any

from fullcount.core.errors import OutageError, RejectedError
from fullcount.core.model import Json, Message, Prefix, Request
from fullcount.engine.loop import Performer, Policy, ask
from fullcount.engine.tools import closed_object
from fullcount.kinds.watch import quotes, wording
from fullcount.kinds.watch.rules import Rule
from fullcount.models import cache, progress

# For each part of a rule, its English. That is empty where the model gave none.
Glosses = dict[str, str]

_WORKED = {
    "我向客人推荐招牌菜": "I recommend the house special to a guest",
    "只是开玩笑": "just joking",
    "装修或搬家": "renovation or moving house",
    "我说别人的孩子不听话": "I say that someone else's child is naughty",
}
_INSTRUCTIONS = "Translate each phrase into plain English, in the present tense."
PREFIX = Prefix.of(_INSTRUCTIONS, ((said, {"english": one}) for said, one in _WORKED.items()))
_SCHEMA = Json(closed_object({"english": {"type": "string"}}))
_MOST_TOKENS = 96


def complete(known: Glosses, rules: Iterable[Rule], performer: Performer) -> None:
    """Add what `known` lacks. If the model does not answer, the rest is left for the next time."""
    parts = missing(known, rules)
    for part in progress.track(parts, len(parts), "Putting the rules into English, once"):
        if (found := _english(part, performer)) is None:
            return
        known[part] = found


def missing(known: Glosses, rules: Iterable[Rule]) -> list[str]:
    """The rules' Chinese parts that have no English yet. Given words are never translated."""
    parts: list[str] = []
    for read in (wording.read(rule.text) for rule in rules if not rule.off):
        parts += [one.text for one in read.triggers if not one.words]
        parts += [one.text for one in read.exceptions]
    return [part for part in dict.fromkeys(parts) if quotes.has_chinese(part) and part not in known]


def _english(part: str, performer: Performer) -> str | None:
    """None if the model is out or late. One that has a digest is asked only once, ever."""
    try:
        digest = performer.describe().digest
    except OutageError:
        return None
    key = ["gloss", digest, PREFIX.digest, part]
    if digest and isinstance(known := cache.recall(key), str):
        return known
    request = Request(PREFIX, (Message("user", part),), _SCHEMA, _MOST_TOKENS)
    outcome = performer.perform(ask(request, _accept, lambda: "", Policy()), part)
    if digest and outcome.ok:
        cache.note(key, outcome.output)
    return None if outcome.cause in ("outage", "deadline") else str(outcome.output)


def _accept(reply: dict[str, Any]) -> str:
    english = reply.get("english")
    if not isinstance(english, str) or not english.strip(" .") or quotes.has_chinese(english):
        raise RejectedError('"english" must be the phrase in English')
    return english.strip(" .")
