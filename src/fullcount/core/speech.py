"""Sound and what is heard in it. Times are seconds of audio, counted from its samples."""

from dataclasses import dataclass

RATE = 16_000
# Audio moves in chunks of 100 ms.
CHUNK = RATE // 10
# The speakers of a recording that has a channel for each side.
SIDES = ("left", "right")


@dataclass(frozen=True, slots=True)
class Partial:
    """A guess at speech that is still going on. It is shown, and never judged."""

    text: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Final:
    text: str
    start: float
    end: float
    # Whether its window closes at once. Such a window is judged with the one before as context.
    closes: bool = False
    speaker: str | None = None


@dataclass(frozen=True, slots=True)
class Silence:
    """Nothing more was said after the last final text, up to `end`."""

    end: float


Heard = Partial | Final | Silence


def start_of(heard: Heard) -> float:
    """The time up to which `heard` shows that nothing was said."""
    return heard.end if isinstance(heard, Silence) else heard.start


@dataclass(frozen=True, kw_only=True)
class Cuts:
    """Where speech is cut into windows. The recogniser and the watcher share them."""

    silence_s: float = 0.65
    # Past `soft_s` a window closes at the next short pause, and at `longest_s` even in a word.
    soft_s: float = 12.0
    longest_s: float = 15.0
    # Whether each phrase that the recogniser writes closes a window, so that alerts come soonest.
    by_phrase: bool = False
