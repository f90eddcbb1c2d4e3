"""The watch kind: speech in, and an alert out whenever what is said meets a rule."""

from typing import TYPE_CHECKING

from fullcount.engine.declaration import Declaration
from fullcount.files.toml import Document
from fullcount.kinds.kind import Kind
from fullcount.kinds.watch.folder import of_document
from fullcount.kinds.watch.settings import WatchGate

if TYPE_CHECKING:
    from fullcount.evaluate.evaluation import Evaluation


class WatchKind(Kind):
    gate = WatchGate
    next_steps = ("fullcount eval {} --source-text", "fullcount watch {}")

    def declare(self, document: Document) -> Declaration:
        folder = of_document(document)
        return folder.declare(folder.rules(required=False))

    def evaluation(self) -> "Evaluation":
        from fullcount.kinds.watch.replay.evaluation import ReplayEvaluation

        return ReplayEvaluation()


KIND = WatchKind()
