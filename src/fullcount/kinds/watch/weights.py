"""The logistic regressions that make one score of all that is known of a rule and a text."""

from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

FILE = Path(__file__).with_name("weights.json")


class Evidence(NamedTuple):
    """What is known, or the weight that each part of it gets."""

    bias: float = 0.0
    # Each entailment model's log-odds.
    english: float = 0.0
    multilingual: float = 0.0
    lead: float = 0.0
    # How readily the rule's claim is found in small talk.
    readiness: float = 0.0
    exception: float = 0.0
    # The language model's log-odds of "yes".
    opinion: float = 0.0


class Weights(BaseModel, frozen=True):
    """benchmarks/watch_fit.py fits them, and writes FILE."""

    fitted_on: str
    # The models that they were fitted with. Another one scores on another scale.
    models: dict[str, str]
    second_opinion: str
    english: Evidence
    english_with_opinion: Evidence
    # For where the text or the rule has Chinese.
    bilingual: Evidence
    bilingual_with_opinion: Evidence

    def of(self, *, is_bilingual: bool, has_opinion: bool) -> Evidence:
        if is_bilingual:
            return self.bilingual_with_opinion if has_opinion else self.bilingual
        return self.english_with_opinion if has_opinion else self.english


def fitted() -> Weights:
    return Weights.model_validate_json(FILE.read_bytes())
