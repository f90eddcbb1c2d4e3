"""Answer from the items of lists."""

from collections.abc import Iterator, Sequence

from fullcount.core.home import Row, Thing
from fullcount.kinds.home.frame import Question
from fullcount.kinds.home.questions import facts
from fullcount.kinds.home.questions.findings import MOST_LISTS
from fullcount.kinds.home.questions.telling import Teller, text_of

# Nobody listens to more.
_MOST_ITEMS = 25


def answer(teller: Teller, question: Question, lists: Sequence[Thing]) -> Iterator[str]:
    phrasing, is_sought = teller.phrasing, question.manner in ("whether", "any") and question.words
    if is_sought and (found := _of_item(teller, question, lists)):
        yield found
    elif len(lists) > MOST_LISTS:
        yield phrasing.say("lists", what=phrasing.named(lists, is_whole=True))
    else:
        for thing, what in zip(lists, phrasing.labels(lists), strict=True):
            yield from _read_out(teller, question, thing, what, is_alone=len(lists) == 1)


def _read_out(
    teller: Teller, question: Question, thing: Thing, what: str, is_alone: bool
) -> Iterator[str]:
    say, rows = teller.phrasing.say, teller.rows(thing, "items")
    left = facts.number_of(teller.snapshot.state(thing).value)
    if rows is None and left != 0:
        yield say("unseen", what=what)
        yield say("items", count=f"{left:g}") if left else ""
        return
    is_done = question.asked == {"done"} and "not" not in question.cues
    is_done &= question.manner == "which" and rows is not None
    items = [text_of(row, "summary") for row in rows or () if _is_done(row) == is_done]
    items = [*filter(None, items)]
    is_plain = is_alone and not (question.is_search or question.states)
    if is_plain and question.manner == "count" and "except" not in question.cues:
        yield say("count", count=len(items))
    elif is_plain and question.manner == "any" and question.is_clear and not question.words:
        yield say("yes" if items else "no")
    key = ("ticked" if items else "none") if is_done else "holds" if items else "empty"
    yield say(key, what=what, items=teller.phrasing.listed(items, "and", _MOST_ITEMS))


def _of_item(teller: Teller, question: Question, lists: Sequence[Thing]) -> str | None:
    """Whether the item is on one of the lists. None where those had better be read out."""
    phrasing, sought = teller.phrasing, teller.phrasing.lexicon.stems(" ".join(question.words))
    rows = [(thing, row) for thing in lists for row in teller.rows(thing, "items") or ()]
    shared = [teller.shared(question, text_of(row, "summary")) for _, row in rows]
    if whole := [one for one, some in zip(rows, shared, strict=True) if some == sought]:
        thing, row = min(whole, key=lambda one: _is_done(one[1]))
        key, verdict = ("ticked", "no") if _is_done(row) else ("listed", "yes")
        found = phrasing.say(key, items=text_of(row, "summary"), what=thing.name)
    else:
        is_near = any(len("".join(some)) > 1 for some in shared)
        if is_near or not question.is_search or None in (teller.rows(t, "items") for t in lists):
            return None
        what, verdict = phrasing.listed(phrasing.labels(lists), "or", None), "no"
        found = phrasing.say("unlisted", words=phrasing.joined(question.words), what=what)
    is_clear = question.is_clear and not question.states and "advice" not in question.cues
    return f"{phrasing.say(verdict)} {found}" if is_clear else found


def _is_done(row: Row) -> bool:
    return row.get("status") == "completed"
