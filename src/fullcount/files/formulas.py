"""Keep a spreadsheet from running a cell of a CSV file as a formula."""

import re

# For a file that is read back. People do start a text with an apostrophe alone: '+' does nothing.
MARK = "' "
# A text that has the mark already gets one more, so that it too is read back whole.
_FORMULA = re.compile(rf"(?:{MARK})*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def looks_like_one(text: str) -> bool:
    return bool(_FORMULA.match(text))


def unmarked(cell: str) -> str:
    return cell.removeprefix(MARK) if looks_like_one(cell) else cell
