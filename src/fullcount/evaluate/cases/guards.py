"""The ways in which a field's faults can hide behind a good accuracy."""

from collections.abc import Iterator

from fullcount.core.gate import FieldBar
from fullcount.core.text import clip
from fullcount.evaluate.cases.counting import Sample
from fullcount.evaluate.cases.tally import PASSED_OVER
from fullcount.evaluate.verdict import Guard

# A feature that finds a value one time in three misses ten in a row in under 2% of runs.
_ENOUGH_TO_FIND = 10


def of(sample: Sample) -> list[Guard]:
    # Without credit for leaks, the counts no longer say how many cases list a field.
    seldom = [*_seldom_listed(sample), *_passed_over(sample)] if sample.credits_leaks else []
    return [*_never_found(sample), *seldom]


def _never_found(sample: Sample) -> Iterator[Guard]:
    for path, field in sample.fields.items():
        for name, cases in field.never_found(_ENOUGH_TO_FIND):
            keys = FieldBar("recall", path).key, FieldBar("recall", path, name).key
            reason = f"{path}={clip(name, 40)} is never found, though {cases:,} cases expect it"
            yield Guard("fail", reason, keys)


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
    """Params are missed only where the answer has some, and only by the bars that read them."""
    unlisted = sample.rate(lambda flags, _: flags & PASSED_OVER, bool).total
    shares = sample.cases.shares
    if unlisted:
        params = next((flag for flag, share in shares.items() if share.name == "params_acc"), 0)
        listing = sample.rate(lambda _, counts_for: counts_for & params, bool).total
        bars = tuple(share.key for share in shares.values())
        yield from _too_few("params", listing, listing + unlisted, bars)


def _too_few(path: str, listing: int, total: int, bars: tuple[str, ...] = ()) -> Iterator[Guard]:
    if 0 < 2 * listing < total:
        reason = (
            f"only {listing:,} of {total:,} cases list {path}; list it in most of them, "
            "or give it an accuracy of its own under [gate.fields]"
        )
        yield Guard("cannot_judge", reason, (FieldBar("accuracy", path).key,), bars)
