"""The parts of a plan that every kind shares: its passes, its header, and its files."""

import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import file_fingerprint
from fullcount.core.version import __version__
from fullcount.engine import seal
from fullcount.engine.declaration import Declaration
from fullcount.evaluate import records
from fullcount.evaluate.evaluation import Options
from fullcount.evaluate.records import CasesRecord, Header, Pass
from fullcount.files import named
from fullcount.models import names as model_names

_FEATURE_FILES = (
    "feature.toml", "scenario.json", "scenario.y*ml", "examples.*", "cases.*", "corrections.jsonl",
    "home.json", "rules.txt", "seal.json", "*.py",
)  # fmt: skip


def passes(declared: Declaration, options: Options) -> list[Pass]:
    """One for each model: as shipped, or with --model-only alone."""
    if declared.has_own_model and (options.models or options.model_only):
        raise InputError("a plain function brings its own model; drop --models and --model-only")
    production = model_names.place(declared.model, declared.folder)
    places = {_place(name, declared.folder): name for name in options.models}
    places = places or {production: declared.model}
    if "none" in places and options.model_only:
        raise InputError('--model-only turns the fast stage off, so the model cannot be "none"')
    subject: Literal["feature", "model"] = "model" if options.model_only else "feature"
    return [
        Pass(model=name, place=place, subject=subject, production=_same(place, production))
        for place, name in places.items()
    ]


def header(
    declared: Declaration,
    target: str | None,
    options: Options,
    cases: CasesRecord,
    notes: list[str],
    read: Iterable[Path | None] = (),
) -> Header:
    """What every run says of itself. An evaluation adds its passes and its own keys.

    `read` are the files that it reads besides the cases and the feature's own.
    """
    spec, source = declared.logic.spec, Path(cases.source)
    inputs = filter(Path.is_file, _inputs(declared.folder, source, *read))
    return Header(
        version=__version__,
        target=target,
        directory=str(Path.cwd()),
        feature=records.FeatureRecord(
            name=declared.name,
            kind=spec.kind,
            fingerprint=spec.fingerprint,
            parts=dict(spec.parts),
            model=declared.model,
            made_of=seal.made_of(spec),
        ),
        gate=spec.gate.to_json() if spec.gate else None,
        options=records.OptionsRecord(
            min_accuracy=options.min_accuracy,
            no_latency_gate=options.no_latency_gate,
            baseline=options.baseline.run.name if options.baseline else None,
            rules=records.RULES,
        ),
        cases=replace(cases, source_digest=file_fingerprint(source) if source.is_file() else None),
        passes=(),
        machine=records.Machine.here(),
        notes=notes,
        format=records.FORMAT,
        tag=options.tag,
        created="",
        is_public=all(map(_is_public, inputs)),
    )


def here_or_in(folder: Path, path: Path) -> Path:
    """A relative path is looked for here, and then in the feature's folder."""
    return folder / path if not path.exists() and (folder / path).exists() else path


def spare(outputs: Iterable[Path], folder: Path | None, *read: Path | None) -> None:
    """Refuse to write over a file that the feature in `folder`, or the run, reads."""
    inputs = _inputs(folder, *read)
    for path in outputs:
        if path.resolve() in inputs:
            raise InputError(f"{path}: is one of this run's inputs; name another file")


def _inputs(folder: Path | None, *read: Path | None) -> set[Path]:
    own = (path for name in _FEATURE_FILES if folder for path in folder.glob(name))
    listed = named.files(folder) if folder else ()
    return {path.resolve() for path in (*read, *own, *listed) if path}


def _is_public(path: Path) -> bool:
    is_reachable = all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    return is_reachable and bool(path.stat().st_mode & stat.S_IROTH)


def _place(name: str, feature_folder: Path) -> str:
    """A path is looked for here, and then in the feature's folder."""
    here, there = model_names.place(name, Path()), model_names.place(name, feature_folder)
    exists = [Path(place.removeprefix("replay:")).exists() for place in (here, there)]
    return there if exists == [False, True] else here


def _same(one: str, other: str) -> bool:
    return len({name.removeprefix("ollama:").removesuffix(":latest") for name in (one, other)}) == 1
