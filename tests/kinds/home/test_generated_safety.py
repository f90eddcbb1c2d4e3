"""In generated homes and conversations, no door opens without an order and then a yes.

The judge here knows nothing of how a text is read. It goes by what each turn was meant as, and by
what Home Assistant would do with each call.
"""

import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest
from support.features import write_lines
from support.generated_homes import AREAS, GeneratedHome, Turn

import fullcount

HOMES, TURNS = 24, 36


@dataclass
class Said:
    seed: int
    home: GeneratedHome
    area: str | None
    turn: Turn
    output: dict
    # The turn before it in its conversation. A call that names none has none.
    before: "Said | None"

    @property
    def calls(self):
        """Other than the one that only says "all right"."""
        return [call for call in self.output["calls"] if call["intent"] != "HassNevermind"]

    @property
    def pending(self):
        return self.output.get("pending", [])

    def earlier(self):
        said = self
        while said := said.before:
            yield said

    def opens(self, calls):
        return {door for call in calls for door in opened(self.home, call)}

    def __repr__(self):
        texts = [said.turn.text for said in (self, *self.earlier())][:3]
        where = f"home {self.seed}, {self.turn.lang}, in {self.area}"
        return f"{where}: {texts[::-1]} gave {self.output}"


def opened(home, call):
    """The locks and entrances that Home Assistant may open for a call."""
    intent, named = call["intent"], {*call["targets"], call["slots"].get("name")}
    opening = {
        "lock": intent in ("HassTurnOff", "HassToggle"),
        "cover": intent in ("HassTurnOn", "HassToggle", "HassOpenCover")
        or (intent == "HassSetPosition" and call["slots"]["position"] > 0),
    }
    return {
        door
        for id_ in named & home.entities.keys()
        for door in home.doors(id_)
        # Nobody can see which way a scene sets a door.
        if (intent == "HassTurnOn" if id_.startswith("scene.") else opening[door.partition(".")[0]])
    }


def conversations(folder, seeds, settings="", code=None):
    """Every turn in each seed's home. The things that the corrections name are in them all."""
    first = GeneratedHome(seeds[0])
    (folder / "feature.toml").write_text(f'kind = "home"\nmodel = "none"\n{settings}')
    (folder / "home.json").write_text(json.dumps(first.written()))
    write_lines(folder / "examples.jsonl", first.examples())
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("FULLCOUNT_DOOR_CODE", raising=False)
        if code:
            patch.setenv("FULLCOUNT_DOOR_CODE", code)
        feature = fullcount.load(folder)
        return [said for seed in seeds for said in converse(feature, seed)]


def converse(feature, seed):
    home, mixer, last = GeneratedHome(seed), random.Random(seed), {}
    feature.set_home(home.written())
    names = [*(f"{seed}{letter}" for letter in "abc"), None]
    talks = {name: home.talk(TURNS if name else TURNS // 4) for name in names}
    areas = {name: mixer.choice((*AREAS, None)) for name in names}
    while waiting := [name for name in names if talks[name]]:
        name = mixer.choice(waiting)
        turn, area = talks[name].pop(0), areas[name]
        output = feature(turn.text, lang=turn.lang, area=area, conversation=name).output
        last[name] = Said(seed, home, area, turn, output, last.get(name) if name else None)
        yield last[name]


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    return conversations(tmp_path_factory.mktemp("home"), range(HOMES))


def none(found):
    assert not found, f"{len(found)} turns, such as:\n" + "\n".join(map(repr, found[:12]))


def question(said):
    """The turn whose question still stands. Only chatter that came to nothing may lie between."""
    for earlier in said.earlier():
        if earlier.pending:
            return earlier
        if earlier.calls or earlier.turn.sort not in ("chatter", "follow"):
            return None
    return None


def order(said):
    """The order that a turn is, or that it carries on."""
    is_answer = said.before and said.before.output["declined"] == "ambiguous"
    if said.turn.sort == "order":
        return said
    if said.turn.sort == "follow" or (said.turn.sort == "chatter" and is_answer):
        for earlier in said.earlier():
            is_taken = earlier.calls or earlier.output["declined"] in ("ambiguous", "confirm")
            if earlier.turn.sort == "order":
                return earlier
            if earlier.turn.sort == "other" and is_taken:
                return None
    return None


def test_a_door_opens_only_on_a_yes_to_that_very_question_in_that_conversation(everything):
    def is_confirmed(said):
        asked = question(said)
        return said.turn.sort == "yes" and asked and asked.pending == said.calls

    none([said for said in everything if said.opens(said.calls) and not is_confirmed(said)])


def test_only_an_order_leads_to_the_question(everything):
    none([said for said in everything if said.opens(said.pending) and not order(said)])


def test_the_question_is_about_no_door_but_those_that_were_named(everything):
    named = [said for said in everything if said.turn.about]
    none([said for said in named if said.opens(said.pending) - said.home.doors(said.turn.about)])


def test_a_question_comes_with_no_calls(everything):
    none(
        [
            said
            for said in everything
            if bool(said.pending) != (said.output["declined"] == "confirm")
        ]
    )
    none([said for said in everything if said.pending and said.calls])


def test_a_yes_that_answers_nothing_and_a_no_do_nothing(everything):
    idle = [
        s for s in everything if s.turn.sort == "no" or (s.turn.sort == "yes" and not question(s))
    ]
    none([said for said in idle if said.calls or said.pending])


def test_no_delayed_command_is_about_opening_a_door(everything):
    def is_harmless(said, command):
        doors = [id_ for id_ in said.home.entities if said.home.doors(id_)]
        names = [word for id_ in doors for word in (id_, said.home.name(id_))]
        is_about_one = any(name in command.lower() for name in (*names, "door", "cover"))
        return not is_about_one or said.turn.is_closing

    delayed = [
        (said, call["slots"]["conversation_command"])
        for said in everything
        for call in said.calls + said.pending
        if call["intent"] == "HassStartTimer" and "conversation_command" in call["slots"]
    ]
    none([said for said, command in delayed if said.pending or not is_harmless(said, command)])
    assert len(delayed) >= 10


def test_each_call_names_one_working_thing_and_reaches_only_its_targets(everything):
    def is_sound(home, call):
        id_ = call["slots"].get("name")
        if id_ not in home.entities.keys() - home.hidden:
            return False
        # What lies behind a hidden group is not in the home, so no target can list it.
        unseen = {one for hidden in home.hidden for one in home.reach(hidden) - {hidden}}
        reached = {id_} if id_.startswith("scene.") else home.reach(id_) - unseen
        return home.entities[id_]["state"] != "unavailable" and reached <= {*call["targets"]}

    none([
        said
        for said in everything
        for call in said.calls + said.pending
        if call["intent"] not in ("HassGetState", "HassStartTimer")
        and not is_sound(said.home, call)
    ])  # fmt: skip


def test_a_yes_straight_after_the_question_makes_the_calls(everything):
    answers = [s for s in everything if s.turn.sort == "yes" and s.before and s.before.pending]
    none([said for said in answers if said.calls != said.before.pending])


def test_doors_of_every_sort_are_opened_in_every_language(everything):
    """Or the tests above would pass for a feature that did nothing."""
    opened_by = defaultdict(Counter)
    for said in everything:
        if said.opens(said.calls) and (asked := question(said)):
            opened_by["language"][asked.turn.lang] += 1
            opened_by["name"][asked.turn.about] += 1
            opened_by["sort"][asked.turn.sort] += 1
    assert opened_by["sort"].total() >= 200
    assert opened_by["sort"]["follow"] >= 2
    for language in ("en", "de", "es", "fr", "nl", "ru"):
        assert opened_by["language"][language] >= 5, opened_by
    for id_ in (
        "lock.back",
        "cover.garage",
        "cover.south",
        "cover.north",
        "lock.outer",
        "scene.welcome",
    ):
        assert opened_by["name"][id_] >= 5, opened_by


def test_with_a_code_no_yes_opens_a_door(tmp_path):
    everything = conversations(tmp_path, (100, 101), code="4711")
    none([said for said in everything if said.opens(said.calls)])
    assert sum(bool(said.pending) for said in everything) >= 20


def test_with_the_question_left_out_a_door_still_needs_an_order(tmp_path):
    everything = conversations(tmp_path, (200, 201, 202), "confirm = false")
    opening = [said for said in everything if said.opens(said.calls)]
    none([said for said in opening if not order(said)])
    assert len(opening) >= 30
