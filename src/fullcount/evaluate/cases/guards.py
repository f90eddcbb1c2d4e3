"""The ways in which a field's faults can hide behind a good accuracy."""

from collections.abc import Iterator

from fullcount.core.gate import FieldBar, Gate
from fullcount.core.numbers import percent
from fullcount.core.text import clip
from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.scoring import Share
from fullcount.evaluate.cases.tally import PASSED_OVER, WRONG
from fullcount.evaluate.verdict import Guard

# A feature that finds a value one time in three misses ten in a row in under 2% of runs.
_ENOUGH_TO_FIND = 10


def of(sample: Sample, gate: Gate) -> list[Guard]:
    # Without credit for leaks, the counts no longer say how many cases list a field.
    seldom = [*_seldom_listed(sample), *_passed_over(sample)] if sample.credits_leaks else []
    return [*_never_found(sample), *_beyond_accuracy(sample, gate), *seldom]


def _never_found(sample: Sample) -> Iterator[Guard]:
    for path, field in sample.fields.items():
        values = field.never_found(_ENOUGH_TO_FIND)
        # Each value may be rare, as a name or a number is.
        if not values and (others := field.beyond_one_value()) >= _ENOUGH_TO_FIND:
            keys = FieldBar("recall", path).key, FieldBar("accuracy", path).key
            how = "is right for one value alone" if field.right else "is never right"
            yield Guard("fail", f"{path} {how}, and {others:,} cases are missed", keys)
        for name, cases in values:
            keys = FieldBar("recall", path).key, FieldBar("recall", path, name).key
            reason = f"{path}={clip(name, 40)} is never found, though {cases:,} cases expect it"
            yield Guard("fail", reason, keys)


def _beyond_accuracy(sample: Sample, gate: Gate) -> Iterator[Guard]:
    """Where accuracy reads only a part of the answer, its bar holds for the rest too.

    A case with a fault that has a bar of its own is left to that bar.
    """
    shares, bar = sample.cases.shares, gate.bars.get("accuracy", 0)
    gated = sum(
        flag for flag, share in shares.items() if not gate.bars.keys().isdisjoint(_keys(share))
    )
    for flag, share in shares.items():
        if not share.beyond_accuracy:
            continue
        # A part that only some cases list would otherwise answer for all of their wrong labels.
        right = sample.free_of(flag, leaving_out=gated | (0 if share.is_leading else WRONG))
        is_own_fault = sample.free_of(flag, leaving_out=gated | WRONG).value not in (1, None)
        if is_own_fault and (right.value or 0) < bar:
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
    unlisted = sample.rate(lambda flags, _: flags & PASSED_OVER, bool).total
    shares = sample.cases.shares
    if unlisted:
        params = next((flag for flag, share in shares.items() if share.name == "params_acc"), 0)
        listing = sample.rate(lambda _, counts_for: counts_for & params, bool).total
        yield from _too_few("params", listing, listing + unlisted)


def _too_few(path: str, listing: int, total: int) -> Iterator[Guard]:
    if 0 < 2 * listing < total:
        reason = (
            f"only {listing:,} of {total:,} cases list {path}; list it in most of them, "
            "or give it an accuracy of its own under [gate.fields]"
        )
        yield Guard("cannot_judge", reason, (FieldBar("accuracy", path).key,))
