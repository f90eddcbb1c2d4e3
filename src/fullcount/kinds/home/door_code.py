"""The optional code that has to be spoken in place of a yes."""

import hmac
import math
import os
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from fullcount.commands.lexicon import Lexicon
from fullcount.core.forks import PerProcess

VARIABLE = "FULLCOUNT_DOOR_CODE"
# After this many wrong codes in a row, none is taken for a while. Each further one doubles that
# while, up to a day, so that a code of four digits takes years to find.
_FREE_TRIES, _FIRST_PAUSE_S, _LONGEST_PAUSE_S = 3, 60.0, 86_400.0
_REPEATED_WITHIN_S = 120


@dataclass
class _Tries:
    wrong: int = 0
    paused_until: float = 0.0
    asked_at: float = -math.inf


# By feature and code, so that neither a new conversation nor a reload starts the count again.
_tries: dict[tuple[Path, str], _Tries] = {}
_counting = PerProcess(threading.Lock)


class DoorCode:
    def __init__(self, code: str, folder: Path) -> None:
        self._code, self._tries = code, _tries.setdefault((folder, code), _Tries())

    @classmethod
    def of(cls, folder: Path) -> "DoorCode | None":
        code = os.environ.get(VARIABLE, "").strip()
        return cls(code, folder) if code else None

    @property
    def is_paused(self) -> bool:
        return time.monotonic() < self._tries.paused_until

    def accepts(self, answer: str, lexicon: Lexicon) -> bool:
        """Whether the answer is the code. Anything else counts as a wrong try."""
        with _counting.value:
            if self.is_paused:
                return False
            is_right = self.is_said(answer, lexicon)
            self._tries.wrong = 0 if is_right else self._tries.wrong + 1
            if (beyond := self._tries.wrong - _FREE_TRIES) >= 0:
                pause = min(_FIRST_PAUSE_S * 2.0 ** min(beyond, 32), _LONGEST_PAUSE_S)
                self._tries.paused_until = time.monotonic() + pause
            return is_right

    def is_said(self, answer: str, lexicon: Lexicon) -> bool:
        """Words may stand beside a code of digits, but no other digit."""
        code, said = _run_together(self._code, lexicon), _run_together(answer, lexicon)
        said = "".join(filter(str.isdigit, said)) if code.isdigit() else said
        return bool(code) and hmac.compare_digest(code.encode(), said.encode())

    def is_try(self, answer: str, lexicon: Lexicon) -> bool:
        """An answer with no digit is no guess at a code of digits."""
        is_number = _run_together(self._code, lexicon).isdigit()
        return not is_number or any(map(str.isdigit, _symbols(answer, lexicon)))

    def note_asked(self) -> None:
        self._tries.asked_at = time.monotonic()

    def may_be_in(self, text: str, lexicon: Lexicon, is_declined: bool) -> bool:
        """Any text with as many digits counts, so that what is hidden does not betray the code.
        So does whatever is not understood soon after it was asked for, as that may be a repeat."""
        code, said = _run_together(self._code, lexicon), _run_together(text, lexicon)
        digits = sum(map(str.isdigit, said))
        is_as_long = code.isdigit() and digits >= (min(2, len(code)) if is_declined else len(code))
        is_soon = is_declined and time.monotonic() - self._tries.asked_at < _REPEATED_WITHIN_S
        return is_as_long or is_soon or code in said

    def is_in(self, text: str, lexicon: Lexicon) -> bool:
        return _run_together(self._code, lexicon) in _run_together(text, lexicon)


def _run_together(text: str, lexicon: Lexicon) -> str:
    return "".join(_symbols(text, lexicon))


def _symbols(text: str, lexicon: Lexicon) -> list[str]:
    """Its words, with numbers in digits, however a recogniser has spelt or grouped them."""
    found = []
    for token in lexicon.tokens(text):
        written = text[token.start : token.end]
        digits = "".join(str(int(one)) for one in written if one.isdecimal())
        found.append(digits or "".join(filter(str.isalnum, token.text)))
    return [symbol for symbol in found if symbol]
