"""What a user's examples add: their own wording for a built-in intent, or for doing nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from fullcount.commands import lexicon, resolver
from fullcount.commands.tagging import Span, Tagged, target_of
from fullcount.commands.target import Description, Target
from fullcount.core.case import Case
from fullcount.core.text import identity
from fullcount.kinds.home.frame import Action, DeclinedError, Form, Frame
from fullcount.kinds.home.intents import sort_of
from fullcount.kinds.home.names import HouseNames

_Words = tuple[str, ...]


class _Key(NamedTuple):
    words: _Words
    # The speaker's area, and the turn before, where the example holds only with those.
    area: str | None
    after: str | None


class Taught:
    """An example holds for its sentence, whatever polite words are added. One that names its
    target also holds for other things of the same sort."""

    def __init__(self, examples: Sequence[Case], names: HouseNames) -> None:
        self._names = names
        self._sentences: dict[_Key, Case] = {}
        self._wordings: dict[_Words, list[Action]] = {}
        # One in the language that is spoken comes last, and so replaces one in another.
        for example in sorted(examples, key=self._is_in_language):
            self._add(example)

    def frames(self, said: Tagged, speaker: str | None, after: str | None) -> list[Frame] | None:
        """`after` is the text of the turn before, if the conversation is still open."""
        if not self._sentences:
            return None
        words, turns = _words(said, with_target=True), (after and identity(after), None)
        for key in (_Key(words, area, turn) for turn in turns for area in (speaker, None)):
            if example := self._sentences.get(key):
                return self._frames(example)
        target, known = _target(said), self._names.home.thing
        actions = self._wordings.get(_words(said, with_target=False), []) if target.terms else []
        named = resolver.match(self._names, target, set(known)).ids if actions else set()
        sorts = {sort_of(known[one].kind) for one in named}
        action = next((one for one in reversed(actions) if one.worded_for in sorts), None)
        return [Frame(action, target, frozenset({Form.BY_ANALOGY}))] if action else None

    def follows(self, said: Tagged, after: str | None) -> bool:
        """Whether it was taught as what follows that turn, such as the answer to its question."""
        key = _words(said, with_target=True), after and identity(after)
        return bool(after) and any((one.words, one.after) == key for one in self._sentences)

    def _is_in_language(self, example: Case) -> bool:
        language = example.meta.get("lang")
        return bool(language) and lexicon.of(str(language)) is self._names.lexicon

    def _add(self, example: Case) -> None:
        names, calls = self._names, example.expected["calls"]
        said, earlier = Tagged(example.text, names), example.meta.get("earlier")
        target, area = _target(said), example.meta.get("area")
        targets = {one for call in calls for one in call["targets"]}
        named = resolver.match(names, target, names.every).ids if target.terms else set()
        # The room matters only where the words alone do not tell which things are meant.
        is_local = area is not None and bool(targets) and named != targets
        room = (
            next(iter(resolver.speaker_areas(names.home, str(area))), str(area))
            if is_local
            else None
        )
        after = identity(earlier[-1]) if earlier else None
        self._sentences[_Key(_words(said, with_target=True), room, after)] = example
        is_wording = any(span.is_unknown for span in said.spans) and not earlier
        if is_wording and len(calls) == 1 and targets and targets <= named:
            sort = sort_of(min(targets).partition(".")[0])
            action = replace(_action(calls[0]), worded_for=sort)
            self._wordings.setdefault(_words(said, with_target=False), []).append(action)

    def _frames(self, example: Case) -> list[Frame]:
        if not example.expected["calls"]:
            reason = example.expected["declined"] or "not_a_command"
            raise DeclinedError(reason, "an example says to do nothing")
        calls = example.expected["calls"]
        if not all(self._names.every.issuperset(call["targets"]) for call in calls):
            raise DeclinedError("unknown", "an example names a thing that the home no longer has")
        targets = (Target(known=Description(call["targets"], is_all=True)) for call in calls)
        return list(map(Frame, map(_action, calls), targets))


def _target(said: Tagged) -> Target:
    return target_of([span for span in said.spans if _is_name(span) or span.scopes])


def _is_name(span: Span) -> bool:
    return bool(span.spelt or (span.terms and (span.terms[0].group or not span.cues)))


def _action(call: dict[str, Any]) -> Action:
    return Action(intent=call["intent"], slots=call["slots"])


def _words(said: Tagged, with_target: bool) -> _Words:
    kept = (p for p in said.spans if not p.is_empty and (with_target or not _is_name(p)))
    return tuple(identity(said.quote([span])) for span in kept) or (identity(said.text),)
