"""What a feature must reach before it ships."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# The key of the bar for one label's cases is this and the label.
LABEL = "label "
_FIELD_KEY = re.compile(r"(accuracy|macro_f1|precision|recall|f1) of (.*?)(?:=(.*))?", re.DOTALL)


class FieldBar(NamedTuple):
    """What a bar under [gate.fields] is for."""

    figure: str
    path: str
    value: str | None = None

    @classmethod
    def of(cls, key: str) -> "FieldBar | None":
        found = _FIELD_KEY.fullmatch(key)
        return cls(*found.groups()) if found else None

    @property
    def key(self) -> str:
        return f"{self.figure} of {self.path}" + ("" if self.value is None else f"={self.value}")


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
        bars |= dict(_of_fields(bars.pop("fields", {})))
        return cls(bars, lower_bound, cls.of(stress) if stress else None)

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"lower_bound": True} if self.lower_bound else {}
        for key, bar in self.bars.items():
            *tables, name = _place(key)
            table = found
            for one in tables:
                table = table.setdefault(one, {})
            table[name] = bar
        return found | ({"stress": self.stress.to_json()} if self.stress else {})


def _of_fields(stated: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for path, figures in stated.items():
        for figure, bars in figures.items():
            for value, bar in bars.items() if isinstance(bars, dict) else [(None, bars)]:
                yield FieldBar(figure, path, value).key, bar


def _place(key: str) -> list[str]:
    """Where a bar stands in a [gate] table."""
    if bar := FieldBar.of(key):
        return ["fields", bar.path, bar.figure, *([] if bar.value is None else [bar.value])]
    return ["labels", key.removeprefix(LABEL)] if key.startswith(LABEL) else [key]
