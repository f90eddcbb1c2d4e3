"""Split a rule's text into what must be said and what does not count.

The language packs know the grammar of asking to be told, never any topic. A rule may mix
languages, so the patterns of every pack apply to every rule.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from fullcount.core.text import words
from fullcount.kinds.watch import amounts, quotes
from fullcount.kinds.watch.amounts import Limit
from fullcount.kinds.watch.rules import Rule
from fullcount.language import pack
from fullcount.language.data import Pattern

_STOP = re.compile(r"[.;!](?:\s+|$)|\?(?:\s+(?=[A-Z])|$)|[。；！？]")
# A dash, like a bracket, may set off an exception or only a detail.
_DASH = re.compile(r"\s[-\u2013\u2014]+\s")
_BRACKETED = re.compile(r"\s*[(（]([^()（）]*)[)）]")
_QUOTED = re.compile(r"""["“「『]([^"“”「」『』]+)["”」』]|(?<!\w)['‘](.+?)'(?!\w)""")
_SYMBOL = re.compile(r"[+#*@$]")
# Words with a capital that do not open a sentence; and in Chinese, any in Latin letters.
_NAME = re.compile(r"(?<=[\s(])[A-Z][\w&-]+(?: [A-Z][\w&-]+)*")
_LATIN = re.compile(r"[A-Za-z][A-Za-z0-9&-]+(?: [A-Za-z][A-Za-z0-9&-]+)*")
# Each costs a look by the judge.
_MOST_TRIGGERS, _MOST_EXCEPTIONS = 4, 6
_SHORTEST_KEYWORD = 5


@dataclass(frozen=True, slots=True)
class Trigger:
    """A clause about the speaker if `is_act`, and otherwise a topic."""

    text: str
    is_act: bool
    # If it asks only whether certain words are said, those words.
    words: tuple[str, ...] = ()
    limit: Limit | None = None

    @property
    def is_mine(self) -> bool:
        """Whether it is about what "I" do, so that nobody else's words can meet it."""
        return self.is_act and bool(_known("first_person").match(self.text))

    def __str__(self) -> str:
        if self.words:
            return " / ".join(f"\u201c{word}\u201d" for word in self.words)
        return f"{self.text} [{self.limit}]" if self.limit else self.text


@dataclass(frozen=True, slots=True)
class Exemption:
    text: str
    limit: Limit | None = None

    def __str__(self) -> str:
        return f"{self.text} [{self.limit}]" if self.limit else self.text


@dataclass(frozen=True, slots=True)
class Wording:
    """Every part of a rule is in one of these. Any one trigger meets the rule."""

    triggers: tuple[Trigger, ...]
    exceptions: tuple[Exemption, ...]
    unread: tuple[str, ...]

    @property
    def words(self) -> list[str]:
        """The given words of all its triggers."""
        return [word for trigger in self.triggers for word in trigger.words]

    @property
    def keywords(self) -> set[str]:
        """Its given words, and those of its other triggers that are too long to be mere grammar."""
        given = {word.text for text in self.words for word in words(text)}
        others = (word.text for one in self.triggers if not one.words for word in words(one.text))
        return given | {word for word in others if len(word) >= _SHORTEST_KEYWORD}

    @property
    def needs_judge(self) -> bool:
        return bool(self.exceptions) or not all(trigger.words for trigger in self.triggers)

    def of_speaker(self, is_mine: bool) -> "Wording":
        """Without the triggers that someone else's words cannot meet."""
        return replace(self, triggers=tuple(t for t in self.triggers if is_mine or not t.is_mine))

    def __str__(self) -> str:
        labelled = {"": self.triggers, "not: ": self.exceptions, "not understood: ": self.unread}
        return "; ".join(k + " | ".join(map(str, v)) for k, v in labelled.items() if v)


@functools.lru_cache(maxsize=1024)
def read(text: str) -> Wording:
    """A first part that fits no known pattern is taken whole, as a topic."""
    clean = " ".join(quotes.simplified(text).replace("\u2019", "'").split())
    first, *rest = list(_parts(clean)) or [clean]
    if _known("forbidding").search(first):
        return Wording((), (), (clean,))
    triggers, exceptions, unread = [_trigger(first)], list[str](), list[str]()
    narrowing, adding = _known("narrowing"), _known("adding")
    # What a detail or an "also" carries on from.
    is_excusing = False
    is_asked = any(
        _known(name).search(first) for name in ("asking", "prevent", "prevent_doing", "topic")
    )
    for part in rest:
        last = triggers[-1]
        joint = pack.of_rule(last.text).rules.narrowing_joint
        added = adding.sub("", part).strip()
        if narrowing.match(part):
            condition = joint + narrowing.sub("", part)
            triggers = [replace(one, text=one.text + condition) for one in triggers]
        elif excused := _excused(added) or _excused(part):
            exceptions, is_excusing = [*exceptions, *excused], True
        elif _known("detailing").match(part) and not is_excusing:
            triggers[-1] = replace(last, text=f"{last.text}{joint[0]} {part[0].lower()}{part[1:]}")
        elif _known("asking").search(added) and _known("referring").match(_bare(added)):
            is_asked = True
        elif _known("asking").search(added) or (added != part and added and not is_excusing):
            is_own_request = added == part and _trigger(added).is_act
            if not is_asked and is_own_request and last.is_act and not _given_words(last):
                # What came first was background: "I am no doctor. Warn me if I ...".
                triggers, unread = [], [first, *unread]
            triggers, is_excusing, is_asked = [*triggers, _trigger(added)], False, True
        else:
            unread.append(part)
    for at, one in enumerate(triggers):
        # A remark on given words must not turn them into a matter of meaning.
        bare = replace(one, text=_BRACKETED.sub("", one.text))
        if _given_words(bare) and not _given_words(one):
            triggers[at], unread = bare, [*unread, *_BRACKETED.findall(one.text)]
    # An exception holds for the whole rule, so it cannot stand for what one trigger of two lacks.
    if len(triggers) == 1:
        triggers[0], lacked = _without(triggers[0])
        exceptions += lacked
    unread += [one.text for one in triggers[_MOST_TRIGGERS:]] + exceptions[_MOST_EXCEPTIONS:]
    return Wording(
        tuple(_finished(replace(one, text=one.text or clean)) for one in triggers[:_MOST_TRIGGERS]),
        tuple(Exemption(one, amounts.limit_in(one)) for one in exceptions[:_MOST_EXCEPTIONS]),
        tuple(unread),
    )


def need_judge(rules: Iterable[Rule]) -> bool:
    """Rules that only name words are decided with no model."""
    return any(read(rule.text).needs_judge for rule in rules if not rule.off)


def notes(rules: Iterable[Rule]) -> list[str]:
    """What to tell the user of the parts that the default judge will not use."""
    return [
        f'in the rule {rule.id}, "{part}" was not understood, and has no effect without a '
        'language model; say when to alert, then any "also when ..." or "... does not count"'
        for rule in rules
        if not rule.off
        for part in read(rule.text).unread
    ]


def _parts(text: str) -> Iterator[str]:
    """The rule, cut where each of its parts ends. Brackets that hold a part come last."""
    bracketed = [found for found in _BRACKETED.finditer(text) if _is_a_part(found[1])]
    for found in reversed(bracketed):
        text = text[: found.start()] + text[found.end() :]
    whole = [found.span() for one in (_QUOTED, _BRACKETED) for found in one.finditer(text)]
    cuts = [found for found in _STOP.finditer(text) if not _is_within_a_name(found)]
    cuts += [found for found in _DASH.finditer(text) if _is_a_part(text[found.end() :])]
    at = 0
    for cut in sorted([*cuts, *_known("breaks").finditer(text)], key=re.Match.start):
        if cut.start() >= at and not any(start < cut.start() < end for start, end in whole):
            yield from _worded(text[at : cut.start()])
            at = cut.end()
    yield from _worded(text[at:])
    for found in bracketed:
        yield from _parts(found[1])


def _worded(part: str) -> list[str]:
    return [part.strip()] if words(part) else []


def _is_within_a_name(stop: re.Match[str]) -> bool:
    """The stop of "Dr. Smith" ends nothing, but that of "Acme Inc. Quotes are fine" does."""
    before, after = stop.string[: stop.start() + 1], stop.string[stop.end() :]
    following = _STOP.split(after)[0]
    return bool(after and _known("abbreviation").search(before)) and not (
        _known("adding").match(following) or (_excused(following) and _is_one_clause(following))
    )


def _is_one_clause(text: str) -> bool:
    return not _known("breaks").search(text)


def _is_a_part(text: str) -> bool:
    text = _STOP.split(text)[0]
    is_added = _known("adding").match(text) and _known("asking").search(
        _known("adding").sub("", text)
    )
    return bool(is_added or _excused(text) or _known("narrowing").match(text))


def _excused(part: str) -> list[str]:
    if (bare := _known("excusing").sub("", part).strip()) == part:
        return []
    return [one.strip() for one in _known("alternatives").split(bare) if one.strip()]


def _trigger(clause: str) -> Trigger:
    for rules in (language.rules for language in pack.for_rules()):
        if rules.prevent.match(clause):
            return Trigger(rules.prevent.sub(pack.of_rule(clause).rules.speaker, clause), True)
        if rules.prevent_doing.match(clause):
            return Trigger(rules.prevent_doing.sub(rules.speaker_doing, clause), True)
    bare = _bare(clause)
    if _known("person").match(bare):
        return Trigger(bare, True)
    topic, own = _known("topic").sub("", bare).strip(), pack.of_rule(bare).rules
    is_act = topic == bare and own.drops_subject
    return Trigger(own.speaker + bare if is_act else topic, is_act)


def _without(trigger: Trigger) -> tuple[Trigger, list[str]]:
    """In "X without Y", the trigger is X, and that the speaker does Y is an exception."""
    rules = pack.of_rule(trigger.text).rules
    act, *lacked = rules.lacking.split(trigger.text, maxsplit=1)
    is_plain = not _QUOTED.search(trigger.text) and not any(map(amounts.limit_in, lacked))
    if not (trigger.is_act and lacked and is_plain) or rules.relaying.search(act):
        return trigger, []
    return replace(trigger, text=act), lacked


def _bare(clause: str) -> str:
    """Without the words that only ask to be told."""
    return _known("asking").sub("", clause).strip(" ,:，：")


def _finished(trigger: Trigger) -> Trigger:
    return replace(trigger, words=_given_words(trigger), limit=amounts.limit_in(trigger.text))


def _given_words(trigger: Trigger) -> tuple[str, ...]:
    """None unless they are all that the trigger is about."""
    said = _known("saying").sub("", trigger.text).strip()
    listed = _known("naming").sub("", said).strip()
    between = _known("alternatives").sub(" ", _QUOTED.sub("_", listed))
    if quoted := [one[1] or one[2] for one in _QUOTED.finditer(listed)]:
        # Speech is compared by its words, which would make "C" of "C++".
        is_wordless = any(not words(one) or _SYMBOL.search(one) for one in quoted)
        return () if is_wordless or words(between) else tuple(quoted)
    bare = [one.strip() for one in _known("alternatives").split(listed)]
    # A longer run may be the word and a condition: "the word sorry twice".
    is_listed = listed != said and all(len(one.split()) == 1 and words(one) for one in bare)
    return tuple(bare) if is_listed else ()


def _known(name: str) -> Pattern:
    """The pattern of this name in every pack."""
    patterns = (getattr(language.rules, name).pattern for language in pack.for_rules())
    return re.compile("|".join(patterns), re.IGNORECASE)


def terms(rules: Iterable[Rule]) -> list[str]:
    """The rules' names and given words, which a recogniser may not know how to spell."""
    found: list[str] = []
    for rule in (rule for rule in rules if not rule.off):
        parts = read(rule.text)
        found += parts.words
        for text in [one.text for one in parts.triggers] + [one.text for one in parts.exceptions]:
            found += (_LATIN if quotes.has_chinese(rule.text) else _NAME).findall(text)
    return list(dict.fromkeys(found))
