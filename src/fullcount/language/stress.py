"""The wording with which a language's commands are changed, to test a feature on them."""

from fullcount.language.data import Table


class StressWording(Table, frozen=True):
    """Each but `rooms` and `qualifiers` is a pattern with {command}, and some with {other}."""

    asides: list[str]
    rejections: list[str]
    negations: list[str]
    reports: list[str]
    conditions: list[str]
    schedules: list[str]
    durations: list[str]
    pairs: list[str]
    # Names that few homes have, the pattern that adds one, and words to put before a thing's name.
    rooms: list[str]
    in_room: str
    qualifiers: list[str]
