"""Requests that carry words of the speaker's own: an item for a list, a song, an announcement."""

from collections.abc import Iterator

from fullcount.kinds.home import clauses, cues
from fullcount.kinds.home.names import Names
from fullcount.kinds.home.reading import Piece, Reading
from fullcount.kinds.home.request import Request, Wanted, Wish

_PLAY = "HassMediaSearchAndPlay"
_SLOTS = {_PLAY: "search_query", "HassBroadcast": "message"}
_ENDS = " .!?,。！？，"


def readings(said: Reading, names: Names) -> Iterator[Request]:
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
            starts = (pieces[0].start, said.pieces[0].start)
            if found := next(
                filter(None, (pattern.fullmatch(plain, at, end) for at in starts)), None
            ):
                words = text[slice(*found.span("text"))].strip(_ENDS)
                target = found.groupdict().get("target") or ""
                wanted = _target(target, names) if target else Wanted()
                if words and wanted and not is_barred(intent, Reading(words, names).pieces):
                    yield Request(
                        Wish(intent=intent, slots={_SLOTS.get(intent, "item"): words}), wanted
                    )


def is_barred(intent: str, pieces: list[Piece]) -> bool:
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
    return is_qualified or is_joined or is_placed or is_general or is_thing


def _target(words: str, names: Names) -> Wanted | None:
    said = Reading(words, names)
    if any(piece.is_unknown for piece in said.pieces):
        said.with_misheard_names()
    if all(p.terms or p.is_empty or p.cues & {"here", "prep", "to", "delay"} for p in said.pieces):
        return clauses.wanted(said.pieces)
    return None
