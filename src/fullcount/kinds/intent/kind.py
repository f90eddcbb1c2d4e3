"""The intent kind: a text in, and an intent with its params out."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from fullcount.engine.declaration import Declaration
from fullcount.files.toml import Document
from fullcount.kinds.intent import folder, from_file
from fullcount.kinds.intent.presenter import IntentPresenter
from fullcount.kinds.kind import Kind

if TYPE_CHECKING:
    from fullcount.evaluate.evaluation import Evaluation


class IntentKind(Kind):
    def declare(self, document: Document) -> Declaration:
        return folder.declare(document)

    def evaluation(self) -> "Evaluation":
        from fullcount.kinds.by_cases import CaseEvaluation
        from fullcount.kinds.intent.scoring import IntentScoring

        return CaseEvaluation(IntentScoring())

    def presenter(self, declared: Declaration) -> IntentPresenter:
        return IntentPresenter(declared)

    def starter_from(
        self, source: str, columns: Mapping[str, str], notes: list[str]
    ) -> dict[str, str]:
        return from_file.split(Path(source), columns, notes)


KIND = IntentKind()
