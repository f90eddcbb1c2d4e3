"""Evaluate a feature, or score a saved run, through whichever kind it is of."""

import os
from dataclasses import replace
from pathlib import Path

from fullcount.core.console import inert
from fullcount.core.errors import InputError
from fullcount.core.gate import Gate
from fullcount.core.places import DEFAULT_RUNS
from fullcount.evaluate import rescore, store
from fullcount.evaluate.evaluation import Options, Plan, Subject
from fullcount.evaluate.records import Header
from fullcount.evaluate.report import Report
from fullcount.evaluate.store import Run
from fullcount.kinds import kind
from fullcount.kinds.target import Target, resolve
from fullcount.report import terminal


def plan(target: str, options: Options) -> Plan:
    return _plan(_for_the_command(target), options)


def resume(run: Run[Header], target: str | None, options: Options) -> Plan:
    """Without `target`, the feature is looked for where the run found it."""
    evaluation = kind.named(run.header.feature.kind).evaluation()
    return evaluation.resume(run, lambda: _for_the_command(target or _first_target(run)), options)


def score(run: Run[Header]) -> Report:
    return kind.named(run.header.feature.kind).evaluation().score(run)


def folder_of(run: Run[Header]) -> Path | None:
    """The feature's folder, for a run that was begun on one."""
    path = Path(run.header.directory, Path(run.header.target or "").expanduser())
    return path if run.header.target and path.exists() else None


def score_again(
    run: Run[Header], gate_file: Path | None, labels: Path | None, options: Options
) -> Report:
    """Without `gate_file`, the gate is the one in the feature's folder now, if any."""
    own = kind.named(run.header.feature.kind)
    gate, evaluation = Gate.of(run.header.gate) if run.header.gate else None, own.evaluation()
    if path := gate_file or _settings_of(run):
        gate = rescore.read_gate(path, own.gate)
    rescore.check_labels(run)
    # A run that cannot be scored is refused before a copy of it becomes the latest.
    evaluation.score(run)
    added = evaluation.labelled(run, labels) if labels else {}
    return evaluation.score(rescore.copy(run.read_as(evaluation.header), gate, options, added))


def assert_passes(
    feature: Target,
    *,
    corpus: str | os.PathLike[str] | None = None,
    model: str | None = None,
    min_accuracy: float | None = None,
    latency_gate: bool = True,
    runs_dir: str | os.PathLike[str] = DEFAULT_RUNS,
) -> None:
    """Evaluate as `fullcount eval` does, and raise AssertionError with its report unless it passes.

    `feature` is a folder, "module:object", a Feature, or a function of a text. A Feature's open
    model is used as it is, and stays open.
    """
    __tracebackhide__ = True
    options = Options(
        corpus=Path(corpus) if corpus else None,
        models=[model] if model else [],
        min_accuracy=min_accuracy,
        no_latency_gate=not latency_gate,
        runs_dir=Path(runs_dir),
    )
    name = None if callable(feature) else os.fspath(feature)
    planned = _plan(Subject(resolve(feature), name, resolve), options)
    planned.measure()
    report = score(planned.run)
    if report.exit_code:
        raise AssertionError("\n".join(map(inert, terminal.run(report))))


def _settings_of(run: Run[Header]) -> Path | None:
    if path := folder_of(run):
        path = path if path.name == "feature.toml" else path / "feature.toml"
    return path if path and path.is_file() else None


def _plan(subject: Subject, options: Options) -> Plan:
    store.check_tag(options.runs_dir, options.tag)
    return kind.of(subject.declared).evaluation().plan(subject, options)


def _for_the_command(target: str) -> Subject:
    """A feature that was imported only to be measured gives up its model, since the measurer
    opens one of its own and two copies may not fit in memory."""
    declared = resolve(target)
    if declared.in_use:
        declared.in_use.close()
    return Subject(replace(declared, in_use=None), target, resolve)


def _first_target(run: Run[Header]) -> str:
    """What the run was begun on, with a path made to work from any folder."""
    target, directory = run.header.target, Path(run.header.directory)
    if not target:
        raise InputError(f"{run.name} measured an object in memory; name the feature to resume it")
    file, is_script, _ = target.rpartition(".py:")
    path = directory / (f"{file}.py" if is_script else target)
    return str(directory / target) if path.exists() else target
