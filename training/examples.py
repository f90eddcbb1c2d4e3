"""Turn sentences into what the network is fitted on: each span's features and its role."""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import sources
from sources import EVERY_SORT, NO_COMMAND, Sentence

from fullcount.commands import cues, lexicon, resolver
from fullcount.commands.tagging import Tagged, cues_of, target_of
from fullcount.core.home import Home
from fullcount.kinds.home import network
from fullcount.kinds.home.names import HouseNames
from fullcount.language import data
from fullcount.language.asides import DEVICE, ROOM
from fullcount.language.home import phrases
from fullcount.language.stress import StressWording

FROM_WORDING, FROM_TEMPLATES = 22_000, 7_000
# How often each of the sentences that are few, and closest to real use, is drawn.
PEOPLE_REPEATS, CASE_REPEATS = 6, 8
LONGEST = 32
# The role of a word that may be wording or part of a remark, as a case marks neither.
_HARMLESS = "other aside"
_SAMPLE_ROLES = {
    "harmless": "aside",
    **dict.fromkeys(("condition", "schedule"), "when"),
    **dict.fromkeys(("negated", "correction", "statement"), None),
}
_COMMANDS = frozenset({*network.COMMANDS, "bare"})
_WEIGHTS = {
    "talk": 14,
    "other": 6,
    "ask any": 4,
    "on any": 3,
    "off any": 3,
    "bare": 2,
    "set light": 7,
    "mute player": 2,
    "up player": 2,
    "down player": 2,
}
_NEAR = dict(
    zip("bpdtgkfvszmnaeiouyбпдтгквфзсоаеиі", "pbtdkgvfzsnmeayuoiпбтдкгфвсзаоиеи", strict=True)
)


class Example(NamedTuple):
    keys: list
    # For each span, which roles will do; and whether a command starts there.
    roles: list
    starts: list
    verbs: frozenset
    sorts: frozenset


class Maker:
    def __init__(self, code):
        self.code, self.chance, self.lexicon = code, sources.seeded(code), lexicon.of(code)
        self.houses, self._names = sources.homes(code), {}
        self.wording = sources.Wording(code, self.houses, self.chance)
        self.space = data.read(self.lexicon.pack.folder / "stress.toml", StressWording).space
        self.samples = [one for one in self.lexicon.pack.asides if one.place in ("before", "after")]
        self.wording.joint = self.cued("and")[0]
        table = self.lexicon.wording.cues
        self._alike = {
            frozenset(key.split()): self.cued(key) for key in table if "kind:" not in key
        }
        self.keys = list(self.wording.sentences)
        self.weights = [_WEIGHTS.get(k, 4 if k.endswith("light") else 1) for k in self.keys]

    def cued(self, *wanted):
        table = self.lexicon.wording.cues
        found = [p for key in wanted for p in phrases(table.get(key, "")) if "*" not in p]
        return found or [""]

    def examples(self):
        chance, code = self.chance, self.code
        people = list(sources.massive(code))
        self.wording.strangers = self.unknown_words(people or [self.worded() for _ in range(2000)])
        self.wording.remarks = self._remarks()
        drawn = [one for one in people if not one.verbs <= _COMMANDS]
        drawn += [one for one in people if one.verbs <= _COMMANDS] * PEOPLE_REPEATS
        drawn += list(sources.cases(code)) * CASE_REPEATS
        drawn += sources.from_templates(code, self.wording, FROM_TEMPLATES)
        drawn += [
            self.worded() for _ in range(FROM_WORDING * (2 if code == "en" or not people else 1))
        ]
        drawn += [self.fragment() for _ in range(FROM_WORDING // 40)]
        if code == "en":
            talk = sources.meetings()
            short = [one for one in talk if len(one.text) < 40]
            drawn += short + talk
        for sentence in drawn:
            home = sentence.home or chance.choice([*self.houses, Home()])
            if example := self.example(
                self.noisy(self.in_context(self.reworded(replace(sentence, home=home))))
            ):
                yield example

    def unknown_words(self, sentences):
        """Those that the pack lacks. In a script with no spaces, they are runs of characters."""
        found = set()
        for one in sentences:
            said = Tagged(one.text, self.names(Home()))
            for is_unknown, run in groupby(said.spans, lambda span: span.is_unknown):
                found.update(said.quote(list(run)).split() if is_unknown else ())
        return sorted(w for w in found if (3 < len(w) < 16 if self.space else 1 < len(w) < 5))

    def _remarks(self):
        """What people said that could stand beside a command, as it asks and bars nothing."""
        telling = {"verb", "ask", "and", "except", "complaint", *cues.VERBS, *cues.BARS}

        def is_idle(text):
            spans = Tagged(text, self.names(Home())).spans
            is_plain = not any(
                s.cues & telling or s.terms or s.is_value or s.seconds for s in spans
            )
            return is_plain and 2 < len(spans) < 9 and cues_of(spans[:3]) & {"is", "remark"}

        talk = sources.meetings() if self.code == "en" else ()
        return [one.text.rstrip(".") for one in talk if one.text[-1] == "." and is_idle(one.text)]

    def worded(self, home=None):
        self.wording.home = home or self.chance.choice(self.houses)
        return self.wording.draw(self.chance.choices(self.keys, self.weights)[0])

    def fragment(self):
        """What is a command only after another."""
        verb, chance = self.chance.choice(["set", "up", "down", "bare"]), self.chance
        pieces = [(chance.choice(self.cued("again" if verb == "bare" else verb)), None)]
        if verb == "set":
            pieces = self.wording.phrase(
                chance.choice(["number", "percent", "degrees", "color", "level"])
            )
        lead = chance.choice(self.cued(chance.choice(["not no", "and", "bit", "", ""])))
        return Sentence([(f"{lead} ", None), *pieces], frozenset({verb}), follows=True)

    def reworded(self, sentence):
        """With one of the pack's phrases for another that has its cues, or after a courtesy."""
        chance, pieces, draw = self.chance, list(sentence.pieces), self.chance.random()
        if draw > 0.3 or not pieces or not sentence.verbs.isdisjoint({*NO_COMMAND, "ask", "bare"}):
            return sentence
        at = chance.randrange(len(pieces))
        (text, role), names = pieces[at], self.names(sentence.home)
        spans = [span for span in Tagged(text, names).spans if not (span.terms or role)]
        if draw < 0.08 and "polite" not in Tagged(sentence.text, names).cues:
            lead = self.cued(chance.choice(["polite", "polite request", "filler opener", "filler"]))
            pieces.insert(0, (f"{chance.choice(lead)} ", None))
        elif spans and (alike := self._alike.get((span := chance.choice(spans)).cues)):
            pieces[at] = text[: span.start] + chance.choice(alike) + text[span.end :], None
        return replace(sentence, pieces=pieces)

    def in_context(self, sentence):
        """With a remark, a time or a second command beside it."""
        chance, wording, pieces = self.chance, self.wording, sentence.pieces
        draw, comma = chance.random(), (chance.choice([", ", ", ", " ", ". "]), "other")
        is_command = sentence.verbs <= _COMMANDS - {"bare"}
        wording.home = sentence.home if sentence.home.things else self.houses[0]
        if draw < 0.11:
            return replace(sentence, pieces=[*wording.aside("before"), self._joint(comma), *pieces])
        if draw < 0.18 and (is_command or sentence.verbs <= NO_COMMAND):
            return replace(sentence, pieces=[*pieces, comma, *wording.aside("after")])
        if not is_command:
            return sentence
        if draw < 0.23:
            when = [(" ", None), *wording.phrase("when"), (" ", None)]
            return replace(sentence, pieces=pieces + when if draw < 0.215 else when + pieces)
        if draw > 0.96 and wording.strangers and not sentence.targets:
            return replace(sentence, pieces=self._with_strange_place(pieces))
        if draw > 0.88 and self.samples:
            return self._with_sample(sentence, comma)
        other = self.worded(wording.home)
        said = Tagged(other.text, self.names(sentence.home)) if draw < 0.5 else None
        if said and said.cues & {"is", "complaint"} and not said.cues & {"verb", "ask", *cues.BARS}:
            is_statement = other.verbs == {"talk"} or "complaint" in said.cues
            if is_statement and not other.text.endswith("?"):
                aside = [(other.text, "aside"), self._joint(comma)]
                return replace(sentence, pieces=[*aside, *pieces])
        if draw < 0.32 and other.verbs <= _COMMANDS - {"bare"} and not sentence.targets:
            joint = (chance.choice([f" {wording.joint} "] * 3 + [", ", " ", " "]), "other")
            starts = {len(pieces) + 1}
            whole = [*pieces, joint, *other.pieces]
            return Sentence(
                whole, sentence.verbs | other.verbs, EVERY_SORT, sentence.home, starts=starts
            )
        return sentence

    def _with_strange_place(self, pieces):
        """Whatever a preposition leads to may say which things are meant."""
        chance, name = self.chance, (self.chance.choice(self.wording.strangers), "target")
        if not self.space:
            return [name, (chance.choice(["", *self.cued("glue")[:4]]), None), *pieces]
        article = chance.choice(self.cued("article")[:6]) if chance.random() < 0.4 else ""
        place = [(f" {chance.choice(self.cued('glue', 'glue delay'))} {article} ", None), name]
        return [*pieces, *place] if chance.random() < 0.8 else [*place, (" ", None), *pieces]

    def _with_sample(self, sentence, comma):
        """Beside one of the pack's sample asides. Most that are not harmless undo the command."""
        text, place, label = self.chance.choice(self.samples)
        if label not in _SAMPLE_ROLES or {*text.split()} & {ROOM, DEVICE}:
            return sentence
        aside, role = [(text, _SAMPLE_ROLES[label])], _SAMPLE_ROLES[label]
        joint = comma if role else (" " if place == "before" else comma[0], None)
        both = (aside, sentence.pieces) if place == "before" else (sentence.pieces, aside)
        verbs = sentence.verbs if role else NO_COMMAND
        return replace(sentence, pieces=[*both[0], joint, *both[1]], verbs=verbs)

    def _joint(self, comma):
        so = self.chance.choice(self.cued("so"))
        return (f" {so} ", "aside") if self.chance.random() < 0.15 else comma

    def noisy(self, sentence):
        """With a recogniser's errors: no punctuation, a lost or stray word, a near sound."""
        chance, pieces = self.chance, list(sentence.pieces)
        draw, at = chance.random(), chance.randrange(len(pieces)) if pieces else 0
        if draw < 0.2:
            pieces = [(text.replace(",", " ").replace(".", " "), role) for text, role in pieces]
        elif draw > 0.96 and sentence.verbs <= _COMMANDS and self.space:
            pieces.insert(at, (f" {chance.choice(self.cued('article', 'glue', 'it'))} ", "other"))
        elif draw < 0.32 and pieces and (text := pieces[at][0]) and pieces[at][1] != "value":
            words = text.split(" ")
            one = chance.randrange(len(words))
            word, entry = words[one], self.lexicon.entry(words[one].lower() or "-")
            if entry and entry.cues & cues.EMPTY:
                words[one] = chance.choice(
                    ["", f"{word} {word}", chance.choice(self.cued("article"))]
                )
            elif len(word) > 3:
                cut = chance.randrange(1, len(word))
                words[one] = word[:cut] + _NEAR.get(word[cut], "") + word[cut + 1 :]
            pieces[at] = " ".join(words), pieces[at][1]
        return replace(sentence, pieces=pieces)

    def names(self, home):
        key = id(home) if home.things else None
        return self._names.get(key) or self._names.setdefault(key, HouseNames(home, self.lexicon))

    def example(self, sentence):
        names = self.names(sentence.home)
        said = Tagged(sentence.text, names)
        if not 0 < len(said.spans) <= LONGEST:
            return None
        if sentence.verbs == {"ask"} and not (
            said.is_asked
            or said.cues & {"ask", "is", "maybe"}
            or any(s.is_unknown for s in said.spans)
        ):
            return None
        owners = [at for at, (text, _) in enumerate(sentence.pieces) for _ in text]
        places = [owners[span.end - 1] for span in said.spans]
        roles = [
            self.role(span, sentence.pieces[at][1], sentence, names)
            for span, at in zip(said.spans, places, strict=True)
        ]
        roles = _with_open_nouns(said.spans, roles) if sentence.is_loosely_marked else roles
        first = {
            next((n for n, at in enumerate(places) if at >= one), 0) for one in sentence.starts
        }
        follows = self.chance.random() < 0.12 if sentence.follows is None else sentence.follows
        is_asked = said.is_asked or (
            bool(said.cues & {"request", "ask"}) and self.chance.random() < 0.3
        )
        return Example(
            [
                (network.hashed(spelling, ""), network.hashed(known, "#"))
                for spelling, known in network.described(said.spans, names, is_asked, follows)
            ],
            [[not role or one in role.split() for one in network.ROLES] for role in roles],
            [n in first and n > 0 for n in range(len(roles))],
            _narrowed(sentence.verbs, said, roles) if not sentence.starts else sentence.verbs,
            sentence.sorts,
        )

    def role(self, span, marked, sentence, names):
        """A mark holds, but for small words. The rest is told from what the pack knows."""
        if not sentence.verbs <= _COMMANDS:
            is_request = sentence.verbs.isdisjoint(NO_COMMAND)
            return None if not is_request else marked if marked == "aside" else "other target value"
        is_small = span.cues & {*cues.EMPTY, "and", "to", "prep"} and not span.scopes
        if marked == "when" and span.cues & cues.EMPTY and not span.cues & {"glue", "article"}:
            return "other"
        if marked in ("aside", "when") or (marked == "target" and span.terms):
            return marked
        if marked in ("target", "value"):
            is_unit = span.cues & cues.UNITS and span.number is None
            return "other" if is_small or is_unit else marked
        if span.scopes:
            return "target"
        if "not" in span.cues:
            return "aside"
        if (
            span.terms
            and not span.cues & {"verb", "complaint"}
            and self._is_meant(span, sentence, names)
        ):
            return "target"
        if span.is_value and sentence.verbs & {"set", "up", "down", "open", "close", "on"}:
            return "value"
        return _HARMLESS if sentence.targets and not span.cues & {"verb", *cues.VERBS} else "other"

    def _is_meant(self, span, sentence, names):
        if sentence.targets:
            found = resolver.match(names, target_of([span]), set(sentence.targets))
            return bool(found.ids) and (bool(found.is_placed) or not span.is_empty)
        groups = [(term.group or "") for term in span.terms]
        return bool(span.spelt) or any(
            g.startswith(("kind", "room", "storey", "appl")) for g in groups
        )


def _with_open_nouns(spans, roles):
    """People marked few names, so an unmarked word after a preposition may be one all the same."""
    leads = [set(), *(span.cues for span in spans)]
    return [
        "other target aside" if role == "other" and span.is_unknown and "glue" in lead else role
        for span, role, lead in zip(spans, roles, leads, strict=False)
    ]


def _narrowed(verbs, said, roles):
    """Of several verbs that would do, those that the words bear out."""
    own = [span for span, role in zip(said.spans, roles, strict=True) if role != "aside"]
    found = {cue for span in own for cue in span.cues}
    has_value = "value" in roles
    if len(verbs) > 1:
        # These are right only now and then, and would otherwise soak up whatever is unclear.
        rare = {"unmute"} if verbs <= _COMMANDS else _COMMANDS - {"set", "ask"}
        verbs = verbs - (rare - found - ({"resume"} if "play" in found else set())) or verbs
    if len(verbs) == 1 or not verbs <= _COMMANDS:
        return verbs
    if not has_value and verbs >= {"set", *cues.DIRECTIONS} and not found & cues.DIRECTIONS:
        # It asks for a change, and may not say which.
        return frozenset({"set"}) if not any(span.is_unknown for span in own) else verbs
    if not has_value:
        verbs = verbs - {"set"} or verbs
    elif "set" in verbs:
        ways = verbs & found & {"up", "down", "open", "close"}
        return frozenset(ways | {"set"} if "to" in found else ways or {"set"})
    is_bare = not (found & {*cues.VERBS, *cues.DIRECTIONS, "ask"} or any(s.is_unknown for s in own))
    if "bare" in verbs:
        verbs = {"bare"} if is_bare and not has_value else verbs - {"bare"}
    return frozenset(verbs & found or verbs)
