"""What scoring needs to know of an intent feature."""

from dataclasses import dataclass

from fullcount.core.shape import Shape
from fullcount.core.spec import Spec

SHAPE = Shape(label_field="intent", fields={"intent": "string"}, has_params=True)


@dataclass(frozen=True, kw_only=True)
class IntentSpec(Spec):
    # The catch-all: the intent of a text that asks for none of the others.
    otherwise: str | None = None
    # The intents that make nothing happen: questions, and the catch-all.
    harmless: frozenset[str] = frozenset()
    # The intents that are marked `sensitive`, such as unlocking a door.
    sensitive: frozenset[str] = frozenset()
    # Whether it has rooms or devices, so that a wrong action changes something real.
    has_things: bool = False
