"""Judge a saved run under another gate, as a new run that says so."""

from pathlib import Path
from typing import Any

from fullcount.core.errors import InputError
from fullcount.evaluate import store
from fullcount.files import toml
from fullcount.files.settings import GateTable
from fullcount.kinds.watch.settings import WatchGate


def read_gate(path: Path, is_watch: bool) -> dict[str, Any] | None:
    """The gate of a feature's folder, of a feature.toml, or of a file that holds only a gate."""
    document = toml.read(path / "feature.toml" if path.is_dir() else path)
    if "gate" not in document.data and "kind" in document.data:
        return None
    under = "gate" if "gate" in document.data else None
    if is_watch:
        return document.checked(WatchGate, under).model_dump(exclude_none=True) or None
    gate = document.checked(GateTable, under).gate()
    return gate.to_json() if gate else None


def rescore(
    run: store.Run,
    *,
    gate_file: Path | None,
    label_file: Path | None = None,
    min_accuracy: float | None,
    no_latency_gate: bool,
    tag: str | None,
    runs_dir: Path,
) -> store.Run:
    """Without `gate_file`, the gate is the one in the feature's folder now, if any."""
    header, options = run.header, run.header["options"]
    folder = Path(header["directory"]) / (header["target"] or "?")
    folder = folder.parent if folder.name == "feature.toml" else folder
    if gate_file is None and (folder / "feature.toml").is_file():
        gate_file = folder
    changed = {
        **header,
        "gate": read_gate(gate_file, run.is_watch) if gate_file else header["gate"],
        "options": {
            "original_gate": header["gate"],
            "rescored_from": run.name,
            **options,
            "min_accuracy": min_accuracy,
            "no_latency_gate": no_latency_gate,
        },
    }
    try:
        others = _watch_files(run, label_file) if run.is_watch or label_file else None
        with (
            (run.folder / "cases.jsonl").open("rb") as cases,
            (run.folder / "results.jsonl").open("rb") as results,
        ):
            return store.create(runs_dir, tag, changed, cases, results, others)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error


def _watch_files(run: store.Run, label_file: Path | None) -> dict[str, bytes]:
    from fullcount.kinds.watch.replay import labels, summary
    from fullcount.kinds.watch.rules import Rule

    if not run.is_watch:
        raise InputError(f"--labels is for watch features, and {run.name} is not a run of one")
    # A run that cannot be scored is refused before a copy of it becomes the latest.
    summary.score(run)
    names = ("expected.jsonl", "transcript.jsonl", "windows.jsonl", "labels.jsonl")
    files = {
        name: (run.folder / name).read_bytes() for name in names if (run.folder / name).exists()
    }
    if label_file:
        rules = [Rule(**one) for one in run.header["watch"]["rules"]]
        checked = labels.read(label_file, list(run.file("windows.jsonl")), rules)
        files["labels.jsonl"] = store.readable(checked)
    return files
