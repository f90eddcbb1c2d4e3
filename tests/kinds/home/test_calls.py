"""What a program gets from a home feature."""

import asyncio
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.features import ROOT

from fullcount import FullcountError
from fullcount.commands import lexicon
from fullcount.kinds.home import conversations
from fullcount.kinds.home.conversations import Conversations, Turn
from fullcount.language import pack

CASES = (ROOT / "examples" / "house" / "cases.jsonl").read_text(encoding="utf-8").splitlines()
WORDS = sorted({word for line in CASES for word in json.loads(line)["text"].split()})


def done(outcome):
    return [
        (c["intent"], t)
        for c in outcome.output.get("pending") or outcome.output["calls"]
        for t in c["targets"]
    ]


def test_the_output_is_what_home_assistant_should_be_sent(home):
    assert home("lights off in here", lang="en", area="den", conversation="c1").output == {
        "calls": [
            {
                "intent": "HassTurnOff",
                "slots": {"name": "light.den"},
                "targets": ["light.den"],
            }
        ],
        "reply": "Turned off the lights in the den.",
        "declined": None,
    }
    (call,) = asyncio.run(home.acall("big lamp to 40%", area="Kitchen")).output["calls"]
    assert call["slots"] == {"name": "light.den", "brightness": 40}


def test_an_ambiguous_target_is_asked_about_within_its_own_conversation(home):
    asked = home("turn on the ceiling light", conversation="a").output
    assert (asked["declined"], asked["calls"]) == ("ambiguous", [])
    assert asked["reply"] == "Which one: Kitchen or Living Room?"
    assert not done(home("the kitchen", conversation="b"))
    assert done(home("the kitchen", conversation="a")) == [("HassTurnOn", "light.kitchen_ceiling")]


def test_conversations_are_bounded_in_time_and_number():
    now = [0.0]
    kept, turn = Conversations(lambda: now[0]), Turn([], ["light.den"])
    for number in range(conversations.MOST + 1):
        kept.keep(f"c{number}", turn)
    assert (kept.take("c0"), kept.take("c1")) == (None, turn)
    now[0] = conversations.KEPT_S + 1
    assert kept.take("c2") is None


def test_a_new_home_holds_from_the_next_call(home, written):
    assert home("turn on the lava lamp").output["declined"] == "unknown"
    home("turn on the desk lamp", conversation="c")
    home.set_home({"entities": [{"id": "light.lava", "name": "Lava Lamp", "area": None}]})
    assert done(home("turn on the lava lamp")) == [("HassTurnOn", "light.lava")]
    assert not done(home("turn it off", conversation="c"))


def test_what_depends_on_a_state_is_declined_when_states_are_unknown(home, written):
    texts = ("stop the music", "make the desk lamp a bit dimmer", "turn off the fan")
    assert all(done(home(text)) for text in texts)
    blank = [entity | {"state": None, "attributes": {}} for entity in written["entities"]]
    home.set_home(written | {"entities": blank})
    assert not any(done(home(text)) for text in texts)
    assert done(home("turn off the desk lamp")) == [("HassTurnOff", "light.desk")]


def test_everything_leaves_out_the_oven_and_the_door(home):
    domains = {t.partition(".")[0] for _, t in done(home("turn off everything in the kitchen"))}
    assert domains == {"light", "media_player"}


@pytest.mark.parametrize(
    "text",
    ["turn off the back door", "open the garrage door", "unlock the doors", "unlock it", "open up"],
)
def test_nothing_is_unlocked_or_opened_on_a_guess(home, text):
    assert not done(home(text))


def test_the_second_half_of_a_question_is_no_order(home):
    assert {intent for intent, _ in done(home("is the desk lamp on and the oven off"))} == {
        "HassGetState"
    }


def test_a_negation_is_never_read_as_part_of_a_name(home):
    home.set_home({"entities": [{"id": "cover.a", "name": "Гаражні ворота"}]})
    assert done(home("відчини гаражні ворота", lang="uk"))
    assert not done(home("гараж не відчиняй", lang="uk"))


def test_a_delayed_command_is_left_with_a_timer(home):
    (call,) = home("turn off the desk lamp in ten minutes").output["calls"]
    assert call["slots"] == {"minutes": 10, "conversation_command": "turn off the desk lamp"}
    assert not home("turn off the zeppelin in ten minutes").output["calls"]


def test_a_language_with_no_pack_is_read_and_answered_by_its_templates(home):
    output = home("accendi Desk Lamp", lang="it").output
    assert output["calls"][0]["slots"] == {"name": "light.desk"}
    assert "acces" in output["reply"].lower()


@pytest.mark.parametrize("code", pack.having("home.toml"))
def test_every_packs_replies_can_be_filled_in(code):
    import datetime

    values = dict.fromkeys(
        [
            "what",
            "item",
            "place",
            "state",
            "choices",
            "first",
            "last",
            "count",
            "low",
            "high",
            "setting",
            *("title", "artist", "items", "words", "time", "day", "chance"),
            *("weekday", "month", "date", "year"),
        ],
        "",
    )
    replies = lexicon.of(code).wording.replies
    # Without a reply for an intent or a group, a pack says "done" or the names.
    english = pack.default().home.replies.keys() - {"started"}
    assert replies.keys() >= {key for key in english if not key.startswith(("Hass", "fan_"))}
    assert all(one.format(**values, now=datetime.datetime.now()) for one in replies.values())


@settings(max_examples=300, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=7).map(" ".join),
    st.sampled_from(["en", "en", "en", "de", "uk", "zh-CN"]),
)
def test_any_text_gets_a_reply_and_each_call_names_its_target(home, written, text, lang):
    output = home(text, lang=lang, area="kitchen", conversation="c").output
    assert output["reply"]
    assert bool(output["calls"]) != bool(output["declined"])
    for call in output["calls"]:
        assert set(call["targets"]) <= {entity["id"] for entity in written["entities"]}
        if call["targets"]:
            assert [call["slots"]["name"]] == call["targets"]


@pytest.mark.parametrize(
    ("home_", "problem"),
    [
        ([], "a mapping"),
        ({"entitys": []}, 'did you mean "entities"'),
        ({"entities": [{"id": "lamp", "name": "Lamp"}]}, "light.den"),
        ({"entities": [{"id": "light.a"}]}, '"name" must be text'),
        ({"entities": [{"id": "light.a", "name": "A", "area": "den"}]}, 'no area has the id "den"'),
        ({"entities": [{"id": "light.a", "name": "A", "aliases": "b"}]}, "list of names"),
        ({"areas": [{"id": "a", "name": "A"}] * 2}, "two areas"),
    ],
)
def test_a_bad_home_is_refused_and_the_old_one_stays(home, home_, problem):
    with pytest.raises(FullcountError, match=problem):
        home.set_home(home_)
    assert done(home("desk lamp off"))


@pytest.mark.parametrize("answer", ["kitchen", "in the kitchen"])
def test_a_room_given_in_answer_means_what_it_means_in_an_order(home, answer):
    assert home("turn on the light", conversation="c").output["declined"] == "ambiguous"
    calls = home(answer, conversation="c").output["calls"]
    assert sorted(call["targets"] for call in calls) == [
        ["light.counter"],
        ["light.kitchen_ceiling"],
    ]
