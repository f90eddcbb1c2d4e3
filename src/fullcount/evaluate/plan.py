"""Check a run's inputs and write down what it will do, before any model is loaded."""

import hashlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from fullcount.core.case import Case
from fullcount.core.errors import InputError, suggest
from fullcount.core.places import DEFAULT_RUNS
from fullcount.core.spec import Spec
from fullcount.core.text import identity
from fullcount.core.version import __version__
from fullcount.engine.declaration import Declaration
from fullcount.evaluate import judging, machine, store
from fullcount.evaluate.compare import Pairing, answers, failures
from fullcount.files import cases as case_files
from fullcount.files.repeats import Repeats
from fullcount.models import names as model_names


@dataclass(frozen=True, kw_only=True)
class Options:
    corpus: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    models: Sequence[str] = ()
    runs: int = 1
    model_only: bool = False
    min_accuracy: float | None = None
    no_latency_gate: bool = False
    round_trip: str | None = None
    baseline: store.Run | None = None
    only_failed: store.Run | None = None
    tag: str | None = None
    runs_dir: Path = DEFAULT_RUNS
    # The files that will be written when the run ends.
    outputs: Sequence[Path] = ()


def passes(declared: Declaration, options: Options) -> list[dict[str, Any]]:
    """Each model as shipped, then each alone where the fast stage could hide a weak one."""
    spec, production = declared.logic.spec, model_names.place(declared.model, declared.folder)
    if spec.kind == "function" and (options.models or options.model_only):
        raise InputError("a plain function brings its own model; drop --models and --model-only")
    places = {_place(name, declared.folder): name for name in options.models} or {
        production: declared.model
    }
    if "none" in places and options.model_only:
        raise InputError('--model-only turns the fast stage off, so the model cannot be "none"')
    subjects = ["model"] if options.model_only else ["feature"]
    if len(places) > 1 and spec.has_fast_stage and not options.model_only:
        subjects.append("model")
    planned = [
        {"model": name, "place": place, "subject": subject, "production": _same(place, production)}
        for subject in subjects
        for place, name in places.items()
        if subject == "feature" or place != "none"
    ]
    if options.round_trip:
        language = options.round_trip.lower()
        if language not in declared.from_english:
            raise InputError(
                f"--round-trip {language} needs from_english under [translators.{language}] "
                f"in feature.toml{suggest(language, declared.from_english)}"
            )
        # The cases are English, whatever language the feature expects by default.
        planned = [{**one, "in_english": True} for one in planned]
        planned += [
            {**one, "round_trip": language} for one in planned if one["subject"] == subjects[0]
        ]
    return planned


def begin(
    target: str | None, declared: Declaration, options: Options, planned: list[dict[str, Any]]
) -> store.Run:
    """Read every case, and make the run's folder only if all of them are sound."""
    spec, notes = declared.logic.spec, list(declared.logic.spec.notes)
    path = corpus_path(declared, options.corpus)
    with tempfile.TemporaryFile() as spool:
        summary = _spool(
            read_cases(path, spec, options.columns, notes), spec, options, notes, spool
        )
        header = {
            "version": __version__,
            "target": target,
            "directory": str(Path.cwd()),
            "feature": {
                **identified(declared),
                "labels": list(spec.shape.labels),
                "fields": list(spec.shape.fields),
                "scored": list(getattr(spec, "scored", {})),
                "otherwise": getattr(spec, "otherwise", None),
                "harmless": sorted(getattr(spec, "harmless", frozenset())),
                "has_fast_stage": spec.has_fast_stage,
            },
            "gate": spec.gate and spec.gate.to_json(),
            "options": {
                "runs": options.runs,
                "min_accuracy": options.min_accuracy,
                "no_latency_gate": options.no_latency_gate,
                "columns": dict(options.columns),
                "baseline": options.baseline and options.baseline.name,
                "only_failed": options.only_failed and options.only_failed.name,
            },
            "cases": {"source": str(path.resolve()), **summary},
            "passes": planned,
            "machine": machine.describe(),
            "notes": notes,
        }
        return store.create(options.runs_dir, options.tag, header, spool)


def identified(declared: Declaration) -> dict[str, Any]:
    """What every run's header says of its feature."""
    spec = declared.logic.spec
    return {
        "name": declared.name,
        "kind": spec.kind,
        "fingerprint": spec.fingerprint,
        "parts": dict(spec.parts),
        "model": declared.model,
    }


def here_or_in(folder: Path, path: Path) -> Path:
    """A relative path is looked for here, and then in the feature's folder."""
    return folder / path if not path.exists() and (folder / path).exists() else path


def corpus_path(declared: Declaration, corpus: Path | None) -> Path:
    if corpus:
        return here_or_in(declared.folder, corpus)
    if found := case_files.find(declared.folder, "cases"):
        return found
    raise InputError(
        f"{declared.folder}: holds no cases.jsonl; add one, or name a file with --corpus"
    )


def spare_inputs(declared: Declaration, corpus: Path, outputs: Sequence[Path]) -> None:
    """Refuse to write over a file that the feature or the run reads."""
    own = ("feature.toml", "scenario.json", "examples.*", "cases.*")
    inputs = [corpus, *(path for name in own for path in declared.folder.glob(name))]
    for path in outputs:
        if any(path.resolve() == one.resolve() for one in inputs):
            raise InputError(f"{path}: is one of this run's inputs; name another file")


def read_cases(
    path: Path, spec: Spec, columns: Mapping[str, str], notes: list[str]
) -> Iterator[Case]:
    shape = replace(spec.shape, columns={**spec.shape.columns, **columns})
    unscored = []
    for case in case_files.read(path, shape, notes):
        if getattr(spec, "scored", {}) and getattr(spec, "scored", {}).keys().isdisjoint(
            case.expected
        ):
            unscored.append(
                f"{case.where}: lists no scored field ({', '.join(getattr(spec, 'scored', {}))})"
            )
        yield case
    if unscored:
        raise InputError.listing(unscored)


def add_to_digest(digest: "hashlib._Hash", case: Case) -> None:
    digest.update(store.encode([case.id, case.text, case.expected, case.meta.get("lang")]).encode())


def _spool(
    cases: Iterator[Case], spec: Spec, options: Options, notes: list[str], spool: IO[bytes]
) -> dict[str, Any]:
    learned = {identity(example.text) for example in spec.examples}
    before = Pairing(answers(options.baseline)) if options.baseline else None
    is_rerun = failures(options.only_failed) if options.only_failed else None
    repeats, digest = Repeats(spec.shape.label_field or "intent"), hashlib.sha256()
    count, intents, listed = 0, spec.kind == "intent", set[str]()
    for case in cases:
        add_to_digest(digest, case)
        leaked = repeats.add(case) in learned
        if is_rerun and not is_rerun(case):
            continue
        line: dict[str, Any] = {"id": case.id, "text": case.text, "expected": case.expected}
        if case.meta:
            line["meta"] = case.meta
        if leaked:
            line["leaked"] = True
        if (label := judging.label_of(spec, case.expected)) is not None:
            line["label"] = label
        earlier = before.take(case.text) if before else None
        if earlier and not earlier.lost and earlier.expects(case.expected):
            line["baseline"] = earlier.correct
        intents = intents or judging.is_intent(spec, case.expected)
        listed.update(case.expected if isinstance(case.expected, dict) else ())
        spool.write((store.encode(line) + "\n").encode())
        count += 1
    notes += repeats.notes("case")
    return {
        "count": count,
        "fingerprint": f"sha256:{digest.hexdigest()}",
        "intents": intents,
        "fields": sorted(listed),
        "gone_from_baseline": before.left() if before else 0,
    }


def _place(name: str, feature_folder: Path) -> str:
    """A path is looked for here, and then in the feature's folder."""
    here, there = model_names.place(name, Path()), model_names.place(name, feature_folder)
    exists = [Path(place.removeprefix("replay:")).exists() for place in (here, there)]
    return there if exists == [False, True] else here


def _same(one: str, other: str) -> bool:
    return len({name.removeprefix("ollama:").removesuffix(":latest") for name in (one, other)}) == 1
