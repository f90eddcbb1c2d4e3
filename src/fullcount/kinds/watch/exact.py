"""What is decided word for word, whatever a model thinks: a rule's given words and its examples."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from fullcount.core.speech import Final
from fullcount.core.text import plain
from fullcount.kinds.watch import quotes, wording
from fullcount.kinds.watch.events import Ruling
from fullcount.kinds.watch.rules import Rule

Pieces = tuple[Final, ...]
_POSSESSIVE = re.compile(r"['\u2019]s\b")


def ruling(rule: Rule, pieces: Pieces, is_mine: bool = True) -> Ruling | None:
    """None where it takes a model. A `fires` counts as whole sentences or as whole lines."""
    whole = wording.read(rule.text)
    read = whole.of_speaker(is_mine)
    if whole.triggers and not read.triggers:
        return Ruling(rule=rule.id, decision="no_alert")
    for parts in (_sentences(pieces), [piece.text for piece in pieces]) if rule.fires else ():
        if run := next(_runs(parts, rule.fires), None):
            return _alert(rule, quotes.joined(parts[run.start : run.stop]))
    given, left = read.words, passages(rule, pieces)
    found = given and sentence_with(given, [one for part in left for one in _sentences(part)])
    if found:
        return None if read.exceptions else _alert(rule, found)
    is_settled = not left or (bool(given) and all(trigger.words for trigger in read.triggers))
    return Ruling(rule=rule.id, decision="no_alert") if is_settled else None


def sentence_with(given: Sequence[str], sentences: Sequence[str]) -> str | None:
    """The first that has one of the given words or phrases."""
    return next(
        (
            one
            for one in sentences
            for form in (one, _POSSESSIVE.sub("", one))
            if any(quotes.locate(word, [Final(form, 0, 0)]) for word in given)
        ),
        None,
    )


def passages(rule: Rule, pieces: Pieces) -> list[Pieces]:
    """What is left to judge once the rule's `quiet` lines and sentences are cut out."""
    cut = {at for run in _runs([piece.text for piece in pieces], rule.quiet) for at in run}
    runs = groupby(range(len(pieces)), cut.__contains__)
    kept = [tuple(pieces[at] for at in run) for is_cut, run in runs if not is_cut]
    return [passage for some in kept for passage in _without_quiet_sentences(rule, some)]


def _without_quiet_sentences(rule: Rule, pieces: Pieces) -> list[Pieces]:
    sentences = _sentences(pieces) if rule.quiet else []
    if not (cut := {at for run in _runs(sentences, rule.quiet) for at in run}):
        return [pieces]
    start, end = pieces[0].start, pieces[-1].end
    return [
        (Final(quotes.joined([sentences[at] for at in run]), start, end),)
        for is_cut, run in groupby(range(len(sentences)), cut.__contains__)
        if not is_cut
    ]


def _alert(rule: Rule, quote: str) -> Ruling:
    return Ruling(rule=rule.id, decision="alert", score=1.0, quote=quote)


def _sentences(pieces: Pieces) -> list[str]:
    return quotes.sentences(quotes.joined([piece.text for piece in pieces]))


def _runs(parts: Sequence[str], examples: Sequence[str]) -> Iterator[range]:
    """Each stretch of `parts` that is one of the examples."""
    wanted, said = set(map(_letters, examples)) - {""}, list(map(_letters, parts))
    for start in range(len(said)):
        for stop in range(start + 1, len(said) + 1):
            if "".join(said[start:stop]) in wanted:
                yield range(start, stop)


def _letters(text: str) -> str:
    return plain(quotes.simplified(text)).replace(" ", "")
