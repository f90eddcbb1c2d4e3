"""Take out of a text what it names only to turn down."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from fullcount.commands.target import Description
from fullcount.kinds.intent import frame, usage
from fullcount.kinds.intent.utterance import Reader, Utterance, describe


@dataclass(frozen=True)
class Rejected:
    """Something that the text's commands must leave alone, or a value that they must not use."""

    words: str
    # Empty for a value.
    targets: Sequence[Description]


def without(
    reader: Reader, said: Utterance, verbs: Container[str]
) -> tuple[Utterance, list[Rejected]]:
    """The rest of the text, and what was turned down. If nothing else is said, nothing goes."""
    phrases, spans = said.grammar.phrases, list[range]()
    cues = [(span, False) for span, _ in said.line.find(phrases.rejecting)]
    cues += [(span, True) for span, _ in said.line.find(phrases.forbidding)]
    for cue, is_command in sorted(cues, key=lambda entry: entry[0].start):
        is_new = not spans or spans[-1].stop <= cue.start
        if is_new and (span := _phrase(said, cue, is_command, verbs)):
            spans.append(span)
    rest = [at for at in said.span if not any(at in span for span in spans)]
    if not spans or all(map(said.is_glue, rest)):
        return said, []
    text = said.text
    for span in reversed(spans):
        text = f"{text[: said.tokens[span[0]].start]}, {text[said.tokens[span[-1]].end :]}"
    rejected = [Rejected(said.quote(span), _targets(said, span, verbs)) for span in spans]
    return reader.read(text.strip(" ,")), rejected


def _phrase(said: Utterance, cue: range, is_command: bool, verbs: Container[str]) -> range | None:
    """From a cue to the end of what it turns down, if that is a known thing or a value."""
    known, at = said.grammar.words, cue.stop
    if cue.stop in said.pauses or said.word(cue.start - 1) in known.governing:
        return None
    verb = usage.base_form(said.word(at), said.grammar.names.gerunds, verbs)
    if frame.is_verb(said, at, verbs) if is_command else verb != said.word(at):
        at = frame.object_of(said, at)
    elif _starts_order(said, at, verbs):
        return None
    has_verb, end = is_command or at > cue.stop, _object_end(said, at, verbs)
    if end == at:
        return None
    while said.word(end) in known.alternatives | known.conjunctions - said.grammar.phrases.resuming:
        # All of a list is turned down.
        further = _object_end(said, end + 1, verbs)
        if further == end + 1:
            break
        end = further
    if has_verb and said.word(end) in known.particles | known.untouched and end not in said.pauses:
        end += 1
    is_resumed = said.word(end) in said.grammar.phrases.resuming
    is_negation = not known.negations.isdisjoint(said.words[cue.start : cue.stop])
    is_joined = said.word(end) in known.conjunctions and not is_negation
    if is_command and not (
        end == len(said.tokens) or end in said.pauses or is_resumed or is_joined
    ):
        # A negation may also cover the command that is joined on.
        return None
    return range(cue.start, end + is_resumed)


def _starts_order(said: Utterance, at: int, verbs: Container[str]) -> bool:
    """A verb with nothing after it is a value."""
    has_more = at + 1 in said.span and at + 1 not in said.pauses
    return has_more and frame.is_verb(said, at, verbs)


def _object_end(said: Utterance, start: int, verbs: Container[str]) -> int:
    """Where one thing with its place, or one value, ends. `start` if there is none."""
    grammar, end, types = said.grammar, start, set[str]()
    values = {at for mention in said.mentions for at in mention.span} - said.named
    values |= said.line.covered(grammar.clock.suffix)
    for at in said.span[start:]:
        word, thing = said.words[at], next((t for t in said.things if t.start == at), None)
        is_amount = said.is_number(at) or grammar.numbers.unit(word) or grammar.clock.unit(word)
        if at < end:
            continue
        if (at > start and at in said.pauses) or _starts_order(said, at, verbs):
            break
        if thing and thing.type not in types:
            end = thing.end
            types |= {thing.type} if thing.type == "room" else {"kind", "device"}
        elif (is_amount or at in values) and not types and (end in (start, at)):
            end = at + 1
        elif thing or not said.is_glue(at):
            break
    return end


def _targets(said: Utterance, span: range, verbs: Container[str]) -> list[Description]:
    things = [t for t in said.things_in(span) if not frame.is_verb(said, t.start, verbs)]
    target, others = describe(said, things)
    if others or len(things) > 2:
        return [describe(said, [thing])[0] for thing in things]
    return [target] if things else []
