"""What an evaluation needs to know about a feature, whatever its kind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from fullcount.core.case import Case
from fullcount.core.equality import Comparison
from fullcount.core.fingerprint import fingerprint
from fullcount.core.gate import Gate
from fullcount.core.shape import Shape


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A kind whose scoring needs to know more extends this."""

    kind: str
    shape: Shape = field(default_factory=Shape)
    # Fingerprints of the settings, prompt and examples, apart so that a change can be named.
    parts: Mapping[str, str] = field(default_factory=dict)
    gate: Gate | None = None
    # How each scored field is compared, by its path. With none, all that a case lists are scored.
    scored: Mapping[str, Comparison] = field(default_factory=dict)
    examples: tuple[Case, ...] = ()
    has_fast_stage: bool = False
    # Gives the part of a text that the feature goes by, where that is not all of it.
    cleaning: Callable[[str], str] | None = None
    # What was odd about the feature's files, though not wrong.
    notes: tuple[str, ...] = ()

    def as_read(self, text: str) -> str:
        return self.cleaning(text) if self.cleaning else text

    @property
    def lasting_parts(self) -> dict[str, str]:
        """A home is the same feature whatever its things are doing."""
        return {name: digest for name, digest in self.parts.items() if name != "states"}

    @property
    def fingerprint(self) -> str:
        return fingerprint([self.kind, self.lasting_parts])
