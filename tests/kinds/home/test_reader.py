"""The learned reader takes wording that no list has, and never guesses at what must be exact."""

import sys

import pytest
from support.features import ROOT

from fullcount.kinds.home import costs, network, ranking
from fullcount.kinds.home.frame import Action, DeclinedError, Frame, Step
from fullcount.kinds.home.plan import Plan
from fullcount.kinds.home.ranking import Reading
from fullcount.kinds.home.selection import Selection


def changes(home, text, lang="en", area="den"):
    output = home(text, lang=lang, area=area).output
    calls = output.get("pending") or output["calls"]
    return [(c["intent"][4:], *c["slots"].values()) for c in calls if "Get" not in c["intent"]]


@pytest.mark.parametrize(
    ("lang", "text", "change"),
    [
        ("en", "make it dark", ("TurnOff", "light.den")),
        ("en", "turn the lights down in the office", ("LightSet", 20, "light.desk")),
        ("en", "I would like to have the office a lot brighter", ("LightSet", 60, "light.desk")),
        ("en", "alter the luminosity in the office to twelve", ("LightSet", 12, "light.desk")),
        ("en", "make the light blue", ("LightSet", "blue", "light.den")),
        ("en", "whip me up an espresso", ("TurnOn", "switch.coffee")),
        ("en", "turn on the kitchin ceiling light", ("TurnOn", "light.kitchen_ceiling")),
        ("en", "turn the desk lamp of", ("TurnOff", "light.desk")),
        ("fr", "ferme le garage", ("TurnOff", "cover.garage")),
        ("fr", "plus de lumière", ("LightSet", 80, "light.den")),
        ("de", "ich hätte gern etwas weniger Licht", ("LightSet", 40, "light.den")),
        ("uk", "хочу трохи більше світла", ("LightSet", 80, "light.den")),
    ],
)
def test_wording_is_understood(home, lang, text, change):
    assert changes(home, text, lang) == [change]


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "dim the lights in the orangery"),
        ("en", "turn on the waffle maker"),
        ("en", "turn on lamp 7"),
        ("de", "mach das Licht im Taubenschlag aus"),
        ("es", "enciende la luz del palomar"),
        ("pl", "włącz światło w gołębniku"),
        ("zh-CN", "打开酒窖的灯"),
    ],
)
def test_a_thing_or_a_room_that_the_home_lacks_is_unknown(home, lang, text):
    assert home(text, lang=lang, area="den").output["declined"] == "unknown"


@pytest.mark.parametrize(
    "text",
    [
        "don't make it any brighter",
        "I don't want the lights off",
        "there is no need to resume the music",
        "it's not too dark in here",
        "the label reads: turn on the desk lamp",
        "turn on the desk lamp, no, better not",
        "brighten the den after supper",
        "turn the lights off at half past nine",
        "turn on the hall light at six",
        "dim the lights if nobody objects",
        "turn on the desk lamp and order a taxi",
        "lock the coffee machine",
        "clean the oven",
        "it would be reckless to turn on the oven",
        "tilt the den blind to 30 percent",
        "cancel all timers except the pasta timer",
        "the lights are on in the kitchen",
        "so the results are a bit lower than last week",
    ],
)
def test_what_nothing_takes_stops_the_command(home, text):
    assert changes(home, text) == []


def test_a_bare_cancel_does_nothing_to_the_last_thing(home):
    home("turn on the desk lamp", conversation="c")
    assert not any(call["targets"] for call in home("cancel", conversation="c").output["calls"])


@pytest.mark.parametrize("text", ["unseal the garage door", "disengage the back door"])
def test_a_learned_reading_alone_opens_no_door(home, text):
    assert changes(home, text) == []


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("close the den blind 80 percent", 20),
        ("close the den blind to 80 percent", 80),
        ("set the den blind to 70 percent closed", 30),
        ("open the den blind a quarter of the way", 25),
        ("lower the den blind by 10 percent", 50),
    ],
)
def test_a_share_of_closing_counts_from_the_open_end(home, text, position):
    assert changes(home, text) == [("SetPosition", position, "cover.den_blind")]


def test_a_number_is_never_split_between_a_name_and_a_value(home):
    home.set_home({"entities": [{"id": f"light.s{n}", "name": f"Spot {n}"} for n in (1, 2)]})
    assert home("set spot 20 percent").output["declined"] == "ambiguous"


def test_each_of_two_commands_keeps_its_own_verb(home):
    assert changes(home, "turn on the desk lamp and open the garage") == [
        ("TurnOn", "light.desk"),
        ("TurnOn", "cover.garage"),
    ]


def reading(intent, cost):
    return Reading([Plan(Frame(Action()), Selection(), [Step(intent)])], cost=cost)


def test_the_cheapest_reading_wins_and_those_that_agree_count_together():
    nothing = Reading(declined=DeclinedError("not_a_command", ""), cost=1.0)
    assert ranking.best([reading("A", 1.4), nothing]).declined
    assert ranking.best([reading("A", 1.4), reading("A", 1.4), nothing]).plans


def test_a_tie_asks():
    tied = ranking.best([reading("A", 1.0), reading("B", 1.0 + costs.load().tie / 2)])
    assert (tied.plans, tied.declined.declined) == ((), "ambiguous")


def test_the_fitted_files_stay_small():
    assert network.FILE.stat().st_size + costs.FILE.stat().st_size < 10_000_000


def test_every_packs_wording_still_gives_examples(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "training")
    monkeypatch.delitem(sys.modules, "examples", raising=False)
    import examples

    for code in (path.stem for path in (ROOT / "training" / "wording").iterdir()):
        maker = examples.Maker(code)
        made = [maker.example(maker.in_context(maker.worded())) for _ in range(40)]
        assert sum(one is not None for one in made) > 30


@pytest.mark.parametrize(
    ("lang", "text"), [("es", "apaga la luz luego"), ("uk", "вимкни світло потім")]
)
def test_a_joint_with_nothing_after_it_puts_the_command_off(home, lang, text):
    assert changes(home, text, lang) == []


def test_an_exception_within_the_speakers_room_does_not_widen_it_to_the_house(home):
    text = "turn off the lights except the floor lamp"
    assert changes(home, text, area="living") == [("TurnOff", "light.living_ceiling")]


def test_tomorrows_weather_is_not_answered_with_todays(home):
    reply = home("what's the weather tomorrow").output["reply"]
    assert reply == "Tomorrow: I cannot see a forecast."


@pytest.mark.parametrize("text", ["?", "\ud800", "", " , "])
def test_a_text_with_no_words_is_no_command(home, text):
    assert home(text).output["declined"] == "not_a_command"


@pytest.mark.parametrize("name", ["Mister", "Tuesday Thing", "Meeting", "Email", "Radio Four"])
def test_a_plain_order_reaches_a_thing_of_any_name(home, name):
    home.set_home(
        {"entities": [{"id": "switch.a", "name": name}, {"id": "light.b", "name": "Lamp"}]}
    )
    assert changes(home, f"turn on the {name}") == [("TurnOn", "switch.a")]
    assert changes(home, f"switch the {name} off") == [("TurnOff", "switch.a")]


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "remember to turn off the desk lamp"),
        ("en", "there is no need to a bit dimmer"),
        ("en", "neighbour's blinds down please"),
        ("fr", "pense à éteindre la lumière"),
        ("fr", "ouvre plus le garage"),
        ("fr", "éteins plus la lumière"),
        ("de", "mach die Fahrradlampe aus"),
        ("pl", "zgaś światło u szwagra"),
        ("en", "set the desk lamp to 20 percent and set it to 80 percent"),
    ],
)
def test_a_reminder_a_bare_negation_or_a_stranger_changes_nothing(home, lang, text):
    assert changes(home, text, lang) == []


@pytest.mark.parametrize(
    ("lang", "text", "change"),
    [
        ("de", "ich möchte blaue Beleuchtung", ("LightSet", "blue", "light.den")),
        ("es", "pon las luces rojas", ("LightSet", "red", "light.den")),
        ("en", "dim the lights a little more", ("LightSet", 40, "light.den")),
        ("en", "the light is low can you turn it up", ("LightSet", 80, "light.den")),
        ("en", "keep the desk lamp at 15 percent", ("LightSet", 15, "light.desk")),
    ],
)
def test_a_word_counts_for_what_it_does_in_its_sentence(home, lang, text, change):
    assert changes(home, text, lang) == [change]


def test_turning_down_another_thing_does_not_widen_the_target_to_the_house(home):
    assert changes(home, "not the coffee machine, turn off the lights") == [
        ("TurnOff", "light.den")
    ]


def test_more_after_a_change_is_more_of_that_change(home):
    home("dim the desk lamp", conversation="c")
    assert home("more", conversation="c").output["calls"][0]["slots"]["brightness"] == 20


def test_a_rooms_name_is_never_taken_for_the_speakers_room(home):
    home.set_home(
        {
            "areas": [{"id": "den", "name": "Estudio"}, {"id": "living", "name": "Sala"}],
            "entities": [
                {"id": f"light.{a}", "name": "Foco", "area": a} for a in ("den", "living")
            ],
        }
    )
    assert changes(home, "apaga las luces de la sala", "es") == [("TurnOff", "light.living")]


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "I set the thermostat to 20"),
        ("en", "I shut the den blind"),
        ("en", "the music was too loud"),
        ("de", "Oma stellt die Heizung auf 22"),
        ("es", "puse el termostato a 20"),
        ("fr", "la musique était trop forte"),
        ("nl", "de muziek stond te hard"),
        ("pl", "ustawiłem termostat na 20"),
        ("pl", "dzisiaj jest gorąco"),
        ("pl", "czas spać"),
        ("ru", "сосед делает музыку громче"),
        ("uk", "сьогодні так холодно"),
        ("zh-CN", "今天好热"),
    ],
)
def test_a_report_or_a_remark_is_no_order(home, lang, text):
    assert changes(home, text, lang) == []


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "the music was too loud, turn it down"),
        ("de", "es war so dunkel, Licht an"),
        ("pl", "światło na biało"),
        ("ru", "музыка играет слишком громко"),
    ],
)
def test_an_order_beside_a_report_or_a_complaint_about_the_present_is_done(home, lang, text):
    assert changes(home, text, lang)


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("es", "pon la freidora"),
        ("fr", "lance la friteuse"),
        ("ru", "включи осушитель"),
        ("ru", "ноутбук погромче"),
        ("pl", "ścisz Xboxa"),
    ],
)
def test_an_appliance_that_the_home_lacks_is_neither_a_song_nor_its_speaker(home, lang, text):
    assert changes(home, text, lang, area="kitchen") == []


def test_a_verb_that_also_switches_on_plays_what_is_surely_music(home):
    wanted = [("MediaSearchAndPlay", "джаз", "media_player.kitchen")]
    assert changes(home, "включи джаз", "ru", area="kitchen") == wanted


def test_every_player_that_plays_is_paused_and_the_speakers_room_can_be_left_out(home, written):
    for one in written["entities"]:
        one["state"] = "playing" if one["id"].startswith("media_player") else one.get("state")
    home.set_home(written)
    assert len(changes(home, "pause", area=None)) > 1
    assert ("TurnOff", "light.den") not in (done := changes(home, "all lights off except here"))
    assert done
