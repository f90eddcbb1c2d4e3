"""Complete a request from what came before it: in the same text, or in the last turn."""

from collections.abc import Sequence
from dataclasses import replace

from fullcount.kinds.home import actions, cues, matching
from fullcount.kinds.home.conversations import Turn
from fullcount.kinds.home.intents import TIMERS
from fullcount.kinds.home.names import Names
from fullcount.kinds.home.request import DeclinedError, Request, Wanted, Wish
from fullcount.kinds.intent.resolver import Description

_SCOPES = frozenset({"all", "everything", "everywhere", "here"})


def answered(turn: Turn, reply: Request, names: Names) -> list[Request] | None:
    """The earlier requests, if this is the answer to "Which one?"."""
    if turn.open_request is None:
        return None
    asked, offered = (
        turn.requests[turn.open_request],
        [t for t in turn.things if t in names.home.thing],
    )
    if not (
        reply.wish.is_empty
        or (reply.wish.cues & cues.VERBS == {"on"} and "prep" in reply.wish.cues)
    ):
        return None
    requests = list(turn.requests)
    if not turn.things:
        # Nothing was named, and so nothing was offered.
        requests[turn.open_request] = Request(asked.wish, reply.wanted)
        return requests if reply.wanted.terms else None
    if nth := cues.value_of(reply.wanted.cues, "nth"):
        # By its place in the question, though the home may have lost a thing since.
        counted = turn.things[int(nth) - 1 :][:1] if int(nth) else turn.things[-1:]
        chosen = [one for one in counted if one in offered]
    elif reply.wanted.terms:
        found = matching.match(names, replace(reply.wanted, cues=frozenset()), set(offered))
        whole = frozenset(s for t in (*asked.wanted.terms, *reply.wanted.terms) for s in t.stems)
        is_one = not any(term.is_plural for term in asked.wanted.terms)
        chosen = [one for one in found.ids if is_one and whole in names.things.wordings[one]]
        chosen = sorted(chosen or found.ids)
    else:
        chosen = offered if reply.wanted.cues & _SCOPES else []
    if not chosen:
        return None
    is_room_of_lights = reply.wanted.terms and asked.wanted.kinds in ([], ["light"])
    is_all = "all" in reply.wanted.cues
    is_plural = any(t.is_plural for t in (*asked.wanted.terms, *reply.wanted.terms))
    is_plural |= bool(is_room_of_lights) and names.home.thing[chosen[0]].kind == "light"
    known = Description(chosen, is_all=is_all, is_plural=is_plural)
    kinds = tuple(term for term in asked.wanted.terms if term.kind == "music")
    misheard = tuple(term for term in reply.wanted.terms if term.is_misheard)
    wanted = Wanted((*kinds, *misheard), known=known, cues=reply.wanted.cues & {"here"})
    requests[turn.open_request] = Request(asked.wish, wanted)
    return requests


def with_kinds(requests: Sequence[Request], names: Names) -> list[Request]:
    """In "the hall and the den lights", a bare place takes what its neighbour names."""
    result = list(requests)
    for at, request in enumerate(requests):
        neighbours = [*requests[at + 1 :], *reversed(requests[:at])]
        for other in neighbours if _is_place_only(request.wanted, names) else ():
            is_same = other.wish.cues & cues.VERBS == request.wish.cues & cues.VERBS
            # "Close the garage" needs nothing from "turn off the fan".
            is_whole = request.wish.cues & {"open", "close"} or actions.implied_domains(
                request.wish
            )
            if (is_same or not is_whole) and _what(other.wanted, names):
                result[at] = Request(request.wish, _moved(other.wanted, request.wanted, names))
                break
    return result


def completed(
    request: Request, before: Request | None, things: Sequence[str], names: Names
) -> Request:
    """`before` is the request that came before it, and `things` are what that was about."""
    wish, wanted = request
    if wish.is_empty and _is_scene(request, names):
        return Request(Wish(frozenset({"on"})), wanted)
    things = [one for one in things if one in names.home.thing]
    if wish.is_empty and not before and "polite" in wish.cues and _is_light(wanted):
        # "Lights, please", and "I'd like some light in the den".
        return Request(Wish(frozenset({"on"})), wanted)
    if wish.is_empty and _is_put_on(request, names):
        wish = replace(wish, cues=frozenset({"on", "verb"}))
    if wish.is_empty:
        is_nudged = "bit" in wish.cues and bool(before and before.wish.cues & cues.DIRECTIONS)
        is_repeated = ("again" in wish.cues or is_nudged) and wanted.is_empty
        is_followed = wanted.terms or wanted.cues & {*_SCOPES, "other"} or is_repeated
        if before is None or before.wish.intent in TIMERS or not is_followed:
            raise DeclinedError("not_a_command", "nothing is asked for")
        wish = replace(before.wish, cues=before.wish.cues | {"borrowed"})
    is_more = "again" in wish.cues and not wish.cues & {"verb", *cues.ATTRIBUTES}
    if before and is_more and not wish.has_value and before.wish.cues & cues.DIRECTIONS:
        wish = before.wish
    if before is None or wish.intent in ("HassBroadcast", "HassMediaSearchAndPlay"):
        return Request(wish, wanted)
    if "other" in wanted.cues:
        return Request(wish, _other(wanted, things, names))
    able = set(names.home.thing) if "ask" in wish.cues else _able(wish, names)
    if wanted.is_empty and ("it" in wanted.cues or not wanted.cues & _SCOPES):
        implied = {domain for some in actions.implied_domains(wish) for domain in some}
        is_named = bool(wish.cues & cues.ATTRIBUTES.keys()) and "it" not in wanted.cues
        fits = bool(things) and able.issuperset(things)
        if fits and not (
            is_named and "ask" in wish.cues and implied.isdisjoint(_kinds(things, names))
        ):
            music = tuple(term for term in before.wanted.terms if term.kind == "music")
            misheard = tuple(term for term in before.wanted.terms if term.is_misheard)
            known = Description(things, is_all=True)
            return Request(wish, Wanted((*music, *misheard), known=known))
        if things and "it" in wanted.cues and (not implied or wish.cues & {"on", "off"}):
            raise DeclinedError("unsupported", "that cannot be done to it")
    elif _is_place_only(wanted, names) or wanted.is_empty:
        if _what(before.wanted, names) and (able & set(things) or not things):
            return Request(wish, _moved(before.wanted, wanted, names))
        if things and able.issuperset(things):
            return Request(wish, replace(wanted, known=Description(kinds=_kinds(things, names))))
    return Request(wish, wanted)


def placed(request: Request, mentioned: Sequence[Wanted], names: Names) -> Request:
    """With what a remark named: "the fan is loud, turn it off"; "I'm in the den, lights on"."""
    wish, wanted = request
    if len(mentioned) != 1 or wanted.cues & _SCOPES:
        return request
    areas, floors, rest = matching.places(names, mentioned[0].terms)
    is_named = any(term.kind for term in rest) or mentioned[0].spelt or "it" in wanted.cues
    if wanted.is_empty and (is_named or not rest):
        return Request(
            wish, replace(mentioned[0], cues=wanted.cues - {"it"}, without=wanted.without)
        )
    if (areas or floors) and all(term.kind for term in wanted.terms):
        place = tuple(term for term in mentioned[0].terms if term not in rest)
        return Request(wish, replace(wanted, terms=(*place, *wanted.terms)))
    return request


def _able(wish: Wish, names: Names) -> set[str]:
    return names.of_domains(actions.domains(wish, []))


def _kinds(things: Sequence[str], names: Names) -> list[str]:
    return sorted({names.home.thing[one].kind or "" for one in things})


def _is_scene(request: Request, names: Names) -> bool:
    """A scene's whole name is a command by itself, and so is part of it in "make it cosy"."""
    wanted, scenes = request.wanted, names.of_domains(["scene", "script"])
    found = matching.match(names, wanted, scenes).ids if wanted.terms else set()
    if wanted.spelt & scenes or ("scene" in wanted.kinds and len(wanted.terms) > 1):
        return bool(found)
    is_alone = found == matching.match(names, wanted, set(names.home.thing)).ids
    return bool(found) and is_alone and "verb" in request.wish.cues


def _is_put_on(request: Request, names: Names) -> bool:
    is_setting = bool(request.wish.cues & {"to", "by", *cues.ATTRIBUTES})
    is_thing = bool(request.wanted.terms) and not _is_place_only(request.wanted, names)
    return "put" in request.wish.cues and is_thing and not is_setting


def _is_light(wanted: Wanted) -> bool:
    return wanted.kinds == ["light"] and not wanted.without


def _is_place_only(wanted: Wanted, names: Names) -> bool:
    return bool(wanted.terms) and not wanted.spelt and not matching.places(names, wanted.terms)[2]


def _what(wanted: Wanted, names: Names) -> bool:
    return any(term.kind for term in matching.places(names, wanted.terms)[2])


def _moved(what: Wanted, where: Wanted, names: Names) -> Wanted:
    kinds = [term for term in matching.places(names, what.terms)[2] if term.kind]
    return replace(where, terms=(*where.terms, *kinds[-1:]))


def _other(wanted: Wanted, things: Sequence[str], names: Names) -> Wanted:
    """The rest of the same kind in the same room, or failing that in the home."""
    alike = names.of_domains(_kinds(things, names)) - set(things)
    near = alike & names.in_places(names.home.thing[one].area or "" for one in things)
    if not alike:
        raise DeclinedError("unknown", "there is no other")
    return replace(wanted, known=Description(sorted(near or alike)), cues=wanted.cues - {"other"})
