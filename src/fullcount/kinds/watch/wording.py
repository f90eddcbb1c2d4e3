"""Split a rule's text into what must be said and what does not count.

The language packs know the grammar of asking to be told, never any topic. A rule may mix
languages, so the patterns of every pack apply to every rule.
"""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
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
class RuleParts:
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

    def of_speaker(self, is_mine: bool) -> "RuleParts":
        """Without the triggers that someone else's words cannot meet."""
        return replace(self, triggers=tuple(t for t in self.triggers if is_mine or not t.is_mine))

    def __str__(self) -> str:
        labelled = {"": self.triggers, "not: ": self.exceptions, "not understood: ": self.unread}
        return "; ".join(k + " | ".join(map(str, v)) for k, v in labelled.items() if v)


@functools.lru_cache(maxsize=1024)
def read(text: str) -> RuleParts:
    """A first part that fits no known pattern is taken whole, as a topic."""
    clean = " ".join(quotes.simplified(text).replace("\u2019", "'").split())
    first, *rest = [part.strip() for part in _parts(clean) if words(part)] or [clean]
    if _known("forbidding").search(first):
        return RuleParts((), (), (clean,))
    draft = _Draft(first)
    for part in rest:
        draft.take(part)
    return draft.finished(clean)


class _Draft:
    """A rule as far as it has been read."""

    def __init__(self, first: str) -> None:
        self._first, self._triggers = first, [_trigger(first)]
        self._exceptions, self._unread = list[str](), list[str]()
        # Whether the last part was an exception, so that a detail or an "also" belongs to that.
        self._is_excusing = False
        openings = ("asking", "prevent", "prevent_doing", "topic")
        self._is_asked = any(_known(name).search(first) for name in openings)

    def take(self, part: str) -> None:
        """The first row that fits says what a later part does."""
        added = _added(part)
        is_request, is_addition = _known("asking").search(added), added not in (part, "")
        rows: list[tuple[object, Callable[[str], None]]] = [
            (_known("narrowing").match(part), self._narrow),
            (_excused(added) or _excused(part), self._add_exceptions),
            (_known("detailing").match(part) and not self._is_excusing, self._add_detail),
            (is_request and _known("referring").match(_bare(added)), self._refer_back),
            (is_request or (is_addition and not self._is_excusing), self._add_trigger),
            (True, self._unread.append),
        ]
        next(effect for fits, effect in rows if fits)(part)

    def finished(self, whole: str) -> RuleParts:
        triggers, exceptions = list(map(self._without_remark, self._triggers)), self._exceptions
        # An exception holds for the whole rule, so cannot stand for what one trigger of two lacks.
        if len(triggers) == 1:
            triggers[0], lacked = _without(triggers[0])
            exceptions += lacked
        kept, extra = triggers[:_MOST_TRIGGERS], triggers[_MOST_TRIGGERS:]
        return RuleParts(
            tuple(_finished(replace(one, text=one.text or whole)) for one in kept),
            tuple(Exemption(one, amounts.limit_in(one)) for one in exceptions[:_MOST_EXCEPTIONS]),
            (*self._unread, *(one.text for one in extra), *exceptions[_MOST_EXCEPTIONS:]),
        )

    @property
    def _joint(self) -> str:
        return pack.of_rule(self._triggers[-1].text).rules.narrowing_joint

    def _narrow(self, part: str) -> None:
        condition = self._joint + _known("narrowing").sub("", part)
        self._triggers = [replace(one, text=one.text + condition) for one in self._triggers]

    def _add_exceptions(self, part: str) -> None:
        self._exceptions += _excused(_added(part)) or _excused(part)
        self._is_excusing = True

    def _add_detail(self, part: str) -> None:
        last, detail = self._triggers[-1], f"{self._joint[0]} {part[0].lower()}{part[1:]}"
        self._triggers[-1] = replace(last, text=last.text + detail)

    def _refer_back(self, _: str) -> None:
        self._is_asked = True

    def _add_trigger(self, part: str) -> None:
        last, new = self._triggers[-1], _trigger(_added(part))
        is_own_request = _added(part) == part and new.is_act
        if not self._is_asked and is_own_request and last.is_act and not _given_words(last):
            # What came first was only background.
            self._triggers.clear()
            self._unread.insert(0, self._first)
        self._triggers.append(new)
        self._is_excusing, self._is_asked = False, True

    def _without_remark(self, trigger: Trigger) -> Trigger:
        """A remark on given words must not turn them into a matter of meaning."""
        bare = replace(trigger, text=_BRACKETED.sub("", trigger.text))
        if _given_words(trigger) or not _given_words(bare):
            return trigger
        self._unread += _BRACKETED.findall(trigger.text)
        return bare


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
            yield text[at : cut.start()]
            at = cut.end()
    yield text[at:]
    for found in bracketed:
        yield from _parts(found[1])


def _is_within_a_name(stop: re.Match[str]) -> bool:
    """The stop of "Dr. Smith" ends nothing, but that of "Acme Inc. Quotes are fine" does."""
    before, after = stop.string[: stop.start() + 1], stop.string[stop.end() :]
    following = _STOP.split(after)[0]
    is_exception = _excused(following) and not _known("breaks").search(following)
    is_new_part = is_exception or _known("adding").match(following)
    return bool(after and _known("abbreviation").search(before) and not is_new_part)


def _is_a_part(text: str) -> bool:
    text = _STOP.split(text)[0]
    is_added = _known("adding").match(text) and _known("asking").search(
        _known("adding").sub("", text)
    )
    return bool(is_added or _excused(text) or _known("narrowing").match(text))


def _added(part: str) -> str:
    """Without the words that only join it to what came before."""
    return _known("adding").sub("", part).strip()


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
