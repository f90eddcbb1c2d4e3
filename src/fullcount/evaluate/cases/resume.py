"""Whether an unfinished run may go on: one run never mixes the answers of two features."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.core.version import __version__
from fullcount.engine.declaration import Declaration
from fullcount.evaluate import planning
from fullcount.evaluate.cases import plan
from fullcount.evaluate.cases.plan import RunRequest
from fullcount.evaluate.cases.records import CaseHeader
from fullcount.evaluate.store import Run


def check(run: Run[CaseHeader], asked: RunRequest) -> None:
    """Raise, naming what changed, unless the feature, cases and options are as they were."""
    header, declared, options, scoring = run.header, asked.declared, asked.options, asked.scoring
    changed = [*_of_feature(header, declared), *_of_options(header, asked)]
    source = plan.corpus_path(declared, options.corpus or Path(header.cases.source))
    planning.spare(options.outputs, declared.folder, source)
    digest = hashlib.sha256()
    cases = plan.read_cases(source, asked.spec, scoring, header.options.columns, [])
    cases = scoring.stressed(declared, cases) if header.options.stress else cases
    plan.add_to_digest(digest, cases)
    if f"sha256:{digest.hexdigest()}" != header.cases.fingerprint:
        changed.append("cases")
    if changed:
        what = " and ".join(dict.fromkeys(changed))
        raise InputError(f"cannot resume {run.name}: its {what} changed. Start a new run.")


def _of_feature(header: CaseHeader, declared: Declaration) -> Iterator[str]:
    now, before = declared.logic.spec.parts, header.feature.parts
    yield from sorted(part for part in {*now, *before} if now.get(part) != before.get(part))
    if any(one.production for one in header.passes) and declared.model != header.feature.model:
        yield "model"
    gate = declared.logic.spec.gate
    if (gate.to_json() if gate else None) != header.gate:
        yield "gate"
    if header.version != __version__:
        yield "version of fullcount"


def _of_options(header: CaseHeader, asked: RunRequest) -> Iterator[str]:
    """The first command may be given again in full, but nothing in it may differ."""
    options, own, saved = asked.options, asked.own, header.options
    names_passes = options.models or options.model_only or own.round_trip
    if names_passes and tuple(plan.passes(asked)) != header.passes:
        yield "model"
    given_and_saved = {
        "--runs": (own.runs if own.runs > 1 else None, saved.runs),
        "--min-accuracy": (options.min_accuracy, saved.min_accuracy),
        "--no-latency-gate": (options.no_latency_gate or None, saved.no_latency_gate),
        "--stress": (own.stress or None, saved.stress),
        "--tag": (options.tag, header.tag),
        "--columns": (own.columns or None, saved.columns),
        "--baseline": (options.baseline and options.baseline.run.name, saved.baseline),
        "--only-failed": (own.only_failed and True, bool(saved.only_failed)),
    }
    yield from (flag for flag, (given, was) in given_and_saved.items() if given not in (None, was))
