"""Every error that fullcount raises on purpose."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

# More than a screenful of bad lines hides the first ones.
_MOST_PROBLEMS_SHOWN = 50


class FullcountError(Exception):
    """Something that the user can mend. The message says what, where and how."""


class InputError(FullcountError):
    """A file, option or argument is wrong."""

    @classmethod
    def listing(cls, problems: Sequence[str]) -> "InputError":
        """One error for all the problems, so that they are mended in one go."""
        lines = list(problems[:_MOST_PROBLEMS_SHOWN])
        if len(problems) > len(lines):
            lines.append(f"... and {len(problems) - len(lines)} more")
        return cls("\n".join(lines))


class ModelError(FullcountError):
    """A model could not be loaded, or refused a request. Asking again will not help.

    `said` is the model's or server's own words. They may repeat the request, and so a user's text.
    """

    def __init__(self, what: str, said: str = "", advice: str = "") -> None:
        self.what, self.said, ending = what, said, f". {advice}" if advice else ""
        super().__init__(f"{what}: {said}{ending}" if said else what + ending)
        # The message without those words.
        self.discreet = what + ending


class OutageError(ModelError):
    """The model could not be reached, which says nothing about how good it is."""


class DeadlineError(ModelError):
    """The call ran out of time."""


class BusyError(FullcountError):
    """A server has more calls than it will queue. The same call may succeed in a moment."""


class RecordingError(FullcountError):
    """A replayed request has no recorded reply. It stops the run; it is never a fallback."""


class RejectedError(Exception):
    """A reply cannot be used. The message goes to the model, never to a caller."""


def other_format(found: object, readable: int) -> str:
    """What to say of a stored file whose format this release does not know."""
    return f"is in format {found}, but this fullcount reads format {readable}; upgrade fullcount"


def suggest(word: str, choices: Iterable[str]) -> str:
    """The tail of a message about an unknown `word`: a close choice, or else the choices."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.strip().casefold(), by_folded, n=1, cutoff=0.7)
    if close:
        return f'; did you mean "{by_folded[close[0]]}"?'
    if 0 < len(by_folded) <= 16:
        return f"; use one of: {', '.join(by_folded.values())}"
    return ""
