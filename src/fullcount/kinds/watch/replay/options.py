"""The options of an evaluation that only a watch feature takes."""

from dataclasses import dataclass, replace
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.evaluate.planning import here_or_in


@dataclass(frozen=True, kw_only=True)
class WatchOptions:
    """With no `audio`, `transcript` or `source_text`, the scenario is synthesised."""

    sensitivity: str | None = None
    me: str | None = None
    labels: Path | None = None
    audio: Path | None = None
    transcript: Path | None = None
    source_text: bool = False
    # In words a minute.
    speaking_rate: float | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.audio, self.transcript, self.source_text))) > 1:
            raise InputError("give only one of --audio, --transcript and --source-text")
        if self.speaking_rate and not self.source_text:
            raise InputError("--speaking-rate sets the pace of --source-text; give that too")

    def found_in(self, folder: Path) -> "WatchOptions":
        """With each file looked for here, and then in the feature's folder."""
        audio, transcript, labels = (path and here_or_in(folder, path) for path in self.files)
        return replace(self, audio=audio, transcript=transcript, labels=labels)

    @property
    def files(self) -> tuple[Path | None, ...]:
        return self.audio, self.transcript, self.labels
