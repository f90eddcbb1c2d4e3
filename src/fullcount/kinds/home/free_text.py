"""Requests that carry words of the speaker's own: an item for a list, a song, an announcement."""

from collections.abc import Iterator
from itertools import product

from fullcount.kinds.home import clauses, cues
from fullcount.kinds.home.frame import Action, Frame, Target
from fullcount.kinds.home.names import Names
from fullcount.kinds.home.reading import Piece, Reading

_PLAY = "HassMediaSearchAndPlay"
_SLOTS = {_PLAY: "search_query", "HassBroadcast": "message"}
_PLAYED = ("music", "video", "list")
_ENDS = " .!?,。！？，"


def readings(said: Reading, names: Names) -> Iterator[Frame]:
    """Each way in which the pack's patterns fit, the likeliest first."""
    pieces = list(said.pieces)
    for end in (0, -1):
        while pieces and pieces[end].cues and pieces[end].cues <= {"polite", "filler"}:
            pieces.pop(end)
    if not pieces:
        return
    text, language = said.text, names.lexicon.pack
    plain = language.one_script(text) if language else text
    for intent, patterns in names.lexicon.wording.free_text.items():
        for pattern in patterns:
            # An announcement keeps its own "please" and "now".
            end = len(plain.rstrip(_ENDS)) if intent == "HassBroadcast" else pieces[-1].end
            # What looks like a filler at either end may be part of the verb.
            spans = product((pieces[0].start, said.pieces[0].start), (end, said.pieces[-1].end))
            if found := next(filter(None, (pattern.fullmatch(plain, *at) for at in spans)), None):
                words = text[slice(*found.span("text"))].strip(_ENDS)
                target = found.groupdict().get("target") or ""
                target = _target(target, names) if target else Target()
                if words and target and not is_barred(intent, Reading(words, names).pieces, said):
                    yield Frame(
                        Action(intent=intent, slots={_SLOTS.get(intent, "item"): words}), target
                    )


def is_barred(intent: str, pieces: list[Piece], whole: Reading) -> bool:
    """Whether a title is really a second command, a condition, a place, a thing or nothing."""
    if intent != _PLAY:
        return all((p.is_empty or "it" in p.cues) and "aside" not in p.cues for p in pieces)
    later = pieces[1:]
    is_qualified = any(p.cues & {"if", "later", "retract"} or p.seconds for p in later)
    is_joined = any(
        (a.cues & {"and", "so"} or b.is_after_pause) and "verb" in b.cues
        for a, b in zip(pieces, later, strict=False)
    )
    is_placed = any(
        (t.group or "").startswith(("room", "storey", "kind")) for p in later[1:] for t in p.terms
    )
    is_placed &= any(piece.cues & {"glue", "prep"} for piece in later)
    is_general = all(
        p.is_empty or p.cues & {"it", "again", *cues.VERBS} or any(t.kind for t in p.terms)
        for p in pieces
    )
    is_thing = any(p.spelt for p in pieces) and not any(p.is_unknown for p in pieces)
    # A verb such as "put" asks for a title only if nothing in it is about the house.
    is_started = "start" in whole.cues and not any(piece.terms for piece in whole.pieces)
    is_domestic = "play" not in whole.cues and (is_started or any(map(_is_domestic, pieces)))
    is_complaint = "complaint" in whole.pieces[0].cues
    return any(
        (is_qualified, is_joined, is_placed, is_general, is_thing, is_domestic, is_complaint)
    )


def _is_domestic(piece: Piece) -> bool:
    groups = [term.group or "" for term in piece.terms if term.kind not in _PLAYED]
    return bool(piece.cues & cues.UNITS) or any(g.startswith(("kind", "appliance")) for g in groups)


def _target(words: str, names: Names) -> Target | None:
    said = Reading(words, names)
    if any(piece.is_unknown for piece in said.pieces):
        said.with_misheard_names()
    if all(p.terms or p.is_empty or p.cues & {"here", "prep", "to", "delay"} for p in said.pieces):
        return clauses.target_of(said.pieces)
    return None
