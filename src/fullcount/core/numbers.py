"""Numbers as people read them."""


def percent(rate: float | None) -> str:
    """Never rounded to all or nothing unless it is."""
    if rate is None:
        return "not exercised"
    return f"{rate if rate in (0, 1) else min(max(rate, 0.001), 0.999):.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def milliseconds(time: float | None) -> str:
    if time is None:
        return "not measured"
    return f"{time:,.0f} ms" if time >= 100 else f"{time:.1f} ms" if time >= 1 else f"{time:.2f} ms"


def seconds(time: float | None) -> str:
    return "not measured" if time is None else f"{time:,.1f} s"


def clock(time: float) -> str:
    """Seconds from the start of a talk, as minutes and seconds."""
    return f"{int(time) // 60}:{int(time) % 60:02}"
