"""Carry out what a run plans and has not done yet. A fresh run and a resumed one take one path."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fullcount.core.errors import FullcountError, InputError
from fullcount.core.text import visible
from fullcount.engine.declaration import Declaration
from fullcount.evaluate import plan
from fullcount.evaluate.child import ChildStation
from fullcount.evaluate.station import Measurer, Pass, Station, check
from fullcount.evaluate.store import Line, Run, StoreError, Writer
from fullcount.evaluate.threads import in_flight
from fullcount.kinds.target import resolve
from fullcount.models import names as model_names
from fullcount.models import progress

# A case's place in the run, which of its repeats this is, and the case.
Task = tuple[int, int, Line]
# The others already use every core, or have nothing to wait for.
_TAKES_JOBS = ("ollama", "openai", "function")


@dataclass(frozen=True)
class Spread:
    """How calls are spread out. It is no part of a run's plan, so a resumed run may change it."""

    jobs: int = 1
    cluster: str | None = None


@dataclass(frozen=True)
class Prepared:
    run: Run
    declared: Declaration
    # What another process can load the feature from; None for an object in this one.
    target: str | None
    # Why each model that cannot run cannot.
    unfit: dict[str, str]


def prepare(
    declared: Declaration, name: str | None, options: plan.Options, spread: Spread
) -> Prepared:
    """Check the feature, every model and every case, and make the run's folder."""
    planned = plan.passes(declared, options)
    plan.spare_inputs(declared, plan.corpus_path(declared, options.corpus), options.outputs)
    unfit = _check_models(declared, planned, spread)
    return Prepared(plan.begin(name, declared, options, planned), declared, name, unfit)


def prepare_again(run: Run, target: str | None, options: plan.Options, spread: Spread) -> Prepared:
    """Take up a saved run, unless its feature, cases or `options` have changed since."""
    header = run.header
    if header["options"].get("rescored_from"):
        raise InputError(
            f"{run.name} only scores {header['options']['rescored_from']} again; resume that"
        )
    if not target:
        target = header["target"]
        if not target:
            raise InputError(
                f"{run.name} measured an object in memory; name the feature to resume it"
            )
        beside = Path(header["directory"]) / target.rpartition(":")[0 if ".py:" in target else 2]
        target = str(Path(header["directory"]) / target) if beside.exists() else target
    declared = resolve(target)
    spec, before = declared.logic.spec, header["feature"]["parts"]
    changed = sorted(
        part for part in {*spec.parts, *before} if spec.parts.get(part) != before.get(part)
    )
    if (
        any(one["production"] for one in header["passes"])
        and declared.model != header["feature"]["model"]
    ):
        changed.append("model")
    # The first command may be given again in full, but nothing in it may differ.
    if (options.models or options.model_only or options.round_trip) and plan.passes(
        declared, options
    ) != header["passes"]:
        changed.append("model")
    for name in ("runs", "min_accuracy", "no_latency_gate"):
        if getattr(options, name) not in (getattr(plan.Options(), name), header["options"][name]):
            changed.append(f"--{name.replace('_', '-')}")
    saved = {**header["options"], "tag": header["tag"]}
    given = {
        "tag": options.tag,
        "columns": options.columns,
        "baseline": options.baseline and options.baseline.name,
    }
    changed += [f"--{name}" for name, value in given.items() if value and value != saved[name]]
    if options.only_failed and not saved["only_failed"]:
        changed.append("--only-failed")
    source = plan.corpus_path(declared, options.corpus or Path(header["cases"]["source"]))
    plan.spare_inputs(declared, source, options.outputs)
    digest = hashlib.sha256()
    for case in plan.read_cases(source, spec, header["options"]["columns"], []):
        plan.add_to_digest(digest, case)
    if f"sha256:{digest.hexdigest()}" != header["cases"]["fingerprint"]:
        changed.append("cases")
    if changed:
        what = " and ".join(dict.fromkeys(changed))
        raise InputError(f"cannot resume {run.name}: its {what} changed. Start a new run.")
    return Prepared(run, declared, target, _check_models(declared, header["passes"], spread))


def execute(prepared: Prepared, spread: Spread) -> None:
    """One model after another, each released before the next, so that none slows another."""
    run = prepared.run
    with run.writer() as writer:
        job = _Job(prepared, spread, writer)
        planned = run.header["passes"]
        for place in dict.fromkeys(one["place"] for one in planned):
            job.run_model(place, [n for n, one in enumerate(planned) if one["place"] == place])
        if not job.had_ended:
            writer.add({"type": "end", "at": datetime.now(UTC).isoformat(timespec="seconds")})


def _check_models(declared: Declaration, planned: Sequence[Pass], spread: Spread) -> dict[str, str]:
    """Before the first case, so that nobody learns of a missing model an hour in."""
    names, errors = {one["place"]: one["model"] for one in planned}, dict[str, FullcountError]()
    for place in () if spread.cluster else names:
        try:
            if model_names.engine_of(place, Path()) == "embedded":
                from fullcount.models.embedded import source

                source.locate(place)
            else:
                check(declared, place)
        except FullcountError as error:
            errors[place] = error
    if len(errors) == len(names) and all(isinstance(e, InputError) for e in errors.values()):
        raise InputError.listing([str(error) for error in errors.values()])
    for place, problem in errors.items() if len(errors) < len(names) else ():
        progress.say(visible(f"{names[place]} will not run: {problem}"))
    return {place: str(error) for place, error in errors.items()}


class _Job:
    def __init__(self, prepared: Prepared, spread: Spread, writer: Writer) -> None:
        self._prepared, self._spread, self._writer = prepared, spread, writer
        header = prepared.run.header
        self._planned, self._repeats = header["passes"], header["options"]["runs"]
        self._done = [bytearray(header["cases"]["count"] * self._repeats) for _ in self._planned]
        self._infos: dict[str, Any] = {}
        self._prompts: set[str] = set()
        self.had_ended = False
        for _, line in prepared.run.lines():
            self.had_ended = line["type"] == "end"
            if line["type"] == "call":
                self._done[line["pass"]][line["case"] * self._repeats + line["run"]] = 1
            elif line["type"] == "start":
                self._infos[self._planned[line["pass"]]["place"]] = line["info"]
            elif line["type"] == "prompt":
                self._prompts.add(line["id"])

    def run_model(self, place: str, numbers: list[int]) -> None:
        numbers = [number for number in numbers if not all(self._done[number])]
        self.had_ended &= not numbers
        problem = self._prepared.unfit.get(place)
        if numbers and not problem:
            try:
                with closing(self._measurer(place)) as measurer:
                    while numbers:
                        self._run_pass(measurer, numbers[0])
                        numbers.pop(0)
            except (StoreError, _ChangedError):
                raise
            except FullcountError as error:
                problem = str(error)
        for number in numbers:
            self._writer.add({"type": "halt", "pass": number, "reason": problem})

    def _measurer(self, place: str) -> Measurer:
        declared, target = self._prepared.declared, self._prepared.target
        if self._spread.cluster:
            from fullcount.evaluate.cluster import ClusterStation

            return ClusterStation(self._spread.cluster, target, declared, place)
        if target and model_names.engine_of(place, Path()) == "embedded":
            return ChildStation(target, place, declared.logic.spec.fingerprint)
        return Station(declared, place)

    def _run_pass(self, measurer: Measurer, number: int) -> None:
        planned, add = self._planned[number], self._writer.add
        started = measurer.start(planned)
        known = self._infos.setdefault(planned["place"], started["info"])
        if _identity(known) != _identity(started["info"]):
            raise _ChangedError(
                f"cannot go on: the model {planned['model']} changed. Start a new run."
            )
        tasks, jobs = self._tasks(self._done[number]), self._spread.jobs
        results: Iterator[tuple[Task, Line]]
        if spread_out := getattr(measurer, "measure_all", None):
            results, concurrent = spread_out(planned, tasks), True
        elif concurrent := jobs > 1 and started["info"]["engine"] in _TAKES_JOBS:
            results = in_flight(lambda task: measurer.measure(planned, task[2]), tasks, jobs)
        else:
            if jobs > 1:
                progress.say(visible(f"note: --jobs does not apply to {planned['model']}"))
            results = ((task, measurer.measure(planned, task[2])) for task in tasks)
        add({"type": "start", "pass": number, "concurrent": concurrent, **started})
        label = planned["model"] + (" alone" if planned["subject"] == "model" else "")
        for (index, repeat, _), line in progress.track(
            results, self._done[number].count(0), visible(label)
        ):
            for digest, messages in line.pop("prompts", {}).items():
                if digest not in self._prompts:
                    self._prompts.add(digest)
                    add({"type": "prompt", "id": digest, "messages": messages})
            add({"type": "call", "pass": number, "case": index, "run": repeat, **line})

    def _tasks(self, done: bytearray) -> Iterator[Task]:
        # Whole rounds, so that no repeat finds the same text still in the model's cache.
        for repeat in range(self._repeats):
            for index, case in enumerate(self._prepared.run.cases()):
                if not done[index * self._repeats + repeat]:
                    yield index, repeat, case


class _ChangedError(InputError):
    pass


def _identity(info: Line) -> list[Any]:
    return [info["digest"], info["parameters"], info["size_bytes"], info["details"].get("id")]
