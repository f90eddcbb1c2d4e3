"""Which validated alerts are shown."""

from collections import deque
from dataclasses import dataclass

from fullcount.kinds.watch.events import Alert, Notice


@dataclass(frozen=True, kw_only=True)
class Pace:
    stale_s: float = 30.0
    cooldown_s: float = 30.0
    # At most `cap` alerts in any `cap_s` seconds; None is no cap.
    cap: int | None = None
    cap_s: float = 600.0
    # How many windows may wait for the judge.
    queue: int = 16
    carry_s: float = 24.0
    carry_characters: int = 1_500


class AlertFilter:
    """Only an alert that is shown starts a cool-down or counts towards the cap."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self.muted = frozenset[str]()
        self._last: dict[str, float] = {}
        self._recent: deque[float] = deque(maxlen=pace.cap or 0)

    def admit(self, alert: Alert) -> Alert | Notice:
        pace, now = self._pace, alert.at
        self._last = {rule: at for rule, at in self._last.items() if now - at < pace.cooldown_s}
        if alert.rule in self.muted:
            return suppressed(alert, "muted", "the rule is muted")
        if alert.delay > pace.stale_s:
            return suppressed(alert, "stale", f"it came {alert.delay:.0f} s after the words")
        if alert.rule in self._last:
            ago = now - self._last[alert.rule]
            return suppressed(alert, "cooldown", f"the rule alerted {ago:.0f} s ago")
        if len(self._recent) == pace.cap and now - self._recent[0] < pace.cap_s:
            return suppressed(alert, "cap", f"the cap is {pace.cap} in {pace.cap_s:g} s")
        self._last[alert.rule] = now
        self._recent.append(now)
        return alert


def suppressed(alert: Alert, reason: str, why: str) -> Notice:
    return Notice(
        kind="suppressed",
        reason=reason,
        detail=f"an alert for {alert.rule} was not shown: {why}",
        at=alert.at,
        window=alert.window,
        rule=alert.rule,
    )
