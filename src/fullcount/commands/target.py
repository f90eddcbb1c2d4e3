"""What was said of a command's target, before it is known which things that comes to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Term(NamedTuple):
    """A word or phrase that helps to name a target."""

    stems: tuple[str, ...]
    # The phrases that may stand for it, such as "kind:tv" or "room:3".
    group: str | None = None
    is_plural: bool = False
    is_misheard: bool = False

    @property
    def kind(self) -> str | None:
        return self.group[5:] if self.group and self.group.startswith("kind:") else None

    @property
    def is_measure(self) -> bool:
        return (self.group or "").startswith("measure")

    @property
    def is_appliance(self) -> bool:
        return (self.group or "").startswith("appliance")

    @property
    def is_room(self) -> bool:
        """Whether the pack knows it for a room or a floor, which this home need not have."""
        return (self.group or "").startswith(("room", "storey"))


@dataclass(frozen=True)
class Description:
    """A target in the home's own terms. Each part lists the ids that fit, or is empty."""

    things: Sequence[str] = ()
    kinds: Sequence[str] = ()
    areas: Sequence[str] = ()
    floors: Sequence[str] = ()
    # Whether the words had a quantifier, a plural, or the speaker's own room.
    is_all: bool = False
    is_plural: bool = False
    is_here: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.things or self.kinds or self.areas or self.floors)


@dataclass(frozen=True)
class Target:
    """What was said of the target."""

    terms: tuple[Term, ...] = ()
    # The things whose whole name was said in one span.
    spelt: frozenset[str] = frozenset()
    # What a template or an earlier turn has already pinned down.
    known: Description = field(default_factory=Description)
    # Among "all", "everything", "everywhere", "here", "it", "other", "only:STATE" and "nth:N".
    cues: frozenset[str] = frozenset()
    without: tuple["Target", ...] = ()

    @property
    def is_empty(self) -> bool:
        return not self.terms and self.known.is_empty

    @property
    def stems(self) -> frozenset[str]:
        return frozenset(stem for term in self.terms for stem in term.stems)

    @property
    def is_plural(self) -> bool:
        return any(term.is_plural for term in self.terms)

    @property
    def is_misheard(self) -> bool:
        return any(term.is_misheard for term in self.terms)

    @property
    def kinds(self) -> list[str]:
        return [term.kind for term in self.terms if term.kind]
