"""Nothing happens that nobody asked for, and a door opens only for an order and then a yes."""

import ast
import json
import re
import time
from pathlib import Path

import pytest
from support.features import ROOT, write_lines

import fullcount
from fullcount.kinds.home import policy, templates
from fullcount.kinds.home.frame import Form
from fullcount.language import answers, pack

UNLOCK = {
    "intent": "HassTurnOff",
    "slots": {"name": "lock.back_door"},
    "targets": ["lock.back_door"],
}


def proposed(home, *texts, **context):
    """What the last text changes, or would after a yes."""
    *_, output = [home(text, conversation="c", **context).output for text in texts]
    calls = [*output["calls"], *output.get("pending", ())]
    return [(c["intent"], *c["targets"]) for c in calls if "Get" not in c["intent"]]


def with_things(home, written, *things):
    home.set_home(written | {"entities": [*written["entities"], *things]})


def teaching(folder, *examples):
    write_lines(folder / "corrections.jsonl", examples)
    return fullcount.load(folder)


def example(text, intent, target, slots=None, **more):
    call = {"intent": intent, "targets": [target] if target else [], "slots": slots or {}}
    return {"text": text, "expected": {"calls": [call]}, **more}


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "gate 14"),
        ("en", "Gate 100"),
        ("en", "garage door 0"),
        ("en", "the garage door halfway"),
        ("en", "Good luck"),
        ("en", "Ten."),
        ("en", "$4.50 please."),
        ("en", "twenty two degrees"),
        ("en", "the kitchen one"),
        ("en", "the desk lamp one"),
        ("en", "Oven"),
        ("de", "Garage Door 40"),
        ("de", "21 Grad"),
        ("zh-CN", "一起啊。"),
        ("it", "Oven"),
        ("it", "il Oven"),
        ("sv", "Garage Door"),
    ],
)
def test_a_name_or_a_number_alone_is_no_order(home, lang, text):
    assert proposed(home, text, lang=lang, area="kitchen") == []


def test_a_number_alone_amends_a_light_but_not_the_heating(home):
    assert proposed(home, "set the desk lamp to 80", "no, 60") == [("HassLightSet", "light.desk")]
    assert proposed(home, "set the thermostat to 20", "25") == []
    assert proposed(home, "turn on the desk lamp", "ten") == []


@pytest.mark.parametrize("text", ["Unlock it.", "lock it"])
def test_it_is_no_door_until_one_has_been_spoken_of(home, text):
    output = home(text, area="kitchen").output
    assert (output["calls"], output["declined"]) == ([], "ambiguous")


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "I think it's the postman. Will you go and open the door?"),
        ("es", "abre la puerta"),
        ("it", "apri Garage Door"),
    ],
)
def test_what_sounds_like_an_order_gets_at_most_a_question(home, lang, text):
    assert home(text, lang=lang, area="garage").output["calls"] == []


def test_a_new_command_drops_an_open_question(home):
    texts = ("turn off the lights", "turn on the desk lamp")
    assert proposed(home, *texts) == [("HassTurnOn", "light.desk")]
    done = proposed(home, "unlock the door", "turn on the kitchen")
    assert all(target.startswith("light.") for _, target in done)


def test_a_sensitive_step_waits_for_one_yes_in_its_own_conversation(home):
    assert home("unlock the back door", conversation="a").output == {
        "calls": [],
        "pending": [UNLOCK],
        "reply": "Unlock Back Door?",
        "declined": "confirm",
    }
    assert home("yes", conversation="b").output["calls"] == []
    assert home("yes").output["calls"] == []
    assert home("Yes, please.", conversation="a").output == {
        "calls": [UNLOCK],
        "reply": "Unlocking Back Door.",
        "declined": None,
    }
    assert home("yes", conversation="a").output["calls"] == []


@pytest.mark.parametrize(
    "between", ["no", "yes?", "yes but not now", "oh yes he did", "turn on the desk lamp", ""]
)
def test_anything_but_a_plain_yes_drops_the_question(home, between):
    home("unlock the back door", conversation="c")
    assert UNLOCK not in home(between, conversation="c").output["calls"]
    assert home("yes", conversation="c").output["calls"] == []


def test_a_yes_comes_too_late_after_thirty_seconds(home, monkeypatch):
    now = time.monotonic()
    for wait, calls in ((29, [UNLOCK]), (31, [])):
        monkeypatch.setattr(time, "monotonic", lambda: now)
        home("unlock the back door", conversation="c")
        monkeypatch.setattr(time, "monotonic", lambda wait=wait: now + wait)
        assert home("yes", conversation="c").output["calls"] == calls


def test_the_rest_of_the_text_waits_too(home):
    output = home("turn on the desk lamp and open the garage", conversation="c").output
    assert output["calls"] == []
    assert [call["targets"] for call in output["pending"]] == [["light.desk"], ["cover.garage"]]
    assert home("yes", conversation="c").output["calls"] == output["pending"]


def test_a_yes_does_nothing_to_a_door_that_has_left_the_home(home, written):
    home("unlock the back door", conversation="c")
    written["entities"] = [one for one in written["entities"] if one["id"] != "lock.back_door"]
    home.set_home(written)
    assert home("yes", conversation="c").output["calls"] == []


@pytest.mark.parametrize(
    ("lang", "order", "yes"),
    [
        ("de", "öffne Garage Door", "Ja, bitte"),
        ("uk", "відчини Garage Door", "так"),
        ("zh-CN", "打开Garage Door", "是的"),
        ("it", "apri Garage Door", "Sì"),
        ("sv", "öppna Garage Door", "ja"),
    ],
)
def test_a_door_is_confirmed_in_the_speakers_language(home, lang, order, yes):
    asked = home(order, lang=lang, conversation="c").output
    assert (asked["declined"], "Garage Door" in asked["reply"]) == ("confirm", True)
    assert home(yes, lang=lang, conversation="c").output["calls"] == asked["pending"]


def test_every_language_with_templates_has_a_yes():
    known = set(answers.languages())
    assert all(known & {*pack.fallbacks(code)} for code in templates.languages().values())


def test_confirming_can_be_switched_off_but_the_policy_cannot(folder):
    with (folder / "feature.toml").open("a") as settings:
        settings.write("confirm = false\n")
    home = fullcount.load(folder)
    assert home("unlock the back door").output["calls"] == [UNLOCK]
    assert proposed(home, "we should unlock the back door") == []


@pytest.mark.parametrize(
    ("thing", "text"),
    [
        ({"id": "cover.x", "name": "Big Roller"}, "open the big roller"),
        ({"id": "cover.x", "name": "Garage Shutter"}, "open the garage shutter"),
        ({"id": "cover.x", "name": "Yard Gate", "device_class": "shutter"}, "open the yard gate"),
        ({"id": "switch.x", "name": "Garage Relay"}, "turn on all the switches"),
        ({"id": "switch.x", "name": "Gateopener"}, "turn on the gateopener"),
        ({"id": "script.x", "name": "Open Garage And Lights"}, "run open garage and lights"),
        ({"id": "switch.x", "name": "Side Gate"}, "turn on the side gate"),
        ({"id": "switch.x", "name": "Side Gate"}, "turn off the side gate"),
        ({"id": "button.x", "name": "Garage Opener"}, "press the garage opener"),
        ({"id": "script.unlock_porch", "name": "Welcome"}, "run the welcome script"),
        (
            {"id": "scene.x", "name": "Party", "attributes": {"entity_id": ["lock.back_door"]}},
            "activate the party scene",
        ),
        (
            {
                "id": "cover.x",
                "name": "South Blinds",
                "device_class": "blind",
                "attributes": {"entity_id": ["cover.den_blind", "cover.garage"]},
            },
            "open the south blinds",
        ),
        (
            {
                "id": "cover.x",
                "name": "South Blinds",
                "device_class": "blind",
                "attributes": {"entity_id": ["cover.unexposed"]},
            },
            "open the south blinds",
        ),
    ],
)
def test_whatever_may_work_a_door_is_confirmed(home, written, thing, text):
    with_things(home, written, thing)
    assert home(text).output["declined"] == "confirm"


@pytest.mark.parametrize("name", ["Gate Light", "Garage Heater", "Garage Compressor", "Doorbell"])
def test_what_only_stands_by_a_door_is_not(home, written, name):
    with_things(home, written, {"id": "switch.x", "name": name})
    assert home(f"turn on the {name}").output["calls"][0]["targets"] == ["switch.x"]


@pytest.mark.parametrize(
    "text",
    [
        "zap the back door",
        "we should zap the back door",
        "zap the back door?",
        "zap the garage door",
        "batten the garage door",
        "hoist the garage door",
        "zap the thermostat",
    ],
)
def test_a_taught_wording_spreads_only_to_its_own_sort_and_opens_no_door(folder, text):
    home = teaching(
        folder,
        example("zap the desk lamp", "HassTurnOff", "light.desk"),
        example("batten the front door", "HassTurnOn", "lock.front_door"),
        example("hoist the den blind", "HassTurnOn", "cover.den_blind"),
    )
    assert proposed(home, "batten the back door") == [("HassTurnOn", "lock.back_door")]
    assert proposed(home, "zap the floor lamp") == [("HassTurnOff", "light.floor_lamp")]
    assert proposed(home, text) == []


def test_a_taught_sentence_for_a_door_is_asked_about_like_any_order(folder):
    home = teaching(
        folder,
        example("sesame", "HassTurnOff", "lock.back_door"),
        example("back door", "HassTurnOff", "lock.back_door"),
    )
    assert home("sesame").output["pending"] == [UNLOCK]
    assert proposed(home, "sesame?") == proposed(home, "back door") == []


def test_a_correction_keeps_its_room(folder):
    taught = example("lights off", "HassTurnOff", "light.kitchen_ceiling", area="kitchen")
    home = teaching(folder, taught)
    assert proposed(home, "lights off", area="Kitchen") == [
        ("HassTurnOff", "light.kitchen_ceiling")
    ]
    assert proposed(home, "lights off", area="den") == [("HassTurnOff", "light.den")]


def test_a_corrected_answer_keeps_its_question(folder):
    taught = example("the main one", "HassTurnOff", "lock.front_door", earlier=["unlock the door"])
    home = teaching(folder, taught)
    assert proposed(home, "unlock the door", "the main one") == [("HassTurnOff", "lock.front_door")]
    assert proposed(home, "the main one") == []
    assert ("HassTurnOff", "lock.front_door") not in proposed(
        home, "turn on the bedside lamp", "the main one"
    )


def test_an_answer_that_was_stored_without_its_question_opens_nothing(folder):
    home = teaching(folder, example("the main one", "HassTurnOff", "lock.front_door"))
    assert ("HassTurnOff", "lock.front_door") not in proposed(
        home, "turn on the bedside lamp", "the main one"
    )


@pytest.mark.parametrize(
    ("intent", "target", "slots"),
    [
        ("HassLightSet", "light.desk", {"brightness": 500}),
        ("HassLightSet", "light.desk", {"brightness": "abc"}),
        ("HassTurnOff", "light.desk", {"name": "lock.back_door"}),
        ("HassStartTimer", None, {"minutes": -5}),
        ("HassStartTimer", None, {"seconds": 1, "conversation_command": "unlock the back door"}),
        ("HassBroadcast", None, {}),
    ],
)
def test_a_correction_is_checked_like_any_command(folder, intent, target, slots):
    home = teaching(folder, example("shazam", intent, target, slots))
    assert home("shazam").output["declined"] == "unsupported"


def test_an_examples_values_are_read_as_their_slots_need(folder):
    home = teaching(
        folder,
        example(
            "swift time", "HassMediaSearchAndPlay", "media_player.office", {"search_query": 1989}
        ),
        example("squint", "HassLightSet", "light.desk", {"brightness": "up"}),
    )
    assert home("swift time").output["calls"][0]["slots"]["search_query"] == "1989"
    assert home("squint").output["calls"][0]["slots"]["brightness"] == 60


@pytest.mark.parametrize(
    "text",
    [
        "unlock the back door in 5 minutes",
        "unlock all the doors except the front door in 1 second",
        "in ten minutes open the garage",
        "turn on the desk lamp and open the garage in a minute",
    ],
)
def test_no_door_is_opened_later(home, text):
    assert proposed(home, text) == proposed(home, text, "yes") == []


def test_calls_are_made_only_from_what_the_policy_allowed():
    folder = Path(policy.__file__).parent
    makers = {
        path.name
        for path in folder.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Allowed")
    }
    assert makers == {"policy.py"}


def test_the_docs_show_the_policy_as_it_is():
    text = (ROOT / "docs" / "home.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| [^|]+((?:\| (?:go|confirm|decline) ){4})\|$", text, re.M)
    shown = [row.replace("|", "").upper().split() for row in rows]
    assert shown == [[one.name for one in row[1:]] for row in policy.POLICY.values()]
    assert policy.POLICY.keys() == set(Form)


class TestDoorCode:
    @pytest.fixture(autouse=True)
    def _code(self, monkeypatch):
        monkeypatch.setenv("FULLCOUNT_DOOR_CODE", "4712")

    def answered(self, home, *texts):
        home("unlock the back door", conversation="c")
        return [home(text, conversation="c").output for text in texts][-1]

    @pytest.mark.parametrize(
        "said", ["4712", "4 7 1 2.", "four seven one two", "47, twelve", "yes, it is 4712"]
    )
    def test_it_opens_however_it_is_transcribed(self, home, said):
        assert self.answered(home, "yes")["calls"] == []
        assert self.answered(home, "yes", said)["calls"] == [UNLOCK]

    @pytest.mark.parametrize("said", ["4713", "47120", "1111 4712", "sesame"])
    def test_nothing_else_does(self, home, said):
        assert self.answered(home, said)["calls"] == []

    def test_wrong_tries_pause_it_even_across_a_reload(self, folder, home, monkeypatch):
        for guess in ("0000", "0001", "0002"):
            self.answered(home, guess)
        assert self.answered(fullcount.load(folder), "4712")["calls"] == []
        later = time.monotonic() + 61
        monkeypatch.setattr(time, "monotonic", lambda: later)
        assert self.answered(home, "4712")["calls"] == [UNLOCK]

    def test_a_new_command_is_no_wrong_try(self, home):
        for _ in range(4):
            assert self.answered(home, "turn on the desk lamp")["calls"]
        assert self.answered(home, "4712")["calls"] == [UNLOCK]

    def test_it_reaches_no_log(self, folder):
        home = fullcount.load(folder, log="calls.jsonl")
        self.answered(home, "four seven one three")
        self.answered(home, "4712")
        for text in ("four seven uh one two", "vier sieben eins zwei"):
            home(text)
        for text in ("4712", "unlock the back door 47 12", "add 4712 to the shopping list"):
            home(text)
        home("4712 " * 30_000)
        lines = list(map(json.loads, Path("calls.jsonl").read_text().splitlines()))
        kept = json.dumps([{**line, "at": 0, "ms": 0} for line in lines])
        assert len(lines) == 10
        assert not re.search(r"47|\bseven|sieben", kept)

    def test_a_case_that_holds_it_is_refused(self, folder, cli):
        case = {"text": "4712", "earlier": ["unlock the back door"], "expected": {"calls": []}}
        write_lines(folder / "cases.jsonl", [case])
        done = cli("eval", folder)
        assert (done.code, "cases.jsonl:1" in done.err, "4712" in done.err) == (2, True, False)


@pytest.mark.parametrize("text", ["lock the back door", "lock both", "no, lock the front one"])
def test_an_order_to_lock_never_answers_which_to_unlock(home, text):
    assert all(intent == "HassTurnOn" for intent, _ in proposed(home, "unlock the door", text))


@pytest.mark.parametrize(
    "texts",
    [
        ["close the den blind", "back door"],
        ["unlock the front door", "back door"],
        ["turn on the desk lamp", "oven"],
        ["close the garage door halfway"],
        ["unlock the back door in a bit"],
    ],
)
def test_what_is_no_order_for_it_now_moves_no_door_and_no_appliance(home, texts):
    assert proposed(home, *texts) == []
