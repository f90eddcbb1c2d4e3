"""Read a feature's [score] table."""

from collections.abc import Callable, Mapping
from typing import Any

from fullcount.core.equality import Comparison, comparison
from fullcount.engine import imports
from fullcount.engine.sources import source_fingerprint
from fullcount.files.settings import OwnScore, Score
from fullcount.files.toml import Document


def read(
    document: Document, table: Mapping[str, Score], check: Callable[[str], None], code: list[str]
) -> dict[str, Comparison]:
    """`check` refuses a path that answers lack. `code` gains a fingerprint of each function."""

    def imported(name: str) -> Any:
        found = imports.find(name, document.path.parent)
        code.append(source_fingerprint(found))
        return found

    scored = {}
    for path, how in table.items():
        with document.blaming("score", path):
            check(path)
            way: Any = how if isinstance(how, str) else how.model_dump()
            if isinstance(how, OwnScore):
                way["function"] = imported(how.function)
            elif isinstance(how, str) and ":" in how:
                way = imported(how)
            scored[path] = comparison(way)
    return scored
