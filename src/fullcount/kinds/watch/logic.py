"""A watch feature, which can also be called on one text like any other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fullcount.core.context import Context
from fullcount.core.errors import InputError
from fullcount.core.model import Prefix
from fullcount.core.outcome import Cause, Outcome
from fullcount.core.spec import Spec
from fullcount.core.speech import Final
from fullcount.engine.loop import Logic, Mode, Performer, Steps
from fullcount.kinds.watch import glosses, quotes, suggestion, wording
from fullcount.kinds.watch.events import Job
from fullcount.kinds.watch.judge import Judge
from fullcount.kinds.watch.routing import Router
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.strategies import Level
from fullcount.kinds.watch.windows import Window

_CAUSES: dict[str, Cause] = {"invalid": "invalid", "timeout": "deadline", "outage": "outage"}


@dataclass(frozen=True)
class WatchLogic(Logic):
    spec: Spec
    judge: Callable[[Mode], Judge]
    router: Router
    rules: Sequence[Rule]
    level: Level
    model_prefix: Prefix
    # The language of the suggestion that follows an alert, if one is wanted.
    suggests_in: str | None
    # The judge reads these, and `prepare` fills them in.
    english: glosses.Glosses

    def prefix(self, compact: bool) -> Prefix:
        return self.model_prefix

    def fit(self) -> None:
        if wording.need_judge(self.rules):
            self.router.warm(self.rules)

    def prepare(self, performer: Performer, mode: Mode) -> None:
        if (judge := self.judge(mode)).gives_opinions:
            glosses.complete(self.english, self.rules, performer)
        judge.measure(self.rules)

    def run(self, text: str, context: Context, mode: Mode) -> Steps:
        """The text is one window, with no cool-down and nothing carried."""
        if not self.rules:
            raise InputError("this feature has no rules; write them in rules.txt, one a line")
        job = Job(window=Window(1, [Final(text, 0.0, 0.0)]), rules=self.rules)
        rulings = yield from self.judge(mode).judge(job, self.level)
        texts = {rule.id: rule.text for rule in self.rules}
        alerts: list[dict[str, Any]] = [
            {
                "rule": ruling.rule,
                "rule_text": texts[ruling.rule],
                "quote": quote.text,
                "message": ruling.message,
                "score": round(ruling.score, 3),
            }
            for ruling in rulings
            if ruling.decision == "alert"
            and (quote := quotes.locate(ruling.quote, job.window.pieces))
        ]
        attempts = sum(len(ruling.replies) for ruling in rulings)
        if self.suggests_in and self.judge(mode).gives_opinions:
            for alert in alerts:
                asked = suggestion.asked(alert["rule_text"], alert["quote"], self.suggests_in)
                alert["message"] = (yield from asked).output
        for ruling in rulings:
            if cause := _CAUSES.get(ruling.decision):
                return Outcome(
                    "failed" if cause == "outage" else "fell_back", {"alerts": alerts}, "model",
                    attempts=attempts, cause=cause, reason=f"{ruling.rule}: {ruling.reason}",
                )  # fmt: skip
        stage: Any = "model" if attempts else "fast"
        return Outcome("answered", {"alerts": alerts}, stage, attempts=attempts)
