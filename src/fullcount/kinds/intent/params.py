"""Take an intent's values from a text: numbers, times, listed values and open text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fullcount.core.equality import as_number
from fullcount.kinds.intent.catalog import HOME_TYPES, Param
from fullcount.kinds.intent.utterance import Utterance
from fullcount.language.clock import Quantity
from fullcount.language.line import Line
from fullcount.language.numbers import tidy

# The characters of each open param that the tagger finds. It is called only if one is needed.
OpenText = Callable[[], Mapping[str, tuple[int, int]]]


@dataclass
class Stated:
    values: dict[str, Any] = field(default_factory=dict)
    # The positions of the words that went into them.
    taken: set[int] = field(default_factory=set)
    # A change, which is no setting: its direction, and its size if one was said.
    change: dict[str, Any] = field(default_factory=dict)
    # The old value of each param that was given two.
    replaces: dict[str, Any] = field(default_factory=dict)


def stated(
    said: Utterance,
    params: Mapping[str, Param],
    open_text: OpenText = dict,
    order: range | None = None,
) -> Stated:
    """The values that the text states, other than things. Each word serves one param.

    `order` is the part of the text that gives an order. With it, nothing else is read, and a
    number that may be a change or a time is not taken for a setting.
    """
    search = _Search(said, order)
    for rank in range(max((len(param.types) for param in params.values()), default=0)):
        for name, param in params.items():
            kind = param.types[rank] if rank < len(param.types) else None
            if kind and kind not in HOME_TYPES and name not in search.found.values:
                if kind == "text":
                    search.take_text(name, open_text().get(name))
                else:
                    search.take(name, kind, param)
    return search.found


def typed_value(value: Any, param: Param) -> Any:
    """A list's values are text, but for a param that takes numbers, "100" is a number."""
    number = as_number(value) if "number" in param.types else None
    return value if number is None else tidy(float(number))


def completed(params: Mapping[str, Param], values: Mapping[str, Any]) -> dict[str, Any]:
    """In the params' own order, and with the values that go without saying."""
    found = {name: values.get(name, param.implied) for name, param in params.items()}
    return {name: value for name, value in found.items() if value is not None}


class _Search:
    def __init__(self, said: Utterance, order: range | None) -> None:
        self._said, self._numbers = said, said.grammar.numbers
        self._span = range(len(said.tokens)) if order is None else order
        self._is_order = order is not None
        self.found = Stated()

    def take_text(self, name: str, characters: tuple[int, int] | None) -> None:
        if characters:
            start, end = characters
            tokens = enumerate(self._said.tokens)
            self.found.values[name] = self._said.text[start:end]
            self.found.taken.update(at for at, t in tokens if t.start < end and start < t.end)

    def take(self, name: str, kind: str, param: Param) -> None:
        clock = self._said.grammar.clock
        if kind == "number":
            options = self._settings(param)
        elif kind == "duration":
            options = clock.durations(self._free_words())
        elif kind == "time":
            options = clock.times_of_day(self._free_words(as_written=True))
        else:
            options = self._listed(kind)
        if not options:
            return
        old, chosen = self._old_and_new(options, kind) or (None, options[0])
        self.found.values[name] = typed_value(chosen.value, param)
        if old:
            self.found.replaces[name] = typed_value(old.value, param)
            self._claim(old.span, self._among(self._numbers.altering | self._numbers.before_old))
        self._claim(chosen.span)
        if kind in ("duration", "time"):
            self._claim(self._said.line.covered(self._numbers.additional))
        elif self._is_order:
            # A value may be said twice, and with its direction.
            self._claim(*(one.span for one in options if one.value == chosen.value))
            self._claim(self._among(self._numbers.raising | self._numbers.lowering))

    def _old_and_new(
        self, options: Sequence[Quantity], kind: str
    ) -> tuple[Quantity, Quantity] | None:
        """Two values of which the second is to replace the first."""
        if len(options) != 2:
            return None
        numbers, word = self._numbers, self._said.word
        old, new = sorted(options, key=lambda option: option.span.start)
        if word(new.span.start - 1) in numbers.before_old:
            # The old value may come last, unless it could be the hour to start at.
            old, new = new, old
            if kind in ("time", "duration") or old.value in range(1, 13):
                return None
        is_from = word(old.span.start - 1) in numbers.before_old
        is_old = is_from or (kind in ("time", "duration") and old.span.stop < new.span.start)
        # With no such word, two numbers may be the hours between which it is to hold.
        alters = self._among(numbers.altering | numbers.raising | numbers.lowering)
        is_listed = kind not in ("number", "time", "duration")
        is_new = word(new.span.start - 1) in numbers.before_new
        return (old, new) if is_old and is_new and (alters or is_listed) else None

    def _settings(self, param: Param) -> list[Quantity]:
        """The numbers, with the one that reads most like a setting first. A change is not one."""
        numbers, word = self._numbers, self._said.word
        ups, downs, ranked = self._among(numbers.raising), self._among(numbers.lowering), []
        for amount in self._amounts(param):
            before, after = word(amount.span.start - 1), word(amount.span.stop)
            has_unit, is_set = bool(numbers.unit(word(amount.span[-1]))), self._is_set(amount)
            is_free = self._is_order and not is_set and before not in numbers.before_old
            downs |= {amount.span.stop} if is_free and after in numbers.taken_off else set()
            is_marked = before in numbers.before_change
            is_sized = has_unit and after in numbers.after_change
            if is_marked or is_sized or (is_free and ups | downs):
                self._take_change(amount, ups, downs, is_marked)
            else:
                ranked.append((-(has_unit + is_set), amount.span.start, amount))
        return [amount for *_, amount in sorted(ranked, key=lambda entry: entry[:2])]

    def _is_set(self, amount: Quantity) -> bool:
        """In an order, up to two words may stand between a number and the word that leads to it."""
        lead = [self._said.word(amount.span.start - back) for back in (1, 2, 3)]
        is_led = self._is_order and not self._numbers.before_new.isdisjoint(lead)
        return is_led or lead[0] in self._numbers.before_setting

    def _take_change(self, size: Quantity, ups: set[int], downs: set[int], is_marked: bool) -> None:
        if self._is_order and bool(ups) != bool(downs) and not self.found.change:
            self.found.change = {"direction": "up" if ups else "down", "by": size.value}
            self._claim(size.span, ups, downs, [size.span.start - 1] if is_marked else [])

    def _amounts(self, param: Param) -> list[Quantity]:
        """Each number with its unit. In an order, none that is part of a duration or a time."""
        said, numbers, words = self._said, self._numbers, self._free_words()
        spoken_for: set[int] = set()
        if self._is_order:
            spoken_for.update(Line(words).covered(numbers.clock_like))
            spoken_for.update(at for one in said.grammar.clock.durations(words) for at in one.span)
        words, amounts = [*words, "", ""], []
        for at in self._span:
            value, end = said.tokens[at].value, at + 1
            if at in spoken_for or not words[at]:
                continue
            if param.unit == "percent" and (parts := numbers.fractions.get(words[end])):
                if value is None and words[at] not in numbers.article:
                    continue
                value, end = round(100 * (value or 1) / parts), end + 1
            elif value is None or not said.is_number(at):
                continue
            elif words[end] in numbers.multiples:
                value, end = value * numbers.multiples[words[end]], end + 1
            while numbers.unit(words[end]):
                end += 1
            extra, end = numbers.added(words, end)
            amounts.append(Quantity(tidy(value + extra), range(at, end)))
        return amounts

    def _listed(self, kind: str) -> list[Quantity]:
        """The last first, but one that is also a thing's name last."""
        said, ranked = self._said, []
        for mention in (one for one in said.mentions if one.type == kind):
            things = [t for t in said.things.values() if set(t.span).intersection(mention.span)]
            is_part = any(t.type == "device" and t.span != mention.span for t in things)
            is_free = all(self._is_free(at) for at in mention.span)
            if is_free and not is_part and not (self._is_order and self._is_size(mention.span)):
                option = Quantity(mention.value, mention.span)
                ranked.append((bool(things), -mention.span.start, option))
        return [option for *_, option in sorted(ranked, key=lambda entry: entry[:2])]

    def _is_size(self, value: range) -> bool:
        """Whether a value counts things or gives the size of a change, and so is no setting."""
        said, numbers = self._said, self._numbers
        after = (s for s in said.spans if s.tokens.start == value.stop and not s.is_after_pause)
        marks = numbers.before_change - numbers.raising - numbers.lowering
        return said.word(value.start - 1) in marks or any("article" in s.cues for s in after)

    def _free_words(self, as_written: bool = False) -> list[str]:
        """The text's words, with an empty one wherever a name or another param has it."""
        said, words = self._said, list(self._said.words)
        for at, token in enumerate(said.tokens):
            written = said.text[token.start : token.end]
            if not self._is_free(at) or at in said.named:
                words[at] = ""
            elif as_written and written.replace(".", "").isdigit():
                words[at] = written
        return words

    def _among(self, words: frozenset[str]) -> set[int]:
        said = self._said
        return {at for at in self._span if said.words[at] in words and at not in said.named}

    def _is_free(self, at: int) -> bool:
        return at in self._span and at not in self.found.taken

    def _claim(self, *spans: Iterable[int]) -> None:
        self.found.taken.update(*spans)
