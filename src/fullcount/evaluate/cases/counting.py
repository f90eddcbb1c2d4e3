"""Count a pass's grades: as it went, and in each of the other ways that its verdict asks for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from msgspec.structs import replace

from fullcount.evaluate.cases.fields import Field
from fullcount.evaluate.cases.tally import ERROR, FALLBACK, REPLIED, UNDECODED, Grade, Tally
from fullcount.evaluate.metrics import Metric
from fullcount.evaluate.stats import Paired, Rate
from fullcount.evaluate.verdict import Errors, Leaks

Test = Callable[[Grade], bool]


class Sample:
    """Some of a pass's cases, as the number that have each grade."""

    def __init__(self, tally: Tally, grades: Counter[Grade], credits_leaks: bool = True) -> None:
        """Without `credits_leaks`, a leaked case counts only where it did badly."""
        self.tally, self.cases, self.grades = tally, tally.cases, grades
        self.credits_leaks, self.total = credits_leaks, grades.total()

    def rate(self, hits: Test, among: Test = lambda _: True, *, is_ceiling: bool = False) -> Rate:
        """With `is_ceiling`, a hit is a fault."""
        found = total = distinct = 0
        for grade, cases in self.grades.items():
            if among(grade) and (self._has_credit(grade) or hits(grade) == is_ceiling):
                found += cases * hits(grade)
                total += cases
                distinct += cases * (not grade.is_repeat)
        return Rate(found, total, distinct)

    def having(self, flag: str) -> int:
        return sum(cases for grade, cases in self.grades.items() if flag in grade.flags)

    def by(self, key: Callable[[Grade], str | None]) -> dict[str, "Sample"]:
        """A sample for each value of `key` but None."""
        parts: dict[str, Counter[Grade]] = defaultdict(Counter)
        for grade, cases in self.grades.items():
            if (name := key(grade)) is not None:
                parts[name][grade] = cases
        return {name: Sample(self.tally, part, self.credits_leaks) for name, part in parts.items()}

    def share(self, name: str) -> Rate:
        is_ceiling = self.cases.shares[name].is_ceiling
        return self.rate(
            lambda grade: (name in grade.flags) == is_ceiling,
            among=lambda grade: name in grade.counts_for,
            is_ceiling=is_ceiling,
        )

    @cached_property
    def shares(self) -> dict[str, Metric]:
        """The kind's own metrics, by their keys in [gate]."""
        return {
            s.key: Metric.of(
                name, self.share(name), is_ceiling=s.is_ceiling, is_leading=s.is_leading
            )
            for name, s in self.cases.shares.items()
        }

    @cached_property
    def accuracy(self) -> Rate:
        return self.rate(lambda grade: grade.is_right)

    @cached_property
    def json_valid(self) -> Rate:
        return self.rate(lambda g: UNDECODED not in g.flags, among=lambda g: REPLIED in g.flags)

    @cached_property
    def fallbacks(self) -> Rate:
        return self.rate(lambda grade: FALLBACK in grade.flags, is_ceiling=True)

    @cached_property
    def fields(self) -> dict[str, Field]:
        found: dict[str, Field] = defaultdict(Field)
        for grade, cases in self.grades.items():
            wrong = {path: () for path, _ in grade.listed} if grade.is_lost else dict(grade.missed)
            for path, wanted in grade.listed:
                if self._has_credit(grade) or path in wrong:
                    found[path].add(wanted, wrong.get(path), cases)
        return dict(found)

    @cached_property
    def confusions(self) -> Counter[tuple[str, str]]:
        """Each label with one that was given in its place."""
        found = Counter[tuple[str, str]]()
        for grade, cases in self.grades.items():
            if grade.label is not None and grade.got not in (None, grade.label):
                found[grade.label, str(grade.got)] += cases
        return found

    def paired(self, flag: str) -> Paired:
        """With the baseline, on being free of this fault."""
        return Paired.of(
            (not had, flag not in grade.flags)
            for grade in self.grades.elements()
            for name, had in grade.baseline
            if name == flag
        )

    def _has_credit(self, grade: Grade) -> bool:
        return self.credits_leaks or not grade.leaked


def sample(tally: Tally, leaks: Leaks, errors: Errors) -> Sample:
    grades = tally.grades
    if errors != "as they went":
        supposed = {
            one: _at_best(one) if errors == "at best" else _at_worst(one, tally.cases.shares)
            for one in set(grades)
        }
        grades = [supposed[one] for one in grades]
    kept = _each_text_once(tally, grades) if leaks == "left out" else grades
    return Sample(tally, Counter(kept), credits_leaks=leaks != "without credit")


def _at_best(grade: Grade) -> Grade:
    """Every outage was a right answer. Any other error is the feature's own."""
    return replace(grade, flags=grade.own_flags)


def _at_worst(grade: Grade, shares: Iterable[str]) -> Grade:
    """A call that ended in an error would have had every fault."""
    if ERROR not in grade.flags:
        return grade
    is_unheard = grade.stage == "model" and REPLIED not in grade.flags
    worst = {FALLBACK, *shares, *((REPLIED, UNDECODED) if is_unheard else ())}
    return grade.plus(worst, own_flags=set())


def _each_text_once(tally: Tally, grades: list[Grade]) -> Iterable[Grade]:
    """Without leaks. A text is right only if every copy was; near copies go as most of them did."""
    cases, texts = tally.cases, dict[int, Grade]()
    for grade, first in zip(grades, cases.originals, strict=True):
        if not grades[first].leaked:
            earlier = texts.get(first)
            texts[first] = (
                earlier.plus(grade.flags, grade.own_flags, grade.missed) if earlier else grade
            )
    families: dict[int, list[Grade]] = defaultdict(list)
    for at, grade in texts.items():
        families[cases.families[at]].append(grade)
    for members in families.values():
        members.sort(key=lambda grade: len(grade.flags & cases.faults))
        yield replace(members[len(members) // 2], is_repeat=False)
