"""The learned reader's readings of a text."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from fullcount.commands import clauses, exceptions
from fullcount.commands.tagging import Span, Tagged, cues_of, target_of
from fullcount.commands.target import Target
from fullcount.kinds.home import checks, costs, following, framing, network, patterns
from fullcount.kinds.home.by_questions import Asking
from fullcount.kinds.home.frame import DeclinedError, Form, Frame
from fullcount.kinds.home.intents import TIMERS
from fullcount.kinds.home.learned import Command
from fullcount.kinds.home.ranking import Reading
from fullcount.kinds.home.situation import Situation

# Each is looked for among all the home's things.
_MOST_FRAMES = 12
# A verb that is less likely than this could not win.
_LEAST_LIKELY = 0.03
# With no joint to show it, a second command is rare, and a wrong cut gives a wrong action.
_SURE_START = 0.9
_OWN_VERBS = (*network.COMMANDS, "bare")
_ASKING = ("ask", "topic")

_Choice = Sequence[tuple[Command, str]]


def readings(situation: Situation, whole: Command) -> list[Reading]:
    """Of the text as it stands, and with unknown words taken for the names that they sound like."""
    said, prices = whole.said, costs.load()
    has_unknown = any(span.is_unknown for span in said.spans)
    mended = Tagged(said.text, situation.names, mishears=True) if has_unknown else said
    if mended.spans == said.spans:
        return list(_priced(situation, whole, 0))
    heard = situation.command(mended, mended.spans)
    is_named = target_of(heard.having("target")).is_misheard
    return [
        *_priced(situation, heard, prices.misheard),
        *_priced(situation, whole, prices.near_name * is_named),
    ]


def _priced(situation: Situation, whole: Command, price: float) -> Iterator[Reading]:
    kept, excepted = exceptions.parted(whole.spans)
    if not kept:
        return
    commands = _commands(situation, situation.command(whole.said, kept) if excepted else whole)
    price += costs.load().unknown_word * math.sqrt(sum(one.passed_over for one in commands))
    for choice in _choices(commands):
        doubt = sum(costs.doubt(one.chances[verb]) for one, verb in choice) / len(choice)
        doubt += sum(checks.objections(one, v, framing.action_cues(one)) for one, v in choice)
        found = situation.tried(partial(_frames, choice, excepted, situation), True)
        yield found.costing(price + doubt + _vagueness([one.frame for one in found.plans]))


def _commands(situation: Situation, whole: Command) -> list[Command]:
    """Talk that comes before a command is a remark, and is read with it."""
    roles = [max(one, key=one.__getitem__) for one in whole.guess.roles]
    parts = clauses.commands(whole.spans, roles, _starts(whole, roles))
    if not 1 < len(parts) <= _MOST_FRAMES:
        return [whole] if len(parts) == 1 else []
    found = [situation.command(whole.said, part) for part in parts]
    return [whole] if any(one.verb == "talk" for one in found[:-1]) else found


def _starts(whole: Command, roles: Sequence[str]) -> list[int]:
    """Where the network is sure of a new command, and at a second order's verb after a pause."""
    spans = whole.spans
    verbs = [at for at, span in enumerate(spans) if "verb" in span.cues and roles[at] != "aside"]
    sure = (at for at, chance in enumerate(whole.guess.starts) if chance > _SURE_START)
    return [*sure, *(at for at in verbs[1:] if spans[at].is_after_pause)]


def _choices(commands: Sequence[Command]) -> list[_Choice]:
    """One command is tried with each likely verb, and several each with its likeliest."""
    if len(commands) < 2:
        tried = (*_OWN_VERBS, "topic")
        return [[(one, v)] for one in commands for v in tried if one.chances[v] > _LEAST_LIKELY]
    verbs = list[str]()
    for one in commands:
        # What follows a question, with no verb of its own, is part of the question.
        is_asked = verbs[-1:] == ["ask"] and "verb" not in cues_of(one.spans)
        verbs.append("ask" if is_asked and one.verb in _OWN_VERBS else one.verb)
    return [list(zip(commands, verbs, strict=True))]


def _frames(
    choice: _Choice, excepted: Sequence[Sequence[Span]], situation: Situation
) -> list[Frame]:
    said, names, frames = choice[0][0].said, situation.names, list[Frame]()
    without = tuple(_excepted(said, spans) for spans in excepted)
    for command, verb in choice:
        words = said.quote(command.spans)
        # What follows a timer may be meant for when it rings.
        if frames and frames[-1].action.intent in TIMERS:
            raise checks.refused("schedule", words)
        if verb in _ASKING and "nevermind" not in cues_of(command.spans):
            frames += Asking(situation, command).frames()
            continue
        if verb in _OWN_VERBS:
            first, *rest = framing.frames(command, verb, without)
            frames += [following.with_mentioned(first, command.mentioned, names), *rest]
            continue
        proposed = patterns.proposals(Tagged(words, names), names, None)
        read = next((read for own, read in proposed if own == verb), None)
        if without or read is None:
            raise checks.refused("unclear", words)
        frames.append(read())
    if len(frames) > _MOST_FRAMES:
        raise DeclinedError("not_a_command", f"a text has at most {_MOST_FRAMES} commands")
    return frames


def _excepted(said: Tagged, spans: Sequence[Span]) -> Target:
    if unknown := [span for span in spans if not (span.terms or span.scopes or span.is_empty)]:
        raise checks.unknown(said.quote(unknown))
    return target_of(spans)


def _vagueness(frames: Sequence[Frame]) -> float:
    prices = costs.load()
    is_unlisted = any(Form.LEARNED in frame.forms for frame in frames)
    is_unnamed = all(map(_is_unnamed, frames))
    return prices.unlisted * is_unlisted + prices.unnamed * is_unnamed if frames else 0


def _is_unnamed(frame: Frame) -> bool:
    """What only the network takes the words to be about has no stems."""
    is_said = any(any(term.stems) for term in frame.target.terms) or not frame.target.known.is_empty
    return not (is_said or frame.question or "complaint" in frame.action.cues)
