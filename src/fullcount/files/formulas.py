"""The apostrophe that keeps a spreadsheet from running a cell of a CSV file as a formula."""

import re

# A text that has apostrophes there already gets one more, so that it too is read back whole.
_LIKE_A_FORMULA = re.compile(r"'*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def mark(text: str) -> str:
    """What goes before the text in its cell."""
    return "'" if _LIKE_A_FORMULA.match(text) else ""


def unmarked(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and mark(cell) else cell
