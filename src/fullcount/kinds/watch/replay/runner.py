"""Plan a watch run, and replay its timeline through the watcher once for each model and level."""

import io
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fullcount.core.errors import FullcountError, InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.version import __version__
from fullcount.engine.declaration import Declaration
from fullcount.engine.loop import Mode
from fullcount.evaluate import machine, plan, station, store
from fullcount.evaluate.store import Line, Run
from fullcount.kinds.watch.events import Action, Closed, Decided, Judged
from fullcount.kinds.watch.files import rules as rule_files
from fullcount.kinds.watch.files import scenario as scenario_files
from fullcount.kinds.watch.files import transcript
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.folder import WatchFolder, level_named
from fullcount.kinds.watch.listening import driver
from fullcount.kinds.watch.listening.worker import JudgeChoice, Worker
from fullcount.kinds.watch.logic import WatchLogic
from fullcount.kinds.watch.quotes import has_chinese
from fullcount.kinds.watch.replay import compare, labels, timeline
from fullcount.kinds.watch.replay.options import WatchOptions
from fullcount.kinds.watch.replay.summary import FORMAT
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.strategies import LEVELS, Level
from fullcount.models import names as model_names
from fullcount.models import progress

_SCENARIOS = ("scenario.json", "scenario.yaml", "scenario.yml")
# A window that shares less than this with a block only brushes its edge.
_BRUSH_S = 0.15


@dataclass(frozen=True)
class Prepared:
    run: Run
    folder: WatchFolder
    rules: Sequence[Rule]
    lines: Sequence[Timed]
    windows: int


def scenario_path(folder: WatchFolder, corpus: Path | None) -> Path:
    if corpus:
        return plan.here_or_in(folder.path, corpus)
    for name in _SCENARIOS:
        if (folder.path / name).exists():
            return folder.path / name
    raise InputError(f"{folder.path}: holds no scenario.json; add one, or name one with --corpus")


def prepare(
    folder: WatchFolder, model: str, options: plan.Options, watching: WatchOptions
) -> Prepared:
    """Check every input that can be checked, hear the speech, and make the run's folder."""
    own = folder.rules(required=False)
    scenario = scenario_files.read(scenario_path(folder, options.corpus), own)
    rules, notes = scenario.rules or own, list[str]()
    if not rules:
        raise InputError(f"{folder.rules_file}: holds no rules, and nor does {scenario.path}")
    declared = replace(folder.declare(rules), model=model)
    passes = _passes(folder, declared, options, watching.sensitivity)
    paths = (watching.audio, watching.transcript, watching.labels)
    audio, recorded, label_file = (path and plan.here_or_in(folder.path, path) for path in paths)
    for path in filter(None, (scenario.path, folder.rules_file, audio, recorded, label_file)):
        plan.spare_inputs(declared, path, options.outputs)
    origin = replace(watching, audio=audio, transcript=recorded)
    baseline = options.baseline and compare.baseline_of(options.baseline)
    is_heard = not (watching.source_text or recorded)
    if (
        is_heard
        and "zh" not in folder.settings.speech.languages
        and any(has_chinese(block.text) for block in scenario.blocks)
    ):
        notes.append('the scenario has Chinese, but languages under [speech] has no "zh"')
    heard = timeline.make(folder, scenario, origin, notes)
    lines = list(transcript.with_silences(heard.lines, folder.settings.timing.silence_s))
    blocks = [
        {"id": block.id, "language": block.language, "text": block.text, "parts": block.parts}
        | dict(zip(("start", "end"), heard.spans[block.id], strict=True))
        for block in scenario.blocks
    ]
    windows = list(_windows(folder, lines, blocks))
    if recorded and not windows:
        raise InputError(f"{recorded}: holds no speech")
    files = {
        "expected.jsonl": [{"id": n, "expected_rules": e} for n, e in scenario.expected.items()],
        "transcript.jsonl": transcript.to_json(heard.lines, {**heard.about, "spans": heard.spans}),
        "windows.jsonl": windows,
        **({"labels.jsonl": labels.read(label_file, windows, rules)} if label_file else {}),
    }
    header = {
        "version": __version__,
        "target": str(folder.path),
        "directory": str(Path.cwd()),
        "feature": {
            **plan.identified(declared),
            "sensitivity": folder.settings.sensitivity,
        },
        "gate": folder.settings.gate.model_dump(exclude_none=True) or None,
        "options": {
            "min_accuracy": options.min_accuracy,
            "no_latency_gate": options.no_latency_gate,
            "baseline": options.baseline and options.baseline.name,
        },
        "cases": {
            "source": str(scenario.path.resolve()),
            "count": len(blocks),
            "fingerprint": fingerprint([heard.about["script"], dict(scenario.expected)]),
        },
        "watch": {
            "format": FORMAT,
            "rules": rule_files.to_json(rules),
            "own_rules": tuple(rules) == own,
            "timing": {
                **asdict(folder.settings.timing.cuts()),
                **asdict(folder.settings.timing.pace()),
            },
            "timeline": heard.about,
            "baseline": baseline,
        },
        "passes": passes,
        "machine": machine.describe(),
        "notes": notes,
    }
    cases = io.BytesIO(store.readable(blocks))
    others = {name: store.readable(content) for name, content in files.items()}
    run = store.create(options.runs_dir, options.tag, header, cases, others=others)
    return Prepared(run, folder, rules, lines, len(windows))


def execute(prepared: Prepared) -> None:
    """One pass after another, each on a fresh worker. A dead worker ends its pass alone."""
    run, folder = prepared.run, prepared.folder
    # Live, the judge has half of the cores. With no audio to hear, it has them all.
    alone = run.header["watch"]["timeline"]["origin"] == "script"
    with run.writer() as writer:
        for number, planned in enumerate(run.header["passes"] if prepared.windows else ()):
            orders = JudgeChoice(
                planned["place"], planned["sensitivity"], planned["subject"] == "feature"
            )
            worker = Worker(folder, orders, alone=alone)
            try:
                for line in _replayed(prepared, worker, planned):
                    writer.add({"pass": number, **line})
            finally:
                worker.close()
        writer.add({"type": "end"})


def _replayed(prepared: Prepared, worker: Worker, planned: Line) -> Iterator[Line]:
    began = time.perf_counter()
    try:
        info = worker.start(prepared.rules)
        yield {"type": "start", "info": info, "load_s": round(time.perf_counter() - began, 2)}
        clock = driver.AudioClock(prepared.lines, driver.once(worker.judge))
        actions = driver.drive(prepared.folder.machine(prepared.rules), clock)
        label = f"Judging at {planned['sensitivity']}"
        closed = progress.track(range(prepared.windows), prepared.windows, label)
        for action in actions:
            if isinstance(action, Closed):
                next(closed, None)
            elif line := _line(action):
                yield line
        next(closed, None)
        yield {"type": "done"}
    except InputError:
        raise
    except FullcountError as error:
        yield {"type": "halt", "reason": str(error)}


def _line(action: Action | Timed) -> Line | None:
    if not isinstance(action, Decided):
        to_json = getattr(action, "to_json", None)
        return to_json() if to_json else None
    job = action.job
    return {
        "type": "decision",
        "window": job.window.number,
        "began": round(action.began, 3),
        "at": round(action.at, 3),
        "carried": job.carried and job.carried.text,
        "verdicts": [asdict(verdict) for verdict in action.verdicts],
        "alerts": [alert.to_json() for alert in action.alerts.values()],
    }


def _windows(folder: WatchFolder, lines: Iterable[Timed], blocks: Sequence[Line]) -> Iterator[Line]:
    """They do not depend on the judge, so one that says nothing finds them."""
    clock = driver.AudioClock(lines, lambda _: [(Judged(()), 0.0)])
    for action in driver.drive(folder.machine(()), clock):
        if isinstance(action, Closed):
            window = action.window
            span = {"start": window.start, "end": window.end}
            yield {
                "window": window.number,
                **span,
                "closed": round(action.at, 3),
                "hash": labels.text_hash(window.text),
                "text": window.text,
                "blocks": [block["id"] for block in blocks if _shares(span, block)],
            }


def _shares(window: Line, block: Line) -> bool:
    shorter = min(one["end"] - one["start"] for one in (window, block))
    return bool(labels.overlap(window, block) >= min(_BRUSH_S, shorter / 2))


def _passes(
    folder: WatchFolder, declared: Declaration, options: plan.Options, sensitivity: str | None
) -> list[dict[str, Any]]:
    logic, levels = declared.logic, _levels(sensitivity or folder.settings.sensitivity)
    assert isinstance(logic, WatchLogic)
    subject = "model" if options.model_only else "feature"
    planned = [one for one in plan.passes(declared, options) if one["subject"] == subject]
    place = planned[0]["place"]
    if len(planned) == 1 and model_names.engine_of(place, Path()) not in ("none", "embedded"):
        # Now, rather than after minutes of recognition.
        station.check(declared, place)
    mode = Mode(fast=not options.model_only, model=True, compact=False)
    return [
        {
            **one,
            "sensitivity": level,
            "strategy": logic.judge.strategy(len(logic.rules), level, mode).name,
        }
        for one in planned
        for level in levels
    ]


def _levels(names: str) -> list[Level]:
    if names.strip().lower() == "all":
        return list(LEVELS)
    return sorted({level_named(name) for name in names.split(",")}, key=LEVELS.index)
