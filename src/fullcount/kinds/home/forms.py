"""Tell how something was asked for: as a plain order, or in a form that the policy trusts less.

Small words that other commands pass over can make a report or a question of an order. No list of
those is whole, so only the few shapes that an order has count as plain.
"""

from collections.abc import Sequence
from itertools import pairwise

from fullcount.kinds.home import clauses, cues
from fullcount.kinds.home.frame import Form, Frame
from fullcount.kinds.home.intents import ON
from fullcount.kinds.home.reading import Piece, Reading
from fullcount.language.home import HomeWording

_OPENING = frozenset({"open", "unlock", "up"})
_DEEDS = cues.VERBS | cues.DIRECTIONS | {"verb"}
_TELLING = _DEEDS | {"shut", "ask", "put"}


def of_cues(frame: Frame) -> Form:
    """For a frame as it was said, before anything is taken over from another."""
    action, target = frame.action, frame.target
    if action.cues & _TELLING or not action.has_value:
        return Form.ORDER
    is_named = bool(target.kinds or target.spelt or action.cues & cues.ATTRIBUTES.keys())
    is_placed = bool(target.terms or target.cues) and bool(action.cues & {*cues.UNITS, "to"})
    return Form.SETTING if is_named or is_placed or action.number is None else Form.NUMBER


def of_words(said: Reading, frame: Frame, has_verb: bool) -> Form:
    """For a frame that a template or an example gave. `has_verb` is whether that saw one."""
    # What follows an article is no verb.
    after_articles = {b for a, b in pairwise(said.pieces) if "article" in a.cues}
    others = [p for p in said.pieces if not (p.is_empty or p.terms or p in after_articles)]
    if said.cues & _TELLING or (has_verb and any(piece.is_unknown for piece in others)):
        return Form.ORDER
    action = frame.action
    places = [piece for piece in said.pieces if piece.terms or "here" in piece.cues]
    if not any(isinstance(value, int | float) for value in action.slots.values()):
        # Only turning on can do without a word of its own, unless an example has taught more.
        is_wordless = not frame.response and all(p.number is not None for p in others)
        is_bare = action.intent == ON or is_wordless
        return Form.NAME if is_bare else Form.ORDER
    is_named = any(piece.spelt or any(term.kind for term in piece.terms) for piece in places)
    is_named |= bool(said.cues & cues.ATTRIBUTES.keys())
    has_unit = any(p.is_unknown or p.cues & {*cues.UNITS, "to"} for p in said.pieces)
    has_word = any(piece.is_value and piece.number is None for piece in said.pieces)
    has_value = has_unit or any(piece.is_value for piece in said.pieces)
    is_setting = has_value if is_named else bool(places) and (has_unit or has_word)
    return Form.SETTING if is_setting else Form.NUMBER


def is_plain(said: Reading, wording: HomeWording) -> bool:
    """A text with no word that the pack knows for opening was read by a template, in full."""
    parts = _parts(said.pieces)
    opening = [at for at, part in enumerate(parts) if any(p.cues & _OPENING for p in part)]
    is_asked = said.text.rstrip().endswith(clauses.QUESTION_MARKS) or "maybe" in said.cues
    # "We should" and "can I" do for a lamp, but may as well be said to a person.
    needs_request = is_asked or bool(said.cues & {"polite", "past"})
    if needs_request and not _is_request(said, is_asked):
        return False
    if not opening:
        return True
    # What follows the order may take it back.
    is_last = not any(_is_remark(part) for part in parts[opening[0] + 1 :])
    return is_last and all(_is_order(parts[at], wording) for at in opening)


def _is_request(said: Reading, is_asked: bool) -> bool:
    is_addressed = any(piece.cues >= {"polite", "verb"} for piece in said.pieces)
    return is_addressed or "request" in said.cues or (is_asked and "can" in said.pieces[0].cues)


def _parts(pieces: Sequence[Piece]) -> list[list[Piece]]:
    parts: list[list[Piece]] = [[]]
    for piece in pieces:
        is_joint = bool(piece.cues & {"and", "so"})
        if is_joint or piece.is_after_pause or "remark" in piece.cues:
            parts.append([])
        parts[-1] += [] if is_joint else [piece]
    return [part for part in parts if part]


def _is_remark(part: Sequence[Piece]) -> bool:
    return any(piece.is_unknown or piece.cues & {"remark", "is", "aside"} for piece in part)


def _is_order(part: Sequence[Piece], wording: HomeWording) -> bool:
    words = [piece for piece in part if not piece.cues & {"polite", "opener"}]
    if not words or "remark" in part[0].cues:
        return False
    if words[0].cues & _DEEDS:
        return "prep" not in words[0].cues and not (len(words) == 1 and "state" in words[0].cues)
    if any("ensure" in piece.cues for piece in part):
        return True
    # The thing comes first, as in "Haustür aufschließen", and nothing else may stand there.
    deed = next((at for at, piece in enumerate(words) if piece.cues & _DEEDS), 0)
    is_named = any(piece.terms or piece.cues & {"all"} for piece in words[:deed])
    is_polite = any("polite" in piece.cues for piece in part)
    is_bare = not any("filler" in piece.cues for piece in words) and "state" not in words[-1].cues
    return is_named and (is_polite or (is_bare and not wording.orders_like_reports))
