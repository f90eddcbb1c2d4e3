"""Find the order in a text whose remark has no comma: "the baby's asleep lower the volume".

A remark is passed over only if it is a whole statement, so that the order cannot belong to it, as
it does in "the kids turn the TV on" and "I told her to turn the TV on".
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fullcount.core.text import words
from fullcount.kinds.home import clauses, cues
from fullcount.kinds.home.frame import Target
from fullcount.kinds.home.reading import Piece, Reading
from fullcount.language.pack import Pack

# The verb of a statement comes within this many words of its start.
_LONGEST_SUBJECT = 4
_LONGEST_REMARK = 10
_ANY_DOUBT = (cues.BARS.keys() - {"not"}) | {"except", "leave", "nevermind", "timer", "ask"}
_NO_SUBJECT = cues.VERBS | {"verb", "is", "not", "glue", "delay", "to", "and"}
# "I'm" and "we" lead into the verb, as "to" and "never" do.
_LEADING_ON = {"not", "remark", "and", "is", "to", "verb"}


class Split(NamedTuple):
    order: str
    # What the remark names, which "it" may then mean.
    mentioned: Target


def splits(said: Reading, language: Pack) -> Iterator[Split]:
    """Each way to take a remark off the start or the end, the longest order first."""
    pieces = said.pieces
    if not pieces or not language.home.complements:
        return
    for at, piece in enumerate(pieces[1:], 1):
        before, is_led = pieces[:at], "so" in pieces[at - 1].cues
        remark = before[:-1] if is_led else before
        if (is_led or _opens_order(piece, language)) and _may_lead(said, remark, language):
            yield Split(said.text[piece.start :], _subject(remark))
    # What follows a question is part of it, and what follows "all" may be an exception.
    is_closed = (
        not said.cues & {"ask", "clock", "date", "all", "everything"} and "is" not in pieces[0].cues
    )
    for at in reversed(range(1, len(pieces))) if is_closed else ():
        is_order = any("verb" in piece.cues for piece in pieces[:at])
        if is_order and _may_follow(said, pieces[at - 1], pieces[at:], language):
            yield Split(said.text[: pieces[at - 1].end], Target())


def _opens_order(piece: Piece, language: Pack) -> bool:
    """Words such as "can be" follow their subject, and "turning" belongs to what came before."""
    is_verb = piece.cues & {"verb", "polite", "ask"} or (piece.terms and piece.cues & cues.VERBS)
    is_gerund = any(ending.search(piece.word) for ending, _ in language.grammar.names.gerunds)
    return bool(is_verb) and "ensure" not in piece.cues and not is_gerund


def _may_lead(said: Reading, remark: Sequence[Piece], language: Pack) -> bool:
    if not _is_statement(said, remark, language):
        return False
    last = _words(said, remark, language)[-1]
    needs_more = language.grammar.words.governing | language.grammar.words.determiners
    is_open = remark[-1].cues & _LEADING_ON and " " not in said.quote([remark[-1]])
    return last not in needs_more and not is_open


def _may_follow(said: Reading, last: Piece, remark: Sequence[Piece], language: Pack) -> bool:
    if "so" in remark[0].cues:
        remark = remark[1:]
    elif not remark[0].cues & {"remark", "article"} or last.cues & {"glue", "to", "article", "and"}:
        return False
    # After a name, "I bought" or "the cat is on" would tell which thing is meant.
    is_open = bool(remark) and bool(remark[-1].cues & {"glue", "to", "is"})
    is_open |= (
        bool(last.terms and remark)
        and said.quote([remark[0]]).lower() in language.grammar.words.governing
    )
    is_plain = not any("not" in piece.cues or "no" in piece.cues for piece in remark)
    return is_plain and not is_open and _is_statement(said, remark, language)


def _is_statement(said: Reading, remark: Sequence[Piece], language: Pack) -> bool:
    known, said_words = language.grammar.words, _words(said, remark, language)
    doubts = known.times | language.home.complements
    plain = [piece for piece in remark if not piece.cues & {"complaint", "filler"}]
    is_doubted = any(not doubts.isdisjoint(_words(said, [one], language)) for one in plain)
    if is_doubted or not 2 <= len(said_words) <= _LONGEST_REMARK:
        return False
    if any(piece.cues & _ANY_DOUBT or piece.seconds for piece in remark):
        return False
    if any(piece.is_after_pause or "and" in piece.cues for piece in remark[1:]):
        return False
    content = [piece for piece in remark if not piece.cues & {"filler", "polite"}]
    if not content or content[0].cues & _NO_SUBJECT:
        return False
    opening = words(said.quote(content))[: _LONGEST_SUBJECT + 1]
    has_verb = any(
        known.contraction.search(word.text)
        or (
            at > 0 and language.grammar.moods.bare(word.text) in known.auxiliaries | known.governing
        )
        for at, word in enumerate(opening)
    )
    is_complaint = any("complaint" in piece.cues for piece in remark)
    return has_verb or is_complaint or "remark" in content[0].cues


def _words(said: Reading, pieces: Sequence[Piece], language: Pack) -> list[str]:
    return [language.grammar.moods.bare(word.text) for word in words(said.quote(list(pieces)))]


def _subject(remark: Sequence[Piece]) -> Target:
    """Its first run of words that name a thing or a place."""
    named: list[Piece] = []
    for piece in remark:
        if named and not piece.terms:
            break
        named += [piece] if piece.terms else []
    return clauses.target_of(named)
