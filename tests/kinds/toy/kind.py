"""A whole kind in one file: it shortens a text to its first words, and has a metric of its own."""

from pydantic import Field

from fullcount.core.outcome import Outcome
from fullcount.core.spec import Spec
from fullcount.engine.declaration import declared
from fullcount.engine.loop import Logic
from fullcount.evaluate.cases.scoring import Scoring, Share
from fullcount.files.settings import Common, GateTable, Rate
from fullcount.kinds.by_cases import CaseEvaluation
from fullcount.kinds.kind import Kind


class ToyGate(GateTable):
    short_rate: Rate | None = None


class ToySettings(Common):
    words: int = 2
    gate: ToyGate = Field(default_factory=ToyGate)


class ToyLogic(Logic):
    def __init__(self, chosen):
        self.words = chosen.words
        self.spec = Spec(
            kind="toy", parts={"settings": chosen.behaviour()}, gate=chosen.gate.gate()
        )

    def run(self, text, context, mode):
        yield from ()
        return Outcome("answered", " ".join(text.split()[: self.words]), "fast")


class ToyScoring(Scoring):
    def shares(self, header):
        return [
            Share(name="short_rate", fault="too long", has_fault=lambda _, c: len(c.output) > 10)
        ]


class ToyKind(Kind):
    gate = ToyGate

    def declare(self, document):
        chosen = document.checked(ToySettings)
        return declared(document, chosen, ToyLogic(chosen))

    def evaluation(self):
        return CaseEvaluation(ToyScoring())


KIND = ToyKind()
