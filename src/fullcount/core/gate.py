"""What a feature must reach before it ships."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# The key of the bar for one label's cases is this and the label.
LABEL = "label "


@dataclass(frozen=True)
class Gate:
    # The least or the most that each metric may be, by its key in [gate]. Rates are from 0 to 1.
    bars: Mapping[str, float] = field(default_factory=dict)
    # Whether the lower end of accuracy's 95% interval has to pass, not the figure itself.
    lower_bound: bool = False
    # What takes its place under --stress.
    stress: "Gate | None" = None

    @classmethod
    def of(cls, stated: Mapping[str, Any]) -> "Gate":
        """From a [gate] table, or what `to_json` gave."""
        bars = dict(stated)
        lower_bound, stress = bars.pop("lower_bound", False), bars.pop("stress", None)
        bars |= {LABEL + label: bar for label, bar in bars.pop("labels", {}).items()}
        return cls(bars, lower_bound, cls.of(stress) if stress else None)

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"lower_bound": True} if self.lower_bound else {}
        for key, bar in self.bars.items():
            table = found.setdefault("labels", {}) if key.startswith(LABEL) else found
            table[key.removeprefix(LABEL)] = bar
        return found | ({"stress": self.stress.to_json()} if self.stress else {})
