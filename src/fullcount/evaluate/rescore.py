"""Copy a saved run under another gate, as a new run that says so."""

import io
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import file_fingerprint
from fullcount.core.gate import Gate
from fullcount.evaluate import store
from fullcount.evaluate.evaluation import Options
from fullcount.evaluate.records import Header
from fullcount.files import toml
from fullcount.files.settings import Bars


def check_labels(run: store.Run[Header]) -> None:
    """Refuse to give a new verdict on labels that have been changed since."""
    source, digest = Path(run.header.cases.source), run.header.cases.source_digest
    if digest and source.is_file() and file_fingerprint(source) != digest:
        raise InputError(
            f"{source}: has changed since {run.name}, whose answers were marked on its "
            "earlier labels; run `fullcount eval` again"
        )


def read_gate(path: Path, table: type[Bars]) -> Gate | None:
    """The gate of a feature's folder, of a feature.toml, or of a file that holds only a gate."""
    document = toml.read(path / "feature.toml" if path.is_dir() else path)
    if "gate" not in document.data and "kind" in document.data:
        return None
    return document.checked(table, "gate" if "gate" in document.data else None).gate()


def copy(
    run: store.Run[Header], gate: Gate | None, options: Options, added: Mapping[str, bytes]
) -> store.Run[Header]:
    """`added` are files that the copy gains, or that replace the run's own."""
    was = run.header.options
    changed = replace(
        was,
        min_accuracy=options.min_accuracy,
        no_latency_gate=options.no_latency_gate,
        rescored_from=was.rescored_from or run.name,
        original_gate=was.original_gate if was.rescored_from else run.header.gate,
    )
    header = replace(run.header, gate=gate and gate.to_json(), options=changed, tag=options.tag)
    header = replace(header, is_public=header.is_public and not added)
    try:
        with ExitStack() as stack:
            files: dict[str, IO[bytes]] = {
                path.name: stack.enter_context(path.open("rb"))
                for path in run.folder.glob("*.jsonl")
            }
            files |= {name: io.BytesIO(content) for name, content in added.items()}
            return store.create(options.runs_dir, header, files)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
