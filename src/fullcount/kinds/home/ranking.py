"""Pick among the readings of a text, by their costs alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fullcount.kinds.home import costs
from fullcount.kinds.home.conversations import Turn
from fullcount.kinds.home.frame import DeclinedError, Form, UnableError
from fullcount.kinds.home.plan import Plan


@dataclass(frozen=True)
class Reading:
    """What one proposer makes of a text, once that has been tried on the home."""

    plans: Sequence[Plan] = ()
    declined: DeclinedError | None = None
    # What a reply that asks "Which one?" leaves open.
    question: Turn | None = None
    cost: float = 0.0
    # The part of that which is for the words alone, whatever the home has.
    doubt: float = 0.0

    @classmethod
    def refusal(cls, why: str) -> "Reading":
        return cls(declined=DeclinedError("not_a_command", why))

    @property
    def is_resolved(self) -> bool:
        """Whether it found its things, even if they are too many or cannot do what is asked."""
        error = self.declined
        return not error or bool(error.candidates) or isinstance(error, UnableError)

    def costing(self, cost: float) -> "Reading":
        prices = costs.load()
        extra = prices.question * bool(self.question) if self.is_resolved else prices.unresolved
        return replace(self, cost=cost + extra, doubt=cost)

    def marked(self, *added: Form) -> "Reading":
        plans = [replace(one, frame=one.frame.marked(*added)) for one in self.plans]
        question = self.question and replace(
            self.question, frames=[frame.marked(*added) for frame in self.question.frames]
        )
        return replace(self, plans=plans, question=question)


def best(readings: Sequence[Reading]) -> Reading:
    """The cheapest. Those that do the same count as one, and a tie between others is a question.

    Where nothing is to be done, the reason is that of the likeliest reading.
    """
    alike: dict[str, list[Reading]] = {}
    for at, one in enumerate(sorted(readings, key=lambda one: one.cost)):
        steps = [(s.intent, s.slots, s.thing and s.thing.id) for p in one.plans for s in p.steps]
        alike.setdefault(repr(steps or at), []).append(one)
    pooled = [
        replace(some[0], cost=-math.log(sum(math.exp(-one.cost) for one in some)))
        for some in alike.values()
    ]
    first, *others = sorted(pooled, key=lambda one: one.cost)
    if not first.is_resolved:
        return min((one for one in pooled if not one.is_resolved), key=lambda one: one.doubt)
    if first.plans and any(o.plans and o.cost - first.cost < costs.load().tie for o in others):
        error = DeclinedError("ambiguous", "the text has two likely readings", reply="unclear")
        return Reading(declined=error, cost=first.cost)
    return first
