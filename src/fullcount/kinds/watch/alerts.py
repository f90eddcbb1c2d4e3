"""Which validated alerts are shown."""

from collections import deque

from fullcount.core.text import plain
from fullcount.kinds.watch.events import Alert, Notice
from fullcount.kinds.watch.settings import Pace

# A repeat may add this many words, such as "as I said".
_MOST_ADDED = 3


class AlertFilter:
    """Only an alert that is shown starts a cool-down or counts towards the cap."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._cooling: list[Alert] = []
        self._recent: deque[float] = deque(maxlen=pace.cap or 0)

    def admit(self, alert: Alert) -> Alert | Notice:
        pace, now = self._pace, alert.at
        self._cooling = [one for one in self._cooling if now - one.at < pace.cooldown_s]
        if alert.delay > pace.stale_s:
            return suppressed(alert, "stale", f"it came {alert.delay:.0f} s after the words")
        if said := next((one for one in self._cooling if _repeats(alert, one)), None):
            return suppressed(alert, "cooldown", f"the same alerted {now - said.at:.0f} s ago")
        if len(self._recent) == pace.cap and now - self._recent[0] < pace.cap_s:
            return suppressed(alert, "cap", f"the cap is {pace.cap} in {pace.cap_s:g} s")
        self._cooling.append(alert)
        self._recent.append(now)
        return alert


def _repeats(alert: Alert, earlier: Alert) -> bool:
    """One word in place of another, such as a day or an amount, makes it another matter."""
    new, old = (set(plain(one.quote).split()) for one in (alert, earlier))
    is_same_matter = new <= old or (
        old <= new and len(new - old) <= min(_MOST_ADDED, len(old) // 2)
    )
    return is_same_matter and (alert.rule, alert.speaker) == (earlier.rule, earlier.speaker)


def suppressed(alert: Alert, reason: str, why: str) -> Notice:
    return Notice(
        kind="suppressed",
        reason=reason,
        detail=f"an alert for {alert.rule} was not shown: {why}",
        at=alert.at,
        window=alert.window,
        rule=alert.rule,
    )
