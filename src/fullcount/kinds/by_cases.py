"""The evaluation that most kinds use: call the feature once for each labelled case."""

from collections.abc import Callable, Iterator

from fullcount.core.errors import InputError
from fullcount.engine.declaration import Declaration
from fullcount.evaluate import planning
from fullcount.evaluate.cases import plan, results, resume, runner, scored
from fullcount.evaluate.cases.plan import RunRequest
from fullcount.evaluate.cases.records import CaseHeader
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.evaluate.evaluation import Evaluation, Options, Plan, Subject
from fullcount.evaluate.health import Finding
from fullcount.evaluate.records import Header
from fullcount.evaluate.report import Report
from fullcount.evaluate.store import Run
from fullcount.report.cases_page import sections


class CaseEvaluation(Evaluation):
    header = CaseHeader

    def __init__(self, scoring: Scoring) -> None:
        self.scoring = scoring

    def plan(self, subject: Subject, options: Options) -> Plan:
        asked = RunRequest(subject, self.scoring, options)
        passes = plan.passes(asked)
        corpus = plan.corpus_path(subject.declared, options.corpus, stress=asked.own.stress)
        planning.spare(options.outputs, subject.declared.folder, corpus)
        unfit = runner.check_models(asked, passes)
        run = plan.begin(asked, corpus, passes)
        return Plan(run, runner.Runner(run, asked, unfit).measure)

    def resume(self, run: Run[Header], subject: Callable[[], Subject], options: Options) -> Plan:
        if source := run.header.options.rescored_from:
            raise InputError(f"{run.name} only scores {source} again; resume that")
        asked, saved = RunRequest(subject(), self.scoring, options), run.read_as(CaseHeader)
        resume.check(saved, asked)
        unfit = runner.check_models(asked, saved.header.passes)
        return Plan(saved, runner.Runner(saved, asked, unfit).measure)

    def score(self, run: Run[Header]) -> Report:
        found = scored.score(run.read_as(CaseHeader), self.scoring)
        return results.report(found, sections.page(found))

    def examine(self, declared: Declaration) -> Iterator[Finding]:
        spec, notes = declared.logic.spec, list(declared.logic.spec.notes)
        about = f"{declared.name}: {spec.kind}, {len(spec.examples):,} examples"
        yield Finding("ok", "feature", about)
        try:
            path = plan.corpus_path(declared, None)
            count = sum(1 for _ in plan.read_cases(path, spec, self.scoring, {}, notes))
            yield Finding("ok" if count else "mend", "cases", f"{count:,} in {path}")
        except InputError as error:
            yield from (Finding("mend", "cases", line) for line in str(error).split("\n"))
        yield from (Finding("note", "files", text) for text in notes)
