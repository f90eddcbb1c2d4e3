"""Complete a frame from what came before it: in the same text, or in the last turn."""

from collections.abc import Sequence
from dataclasses import replace

from fullcount.commands import cues, resolver
from fullcount.commands.tagging import Span, cues_of, target_of
from fullcount.commands.target import Description, Target, Term
from fullcount.kinds.home import actions
from fullcount.kinds.home.conversations import Turn
from fullcount.kinds.home.frame import Action, DeclinedError, Form, Frame
from fullcount.kinds.home.intents import TIMERS, sort_of
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.phrasing import Phrasing

_SCOPES = frozenset({"all", "everything", "everywhere", "here"})


def answered(turn: Turn, spans: Sequence[Span], names: HouseNames) -> list[Frame] | None:
    """The earlier frames, if the spans only name things, and so answer which were meant."""
    reply, at = target_of(spans), turn.open_frame
    others = [span for span in spans if not (span.terms or span.scopes or span.is_empty)]
    is_names = all(span.cues & {"prep", "to", "and", "no"} for span in others)
    labelled = _labelled(turn, spans, names)
    if at is None or not (is_names or labelled) or "verb" in cues_of(spans):
        return None
    asked = turn.frames[at]
    if chosen := labelled or _chosen(turn, asked, reply, names):
        # As in an order that names the room, its light is all of its lights.
        is_room_light = asked.target.kinds == ["light"] and resolver.is_place(names, reply)
        is_plural = asked.target.is_plural or reply.is_plural or is_room_light
        known = Description(chosen, is_all="all" in reply.cues, is_plural=is_plural)
        reply = Target((*_lasting(asked.target), *_lasting(reply)), known=known)
    elif turn.things or not reply.terms:
        # Only where nothing was offered may any thing be named.
        return None
    return [*turn.frames[:at], replace(asked, target=reply), *turn.frames[at + 1 :]]


def _labelled(turn: Turn, spans: Sequence[Span], names: HouseNames) -> list[str]:
    """The one that the question gave a number, if that number is said, alone or with its name."""
    rest = [span.number for span in spans if not (span.terms or span.is_empty)]
    if len(rest) != 1 or rest[0] is None or not names.every.issuperset(turn.things):
        return []
    offered = [names.home.thing[one] for one in turn.things]
    labels = zip(offered, Phrasing(names.home, names.lexicon).labels(offered), strict=True)
    found = [thing.id for thing, label in labels if label == f"{thing.name} {rest[0]:g}"]
    return found if len(found) == 1 else []


def _chosen(turn: Turn, asked: Frame, reply: Target, names: HouseNames) -> list[str]:
    offered = [one for one in turn.things if one in names.home.thing]
    if nth := cues.value_of(reply.cues, "nth"):
        # By its place in the question, though the home may have lost a thing since.
        counted = turn.things[int(nth) - 1 :][:1] if int(nth) else turn.things[-1:]
        return [one for one in counted if one in offered]
    if not reply.terms:
        return offered if reply.cues & _SCOPES else []
    found = resolver.match(names, replace(reply, cues=frozenset()), set(offered)).ids
    whole = asked.target.stems | reply.stems
    exact = {one for one in found if whole in names.things.wordings[one]}
    return sorted(found if asked.target.is_plural else exact or found)


def completed(
    frame: Frame, before: Frame | None, things: Sequence[str], names: HouseNames
) -> Frame:
    """`before` is the frame that came before it, and `things` are what that was about."""
    things = [one for one in things if one in names.home.thing]
    frame = _with_action(frame, before, things, names)
    if "borrowed" in frame.action.cues and not set(things) <= names.doors:
        frame = frame.marked(Form.BY_ANALOGY)
    was_set = before and (before.action.number is not None or "brightness" in before.action.slots)
    if was_set and Form.NUMBER in frame.forms and frame.target.is_empty:
        frame = replace(frame, forms=frame.forms - {Form.NUMBER} | {Form.AMENDMENT})
    if before is None:
        _check_needs_no_earlier(frame)
    if before is None or frame.action.intent in ("HassBroadcast", "HassMediaSearchAndPlay"):
        return frame
    if frame.action.question and "borrowed" not in frame.action.cues:
        is_same = "it" in frame.target.cues and frame.action.question.topic == "state"
        is_same &= all(term.is_measure for term in frame.target.terms)
        known = Description(things if is_same else ())
        return replace(frame, target=replace(frame.target, known=known))
    return replace(frame, target=_target(frame.action, frame.target, before, things, names))


def _check_needs_no_earlier(frame: Frame) -> None:
    """Nothing tells which things are the other ones, unless an exception does."""
    target = frame.target
    is_other = "other" in target.cues and (target.kinds or target.spelt) and not target.without
    # Other music is the next track.
    if is_other and not (frame.action.is_question or frame.action.verb == "next"):
        raise DeclinedError("ambiguous", "no thing has been spoken of")


def _with_action(
    frame: Frame, before: Frame | None, things: Sequence[str], names: HouseNames
) -> Frame:
    action, target = frame.action, frame.target
    if not action.is_empty:
        return frame
    # A light's name is a request for it only with a "please".
    is_light = not before and "polite" in action.cues and target.kinds == ["light"]
    if is_light or _is_scene(frame, names):
        return replace(frame, action=Action("on")).marked(Form.NAME)
    goes_on = target.terms or target.cues & {*_SCOPES, "other"} or "again" in action.cues
    if before is None or before.action.intent in TIMERS or not goes_on:
        raise DeclinedError("not_a_command", "nothing is asked for")
    return _borrowing(frame, before, things, names)


def _borrowing(frame: Frame, before: Frame, things: Sequence[str], names: HouseNames) -> Frame:
    action, target = frame.action, frame.target
    sort = sort_of(names.home.thing[things[0]].kind) if things else None
    borrowed = replace(before.action, cues=before.action.cues | {"borrowed"}, worded_for=sort)
    is_alone = target.terms and action.cues <= {"article"} and not resolver.is_place(names, target)
    is_joined = action.cues & {"and", "again", "to"}
    doubts = [Form.NAME] if is_alone else [] if is_joined else [Form.BY_ANALOGY]
    return replace(frame, action=borrowed, forms=before.forms).marked(*doubts)


def _target(
    action: Action, target: Target, before: Frame, things: Sequence[str], names: HouseNames
) -> Target:
    if "other" in target.cues:
        return _other(target, things, names)
    able = names.every if action.verb == "ask" else names.of_domains(actions.domains(action))
    can_all = bool(things) and able.issuperset(things)
    if target.is_empty and ("it" in target.cues or not target.cues & _SCOPES):
        # A word for the temperature means the room's, even after a lamp that has one too.
        is_air = action.sort == "climate" and "temperature" in action.cues and not target.cues
        is_same = can_all and (not is_air or "climate" in _kinds(things, names))
        known = Description(things, is_all=True)
        return Target(_lasting(before.target), known=known) if is_same else target
    if resolver.is_place(names, target) or target.is_empty:
        kinds = resolver.kinds_of(names, before.target)[-1:]
        if kinds and (able & set(things) or not things):
            return replace(target, terms=(*target.terms, *kinds))
        if can_all:
            return replace(target, known=Description(kinds=_kinds(things, names)))
    return target


def _lasting(target: Target) -> tuple[Term, ...]:
    """The terms that still matter once the things are known."""
    return tuple(term for term in target.terms if term.kind == "music" or term.is_misheard)


def with_mentioned(frame: Frame, mentioned: Target, names: HouseNames) -> Frame:
    """With the thing or the place that a remark has named, where the command names none."""
    target = frame.target
    if mentioned.is_empty or target.cues & _SCOPES:
        return frame
    areas, floors, rest = resolver.places(names, mentioned.terms)
    is_named = any(term.kind for term in rest) or mentioned.spelt or "it" in target.cues
    if target.is_empty and (is_named or not rest):
        named = replace(mentioned, cues=target.cues - {"it"}, without=target.without)
        return replace(frame, target=named)
    if (areas or floors) and all(term.kind for term in target.terms):
        place = tuple(term for term in mentioned.terms if term not in rest)
        return replace(frame, target=replace(target, terms=(*place, *target.terms)))
    return frame


def _kinds(things: Sequence[str], names: HouseNames) -> list[str]:
    return sorted({names.home.thing[one].kind or "" for one in things})


def _is_scene(frame: Frame, names: HouseNames) -> bool:
    """A scene's whole name is a command by itself, and so is part of it after a verb."""
    target, scenes = frame.target, names.of_domains(["scene", "script"])
    found = resolver.match(names, target, scenes).ids if target.terms else set()
    if target.spelt & scenes or ("scene" in target.kinds and len(target.terms) > 1):
        return bool(found)
    is_alone = found == resolver.match(names, target, names.every).ids
    return bool(found) and is_alone and "verb" in frame.action.cues


def _other(target: Target, things: Sequence[str], names: HouseNames) -> Target:
    """The rest of the same kind in the same room, or failing that in the home."""
    alike = names.of_domains(_kinds(things, names)) - set(things)
    near = alike & names.in_places(names.home.thing[one].area or "" for one in things)
    if not alike:
        raise DeclinedError("unknown", "there is no other")
    return replace(target, known=Description(sorted(near or alike)), cues=target.cues - {"other"})
