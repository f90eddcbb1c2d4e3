"""Check a run's cases and write down what it will do, before any model is loaded."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

import msgspec

from fullcount.core.batches import batches, read_ahead
from fullcount.core.case import Case
from fullcount.core.errors import InputError, suggest
from fullcount.core.spec import Spec
from fullcount.engine.declaration import Declaration
from fullcount.evaluate import planning, store
from fullcount.evaluate.cases import records
from fullcount.evaluate.cases.records import UNIT, CaseHeader, CasePass, CaseSet, StoredCase
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.evaluate.compare import Pairing, check_unit
from fullcount.evaluate.evaluation import Options, Subject
from fullcount.evaluate.leaks import Marker
from fullcount.evaluate.records import encode, fields
from fullcount.evaluate.report import Report
from fullcount.files import cases as case_files
from fullcount.files.repeats import Repeats


@dataclass(frozen=True, kw_only=True)
class CaseOptions:
    """The options of `fullcount eval` that apply only to labelled cases."""

    columns: Mapping[str, str] = field(default_factory=dict)
    runs: int = 1
    round_trip: str | None = None
    stress: bool = False
    # The run whose failures are to be run again.
    only_failed: Report | None = None
    # Whether to leave out a case that cannot be scored, rather than refuse to start.
    only_sound: bool = False
    # These two are no part of a run's plan, so a resumed run may change them.
    jobs: int = 1
    cluster: str | None = None


class RunRequest:
    """What a run of cases was asked to measure, and how."""

    def __init__(self, subject: Subject, scoring: Scoring, options: Options) -> None:
        self.subject, self.scoring, self.options = subject, scoring, options
        self.declared, self.spec = subject.declared, subject.declared.logic.spec
        self.own = options.own_as(CaseOptions, subject.declared)


def passes(asked: RunRequest) -> list[CasePass]:
    """Each model as shipped, then each alone where the fast stage could hide a weak one."""
    declared, options, round_trip = asked.declared, asked.options, asked.own.round_trip
    change, in_english = msgspec.structs.replace, bool(round_trip)
    first = [
        CasePass(**fields(one), in_english=in_english) for one in planning.passes(declared, options)
    ]
    planned = list(first)
    if len(first) > 1 and asked.spec.has_fast_stage and not options.model_only:
        planned += [change(one, subject="model") for one in first if one.place != "none"]
    if round_trip:
        language = round_trip.lower()
        if language not in declared.from_english:
            raise InputError(
                f"--round-trip {language} needs from_english under [translators.{language}] "
                f"in feature.toml{suggest(language, declared.from_english)}"
            )
        planned += [change(one, round_trip=language) for one in first]
    return planned


def begin(asked: RunRequest, path: Path, planned: Sequence[CasePass]) -> store.Run[CaseHeader]:
    """Read every case, and make the run's folder only if all of them are sound."""
    declared, spec, scoring, options = asked.declared, asked.spec, asked.scoring, asked.options
    own, notes = asked.own, list(spec.notes)
    with tempfile.TemporaryFile() as spool:
        cases = read_cases(path, spec, scoring, own.columns, notes, only_sound=own.only_sound)
        cases = scoring.stressed(declared, cases) if own.stress else cases
        case_set = _write_cases(asked, path, cases, notes, spool)
        base = planning.header(declared, asked.subject.target, options, case_set, notes)
        feature = records.CaseFeature(
            **fields(base.feature), labels=list(spec.shape.labels), fields=list(spec.shape.fields),
            has_fast_stage=spec.has_fast_stage, scored=list(spec.scored),
            otherwise=None, harmless=[],
        )  # fmt: skip
        stored = records.CaseOptionsRecord(
            **fields(base.options, stress=own.stress), runs=own.runs, columns=dict(own.columns),
            only_failed=own.only_failed.run.name if own.only_failed else None,
        )  # fmt: skip
        header = CaseHeader(**fields(base, feature=feature, options=stored, passes=tuple(planned)))
        return store.create(options.runs_dir, scoring.described(spec, header), {store.CASES: spool})


def corpus_path(declared: Declaration, corpus: Path | None, *, stress: bool = False) -> Path:
    """With `stress`, the examples serve a feature that has no cases."""
    if corpus:
        return planning.here_or_in(declared.folder, corpus)
    for stem in ("cases", "examples") if stress else ("cases",):
        if found := case_files.find(declared.folder, stem):
            return found
    raise InputError(
        f"{declared.folder}: holds no cases.jsonl; add one, or name a file with --corpus"
    )


def read_cases(
    path: Path,
    spec: Spec,
    scoring: Scoring,
    columns: Mapping[str, str],
    notes: list[str],
    *,
    only_sound: bool = False,
) -> Iterator[Case]:
    problems, count = [], 0
    for case in map(scoring.read, read_ahead(case_files.read(path, spec.shape, notes, columns))):
        if problem := scoring.problem(spec, case):
            problems.append(f"{case.where}: {problem}")
        if not (problem and only_sound):
            count += 1
            yield case
    if problems and not (only_sound and count):
        raise InputError.listing(problems)


def add_to_digest(digest: "hashlib._Hash", cases: Iterable[Case]) -> None:
    for case in cases:
        digest.update(encode([case.id, case.text, case.expected, case.meta.get("lang")]))


def _write_cases(
    asked: RunRequest, path: Path, cases: Iterator[Case], notes: list[str], spool: IO[bytes]
) -> CaseSet:
    spec, scoring, own, baseline = asked.spec, asked.scoring, asked.own, asked.options.baseline
    examples = ((one.text, one.expected) for one in spec.examples)
    marker = Marker[StoredCase](examples, partial(scoring.gives_away, spec), spec.cleaning)
    before = _pairing(baseline) if baseline else None
    is_rerun = _failures(own.only_failed) if own.only_failed else None
    repeats, digest = Repeats(spec.shape.label_field or "intent"), hashlib.sha256()
    count, listed = 0, set[str]()
    for batch in batches(cases):
        add_to_digest(digest, batch)
        texts, lines = [repeats.add(case) for case in batch], []
        for case, text in zip(batch, texts, strict=True):
            if not is_rerun or is_rerun(case):
                lines.append((_stored(case, scoring.label(spec, case.expected), before), text))
                listed.update(case.expected if isinstance(case.expected, dict) else ())
        # Stress tests the change, and it is no flattery that the command itself is known.
        if not own.stress:
            marker.mark(lines)
        spool.writelines([encode(line) + b"\n" for line, _ in lines])
        count += len(lines)
    notes += [] if own.stress else repeats.notes("case")
    return CaseSet(
        source=str(path.resolve()),
        count=count,
        fingerprint=f"sha256:{digest.hexdigest()}",
        fields=sorted(listed),
        gone_from_baseline=len(before.rest()) if before else 0,
        intents=False,
    )


def _stored(case: Case, label: str | None, baseline: Pairing | None) -> StoredCase:
    line = StoredCase(
        id=case.id, text=case.text, expected=case.expected, meta=dict(case.meta),
        column=case.column, label=label,
    )  # fmt: skip
    earlier = baseline.take(case.text, case.expected) if baseline else None
    if earlier and not earlier.is_lost and earlier.expects(case.expected):
        line.baseline, line.baseline_faults = earlier.correct, dict(earlier.faults) or None
    return line


def _pairing(earlier: Report) -> Pairing:
    check_unit(earlier, UNIT)
    return Pairing(earlier.headline.rows())


def _failures(earlier: Report) -> Callable[[Case], bool]:
    """Tells, of each case in turn, whether the earlier run has not shown it to be right."""
    pairing = _pairing(earlier)
    # A run of failures has left out the cases that were right before it.
    is_whole = not earlier.run.read_as(CaseHeader).header.options.only_failed

    def has_failed(case: Case) -> bool:
        answer = pairing.take(case.text, case.expected)
        return not (answer.is_faultless and answer.expects(case.expected)) if answer else is_whole

    return has_failed
