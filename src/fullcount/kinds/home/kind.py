"""The home kind: a text in, and the calls for Home Assistant out."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from fullcount.core.errors import InputError
from fullcount.engine.declaration import Declaration
from fullcount.files.toml import Document
from fullcount.kinds.kind import Kind
from fullcount.kinds.presenter import Presenter

if TYPE_CHECKING:
    from fullcount.evaluate.evaluation import Evaluation


_NEEDED = ("hassil", "home_assistant_intents", "pypinyin", "rapidfuzz", "websockets")


class HomeKind(Kind):
    next_steps = ('fullcount ask {} "which lights are on"', "fullcount eval {}")
    # It holds the house's calendars, lists and who is at home.
    private_files = ("home.json",)

    def declare(self, document: Document) -> Declaration:
        _check_installed()
        from fullcount.kinds.home import folder

        return folder.declare(document)

    def evaluation(self) -> "Evaluation":
        _check_installed()
        from fullcount.kinds.by_cases import CaseEvaluation
        from fullcount.kinds.home.scoring import HomeScoring

        return CaseEvaluation(HomeScoring())

    def presenter(self, declared: Declaration) -> Presenter:
        from fullcount.kinds.home.presenter import HomePresenter

        return HomePresenter(declared)

    def starter_from(
        self, source: str, columns: Mapping[str, str], notes: list[str]
    ) -> dict[str, str]:
        _check_installed()
        from fullcount.kinds.home import from_house
        from fullcount.models import home_assistant

        return from_house.files(home_assistant.read(source), self.starter(), notes)


def _check_installed() -> None:
    if not all(map(find_spec, _NEEDED)):
        raise InputError("a home needs more packages. Run: pip install 'fullcount[home]'")


KIND = HomeKind()
