"""A watch feature is evaluated by replaying one unbroken talk, rather than case by case."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.core.numbers import counted
from fullcount.engine.declaration import Declaration
from fullcount.evaluate.evaluation import Evaluation, Options, Plan, Subject
from fullcount.evaluate.health import Finding, of_download
from fullcount.evaluate.records import Header, readable
from fullcount.evaluate.report import Report
from fullcount.evaluate.store import Run
from fullcount.kinds.watch import wording
from fullcount.kinds.watch.files import scenario
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.replay import labels as label_files
from fullcount.kinds.watch.replay import plan, records, results, runner, scored
from fullcount.kinds.watch.replay.options import WatchOptions
from fullcount.kinds.watch.replay.plan import scenario_path
from fullcount.models.encoder import source
from fullcount.models.speech import whisper_source

_NEEDS = (
    ("faster_whisper", "speech", "hearing audio"),
    ("piper", "synthesis", "speaking a scenario"),
)


class ReplayEvaluation(Evaluation):
    header = records.WatchHeader

    def plan(self, subject: Subject, options: Options) -> Plan:
        declared, own = subject.declared, options.own_as(WatchOptions, subject.declared)
        folder = open_folder(declared.folder).with_me(own.me)
        prepared = plan.prepare(folder, declared.model, options, own.found_in(folder.path))
        return Plan(prepared.run, partial(runner.measure, prepared))

    def resume(self, run: Run[Header], subject: Callable[[], Subject], options: Options) -> Plan:
        raise InputError(
            "a replay cannot start in mid-talk. To spare recognising the audio again, evaluate "
            f"with: --transcript {run.folder / records.TRANSCRIPT}"
        )

    def score(self, run: Run[Header]) -> Report:
        return results.report(scored.score(run))

    def examine(self, declared: Declaration) -> Iterator[Finding]:
        return _findings(declared)

    def labelled(self, run: Run[Header], labels: Path) -> Mapping[str, bytes]:
        found = scored.score(run)
        checked = label_files.read(labels, found.source.windows, found.header.rules)
        return {records.LABELS: readable(checked)}


def _findings(declared: Declaration) -> Iterator[Finding]:
    """Whether it has what it needs, found without downloading or loading anything."""
    folder = open_folder(declared.folder)
    rules, speech = folder.rules(), folder.settings.speech
    about = f"{counted(len(rules), 'rule')}, {folder.profiles.path(len(rules))}"
    yield Finding("ok" if rules else "mend", "feature", f"{declared.name}: watch, {about}")
    is_proposing = declared.model == "none" or not folder.settings.judge.alone
    for rule in rules if is_proposing else ():
        yield Finding("ok", "rule", f"{rule.id} is read as: {wording.read(rule.text)}")
    try:
        path = scenario_path(folder, None)
        blocks = len(scenario.read(path, rules).blocks)
        about = f"{counted(blocks, 'block')} in {path}"
        yield Finding("ok" if blocks else "mend", "scenario", about)
    except InputError as error:
        yield from (Finding("mend", "scenario", line) for line in str(error).split("\n"))
    for module, extra, purpose in _NEEDS:
        if find_spec(module):
            yield Finding("ok", "extra", f"{extra} is installed")
        else:
            yield Finding("note", "extra", f'{purpose} needs: pip install ".[{extra}]"')
    needs_espeak = "zh" in speech.languages and "zh" not in folder.settings.voices
    if needs_espeak and not shutil.which("espeak-ng"):
        yield Finding("note", "voice", "speaking a Chinese scenario needs espeak-ng")
    for name in reversed(speech.models):
        yield of_download("recogniser", name, whisper_source.RECOGNISERS.is_ready(name))
    for verifier in folder.classifiers(rules) if is_proposing else ():
        yield of_download("verifier", verifier.name, source.is_ready(verifier.name, "entailment"))
