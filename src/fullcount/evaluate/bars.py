"""What a feature must reach before it ships."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Gate:
    """Rates are fractions from 0 to 1. What is left as None is not gated."""

    accuracy: float | None = None
    params_acc: float | None = None
    json_valid: float | None = None
    p50_ms: float | None = None
    p95_ms: float | None = None
    max_fallback_rate: float | None = None
    max_wrong_action_rate: float | None = None
    # Whether the lower end of accuracy's 95% interval has to pass, not the figure itself.
    lower_bound: bool = False
    # The least share of each label's cases that must be right.
    labels: Mapping[str, float] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        unset = asdict(Gate())
        return {key: value for key, value in asdict(self).items() if value != unset[key]}
