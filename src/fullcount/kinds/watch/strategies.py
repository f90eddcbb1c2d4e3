"""The ways of judging, and which of them each sensitivity stands for.

Runs and users' files store these names, so a name keeps its figures for good. A better
strategy gets a new name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Level = Literal["low", "medium", "high"]
Path = Literal["routed", "unrouted"]
LEVELS: tuple[Level, ...] = ("low", "medium", "high")
PATHS: tuple[Path, ...] = ("routed", "unrouted")
# What a language model says of its evidence, as a score that the strategies' bars can take.
CERTAINTIES = {"certain": 0.95, "stated": 0.6, "implied": 0.3}


@dataclass(frozen=True)
class Strategy:
    name: str
    least_score: float
    # How many of each sentence's nearest rules are verified; None is every rule.
    candidates: int | None

    @property
    def path(self) -> Path:
        return "routed" if self.candidates else "unrouted"

    def verifies(self, rank: int) -> bool:
        return self.candidates is None or rank < self.candidates

    def describe(self) -> str:
        rules = f"each sentence's {self.candidates} nearest" if self.candidates else "every rule"
        taken = [name for name, score in CERTAINTIES.items() if score >= self.least_score]
        return (
            f"verifies {rules}; alerts from a score of {self.least_score:g}, "
            f"or a language model's {' or '.join(taken)}"
        )


STRATEGIES = {
    strategy.name: strategy
    for name, least, candidates in (
        ("certain", 0.9, 3),
        ("firm", 0.7, 3),
        ("stated", 0.45, 4),
        ("implied", 0.25, 4),
        ("faint", 0.15, 4),
    )
    for strategy in (Strategy(f"routed-{name}", least, candidates), Strategy(name, least, None))
}
STRATEGIES |= {
    f"wide-{name}": Strategy(f"wide-{name}", STRATEGIES[name].least_score, 5)
    for name in ("firm", "stated", "implied")
}
_DEFAULTS: Mapping[Level, str] = {"low": "firm", "medium": "stated", "high": "implied"}


@dataclass(frozen=True)
class Profiles:
    """`chosen` holds what feature.toml sets in place of the defaults."""

    route_from: int = 8
    chosen: Mapping[Path, Mapping[Level, str]] = field(default_factory=dict)
    # False for a language model that judges alone, which is too slow for the wide strategies.
    is_wide: bool = True

    def path(self, rules: int) -> Path:
        return "routed" if rules >= self.route_from else "unrouted"

    def strategy(self, path: Path, level: Level) -> Strategy:
        routed = "wide-" if self.is_wide else "routed-"
        default = (routed if path == "routed" else "") + _DEFAULTS[level]
        return STRATEGIES[self.chosen.get(path, {}).get(level, default)]
