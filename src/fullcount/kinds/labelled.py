"""A feature's examples and cases taken together, for `audit` and `harvest`."""

from dataclasses import replace
from pathlib import Path

from fullcount.core.case import Case
from fullcount.core.errors import InputError
from fullcount.core.text import plain
from fullcount.engine.declaration import Declaration
from fullcount.engine.fast.store import FitStore
from fullcount.evaluate import audit, harvest
from fullcount.files import cases
from fullcount.kinds import kind
from fullcount.kinds.by_cases import CaseEvaluation


def _cases(declared: Declaration, notes: list[str]) -> list[Case]:
    path = cases.find(declared.folder, "cases")
    return list(cases.read(path, declared.logic.spec.shape, notes)) if path else []


def harvested(
    declared: Declaration, log: Path, notes: list[str]
) -> tuple[list[harvest.Logged], bool]:
    """The log's texts that are worth labelling, and whether it has drifted from the cases."""
    judged_on, as_read = _cases(declared, []), declared.logic.spec.as_read
    labelled = [*declared.logic.spec.examples, *judged_on]
    known = {plain(case.text) for case in labelled}
    logged = [
        one for one in harvest.read(log, known, notes) if plain(as_read(one.text)) not in known
    ]
    if not declared.encoders:
        return harvest.by_doubt(logged), False
    # The last is the quickest of a preset's, and is enough to tell sorts of text apart.
    encoder = FitStore(declared.encoders[-1:], declared.folder).encoder()
    texts = [case.text for case in (judged_on if len(judged_on) >= harvest.FEWEST else labelled)]
    return harvest.against(logged, texts, as_read, encoder)


def audited(declared: Declaration, notes: list[str]) -> tuple[list[audit.Suspect], int]:
    """The suspects, and the number of texts. Each label is checked, and each scored boolean."""
    spec, evaluation = declared.logic.spec, kind.of(declared).evaluation()
    if not isinstance(evaluation, CaseEvaluation):
        raise InputError(f"{declared.name} is of kind {spec.kind}, which has no labelled texts")
    scoring = evaluation.scoring

    def read(case: Case) -> Case:
        expected = scoring.read(case).expected
        checked = {n: expected[n] for n in spec.scored if isinstance(expected.get(n), bool)}
        if (label := scoring.label(spec, expected)) is not None:
            checked[spec.shape.label_field or "label"] = label
        return replace(case, text=spec.as_read(case.text), expected=checked)

    labelled = [*spec.examples, *_cases(declared, notes)]
    is_english = (declared.language or "en").startswith("en")
    encoders = declared.encoders or ["small" if is_english else "multilingual"]
    found = audit.suspects(labelled, read, FitStore(encoders, declared.folder).encoder())
    if found is None:
        raise InputError(f"{declared.name} has too few labelled texts to check one by the others")
    return found, len(labelled)
