"""The one interface through which the rest of fullcount knows a kind of feature."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from importlib import import_module, resources
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from fullcount import kinds
from fullcount.core.errors import InputError, other_format, suggest
from fullcount.engine.declaration import Declaration
from fullcount.files.settings import FORMAT, Bars, GateTable
from fullcount.files.toml import Document
from fullcount.kinds.presenter import Presenter

if TYPE_CHECKING:
    from fullcount.evaluate.evaluation import Evaluation

# A plain function is evaluated as a kind, but no feature.toml can name it.
FUNCTION = "function"


class Kind(ABC):
    # What its [gate] table may say.
    gate: ClassVar[type[Bars]] = GateTable
    # The commands that `fullcount init` suggests, with {} for the new folder.
    next_steps: ClassVar[tuple[str, ...]] = ("fullcount eval {}",)
    # The files that `fullcount init --from` makes readable by their owner alone.
    private_files: ClassVar[tuple[str, ...]] = ("examples.jsonl", "cases.jsonl")

    @abstractmethod
    def declare(self, document: Document) -> Declaration:
        """Read and check a feature.toml and the files beside it. No model is loaded."""

    @abstractmethod
    def evaluation(self) -> "Evaluation":
        """How it is measured and scored. Import that here, so that a production call does not."""

    def presenter(self, declared: Declaration) -> Presenter:
        """What `fullcount serve` shows and says of its answers."""
        return Presenter(declared)

    def starter(self) -> dict[str, str]:
        """The files of a new feature, by name: those in the `starter` folder beside kind.py."""
        folder = resources.files(type(self).__module__.rpartition(".")[0]) / "starter"
        if not folder.is_dir():
            raise InputError("this kind has no starter; write its feature.toml yourself")
        return {file.name: file.read_text("utf-8") for file in folder.iterdir() if file.is_file()}

    def starter_from(
        self, source: str, columns: Mapping[str, str], notes: list[str]
    ) -> dict[str, str]:
        """The same, made from what `fullcount init --from` names."""
        raise InputError("--from makes an intent, triage or home feature only")


def names() -> list[str]:
    """The kinds that feature.toml can name."""
    found = {file.parent.name for root in kinds.__path__ for file in Path(root).glob("*/kind.py")}
    return sorted(found - {FUNCTION})


def named(name: str) -> Kind:
    if name not in (known := names()) and name != FUNCTION:
        raise InputError(f'unknown kind "{name}"{suggest(name, known)}')
    kind: Kind = import_module(f"{kinds.__name__}.{name}.kind").KIND
    return kind


def of(declared: Declaration) -> Kind:
    return named(declared.logic.spec.kind)


def name_in(document: Document) -> str:
    """The kind that a feature.toml names, once its format is known to be readable."""
    version, kind = document.data.get("format", 1), document.data.get("kind")
    if isinstance(version, int) and version > FORMAT:
        raise document.error([(["format"], other_format(version, FORMAT))])
    if kind is None:
        near = next((key for key in document.data if key.strip().lower() == "kind"), None)
        hint = f'did you mean "kind" for "{near}"?' if near else f"use one of: {', '.join(names())}"
        raise document.error([([near or "kind"], f'"kind" is missing; {hint}')])
    name = str(kind).strip().lower()
    if name not in names():
        raise document.error([(["kind"], f'unknown kind "{kind}"{suggest(name, names())}')])
    return name
