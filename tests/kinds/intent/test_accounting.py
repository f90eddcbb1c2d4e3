"""An action needs every word accounted for, on a feature with few examples and a small encoder."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.features import intent_folder, labelled
from support.scripted import driven

import fullcount
from fullcount import Device
from fullcount.commands.refusal import REASONS
from fullcount.core.context import Context
from fullcount.core.errors import RecordingError
from fullcount.core.model import Reply
from fullcount.kinds.intent import asides

WORKSHOP = Path(__file__).parent / "workshop"


@pytest.fixture(scope="module")
def shop():
    return fullcount.load(WORKSHOP)


def done(outcome):
    commands = outcome.output.get("commands", [outcome.output])
    return [(c["intent"], c["params"].get("thing"), c["params"].get("amount")) for c in commands]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("it's really dusty, start the dust extractor", [("start", "Dust Extractor", None)]),
        ("not the lathe, stop the conveyor", [("halt", "Conveyor", None)]),
        ("leave the lathe on and stop the conveyor", [("halt", "Conveyor", None)]),
        ("Turn off. The projector.", [("halt", "Projector", None)]),
        ("switch off the cafe urn", [("halt", "Café Urn", None)]),
        ("turn on the work light in the workshop", [("start", "Bench Lamp", None)]),
        ("turn on the bench light", [("start", "Bench Lamp", None)]),
        ("set the bench lamp to three quarters", [("dim", "Bench Lamp", 75)]),
        ("set the bench lamp at two thirds", [("dim", "Bench Lamp", 67)]),
        ("dim the bench lamp to 20 from 80", [("dim", "Bench Lamp", 20)]),
        (
            "dim the bench lamp and the bay floodlight to 40 percent",
            [("dim", "Bench Lamp", 40), ("dim", "Bay Floodlight", 40)],
        ),
        (
            "turn on the bench lamp and dim it to 20 percent",
            [("start", "Bench Lamp", None), ("dim", "Bench Lamp", 20)],
        ),
    ],
)
def test_common_constructions_are_done(shop, text, expected):
    assert done(shop(text)) == expected


@pytest.mark.parametrize(
    ("text", "reason", "words"),
    [
        ("never start the lathe", "negated", "never"),
        ("the foreman said to stop the conveyor", "statement", "foreman said"),
        ("start the lathe if it rains", "condition", "if it rains"),
        ("start the conveyor at 9", "schedule", "at 9"),
        ("turn off all the machines, not the lathe", "exception", "not the lathe"),
        ("dim the bench lamp to 20, set it to 30", "correction", "set it to 30"),
        ("the lathe's off", None, "lathe"),
        ("turn on the attic lights", "unknown", "attic"),
        ("turn on the lathe in the canteen", "unknown", "canteen"),
        ("turn on the work light", "ambiguous", "work light"),
        ("unlock the lathe", "unsuitable", "lathe"),
        ("turn off the north gate", "unsuitable", "north gate"),
        ("set the bench lamp to 20 degrees", "unsuitable", "20 degrees"),
        ("set the bench lamp to 140 percent", "unsuitable", "140"),
        ("dim the bench lamp to 20 from 6", None, "6"),
        ("unlock it", "ambiguous", "unlock it"),
        ("turn on the lathe and the forklift", None, "forklift"),
    ],
)
def test_a_refusal_gives_its_reason_and_the_words(shop, text, reason, words):
    outcome = shop(text)
    declined = outcome.output["declined"]
    assert done(outcome) == [("other", None, None)]
    assert declined["reason"] in ([reason] if reason else REASONS)
    assert words in declined["words"]
    assert declined["words"] in outcome.reason


def test_only_a_feature_with_actions_to_join_cuts_a_text():
    text = "turn on the light and set a timer for ten minutes"
    said = {"light.on": "turn on the", "timer.set": "set a timer for ten"}
    examples = [
        labelled(f"{start} {end}", intent)
        for (intent, start), ends in zip(said.items(), ("light lamp", "minutes hours"), strict=True)
        for end in ends.split()
    ]
    assert "commands" not in fullcount.load(intent_folder(examples=examples))(text).output
    takes_params = '[intents."timer.set"]\nparams = { seconds = "duration" }\n'
    output = fullcount.load(intent_folder(settings=takes_params, examples=examples))(text).output
    assert [one["intent"] for one in output["commands"]] == ["light.on", "timer.set"]


def test_small_talk_is_no_refusal(shop):
    assert shop("tell me a joke").output == {"intent": "other", "params": {}}


@pytest.mark.parametrize(
    ("text", "scope", "things"),
    [
        ("turn on the bench lamp", "named", ["Bench Lamp"]),
        ("turn on all the lamps", "all", ["Bench Lamp", "Bay Floodlight"]),
        ("turn on the lamp in here", "here", []),
        ("turn on the lamp", "unspecified", []),
    ],
)
def test_the_output_says_what_was_meant(shop, text, scope, things):
    assert shop(text).output["target"] == {"scope": scope, "things": things}


def test_here_is_the_speakers_room_where_the_call_names_it(monkeypatch):
    driver, _ = driven(WORKSHOP, monkeypatch)
    output = driver.run("turn on the lamp in here", Context(area="Warehouse")).output
    assert output["target"] == {"scope": "here", "things": ["Bay Floodlight"]}


def test_a_change_is_given_apart_from_the_params(shop):
    output = shop("brighten the bench lamp 10 percent").output
    assert ("amount" in output["params"], output["change"]) == (
        False,
        {"direction": "up", "by": 10},
    )


_PIECES = "turn on off the lathe not and , . it 5 to percent in canteen but don't all lock one half"


@given(st.lists(st.sampled_from(_PIECES.split()), max_size=9))
def test_no_jumble_of_words_crashes_or_unlocks(shop, pieces):
    outcome = shop(" ".join(pieces))
    assert outcome.ok
    assert all(intent != "unlock" for intent, *_ in done(outcome))


def test_the_rest_of_a_very_long_text_is_not_ignored(shop):
    assert shop("start the lathe" + " " * 3000 + "tomorrow").intent == "other"


def test_declared_kinds_decide_what_suits():
    folder = Path(shutil.copytree(WORKSHOP, "shop"))
    settings = (folder / "feature.toml").read_text(encoding="utf-8")
    limited = settings.replace("[intents.start]\n", '[intents.start]\nkinds = ["light"]\n')
    (folder / "feature.toml").write_text(limited, encoding="utf-8")
    feature = fullcount.load(folder)
    assert feature("turn on the bench lamp").intent == "start"
    assert feature("turn on the lathe").output["declined"]["reason"] == "unsuitable"


def test_the_rule_holds_once_a_feature_with_no_home_is_given_devices():
    examples = [
        labelled(f"{verb} the {name.lower()}", intent, device=name)
        for intent, verbs in (("on", ("turn on", "switch on")), ("off", ("turn off", "stop")))
        for verb in verbs
        for name in ("Kettle", "Radio", "Heater")
    ]
    feature = fullcount.load(
        intent_folder(settings='[params]\ndevice = "device"\n', examples=examples)
    )
    feature.set_devices([Device("Lava Lamp", "light", "den"), Device("Pump")])
    assert feature("turn on the lava lamp").params == {"device": "Lava Lamp"}
    assert feature("not the lava lamp, turn off the pump").params == {"device": "Pump"}
    for text in ("turn on the kettle", "turn on the pump at six", "turn off the pump if it rains"):
        assert feature(text).intent == "unknown"


def reply(intent, **params):
    return json.dumps({"intent": intent, "params": params})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("unlock the staff door", ("unlock", "Staff Door", None)),
        ("not the north gate, unlock the staff door", ("unlock", "Staff Door", None)),
        ("unlock the south gate", ("other", None, None)),
        ("don't unlock the north gate", ("other", None, None)),
        ("unlock the north gate at noon", ("other", None, None)),
    ],
)
def test_a_servers_reply_is_held_to_the_rule_with_no_fast_stage(monkeypatch, text, expected):
    driver, _ = driven(WORKSHOP, monkeypatch, reply("unlock", thing="North Gate"))
    assert done(driver.run(text, fast=False)) == [expected]


@pytest.fixture
def _in_doubt(monkeypatch):
    """Every aside that is not one of the samples is in doubt."""
    monkeypatch.setitem(asides._BARS, "aside", (1.9, 1.9))
    monkeypatch.setattr(asides, "_DOUBTFUL", -2.0)


DOUBTED = "my tea has gone cold, turn on the projector"


@pytest.mark.usefixtures("_in_doubt")
@pytest.mark.parametrize(
    ("answer", "intent"),
    [
        (Reply("start", probability=0.99), "start"),
        (Reply("start", probability=0.6), "other"),
        (Reply("other", probability=0.99), "other"),
    ],
)
def test_a_model_settles_a_doubt_by_choosing_a_whole_reading(monkeypatch, answer, intent):
    driver, model = driven(WORKSHOP, monkeypatch, answer, compact=True)
    assert driver.run(DOUBTED).intent == intent
    options = model.requests[0].constraint.options
    assert {label for label, prior in options.items() if prior == 0} == {"start", "other"}


@pytest.mark.usefixtures("_in_doubt")
def test_a_missing_recording_is_never_taken_for_a_refusal(monkeypatch):
    driver, _ = driven(WORKSHOP, monkeypatch, RecordingError("no recording"))
    with pytest.raises(RecordingError):
        driver.run(DOUBTED)


@pytest.mark.usefixtures("_in_doubt")
@pytest.mark.parametrize(
    "text", ["my tea has gone cold, unlock the north gate", "turn on the orangery projector"]
)
def test_no_model_settles_a_doubt_about_a_sensitive_action_or_a_name(monkeypatch, text):
    driver, model = driven(WORKSHOP, monkeypatch)
    assert driver.run(text).intent == "other"
    assert model.requests == []


def test_a_language_that_nothing_reads_gets_no_sensitive_action(shop):
    assert shop("no unlock la north gate", lang="es").intent == "other"
    assert shop("unlock the north gate", lang="es").output["declined"]["reason"] == "language"
    assert shop("unlock the north gate", lang="en-GB").intent == "unlock"


@pytest.mark.parametrize(
    "text",
    [
        "I'm going to, uh, stop the conveyor",
        "I don't want... the conveyor off",
        "stop the conveyor, but not yet",
    ],
)
def test_a_hesitation_or_an_afterthought_hides_no_refusal(shop, text):
    assert shop(text).intent == "other"


ITALIAN = {
    "light.on": ["accendi la luce", "accendi la lampada", "luce accesa", "puoi accendere la luce"],
    "weather.get": ["che tempo fa", "piove oggi", "farà freddo domani", "com'è il meteo"],
}


def test_with_no_pack_an_action_is_not_done_against_the_speakers_word():
    examples = [labelled(text, intent) for intent, texts in ITALIAN.items() for text in texts]
    settings = 'language = "it"\n[intents."light.on"]\naction = true\n'
    feature = fullcount.load(intent_folder(settings=settings, examples=examples))
    assert feature("accendi la luce per favore").intent == "light.on"
    assert feature("non accendere la luce").output["declined"]["reason"] == "negated"


def test_a_language_whose_negations_are_unknown_gets_answers_but_no_action():
    feature = fullcount.load(intent_folder(settings='[intents."light.on"]\naction = true\n'))
    assert feature("turn on the light", lang="tlh").output["declined"]["reason"] == "language"
    assert feature("will it rain", lang="tlh").intent == "weather.get"


@pytest.mark.parametrize(
    ("lang", "intent"), [("fi", "light.on"), ("fi_FI", "light.on"), ("fil", "weather.get")]
)
def test_a_translator_serves_its_language_and_no_longer_code(lang, intent):
    folder = intent_folder(settings='[translators.fi]\nto_english = "words.py:english"\n')
    (folder / "words.py").write_text("def english(text):\n    return 'turn on the light'\n")
    assert fullcount.load(folder)("will it rain", lang=lang).intent == intent
