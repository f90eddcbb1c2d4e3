"""What stops a command that the network has read, and what only counts against it.

The network may pass over wording, but never a number, a negation, a time, a condition, or a word
that seems to name something: any of those that nothing takes stops the command.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from fullcount.commands import clauses, cues, resolver
from fullcount.commands.refusal import Refusal
from fullcount.commands.tagging import Span, Tagged, cues_of, target_of
from fullcount.kinds.home import costs
from fullcount.kinds.home.frame import DeclinedError
from fullcount.kinds.home.learned import Command
from fullcount.language.line import Line

# For a word of the pack's that says what to do, the verbs that it can go with.
_FITS = {
    "on": {"on", "set", "up", "down", "resume", "unmute", "next", "previous", "open"},
    "off": {"off", "down", "mute", "pause", "stop", "dock", "close"},
    "open": {"open", "unlock", "on", "set", "up"},
    "close": {"close", "lock", "off", "set", "down", "stop", "mute"},
    "lock": {"lock"},
    "unlock": {"unlock", "open"},
    "up": {"up", "set", "on", "open", "close", "lock", "resume", "unmute", "next", "dock"},
    "down": {"down", "set", "off", "close", "lock", "mute", "pause"},
    "stop": {"stop", "off", "pause", "dock", "mute", "close", "down", "unmute"},
    "cancel": {"stop", "off", "pause", "dock", "unmute"},
    **{roving: {"on", "resume", "dock", "stop", "off"} for roving in ("clean", "mow")},
    "mute": {"mute"},
    "unmute": {"unmute"},
}
_OPPOSITES = ({"on", "off"}, {"up", "down"}, {"open", "close"}, {"lock", "unlock"})
_TAKES_VALUE = ("set", "up", "down", "open", "close", "on")
_LAST_HOUR, _MOST_PERCENT = 24, 100
# With one of these, words that have a subject are still a request.
_TELLING = frozenset({"verb", "polite", "complaint", "unwanted"})
# With one of these before it, a thing is what an order is about.
_ORDERING = frozenset({"verb", "request", "unwanted", "ensure", *cues.ACTING})
# These may stand beside a name without making a sentence of it.
_BESIDE_A_NAME = frozenset({"filler", "article", "glue", "prep", "and"})
# After words that are not known, these open what someone else has said or written.
_QUOTING = re.compile('[:："“„«「]')


def refused(reason: str, words: str, reply: str = "no_schedule") -> DeclinedError:
    why = Refusal(reason, words).explained("the text")
    if reason in ("condition", "schedule"):
        return DeclinedError("unsupported", why, reply=reply)
    return DeclinedError("not_a_command", why)


def unknown(words: str) -> DeclinedError:
    return DeclinedError("unknown", f'nothing in the home is "{words}"')


def is_report(said: Tagged) -> bool:
    """Whether its grammar tells what someone did or how things were, with no order beside that."""
    moods = said.names.lexicon.grammar.moods
    found = Line([moods.bare(token.text) for token in said.tokens]).find(moods.report)
    # A name or a colour may end as a verb does.
    nouns = {at for span in said.spans if span.is_noun or span.is_value for at in span.tokens}
    told = {at for tokens, _ in found if tokens[-1] not in nouns for at in tokens}

    def orders(part: Sequence[Span]) -> bool:
        free = [span for span in part if told.isdisjoint(span.tokens)]
        is_apart = len(free) == len(part) and any(s.cues & cues.ACTING or s.is_value for s in free)
        return is_apart or "verb" in cues_of(free)

    is_asked_for = "polite" in said.cues or any(map(orders, clauses.split_at_pauses(said.spans)))
    return bool(told) and not is_asked_for


def check(command: Command, verb: str, found: set[str]) -> None:
    """Raises DeclinedError if a word stops it. `found` are the cues of its action."""
    if command.is_question:
        raise refused("question", command.said.quote(command.spans))
    _check_framing(command)
    _check_slips(command)
    _check_ceasing(command, verb)
    _check_bars(command)
    _check_known(command, verb)
    _check_one_target(command)
    _check_names_beside(command)
    _check_wording(command, verb, found)
    _check_values(command, verb, found)


def check_number(number: float, verb: str, found: set[str]) -> None:
    """With no unit, it may be an hour, a year, or the number of a thing that the home lacks."""
    if found & {*cues.UNITS, *cues.ATTRIBUTES}:
        return
    is_switching = found & cues.VERBS and not ("to" in found and "prep" in found)
    if "at" in found and (is_switching or found & {"on", "off"}) and number <= _LAST_HOUR:
        raise refused("schedule", f"{number:g}")
    if number > _MOST_PERCENT and not found & _TELLING:
        raise refused("statement", f"{number:g}")
    if verb not in cues.DIRECTIONS and is_switching and not found & {"to", "by"}:
        raise DeclinedError("unknown", f'nothing is numbered "{number:g}"')


def objections(command: Command, verb: str, found: set[str]) -> float:
    """What it costs that the pack's words do not bear the verb out as an order."""
    is_stated = verb not in ("ask", "topic") and "is" in found and not found & _TELLING
    is_undirected = verb in cues.DIRECTIONS and not found & {"open", "close", *cues.DIRECTIONS}
    prices, contrary = costs.load(), len(_contrary(command, verb, found))
    return (
        prices.stated * is_stated + prices.undirected * is_undirected + prices.contrary * contrary
    )


def _check_framing(command: Command) -> None:
    """Whether it is only quoted, or is put off by its last word."""
    spans, said = command.spans, command.said
    last = next((span for span in reversed(spans) if not span.is_empty), None)
    if last and "afterwards" in last.cues:
        raise refused("schedule", said.quote([last]))
    for at, (one, following) in enumerate(pairwise(spans), 1):
        is_quoting = _QUOTING.search(said.text, one.end, following.start)
        if is_quoting and any(span.is_unknown for span in spans[:at]):
            raise refused("statement", said.quote(spans[:at]))


def _check_slips(command: Command) -> None:
    """An action that breaks off for its opposite was a slip of the tongue."""
    spans = [span for span in command.spans if "filler" not in span.cues]
    for one, following in pairwise(spans):
        breaks_off = following.is_after_pause or following.tokens.start > one.tokens.stop
        actions = (one.cues ^ following.cues) & cues.ACTING
        is_reversed = actions in _OPPOSITES and one.cues & actions and following.cues & actions
        if breaks_off and is_reversed and "verb" not in following.cues:
            raise refused("correction", command.said.quote([one, following]))


def _check_ceasing(command: Command, verb: str) -> None:
    """To be told to stop doing something is no order to do it. What moves can be stopped."""
    ceased = {"off"} if verb in ("stop", "dock") else {"off", "down", verb}
    for part in clauses.split_at_pauses(command.spans):
        words = [span for span in part if not span.is_empty]
        is_ceasing = "stop" in cues_of(words[:1]) and cues_of(words[1:]) & ceased
        refers_back = any(span.is_head for span in words) and "it" in cues_of(words)
        if is_ceasing and not refers_back and command.sort != "cover":
            raise refused("negated", command.said.quote(part))


def _check_bars(command: Command) -> None:
    said, quote = command.said, command.said.quote
    for at, (span, role) in enumerate(zip(command.spans, command.roles, strict=True)):
        bars = set() if role == "target" else span.cues & cues.BARS.keys()
        bars -= {"not"} if "not" in bars and _denies_something_else(command, at) else set()
        if bars:
            raise refused(cues.BARS[min(bars)], quote([span]))
        if span.seconds is not None or role == "when":
            is_length = "delay" not in said.cues and any(one.seconds for one in command.spans)
            reply = "no_duration" if is_length else "no_schedule"
            raise refused("schedule", quote(command.having("when") or [span]), reply)
        if "nevermind" in span.cues and at and role != "target":
            raise refused("correction", quote([span]))


def _denies_something_else(command: Command, at: int) -> bool:
    """Whether a negation turns down the last reply, or is well within a remark of its own."""
    span, after = command.spans[at], command.spans[at + 1 :]
    if "no" in span.cues and not at and after:
        return after[0].is_after_pause
    is_remark = command.guess.roles[at]["aside"] >= costs.load().negation_bar
    return is_remark and _is_in_statement(command, span)


def _is_in_statement(command: Command, negation: Span) -> bool:
    part = next(one for one in clauses.split_at_pauses(command.spans) if negation in one)
    before, rest = part[: part.index(negation)], part[part.index(negation) + 1 :]
    following = next((one for one in rest if not (one.is_empty or "to" in one.cues)), None)
    is_denied = following and following.cues & {"verb", "complaint", *cues.VERBS - {"play"}}
    # With no pause to end it, a negation that leads on with "to" reaches the command.
    if is_denied or ("to" in cues_of(rest[:1]) and part[-1] is command.spans[-1]):
        return False
    has_subject = "remark" in cues_of([*before, negation]) and following is not None
    is_ahead = part[-1] is not command.spans[-1] and not cues_of(part) & {"verb", *cues.VERBS}
    return has_subject or (is_ahead and any(not one.is_empty for one in before))


def _check_known(command: Command, verb: str) -> None:
    quote = command.said.quote
    if strange := [s for s in command.having("target") if s.is_unknown or s.number is not None]:
        raise unknown(quote(strange))
    subjects = [b for a, b in pairwise(command.having("aside")) if "article" in a.cues]
    own = target_of(command.having("target"))
    if "it" in own.cues and own.is_empty and subjects and subjects[0].is_unknown:
        raise unknown(quote(subjects[:1]))
    if place := _other_place(command, verb):
        raise unknown(quote(place))


def _other_place(command: Command, verb: str) -> Sequence[Span]:
    """The words that put a thing in another place, and do not say which."""
    spans = [span for span in command.spans if not span.cues & {"article", "all"} or span.is_head]
    elsewhere = {"other", "next", "previous"} - {verb}
    for at, (lead, span) in enumerate(pairwise(spans), 1):
        if "glue" in lead.cues and span.cues & elsewhere and any(s.is_head for s in spans[:at]):
            return spans[at : at + 2]
    return []


def _check_one_target(command: Command) -> None:
    """Names narrow one target down, unless other words may set some of its things apart."""
    spans, named = command.spans, command.having("target")
    if any(span.is_head for span in named) and cues_of(command.ordering) & {"remaining", "rest"}:
        raise refused("unclear", command.said.quote(spans))
    for first, second in pairwise(span for span in named if span.terms):
        between = spans[spans.index(first) + 1 : spans.index(second)]
        found, is_unlike = cues_of(between), first.terms[-1].group != second.terms[-1].group
        may_except = "all" in cues_of(named) and any(span.is_unknown for span in between)
        is_apart = may_except or (is_unlike and found & {"remark", "so"})
        is_another = first.is_head and second.is_head and is_apart
        if "and" not in found and ("not" in found or is_another):
            raise refused("unclear", command.said.quote([first, second]))


def _check_names_beside(command: Command) -> None:
    """A name in a sentence beside an order may be what is to be spared. Only a bare afterthought,
    a complaint or more of the order narrows it."""
    named = command.having("target")
    for part in _beside_the_order(command):
        wording = [span for span in part if span not in named and not span.cues & _BESIDE_A_NAME]
        is_sentence = wording and not any(span.is_value for span in wording)
        if is_sentence and any(span.terms for span in part if span in named):
            raise refused("unclear", command.said.quote(part))


def _beside_the_order(command: Command) -> list[Sequence[Span]]:
    """The parts that an order does not need for its target: all the others if it says how far it
    reaches, and those after it if it names its thing. A remark that comes first sets the scene."""
    named = command.having("target")
    parts = clauses.split_at_pauses(command.spans)
    orders = [part for part in parts if cues_of(part) & {"verb", "complaint", *cues.ACTING}]
    own = [span for part in orders for span in part if span in named]
    target = target_of(own)
    areas, floors, _ = resolver.places(command.said.names, target.terms)
    if areas or floors or target.cues & cues.EVERY_ONE:
        return [part for part in parts if part not in orders]
    following = parts[parts.index(orders[0]) :] if any(span.is_head for span in own) else []
    return [part for part in following if part not in orders]


def _check_wording(command: Command, verb: str, found: set[str]) -> None:
    """The network never overrules a verb of the pack's, unless another word bears it out."""
    words, firm = command.said.quote(command.spans), cues_of(command.ordering)
    is_change_unwanted = firm & cues.DIRECTIONS or ("off" in firm and not _gives_a_reason(command))
    if "unwanted" in found and (verb not in ("off", "mute") or is_change_unwanted):
        raise refused("negated", words)
    if verb == "mute" and firm >= {"mute", "off"}:
        raise refused("unclear", words)
    is_reported = "remark" in found and not found & _TELLING and command.having("value")
    if is_reported or clauses.is_infinitive(command.spans) or _only_describes(command):
        raise refused("statement", words)
    against = cues_of(_contrary(command, verb, found))
    is_mere_way = against & cues.DIRECTIONS and not against & {"verb", *cues.VERBS}
    is_switched_on = verb in found and against & cues.VERBS == {"on"} and verb != "off"
    if against and not (is_mere_way or is_switched_on):
        raise refused("unclear", words)


def _gives_a_reason(command: Command) -> bool:
    """Whether what is unwanted is a thing, and an order about that thing follows a pause."""
    reason, *rest = clauses.split_at_pauses(command.spans)
    is_ordered = any("verb" in part[0].cues and "it" in cues_of(part) for part in rest)
    return is_ordered and reason[-1].is_head and not cues_of(reason) & cues.ACTING


def _only_describes(command: Command) -> bool:
    """Whether its thing and that thing's state are part of a statement: the object of the
    speaker's own verb, or a circumstance after a preposition."""
    thing = next(iter(command.having("target")), None)
    if not (thing and thing.is_head):
        return False
    part = next(one for one in clauses.split_at_pauses(command.spans) if thing in one)
    before, after = part[: part.index(thing)], part[part.index(thing) :]
    if _is_ordered(before, after):
        return False
    lead = cues_of([span for span in before if "article" not in span.cues][-1:])
    if "glue" in lead:
        return "remark" in cues_of(part)
    has_subject = "remark" in cues_of([one for one in command.having("other") if one in before])
    return has_subject and "article" in before[-1].cues and not lead & {"and", "so", *_TELLING}


def _is_ordered(before: Sequence[Span], after: Sequence[Span]) -> bool:
    """Whether the words on either side of a thing ask for something to be done to it."""
    leading = cues_of([span for span in before if "complaint" not in span.cues])
    # Recognised speech has no comma before an order that refers back to the thing.
    refers_back = any("verb" in verb.cues and "it" in then.cues for verb, then in pairwise(after))
    return bool(leading & _ORDERING) or refers_back or "polite" in cues_of(after)


def _check_values(command: Command, verb: str, found: set[str]) -> None:
    """It never guesses at a value, nor picks one of two."""
    values, quote = command.having("value"), command.said.quote
    if strange := [span for span in values if span.is_unknown]:
        raise DeclinedError("unsupported", f'"{quote(strange)}" is no known value')
    named = [cue.partition(":")[0] for cue in found if cue.partition(":")[0] in cues.VALUES]
    named += ["number" for span in values if span.number is not None]
    if len(named) > len(set(named)) or (values and verb not in _TAKES_VALUE):
        raise refused("unclear", quote(command.spans))


def _contrary(command: Command, verb: str, found: set[str]) -> list[Span]:
    """Before a value, a preposition is no action; and a particle may turn the verb for shutting."""

    def is_against(span: Span) -> bool:
        fitting = [_FITS[cue] for cue in span.cues if cue in _FITS]
        is_led = "prep" in span.cues and "to" in found
        return bool(fitting) and not is_led and not any(verb in some for some in fitting)

    is_free = verb in ("ask", "topic") or found & {"unwanted", "shut"}
    return [] if is_free else list(filter(is_against, command.ordering))
