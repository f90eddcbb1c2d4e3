"""What a reader makes of a command, before it is known which things it is about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple

from fullcount.commands import cues as known
from fullcount.commands.target import Target
from fullcount.core.home import Thing
from fullcount.kinds.home.intents import HARMLESS


@dataclass(frozen=True)
class Action:
    """What is to be done: a verb with its value, or else an intent with its slots."""

    # One of features.COMMANDS, or nothing where only a target was said.
    verb: str = ""
    # One of features.SORTS: what the wording is about, whether or not a thing is named.
    sort: str = "any"
    # Those of its words besides the target's: values, units, attributes, and states asked about.
    cues: frozenset[str] = frozenset()
    number: float | None = None
    intent: str | None = None
    slots: Mapping[str, Any] = field(default_factory=dict)
    # Set where an intent was worded for one sort of thing, and means something else for another.
    worded_for: str | None = None

    @property
    def is_question(self) -> bool:
        return self.verb == "ask" or self.intent in HARMLESS

    @property
    def has_value(self) -> bool:
        named = (cue.partition(":")[0] for cue in self.cues if ":" in cue)
        return self.number is not None or not known.VALUES.isdisjoint(named)

    @property
    def is_change(self) -> bool:
        return self.verb in known.DIRECTIONS

    @property
    def is_empty(self) -> bool:
        return not (self.verb or self.intent)


class Form(Enum):
    """How something was asked for. The policy has a row for each."""

    ORDER = auto()
    # A wish, a complaint, a doubt, or an order inside a remark: what may be said to a person.
    INDIRECT = auto()
    # Its thing was misheard, or was picked by its state or by a plural without "all".
    GUESSED = auto()
    # Its wording was taught for another thing, or carried over from another sort of thing.
    BY_ANALOGY = auto()
    DELAYED = auto()
    # Only the learned reader knows what its words ask for: no pack or template lists them.
    LEARNED = auto()
    # With no verb: a thing and a value, a number that amends the one just set, a name alone, and
    # a number alone.
    SETTING = auto()
    AMENDMENT = auto()
    NAME = auto()
    NUMBER = auto()


class Delay(NamedTuple):
    # A timer's slots, and the command without the words for those.
    length: Mapping[str, Any]
    words: str


@dataclass(frozen=True)
class Frame:
    """One command, whoever has read it."""

    action: Action
    target: Target = field(default_factory=Target)
    forms: frozenset[Form] = frozenset()
    delay: Delay | None = None
    # The key of Home Assistant's own reply, where a template read the text.
    response: str | None = None

    def marked(self, *forms: Form) -> "Frame":
        return replace(self, forms=self.forms.union(forms))

    @property
    def mode(self) -> str | None:
        """Either "heat" or "cool", where a thermostat was spoken of as doing one of them."""
        said = {*self.target.kinds, *self.action.cues}
        return {(True, False): "heat", (False, True): "cool"}.get(
            ("heating" in said, "cooling" in said)
        )

    @property
    def manner(self) -> str:
        """What a question wants to hear: "all" for a yes or a no, "count", or else "which"."""
        if "howmany" in self.action.cues or self.response == "how_many":
            return "count"
        is_shut = "everything" in self.target.cues and self.action.cues & {"off", "close", "lock"}
        is_of_all = "all" in self.target.cues or self.response == "all" or is_shut
        return "all" if is_of_all and "any" not in self.target.cues else "which"


class Step(NamedTuple):
    """An intent with its values, and the thing that it is for if it has one."""

    intent: str
    slots: Mapping[str, Any] = {}
    thing: Thing | None = None


class Unable(NamedTuple):
    """Why a thing gets no step: the key of the reply, and the values that go into it."""

    thing: Thing
    why: str
    values: Mapping[str, str] = {}


class DeclinedError(Exception):
    """Nothing is to be done. `declined` is one of intents.DECLINED, and `why` is for a person.

    `reply` is the key of what is said back, where a pack has something more to the point. `at` is
    the place among the text's frames of the one that the reply asks about, if it asks.
    """

    def __init__(
        self,
        declined: str,
        why: str,
        candidates: Sequence[Thing] = (),
        reply: str = "",
        at: int | None = None,
    ) -> None:
        super().__init__(why)
        self.declined, self.why, self.candidates, self.at = declined, why, candidates, at
        self.reply = reply or ("which" if candidates else declined)


class UnableError(DeclinedError):
    """The command was understood, and none of its things can carry it out."""

    _REASONS: ClassVar = {
        "unavailable": "is unavailable",
        "unable": "cannot do that",
        "is": "is in no state for that",
        "range": "takes {low} to {high}",
        "mode": "would come on in another mode, and no intent sets one",
    }

    def __init__(self, left_out: Sequence[Unable]) -> None:
        first = left_out[0]
        why = self._REASONS[first.why].format(**first.values)
        super().__init__("unsupported", f"{first.thing.id} {why}")
        self.left_out = left_out
