"""Check a watch run's inputs, hear its speech once, and make its folder."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from msgspec import to_builtins

from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.text import identity
from fullcount.engine.declaration import Declaration
from fullcount.engine.driver import check_model
from fullcount.engine.loop import Mode
from fullcount.evaluate import planning, store
from fullcount.evaluate.compare import check_unit
from fullcount.evaluate.evaluation import Options
from fullcount.evaluate.leaks import Marker
from fullcount.evaluate.records import CasesRecord, Pass, fields, readable
from fullcount.evaluate.report import Report
from fullcount.kinds.watch.events import Closed, Judged
from fullcount.kinds.watch.files import rules as rule_files
from fullcount.kinds.watch.files import scenario as scenario_files
from fullcount.kinds.watch.files import transcript
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.folder import WatchFolder, level_named
from fullcount.kinds.watch.listening import driver
from fullcount.kinds.watch.logic import WatchLogic
from fullcount.kinds.watch.replay import labels, records, timeline
from fullcount.kinds.watch.replay.options import WatchOptions
from fullcount.kinds.watch.replay.records import Block, WatchHeader, WatchPass
from fullcount.kinds.watch.replay.scored import keyed
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.settings import Pace
from fullcount.kinds.watch.strategies import LEVELS, Level
from fullcount.models import names as model_names
from fullcount.models.recorded import RecordedModel

_SCENARIOS = ("scenario.json", "scenario.yaml", "scenario.yml")
# A window that shares less than this with a block only brushes its edge.
_BRUSH_S = 0.15


@dataclass(frozen=True)
class Prepared:
    run: store.Run[WatchHeader]
    folder: WatchFolder
    rules: Sequence[Rule]
    lines: Sequence[Timed]
    windows: int


def scenario_path(folder: WatchFolder, corpus: Path | None) -> Path:
    if corpus:
        return planning.here_or_in(folder.path, corpus)
    for name in _SCENARIOS:
        if (folder.path / name).exists():
            return folder.path / name
    raise InputError(f"{folder.path}: holds no scenario.json; add one, or name one with --corpus")


def prepare(folder: WatchFolder, model: str, options: Options, watching: WatchOptions) -> Prepared:
    own = folder.rules(required=False)
    scenario = scenario_files.read(scenario_path(folder, options.corpus), own)
    if not (rules := scenario.rules or own):
        raise InputError(f"{folder.rules_file}: holds no rules, and nor does {scenario.path}")
    declared = folder.declare(rules)
    if model != folder.model_for(own):
        declared = replace(declared, model=model)
    notes = list(declared.logic.spec.notes)
    passes = _passes(folder, declared, options, watching.sensitivity)
    inputs = (scenario.path, folder.rules_file, *watching.files)
    planning.spare(options.outputs, declared.folder, *inputs)
    baseline = _baseline(options.baseline) if options.baseline else None
    heard = timeline.make(folder, scenario, rules, watching, notes)
    timing = folder.settings.timing
    lines = list(transcript.with_silences(heard.lines, timing.silence_s))
    blocks = _blocks(scenario, heard, rules)
    windows = list(_windows(folder, lines, blocks))
    if watching.transcript and not windows:
        raise InputError(f"{watching.transcript}: holds no speech")

    files: dict[str, Iterable[object]] = {
        store.CASES: blocks,
        records.EXPECTED: [{"id": n, "expected_rules": e} for n, e in scenario.expected.items()],
        records.TRANSCRIPT: transcript.to_json(
            heard.lines, {**to_builtins(heard.about), "spans": heard.spans}
        ),
        records.WINDOWS: windows,
    }
    if watching.labels:
        files[records.LABELS] = labels.read(watching.labels, windows, rules)
    cases = CasesRecord(
        source=str(scenario.path.resolve()),
        count=len(blocks),
        fingerprint=fingerprint([heard.about.script, dict(scenario.expected)]),
    )
    watched = records.Watched(
        format=records.FORMAT,
        rules=rule_files.to_json(rules),
        own_rules=tuple(rules) == own,
        timing={**asdict(timing.cuts()), **timing.model_dump(include=set(Pace.model_fields))},
        timeline=heard.about,
        baseline=baseline,
    )
    base = planning.header(declared, str(folder.path), options, cases, notes, inputs)
    feature = records.WatchFeature(**fields(base.feature), sensitivity=folder.settings.sensitivity)
    header = WatchHeader(**fields(base, feature=feature, passes=passes), watch=watched)
    written = {name: io.BytesIO(readable(content)) for name, content in files.items()}
    return Prepared(
        store.create(options.runs_dir, header, written), folder, rules, lines, len(windows)
    )


def _baseline(earlier: Report) -> dict[str, dict[str, bool]]:
    """For each level, which of its judged blocks were right."""
    check_unit(earlier, records.UNIT)
    return {
        one.planned.sensitivity: {k: row.correct for k, row in keyed(one.rows()) if not row.is_lost}
        for one in earlier.results
        if isinstance(one.planned, WatchPass)
        and one.planned.model == earlier.headline.planned.model
    }


def _blocks(
    scenario: scenario_files.Scenario, heard: timeline.Timeline, rules: Sequence[Rule]
) -> list[Block]:
    """Each with when it was spoken, and whether it copies an example or an earlier block."""
    blocks = [
        Block(
            id=one.id, language=one.language, text=one.text, parts=list(one.parts),
            start=heard.spans[one.id][0], end=heard.spans[one.id][1],
        )
        for one in scenario.blocks
    ]  # fmt: skip
    taught = ((text, None) for rule in rules for text in (*rule.fires, *rule.quiet))
    Marker[Block](taught).mark([(block, identity(block.text)) for block in blocks])
    return blocks


def _windows(
    folder: WatchFolder, lines: Iterable[Timed], blocks: Sequence[Block]
) -> Iterator[records.Window]:
    """They do not depend on the judge, so one that says nothing finds them."""
    clock = driver.AudioClock(lines, lambda _: [(Judged(()), 0.0)])
    for action in driver.drive(folder.machine(()), clock):
        if isinstance(action, Closed):
            window = action.window
            yield records.Window(
                window=window.number,
                start=window.start,
                end=window.end,
                closed=round(action.at, 3),
                hash=labels.text_hash(window.text),
                text=window.text,
                blocks=[block.id for block in blocks if _shares(window, block)],
            )


def _shares(window: labels.Span, block: Block) -> bool:
    shorter = min(window.end - window.start, block.end - block.start)
    return labels.overlap(window, block) >= min(_BRUSH_S, shorter / 2)


def _passes(
    folder: WatchFolder, declared: Declaration, options: Options, sensitivity: str | None
) -> tuple[WatchPass, ...]:
    logic, levels = declared.logic, _levels(sensitivity or folder.settings.sensitivity)
    assert isinstance(logic, WatchLogic)
    planned = planning.passes(declared, options)
    place = planned[0].place
    if len(planned) == 1 and model_names.engine_of(place, Path()) not in ("none", "embedded"):
        # Now, rather than after minutes of recognition.
        check_model(declared, place)
    judges = [logic.judge(_mode(one)) for one in planned]
    return tuple(
        WatchPass(
            **fields(one), sensitivity=level, strategy=judge.strategy(len(logic.rules), level).name
        )
        for one, judge in zip(planned, judges, strict=True)
        for level in levels
    )


def _mode(planned: Pass) -> Mode:
    """As far as it decides which judge the pass gets."""
    place, job = planned.place, None
    if model_names.engine_of(place, Path()) == "replay":
        job = RecordedModel(place, Path(place.removeprefix("replay:"))).job
    return Mode(planned.subject == "feature", place != "none", compact=False, recorded_job=job)


def _levels(names: str) -> list[Level]:
    if names.strip().lower() == "all":
        return list(LEVELS)
    return sorted({level_named(name) for name in names.split(",")}, key=LEVELS.index)
