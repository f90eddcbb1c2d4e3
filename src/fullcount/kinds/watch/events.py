"""What the watcher is told, and what it asks for and reports in return."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from fullcount.core.speech import Final, Heard
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.windows import Window

# The last three are failures. None of them means that the judge found nothing.
Decision = Literal["alert", "no_alert", "defer", "invalid", "timeout", "outage"]
FAILURES = ("invalid", "timeout", "outage")


@dataclass(frozen=True, kw_only=True)
class Ruling:
    """The judge's answer for one rule."""

    rule: str
    decision: Decision
    # From 0 to 1, for the quote. Both are kept when they fall short, so that another strategy
    # can be tried on them later.
    score: float = 0.0
    quote: str = ""
    message: str | None = None
    # The rule's place among the window's candidates, from 0.
    rank: int = 0
    reason: str | None = None
    # Where the reason quotes a server: what a notice may say of it.
    discreet_reason: str | None = None
    replies: Sequence[str | None] = ()
    # How likely the language model held its second opinion to be, where it can say.
    probability: float | None = None


@dataclass(frozen=True, kw_only=True)
class Job:
    """A window to judge. `carried` is the text before it, for every rule but the `settled`."""

    window: Window
    rules: Sequence[Rule]
    carried: Window | None = None
    settled: Sequence[str] = ()
    # False where it is known that someone other than `me` speaks.
    is_mine: bool = True
    # For a window of mine: the sentence with which someone else has just ended their turn.
    after: str = ""

    def pieces(self, rule: str) -> tuple[Final, ...]:
        """All that this rule's ruling may rest on."""
        before = self.carried.pieces if self.carried and rule not in self.settled else ()
        return (*before, *self.window.pieces)


@dataclass(frozen=True)
class Judged:
    """A rule without a ruling was not routed."""

    rulings: Sequence[Ruling]


@dataclass(frozen=True)
class JudgeLost:
    reason: str
    for_good: bool = False


@dataclass(frozen=True)
class JudgeBack:
    pass


@dataclass(frozen=True)
class NewRules:
    rules: Sequence[Rule]


@dataclass(frozen=True)
class Ended:
    """No more will be heard."""


@dataclass(frozen=True)
class Tick:
    """The watcher's deadline has come."""


@dataclass(frozen=True, kw_only=True)
class Alert:
    """A rule was met. `quote` was said from `start` to `end`, in seconds of audio."""

    rule: str
    rule_text: str
    quote: str
    message: str | None
    score: float
    start: float
    end: float
    at: float
    window: int
    speaker: str | None = None

    @property
    def delay(self) -> float:
        return self.at - self.end

    def to_json(self) -> dict[str, Any]:
        return _rounded({"type": "alert", **asdict(self), "delay": self.delay})


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    """It follows an alert. `alert` is a copy of that one, with the model's `message`."""

    alert: Alert
    at: float

    def to_json(self) -> dict[str, Any]:
        told = {key: getattr(self.alert, key) for key in ("rule", "window", "message")}
        return _rounded({"type": "message", **told, "at": self.at})


@dataclass(frozen=True, kw_only=True)
class Notice:
    """Something was lost, held back or changed. It quotes nothing that was said.

    `reason` is one word for programs, and `detail` a sentence for people.
    """

    kind: Literal["dropped", "suppressed", "failed", "deferred", "worker", "rules"]
    reason: str
    detail: str
    at: float
    window: int | None = None
    rule: str | None = None

    def to_json(self) -> dict[str, Any]:
        return _rounded({"type": "notice", **asdict(self)})


@dataclass(frozen=True)
class Started:
    """The source is open and the models are loaded."""


@dataclass(frozen=True, kw_only=True)
class Closed:
    window: Window
    at: float


@dataclass(frozen=True, kw_only=True)
class Decided:
    """A window's rulings after validation, and the alerts among them before any is suppressed."""

    job: Job
    began: float
    at: float
    rulings: Sequence[Ruling]
    alerts: Mapping[str, Alert] = field(default_factory=dict)


Event = Heard | Judged | JudgeLost | JudgeBack | NewRules | Ended | Tick | Notice | Suggestion
Action = Job | Closed | Decided | Alert | Notice | Suggestion


def _rounded(values: dict[str, Any]) -> dict[str, Any]:
    return {key: round(v, 3) if isinstance(v, float) else v for key, v in values.items()}
