"""What a user's examples add: their own wording for a built-in intent, or for doing nothing."""

from collections.abc import Sequence
from typing import Any

from fullcount.core.case import Case
from fullcount.core.text import identity
from fullcount.kinds.home import clauses, matching
from fullcount.kinds.home.intents import TARGETLESS
from fullcount.kinds.home.names import Names
from fullcount.kinds.home.reading import Reading
from fullcount.kinds.home.request import DeclinedError, Request, Wanted, Wish
from fullcount.kinds.intent.resolver import Description

_Key = tuple[str, ...]


class Taught:
    """An example holds for its sentence, whatever polite words are added. One that names its
    target also holds for any other target: "zap the desk lamp" teaches "zap the fan"."""

    def __init__(self, examples: Sequence[Case], names: Names) -> None:
        self._names = names
        self._sentences: dict[_Key, Case] = {}
        self._wordings: dict[_Key, Wish] = {}
        for example in examples:
            said, calls = Reading(example.text, names), example.expected["calls"]
            self._sentences[_key(said, with_target=True)] = example
            wanted = clauses.wanted(said.pieces)
            if len(calls) == 1 and wanted.terms and (targets := set(calls[0]["targets"])):
                is_named = targets <= matching.match(names, wanted, set(names.home.thing)).ids
                if is_named and any(piece.is_unknown for piece in said.pieces):
                    wish = Wish(intent=calls[0]["intent"], slots=calls[0]["slots"])
                    self._wordings[_key(said, with_target=False)] = wish

    def requests(self, said: Reading) -> list[Request] | None:
        if not self._sentences:
            return None
        if example := self._sentences.get(_key(said, with_target=True)):
            if not example.expected["calls"]:
                reason = example.expected["declined"] or "not_a_command"
                raise DeclinedError(reason, "an example says to do nothing")
            return [self._request(call) for call in example.expected["calls"]]
        wish, wanted = (
            self._wordings.get(_key(said, with_target=False)),
            clauses.wanted(said.pieces),
        )
        return [Request(wish, wanted)] if wish and wanted.terms else None

    def _request(self, call: dict[str, Any]) -> Request:
        wish, targets = Wish(intent=call["intent"], slots=call["slots"]), call["targets"]
        if any(one not in self._names.home.thing for one in targets):
            raise DeclinedError("unknown", "an example names a thing that the home no longer has")
        if call["intent"] in TARGETLESS or not targets:
            return Request(wish)
        return Request(wish, Wanted(known=Description(targets, is_all=True)))


def _key(said: Reading, with_target: bool) -> _Key:
    kept = (p for p in said.pieces if not p.is_empty and (with_target or not p.terms))
    return tuple(identity(said.quote([piece])) for piece in kept) or (identity(said.text),)
