"""Write the pages' tables from figures.json. Each stands under a comment that has its name."""

import json
import re
from pathlib import Path

import tables_of_accuracy
import tables_of_speed

ROOT = Path(__file__).resolve().parents[1]
FIGURES = ROOT / "benchmarks" / "figures.json"
PAGES = (ROOT / "README.md", ROOT / "docs" / "benchmarks.md")
_TABLES = tables_of_accuracy.TABLES | tables_of_speed.TABLES
_PLACE = re.compile(r"(<!-- table: (\w+) -->\n)(?:\|.*\n)*")


def with_tables(page: Path) -> str:
    figures = json.loads(FIGURES.read_text())

    def table(place: re.Match[str]) -> str:
        head, *rows = _TABLES[place[2]](figures)
        lines = (" | ".join(map(str, row)) for row in (head, ["---"] * len(head), *rows))
        return place[1] + "".join(f"| {line} |\n" for line in lines)

    return _PLACE.sub(table, page.read_text("utf-8"))


def write() -> None:
    for page in PAGES:
        page.write_text(with_tables(page), "utf-8")


if __name__ == "__main__":
    write()
