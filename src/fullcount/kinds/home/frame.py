"""What a reader makes of a command, before it is known which things it is about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple

from fullcount.commands import cues as known
from fullcount.commands.target import Target, Term
from fullcount.core.home import Thing
from fullcount.kinds.home.intents import GET_TEMPERATURE, GET_WEATHER, HARMLESS, QUESTIONS

# The keys of Home Assistant's replies to questions, as manners.
_MANNERS = {"any": "any", "all": "all", "how_many": "count", "one_yesno": "whether"}
WHOLE_DAY = (0, 24)


class Period(NamedTuple):
    first: date
    last: date
    hours: tuple[int, int] = WHOLE_DAY
    # False where the words may mean only some of these days.
    is_exact: bool = True


@dataclass(frozen=True)
class Question:
    """What is to be told of a frame's target."""

    # "state", "weather", "calendar", "list" or "time".
    topic: str = "state"
    # "whether", "any" and "all" want a yes or a no. Else "which", "count", "most" or "least".
    manner: str = "which"
    # For each state that is asked about, what its word may mean. Several get no yes or no.
    states: tuple[frozenset[str], ...] = ()
    measure: str | None = None
    # The values that the measure is asked to lie between.
    bounds: tuple[float, float] | None = None
    period: Period | None = None
    # Those of all its words.
    cues: frozenset[str] = frozenset()
    # What its target was called, and whether that was a plural.
    kinds: tuple[str, ...] = ()
    is_plural: bool = False
    # Words that may be part of a name, and further targets that the same is asked of.
    hints: tuple[Term, ...] = ()
    others: tuple[Target, ...] = ()
    # The speaker's own words for an item, an event or a zone; and whether they are surely that.
    words: tuple[str, ...] = ()
    is_search: bool = False
    # False where some word may have changed what a yes or a no would mean.
    is_clear: bool = True

    @property
    def asked(self) -> frozenset[str]:
        return frozenset().union(*self.states)


@dataclass(frozen=True)
class Action:
    """What is to be done: a verb with its value, or else an intent with its slots."""

    # One of network.COMMANDS, or nothing where only a target was said.
    verb: str = ""
    # One of network.SORTS: what the wording is about, whether or not a thing is named.
    sort: str = "any"
    # Those of its words besides the target's: values, units, attributes, and states asked about.
    cues: frozenset[str] = frozenset()
    number: float | None = None
    intent: str | None = None
    slots: Mapping[str, Any] = field(default_factory=dict)
    # Set where an intent was worded for one sort of thing, and means something else for another.
    worded_for: str | None = None
    # With the verb "ask".
    question: Question | None = None

    @property
    def is_question(self) -> bool:
        return self.verb == "ask" or self.intent in HARMLESS

    @property
    def has_value(self) -> bool:
        return self.number is not None or known.has_value(self.cues)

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
        said = {*self.target.kinds, *self.action.cues} & {"heating", "cooling"}
        return min(said).removesuffix("ing") if len(said) == 1 else None

    @property
    def question(self) -> Question | None:
        """Also where a template or an example has given an intent in place of one."""
        intent, state = self.action.intent, self.action.slots.get("state")
        if intent not in QUESTIONS:
            return self.action.question
        return Question(
            "weather" if intent == GET_WEATHER else "state",
            _MANNERS.get(self.response or "", "which"),
            (frozenset([str(state)]),) if state else (),
            "temperature" if intent == GET_TEMPERATURE else None,
        )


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


class ForeignError(DeclinedError):
    """The text is not about the house at all, and so may be passed on."""

    def __init__(self, why: str) -> None:
        super().__init__("not_a_command", why)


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
