"""What was asked, before it is known which things it is about; and what is then to be done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fullcount.core.home import Thing
from fullcount.kinds.home import cues as known
from fullcount.kinds.intent.resolver import Description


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


@dataclass(frozen=True)
class Wanted:
    """What was said of the target."""

    terms: tuple[Term, ...] = ()
    # The things whose whole name was said in one piece.
    spelt: frozenset[str] = frozenset()
    # What a template or an earlier turn has already pinned down.
    known: Description = field(default_factory=Description)
    # Among "all", "everything", "everywhere", "here", "it", "other", "only:STATE" and "nth:N".
    cues: frozenset[str] = frozenset()
    without: tuple["Wanted", ...] = ()

    @property
    def is_empty(self) -> bool:
        return not self.terms and self.known.is_empty

    @property
    def kinds(self) -> list[str]:
        return [term.kind for term in self.terms if term.kind]


@dataclass(frozen=True)
class Wish:
    """What was said of the deed: cues and a number, or else an intent with its values."""

    cues: frozenset[str] = frozenset()
    number: float | None = None
    intent: str | None = None
    slots: Mapping[str, Any] = field(default_factory=dict)

    @property
    def has_value(self) -> bool:
        named = (cue.partition(":")[0] for cue in self.cues if ":" in cue)
        return self.number is not None or not known.VALUES.isdisjoint(named)

    @property
    def has_deed(self) -> bool:
        return bool(self.intent or self.cues & known.VERBS or self.cues & known.DIRECTIONS)

    @property
    def is_empty(self) -> bool:
        return not (self.has_deed or self.has_value or "ask" in self.cues)


class Request(NamedTuple):
    wish: Wish
    wanted: Wanted = Wanted()


class Step(NamedTuple):
    """An intent with its values, and the thing that it is for if it has one."""

    intent: str
    slots: Mapping[str, Any] = {}
    thing: Thing | None = None


class DeclinedError(Exception):
    """Nothing is to be done. `declined` is one of intents.DECLINED, and `why` is for a person.

    `reply` is the key of what is said back, where a pack has something more to the point.
    """

    def __init__(
        self, declined: str, why: str, candidates: Sequence[Thing] = (), reply: str = ""
    ) -> None:
        super().__init__(why)
        self.declined, self.why, self.candidates = declined, why, candidates
        self.reply = reply or ("which" if candidates else declined)
