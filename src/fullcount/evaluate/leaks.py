"""Mark what would flatter a run: the cases or blocks that copy an example, or an earlier one.

It is done when the run is planned, so that a better measure never changes a stored verdict.
"""

from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from fullcount.core.text import identity
from fullcount.evaluate.records import Item
from fullcount.files.copies import Copies, HashedText

SomeItem = TypeVar("SomeItem", bound=Item)


class Marker(Generic[SomeItem]):
    def __init__(
        self,
        examples: Iterable[tuple[str, Any]],
        gives_away: Callable[[SomeItem, Any], bool] = lambda *_: True,
        as_read: Callable[[str], str] | None = None,
    ) -> None:
        """Each example is a text and its answer. `gives_away` is asked of a near copy's answer.

        `as_read` gives the part of a text that the feature goes by, where that is not all of it.
        """
        self._as_read = as_read
        self._gives_away = gives_away
        self._texts, self._examples = set[str](), Copies[Any]()
        # The earlier items by their numbers, and the answer of each.
        self._earlier, self._answers = Copies[int](), array("q")
        for whole, answer in examples:
            text = as_read(whole) if as_read else whole
            self._texts.add(identity(text))
            self._examples.add(HashedText(text), answer)

    def mark(self, items: Sequence[tuple[SomeItem, str]]) -> None:
        """The run's next items, each with its text as `identity` gives it."""
        if self._as_read:
            read = [self._as_read(item.text) for item, _ in items]
            items = [(item, identity(text)) for (item, _), text in zip(items, read, strict=True)]
            wordings = list(map(HashedText, read))
        else:
            wordings = [HashedText(item.text, text) for item, text in items]
        for (item, text), wording in zip(items, wordings, strict=True):
            if self._texts:
                item.leaked = text in self._texts or self._is_given_away(item, wording)
            self._answers.append(item.answer())
            if not item.leaked:
                item.near = self._repeated(wording)

    def _is_given_away(self, item: SomeItem, whole: HashedText) -> bool:
        return any(
            self._gives_away(item, answer)
            for wording in (whole, *map(HashedText, item.pieces()))
            for answer in self._examples.near(wording)
        )

    def _repeated(self, wording: HashedText) -> int | None:
        """The earlier item with its answer that the last one copies. If none, that is kept."""
        for number in self._earlier.near(wording):
            if self._answers[number] == self._answers[-1]:
                return number
        self._earlier.add(wording, len(self._answers) - 1)
        return None
