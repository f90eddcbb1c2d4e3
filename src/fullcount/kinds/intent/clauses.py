"""Cut a text that holds several commands into them."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import pairwise

from fullcount.kinds.intent import frame, sharing
from fullcount.kinds.intent.utterance import Reader, Utterance

# Nobody gives more in one breath, and each costs a look by the encoder.
_MOST_CLAUSES = 9


@dataclass(frozen=True)
class Clause:
    # With the words that it shares with its neighbours filled in.
    utterance: Utterance
    # As it was said.
    text: str
    # Whether "and" or the like joins it to the one before, and not just a pause.
    is_joined: bool
    # Whether it is to follow the one before in time.
    is_next: bool


def readings(
    reader: Reader, whole: Utterance, verbs: Container[str], openers: Container[str]
) -> Iterator[list[Clause]]:
    """Each way to take the text as several commands, the likeliest first.

    `openers` are the words that the feature's actions start with, and `verbs` those of them that
    take an object.
    """
    spans = _Cutter(whole, verbs, openers).spans()
    if not 1 < len(spans) <= _MOST_CLAUSES:
        return
    texts = [whole.quote(span) for span in spans]
    joints = [whole.words[last.stop : span.start] for last, span in pairwise(spans)]
    joined = [True, *map(bool, joints)]
    follows = [False, *(not whole.grammar.words.then.isdisjoint(joint) for joint in joints)]
    parts = [reader.read(text) for text in texts]
    for at in reversed(range(len(parts) - 1)):
        parts[at] = sharing.with_noun(reader, parts[at], parts[at + 1])
    shared, apart = (sharing.filled(parts, verbs, shares_tail) for shares_tail in (True, False))
    for filled in [shared] if shared == apart else [shared, apart]:
        said = [
            part if part.text == text else reader.read(text)
            for part, text in zip(parts, filled, strict=True)
        ]
        yield list(map(Clause, sharing.with_moods(said), texts, joined, follows))


@dataclass(frozen=True)
class _Cutter:
    said: Utterance
    verbs: Container[str]
    openers: Container[str]

    def spans(self) -> list[range]:
        """The parts that each look like a command. Anything else stays with its neighbour."""
        joints, length = list(self._joints()), len(self.said.tokens)
        spans, start = list[range](), 0
        for index, joint in enumerate(joints):
            end = joints[index + 1].start if index + 1 < len(joints) else length
            left, right = range(start, joint.start), range(joint.stop, end)
            if joint:
                cuts = self._is_joined(left, joint, right)
            elif self._leads_to_place(right):
                cuts = False
            else:
                is_item = any(joints[index:]) and self._are_listed(left, right)
                cuts = is_item or (self._is_whole_order(left) and self._is_order(right))
            if cuts and left and right:
                spans.append(left)
                start = joint.stop
        return [*spans, range(start, length)]

    def _joints(self) -> Iterator[range]:
        """Each run of conjunctions; and as an empty range, each pause and each verb."""
        said, grammar = self.said, self.said.grammar
        spans = [mention.span for mention in said.mentions]
        spans += [one.span for one in grammar.clock.durations(said.words)]
        inner = {at for span in spans for at in span[1:]}
        longer, after = said.line.covered(grammar.phrases.joint), 0
        for at in said.span[1:]:
            is_fraction = grammar.numbers.added(said.words, at)[1] > at
            if at < after or at in inner or is_fraction or {at - 1, at} <= said.courtesy:
                continue
            after = at
            while said.word(after) in grammar.words.conjunctions or after in longer:
                after += 1
            if after > at:
                yield range(at, after)
                after += 1
            elif at in said.pauses or (said.things and self._starts_order(at)):
                yield range(at, at)

    def _is_joined(self, left: range, joint: range, right: range) -> bool:
        """Whether a conjunction stands between two commands."""
        said = self.said
        if not (self._holds_order(left) or said.things_in(left) or self._is_question(left)):
            return False
        if self._holds_order(right) or self._is_question(right):
            return True
        # After a command about the home, anything may start another, unless it makes an exception.
        is_exception = said.words[joint.start] in said.grammar.phrases.resuming
        says_enough = len(right) > 1 or bool(said.things_in(right))
        return bool(said.things) and says_enough and not is_exception

    def _leads_to_place(self, span: range) -> bool:
        """With no conjunction before it, a place belongs to the words that it follows."""
        said, known = self.said, self.said.grammar.words
        is_room = any(thing.type == "room" for thing in said.things_in(span)[:1])
        return said.word(span.start) in known.places - known.particles and is_room

    def _are_listed(self, left: range, right: range) -> bool:
        names = self.said.things_in
        return bool(names(left) and names(right)) and not self._holds_order(right)

    def _is_question(self, span: range) -> bool:
        return self.said.word(span.start) in self.said.grammar.words.closed_questions

    def _is_whole_order(self, span: range) -> bool:
        """Not so for a bare verb, before a recogniser's stray pause."""
        said, known = self.said, self.said.grammar.words
        words = [
            at for at in span if not said.is_glue(at) and said.words[at] not in known.particles
        ]
        has_pronoun = any(said.words[at] in known.pronouns for at in span)
        has_object = has_pronoun or len(words) > 1 or bool(said.things_in(span))
        return has_object and self._holds_order(span)

    def _holds_order(self, span: range) -> bool:
        verbs = (at for at in span if frame.is_verb(self.said, at, self.verbs))
        return any(self._is_order(range(at, span.stop)) for at in (span.start, *verbs))

    def _is_order(self, span: range) -> bool:
        """Whether it opens as a command does, or is one with no verb: a name, and what to do."""
        said = self.said
        content = [at for at in span if not said.is_glue(at)]
        if not content:
            return False
        first = content[0]
        is_verb = frame.is_verb(said, first, self.verbs)
        if first in said.named and not is_verb:
            return not said.named.issuperset(content) and not frame.is_clause(said, span)
        # A single word after a command about the home is likelier to take that back.
        is_whole = len(span) > 1 or not said.things
        has_subject = frame.is_clause(said, range(span.start, first + 1))
        return (is_verb or said.words[first] in self.openers) and is_whole and not has_subject

    def _starts_order(self, at: int) -> bool:
        """Whether a second command may start here, with no pause before it."""
        said, following = self.said, frame.object_of(self.said, at)
        has_object = said.word(following) in said.grammar.words.determiners
        is_governed = said.word(at - 1) in said.grammar.words.governing
        is_verb = frame.is_verb(said, at, self.verbs) and not is_governed
        return is_verb and (has_object or following in said.named)
