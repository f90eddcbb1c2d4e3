"""The ways in which a field's faults can hide behind a good accuracy."""

from collections.abc import Iterator

from fullcount.core.gate import FieldBar, Gate
from fullcount.core.numbers import percent
from fullcount.core.text import clip
from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.scoring import Share
from fullcount.evaluate.cases.tally import PASSED_OVER, WRONG
from fullcount.evaluate.stats import Rate
from fullcount.evaluate.verdict import Guard

# A feature that finds a value one time in three misses ten in a row in under 2% of runs.
_ENOUGH_TO_FIND = 10


def of(sample: Sample, gate: Gate) -> list[Guard]:
    # Without credit for leaks, the counts no longer say how many cases list a field.
    seldom = [*_seldom_listed(sample), *_passed_over(sample)] if sample.credits_leaks else []
    return [*_never_found(sample), *_beyond_accuracy(sample, gate), *seldom]


def _never_found(sample: Sample) -> Iterator[Guard]:
    for path, field in sample.fields.items():
        unfound = [one for one in field.values if not one.found]
        common = [one for one in unfound if one.expected >= _ENOUGH_TO_FIND]
        for one in common:
            keys = FieldBar("recall", path).key, FieldBar("recall", path, one.name).key
            value = f"{path}={clip(one.name, 40)}"
            yield Guard(
                "fail", f"{value} is never found, though {one.expected:,} cases expect it", keys
            )
        # Each value may be rare, as a name or a number is.
        others = sum(one.expected for one in unfound)
        if not common and len(field.values) - len(unfound) <= 1 and others >= _ENOUGH_TO_FIND:
            keys = FieldBar("recall", path).key, FieldBar("accuracy", path).key
            how = "is right for one value alone" if field.right else "is never right"
            yield Guard("fail", f"{path} {how}, and {others:,} cases are missed", keys)


def _beyond_accuracy(sample: Sample, gate: Gate) -> Iterator[Guard]:
    """Where accuracy reads only a part of the answer, its bar holds for the rest too.

    A case with a fault that has a bar of its own is left to that bar.
    """
    shares, bar = sample.cases.shares, gate.bars.get("accuracy", 0)
    gated = {name for name, share in shares.items() if gate.bars.keys() & _keys(share)}

    def free_of(name: str, leaving_out: set[str]) -> Rate:
        return sample.rate(
            lambda grade: name not in grade.flags,
            among=lambda grade: name in grade.counts_for and not grade.flags & leaving_out,
        )

    for name, share in shares.items():
        if not share.beyond_accuracy:
            continue
        # A part that only some cases list would otherwise answer for all of their wrong labels.
        with_right_label = free_of(name, gated | {WRONG})
        right = free_of(name, gated) if share.is_leading else with_right_label
        if with_right_label.value not in (1, None) and (right.value or 0) < bar:
            reason = (
                f"{share.beyond_accuracy} are right in {right.hits:,} of {right.total:,} cases, "
                f"against at least {percent(bar)}; accuracy's bar holds until {share.key} has one"
            )
            yield Guard("fail", reason)


def _keys(share: Share) -> tuple[str, str]:
    """Its key in [gate], and the one that it also has under [gate.fields]."""
    return share.key, FieldBar("accuracy", share.name.removesuffix("_acc")).key


def _seldom_listed(sample: Sample) -> Iterator[Guard]:
    """A case that leaves a field out is right whatever the answer holds there."""
    fields = sample.fields
    above = {p: {p.rsplit(".", up)[0] for up in range(1, p.count(".") + 1)} for p in fields}
    objects = set[str]().union(*above.values())
    for path in fields:
        if path not in objects and not sample.cases.scoring.is_optional(path):
            # A case that lists an object as null has said what is in it.
            listing = sum(fields[one].total for one in {path, *above[path]} if one in fields)
            yield from _too_few(path, listing, sample.accuracy.total)


def _passed_over(sample: Sample) -> Iterator[Guard]:
    """Params are missed only where the answer has some."""
    if unlisted := sample.having(PASSED_OVER):
        listing = sample.rate(lambda grade: "params_acc" in grade.counts_for).hits
        yield from _too_few("params", listing, listing + unlisted)


def _too_few(path: str, listing: int, total: int) -> Iterator[Guard]:
    if 0 < 2 * listing < total:
        reason = (
            f"only {listing:,} of {total:,} cases list {path}; list it in most of them, "
            "or give it an accuracy of its own under [gate.fields]"
        )
        yield Guard("cannot_judge", reason, (FieldBar("accuracy", path).key,))
