"""The readings that a pack's patterns and Home Assistant's templates give of a text."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

from fullcount.commands import cues, resolver
from fullcount.commands.tagging import Tagged, cues_of, target_of
from fullcount.kinds.home import costs, forms, patterns, templates, timers
from fullcount.kinds.home.actions import SCALES
from fullcount.kinds.home.frame import Delay, Frame
from fullcount.kinds.home.intents import TIMERS, verbs_of
from fullcount.kinds.home.learned import Command
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.ranking import Reading
from fullcount.kinds.home.situation import Situation

_SETTINGS = {scale.slot for scale in SCALES.values()}
# A template leaves these out of its slots, though they change what those mean.
_LEFT_OUT = {*cues.UNITS, *cues.SCALES, "heating", "cooling"}
# How sure the network must be of a title, after a verb that also switches things on.
_SURE_TITLE = 0.9


def of_patterns(situation: Situation, whole: Command) -> Iterator[Reading]:
    """Of those that fit the text, or the text without its remarks: the first of each verb."""
    said, prices, resolved = whole.said, costs.load(), set[str]()
    own, texts = whole.having("other", "target", "value", "when"), [said]
    if 0 < len(own) < len(said.spans) and cues_of(whole.having("aside")).isdisjoint(cues.BARS):
        texts.append(Tagged(said.quote(own), situation.names))
    for text in texts:
        for verb, read in patterns.proposals(text, situation.names, situation.thread):
            if verb not in resolved:
                found = situation.tried(partial(_closest, read, text, situation))
                resolved |= {verb} if found.is_resolved else set()
                yield found.costing(
                    prices.pattern + prices.doubted * costs.doubt(whole.chances[verb])
                )


def _closest(read: Callable[[], Frame], said: Tagged, situation: Situation) -> list[Frame]:
    """Where a template takes fewer words for the title or the item, it knows more of them."""
    frame, code, names = read(), situation.code, situation.names
    words = patterns.own_words(frame)
    matched = templates.read(said.text, code, names) if words and code else None
    fewer = patterns.own_words(matched.frame) if matched else ""
    if not (matched and fewer and fewer in words):
        return [frame]
    target = matched.frame.target if frame.target.is_empty else frame.target
    return [Frame(matched.frame.action, target)]


def of_template(
    situation: Situation, said: Tagged, whole: Command | None
) -> Reading | Delay | None:
    """`whole` is the network's view of the text, in a language that has a pack."""
    code, names = situation.code, situation.names
    matched = templates.read(said.text, code, names) if code else None
    if code is None or matched is None:
        return None
    frame, slots = matched.frame, dict(matched.frame.action.slots)
    is_sound = _is_faithful(frame, whole, names) if whole else not _may_be_order(frame, said, code)
    if not is_sound:
        return None
    if command := slots.pop("conversation_command", None):
        return Delay(slots, command)
    beside = {*said.cues, *target_of(said.spans).kinds} & _LEFT_OUT
    frame = replace(frame, action=replace(frame.action, cues=frozenset(beside)))
    found = situation.tried(lambda: [frame.marked(forms.of_words(said, frame, matched.has_verb))])
    return found.costing(_price(frame, whole, bool(found.plans), situation) if whole else 0)


def _price(frame: Frame, whole: Command, is_planned: bool, situation: Situation) -> float:
    prices, said, action, names = costs.load(), whole.said, frame.action, situation.names
    matched = len(said.spans) - len(Tagged(patterns.own_words(frame), names).spans)
    saved = prices.matched_word * matched * is_planned
    # A question changes nothing, and of a regional variant the network has seen no sentence.
    is_variant = names.lexicon.pack and situation.code != templates.code_of(names.lexicon.pack.code)
    if is_planned and (action.is_question or is_variant):
        return prices.no_command - saved
    verbs = verbs_of(action.intent or "", action.slots, None)
    if _is_setting(frame) and "to" not in said.cues:
        verbs -= cues.DIRECTIONS
    doubt = costs.doubt(sum(whole.chances[verb] for verb in verbs))
    return prices.template + prices.doubted * doubt - saved


def _is_setting(frame: Frame) -> bool:
    return any(isinstance(frame.action.slots.get(slot), int | float) for slot in _SETTINGS)


def _is_faithful(frame: Frame, whole: Command, names: HouseNames) -> bool:
    """Whether the template's frame agrees with what the pack knows of the words."""
    said, action = whole.said, frame.action
    if whole.is_question and not whole.passed_over and not action.is_question:
        return False
    if action.intent in TIMERS:
        return timers.is_whole(action.slots, said, names)
    if patterns.own_words(frame):
        return patterns.has_sound_words(frame, names) and not _may_be_thing(frame, whole)
    is_retracted = "nevermind" in cues_of(said.spans[1:]) and action.intent != "HassNevermind"
    keeps_all = _keeps_kind(frame, said) and _keeps_target(frame, whole)
    return not is_retracted and keeps_all and _keeps_numbers(frame, said)


def _may_be_order(frame: Frame, said: Tagged, code: str) -> bool:
    """With no pack, the templates' own words must tell a title from an order. After a verb that
    other intents use too, one of their words or of the home's names is taken for an order."""
    if not (title := str(frame.action.slots.get("search_query", ""))):
        return False

    def are_shared(text: str) -> Iterator[bool]:
        for span in Tagged(text, said.names).spans:
            if len(words := " ".join(span.words)) >= templates.SHORTEST_WORD:
                yield bool(span.terms) or words.startswith(templates.words_beside_music(code))

    return all(are_shared(said.text.replace(title, " "))) and any(are_shared(title))


def _may_be_thing(frame: Frame, whole: Command) -> bool:
    """Where one verb both switches on and plays, a template takes any thing for a title."""
    is_shared = "search_query" in frame.action.slots and "play" not in whole.said.cues
    return is_shared and whole.chances["search"] < _SURE_TITLE


def _keeps_kind(frame: Frame, said: Tagged) -> bool:
    """A template may take a word for another kind of thing than the pack does, and the home has."""
    names, named, things = said.names, target_of(said.spans), {*frame.target.known.things}
    if named.spelt or not (named.kinds and things):
        return True
    meant = resolver.match(names, named, names.every).ids
    return not meant or not meant.isdisjoint(things)


def _keeps_target(frame: Frame, whole: Command) -> bool:
    """A template may take a room's name for the speaker's room, and a thing's number for a value.
    Where a word for closing also serves for lights, it takes any room for its lights."""
    said, known, named = whole.said, frame.target.known, whole.having("target")
    is_placed = any(said.names.is_place(one.stems) for one in named)
    is_moved = is_placed and "here" in frame.target.cues
    is_numbered = _is_setting(frame) and any(span.number for span in named)
    is_numbered &= not said.cues & {"to", *cues.UNITS, *cues.ATTRIBUTES}
    is_room = [*known.kinds] == ["light"] and not target_of(said.spans).kinds
    is_opened = said.cues & {"open", "close"} and not said.cues & {"on", "off", *cues.ATTRIBUTES}
    return not (is_moved or is_numbered or (is_room and is_opened))


def _keeps_numbers(frame: Frame, said: Tagged) -> bool:
    """A template may part a number, take the size of a change for a setting, or a share of closing
    for a position."""
    slots = frame.action.slots
    numbers = {abs(value) for value in slots.values() if isinstance(value, int | float)}
    spoken = {abs(span.number) for span in said.spans if span.number is not None}
    leads = cues_of([one for one, following in pairwise(said.spans) if following.is_value])
    is_sized = "by" in leads and ("to" not in leads or "degrees" in said.cues)
    is_change = is_sized and said.cues & cues.DIRECTIONS and _is_setting(frame)
    is_closing = "position" in slots and "close" in said.cues
    return not (is_change or is_closing) and (not numbers or spoken <= numbers)
