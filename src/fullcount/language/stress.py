"""The wording with which a language's commands are changed, to test a feature on them."""

from fullcount.language.data import Table


class StressWording(Table, frozen=True):
    """Patterns hold {command}, and some {other}: a name, or in `pairs` a second command."""

    asides: list[str]
    rejections: list[str]
    negations: list[str]
    reports: list[str]
    conditions: list[str]
    schedules: list[str]
    durations: list[str]
    pairs: list[str]
    # Names that few homes have, the pattern that adds one, and those that make a name another's.
    rooms: list[str]
    in_room: str
    qualifiers: list[str]
    # Whole sentences that ask for nothing, and patterns for such talk about a thing of the feature.
    talk: list[str]
    talk_of_things: list[str]
    # What stands between two words. It is empty for a script that has no spaces.
    space: str = " "
