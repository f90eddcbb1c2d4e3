"""How a figure is written in a table."""

from collections.abc import Iterator, Sequence
from typing import Any

# The figures of one run: by section, then by the name that they were kept under.
Figures = dict[str, Any]
# The heading, then the rows.
Table = Iterator[Sequence[object]]


def share(part: float, whole: int) -> str:
    return f"{part / whole:.1%} ({round(part):,}/{whole:,})"


def ms(value: float) -> str:
    if value >= 1000:
        return f"{value / 1000:.1f} s"
    return f"{value:.0f} ms" if value >= 10 else f"{value:.1f} ms"


def memory(megabytes: float) -> str:
    return f"{megabytes / 1000:.1f} GB" if megabytes >= 1000 else f"{megabytes:.0f} MB"


def target(wanted: str, is_met: bool) -> str:
    return wanted if is_met else f"{wanted}: **missed**"
