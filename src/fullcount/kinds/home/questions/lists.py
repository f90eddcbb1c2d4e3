"""Answer from the items of lists."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fullcount.core.home import Row, Thing
from fullcount.kinds.home.frame import Question
from fullcount.kinds.home.questions import facts
from fullcount.kinds.home.questions.answers import Answers, text_of
from fullcount.kinds.home.questions.summary import MOST_LISTS

# Nobody listens to more.
_MOST_ITEMS = 25


def answer(answers: Answers, question: Question, lists: Sequence[Thing]) -> Iterator[str]:
    phrasing, is_polar = answers.phrasing, question.manner in ("whether", "any")
    if is_polar and question.words and (found := _of_item(answers, question, lists)):
        yield found
    elif len(lists) > MOST_LISTS:
        yield phrasing.say("lists", what=phrasing.named(lists, is_whole=True))
    else:
        # A count or a yes would be of one list, and a listener would take it for all.
        question = question if len(lists) == 1 else replace(question, is_clear=False)
        for thing, what in zip(lists, phrasing.labels(lists), strict=True):
            yield from _read_out(answers, question, thing, what)


def _read_out(answers: Answers, question: Question, thing: Thing, what: str) -> Iterator[str]:
    say, rows = answers.phrasing.say, answers.rows(thing, "items")
    left = facts.number_of(answers.snapshot.state(thing).value)
    if rows is None and left != 0:
        yield say("unseen", what=what)
        yield say("items", count=f"{left:g}") if left else ""
        return
    is_done = bool(rows and question.states and question.is_clear) and question.manner == "which"
    items = [text_of(row, "summary") for row in rows or () if _is_done(row) == is_done]
    if question.is_clear and not (question.is_search or question.states):
        openings = {"count": "count", "any": "" if question.words else "yes" if items else "no"}
        yield say(key, count=len(items)) if (key := openings.get(question.manner)) else ""
    key = ("ticked" if items else "none") if is_done else "holds" if items else "empty"
    yield say(key, what=what, items=answers.phrasing.listed(items, "and", _MOST_ITEMS))


def _of_item(answers: Answers, question: Question, lists: Sequence[Thing]) -> str | None:
    """Whether the item is on one of the lists. None where those had better be read out, as they
    are for words that may be no item at all."""
    phrasing, sought = answers.phrasing, answers.phrasing.lexicon.stems(" ".join(question.words))
    held = {thing: answers.rows(thing, "items") for thing in lists}
    rows = [(thing, row) for thing, some in held.items() for row in some or ()]
    shared = [answers.shared(question, text_of(row, "summary")) for _, row in rows]
    is_clear = question.is_clear and not (question.states or "advice" in question.cues)
    if whole := [one for one, some in zip(rows, shared, strict=True) if some == sought]:
        thing, row = min(whole, key=lambda one: _is_done(one[1]))
        key, verdict = ("ticked", "no") if _is_done(row) else ("listed", "yes")
        found = phrasing.say(key, items=text_of(row, "summary"), what=thing.name)
        return f"{phrasing.say(verdict)} {found}" if is_clear else found
    is_near = any(len("".join(some)) > 1 for some in shared)
    if is_near or None in held.values() or not (is_clear and question.is_search):
        return None
    what = phrasing.listed(phrasing.labels(lists), "or", None)
    found = phrasing.say("unlisted", words=phrasing.joined(question.words), what=what)
    return f"{phrasing.say('no')} {found}"


def _is_done(row: Row) -> bool:
    return row.get("status") == "completed"
