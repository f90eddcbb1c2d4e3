"""Take an intent's params from a text: from the catalog, from numbers and from the tagger."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fullcount.core.equality import as_number
from fullcount.kinds.intent import resolver
from fullcount.kinds.intent.catalog import HOME_TYPES, Param
from fullcount.kinds.intent.mentions import Mention
from fullcount.kinds.intent.utterance import Reader, Utterance, named_things
from fullcount.language.numbers import Number, Token, tidy

# The characters of each open param that the tagger finds. It is called only if one is needed.
Tagged = Callable[[], Mapping[str, tuple[int, int]]]


def said(
    reader: Reader, utterance: Utterance, params: Mapping[str, Param], tagged: Tagged = dict
) -> dict[str, Any]:
    """The params that the text states. Each word serves one param, but for names of things."""
    found: dict[str, Any] = {}
    claimed: list[tuple[int, int]] = []
    search = _Search(reader, utterance, claimed)
    # Things go last, so that a word for both a setting and a thing is first a setting.
    ordered = sorted(params.items(), key=lambda item: item[1].types[0] in HOME_TYPES)
    for rank in range(max((len(param.types) for param in params.values()), default=0)):
        for name, param in ordered:
            if name not in found and rank < len(param.types):
                kind = param.types[rank]
                value = search.text(tagged().get(name)) if kind == "text" else search.value(kind)
                if value is not None:
                    found[name] = typed_value(value, param)
    return {name: found[name] for name in params if name in found}


def typed_value(value: Any, param: Param) -> Any:
    """A list's values are text, but for a param that takes numbers, "100" is a number."""
    number = as_number(value) if "number" in param.types else None
    return value if number is None else tidy(float(number))


def completed(
    reader: Reader, params: Mapping[str, Param], stated: dict[str, Any]
) -> dict[str, Any]:
    """Add what goes without saying: implied values, and what the one device meant tells."""
    found = {name: stated.get(name, param.implied) for name, param in params.items()}
    slot = {param.types[0]: name for name, param in reversed(list(params.items()))}
    name, kind, room = (stated.get(slot.get(key, ""), "") for key in ("device", "kind", "room"))
    home = reader.catalog.home
    if name or (kind and room):
        said = resolver.Description([name]) if name else resolver.Description((), [kind], [room])
        fitting = resolver.candidates(home, said)
        if len(fitting) == 1:
            for key, value in (("device", fitting[0].name), ("room", fitting[0].area)):
                if key in slot and found[slot[key]] is None:
                    found[slot[key]] = value
    return {name: value for name, value in found.items() if value is not None}


class _Search:
    def __init__(
        self, reader: Reader, utterance: Utterance, claimed: list[tuple[int, int]]
    ) -> None:
        self._reader, self._utterance, self._claimed = reader, utterance, claimed
        self._things = named_things(utterance.mentions)

    def text(self, span: tuple[int, int] | None) -> str | None:
        if span is None:
            return None
        self._claimed.append(span)
        return self._utterance.text[span[0] : span[1]]

    def value(self, kind: str) -> Any:
        if kind in HOME_TYPES:
            return self._thing(kind)
        # Digits inside a name, as in "Desk 2 Lamp", are no number.
        tokens = [
            token
            for at, token in enumerate(self._utterance.tokens)
            if not any(thing.start <= at < thing.end for thing in self._things)
            and self._is_free(token.start, token.end)
        ]
        if kind == "duration":
            return self._reader.grammar.clock.length(tokens)
        if kind == "time":
            return self._reader.grammar.clock.time_of_day(tokens, self._utterance.text)
        if kind == "number":
            return self._number(tokens)
        return self._listed(kind)

    def _number(self, tokens: Sequence[Token]) -> Number | None:
        """The one that reads most like a setting. A change, as in "up by 2", is not one."""
        words = self._reader.grammar.numbers
        padded = ["", *(token.text for token in tokens), "", ""]
        ranked = [
            (
                (after in words.units) + (before in words.before_setting),
                -token.start,
                token,
                after,
            )
            for before, token, after, later in zip(
                padded, tokens, padded[2:], padded[3:], strict=False
            )
            if token.value is not None
            and not (token.value == 1 and before in words.before_pronoun)
            and before not in words.before_change
            and not (after in words.units and later in words.after_change)
        ]
        if not ranked:
            return None
        *_, best, after = max(ranked)
        self._claimed.append((best.start, best.end))
        return tidy((best.value or 0) * words.multiples.get(after, 1))

    def _listed(self, kind: str) -> Any:
        """Of several, the last that is not also a thing's name: "set the fan to cool"."""
        ranked = [
            (not any(mention.overlaps(thing) for thing in self._things), mention.start, mention)
            for mention in self._free(self._utterance.mentions, kind)
            if not any(t.type == "device" and mention.overlaps(t) for t in self._things)
        ]
        if not ranked:
            return None
        best = max(ranked, key=lambda entry: entry[:2])[2]
        self._claimed.append(self._characters(best))
        return best.value

    def _thing(self, kind: str) -> Any:
        mentions = self._utterance.mentions
        for _ in ("as written", "as it sounds"):
            devices = self._free(mentions, "device")
            if kind == "kind" and devices and self._reader.devices[devices[0].value].kind:
                return self._reader.devices[devices[0].value].kind
            # A room inside a device's name counts only if no other is said.
            found = sorted(self._free(mentions, kind), key=lambda m: m not in self._things)
            if found:
                return found[0].value
            heard = self._reader.gazetteer.misheard(self._utterance.tokens)
            mentions = [
                m for m in heard if m.type == "device" or not any(map(m.overlaps, self._things))
            ]
        return None

    def _free(self, mentions: Sequence[Mention], kind: str) -> list[Mention]:
        return [m for m in mentions if m.type == kind and self._is_free(*self._characters(m))]

    def _characters(self, mention: Mention) -> tuple[int, int]:
        tokens = self._utterance.tokens
        return tokens[mention.start].start, tokens[mention.end - 1].end

    def _is_free(self, start: int, end: int) -> bool:
        return not any(start < until and since < end for since, until in self._claimed)
