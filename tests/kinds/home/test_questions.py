"""Questions about an untidy house, what is passed on, and what is meant where nothing is named."""

import json
import random
import re
import tomllib
from datetime import date, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from support.untidy_house import untidy_house

import fullcount
from fullcount.commands import lexicon
from fullcount.commands.tagging import Tagged
from fullcount.core.errors import InputError
from fullcount.core.home import Home
from fullcount.kinds.home import expected, from_house
from fullcount.kinds.home.names import HouseNames
from fullcount.kinds.home.questions import periods
from fullcount.language import pack

AGENT = 'fallback_agent = "conversation.other"\n'


@pytest.fixture
def house(folder, monkeypatch):
    """Loads the untidy house, with these settings and with these entities changed or added."""
    monkeypatch.delenv("FULLCOUNT_DOOR_CODE", raising=False)

    def load(language="en", settings="", **changed):
        home = untidy_house(language)
        known = {one["id"]: one for one in home["entities"]}
        for name, entity in changed.items():
            id_ = name.replace("_", ".", 1) if "id" not in entity else entity["id"]
            known[id_] = known.get(id_, {"id": id_}) | entity
        head = f'kind = "home"\nlanguage = "{language}"\nmodel = "none"\n'
        (folder / "feature.toml").write_text(head + settings)
        (folder / "home.json").write_text(json.dumps(home | {"entities": [*known.values()]}))
        return fullcount.load(folder)

    return load


# Each question, with the words that its reply has and, after a "!", those that it lacks.
ASKED = {
    "en": """
        is the front door open | no, closed
        are the doors locked | no, Back Door, !Front Door
        which doors aren't locked | Back Door, !Front Door
        did I forget to lock the back door | unlocked, !yes, !no
        is the kitchen window open or closed | closed, !yes, !no
        is the house secure | no, Bedroom Window, Back Door
        how many lights are on | 3, Living Room Ceiling Light, Porch Light is not responding
        which lights are off | Desk Lamp, !Floor Lamp
        how many blinds are down | 0, !1
        how many lights are dimmed right down | !8
        coffee machine, is it on or off | off
        is Tom at home or at work | Work, !Desk Lamp
        what's the forecast for the day after tomorrow | sunny, !rainy
        what is the wind speed | 14
        is only the floor lamp on | !yes
        is the office blind fully open | 60, !yes
        are more than 5 lights on | !yes
        is anything on upstairs | yes, Ceiling Fan, !Office Speaker
        is the attic light on | cannot find
        is the blue lamp on | cannot find
        is the washing done | no, running, !Plug
        are the dishes done | yes, finished
        how long is left on the washing machine | 37 min
        how much power are we using | 1260, !480
        how much electricity have we used today | 8.4
        how much energy did we use yesterday | only know, !8.4
        who unlocked the back door | only know
        what's the temperature outside | 6.5
        how warm is the kitchen | cannot find, !4.2
        how cold is the fridge | 4.2
        how warm is it in the living room | 19.5, !21
        what's the thermostat set to | 21, !19.5
        is the AC on | no
        which room is the warmest | Office, !Bedroom
        is the office above 22 degrees | yes, 23.1
        what's the temperature and humidity in the bathroom | 20.4, 71, !19.5
        how much charge does the vacuum have | 86
        which batteries are low | Front Door, !Dusty
        is anyone in the hallway | yes, Motion
        are there any leaks | no, dry
        who's home | Anna, !Tom, !Mia
        is everyone home | no, Tom, Mia, !Anna
        is Tom at work | yes
        is Tom's desk lamp on | cannot find, !Work
        what's playing | Blue in Green, Miles Davis
        what's on the shopping list | milk, eggs, light bulbs, !bread, !gutter
        do we need a light bulb | yes, light bulbs
        is bread on the shopping list | no, checked off
        is cheese on the shopping list | no, cheese
        what's on my holiday list | cannot find
        is it raining | no, cloudy
        will it rain tomorrow | yes, rainy, 11, !cloudy
        what's the weather in twenty days | !yes
        what's on the calendar tomorrow | Dentist, 9:30, Football practice, !birthday
        anything on tomorrow evening | Football practice, !Dentist
        what do I have today | no events
        what time is football practice | 18:15, !Dentist
        when is the vet appointment | cannot find
        what did I have yesterday | can only see
        will the back door be locked | !yes, !no
        will the kitchen lights turn off | !yes, !no
        do I need to lock the front door | locked, !yes
        does the back door need to be locked | unlocked, !no
        is the music off | no, playing
        is nobody home | Anna, !Tom
        has Anna left home | home, !yes
        is the leak sensor ok | dry, !no
        is the office at least 23.1 degrees | 23.1, !no
        is the bathroom above 30 | !yes
        how hot is Mars | cannot find
        did you remove eggs from the list | eggs, !yes
        did I delete eggs from the shopping list | eggs, !yes
        do we have eggs | !yes
        anything other than eggs on the shopping list | milk
        anything tomorrow except the dentist | Football practice
        when does the dentist end | 9:30 to
        will it rain at Christmas | !yes, !no
        is it going to stop raining | !yes, !no
        will it rain in two weeks | not understand
        will it rain next year | not understand
        what's on a week from tomorrow | not understand
        what's the date on the Friday after next | not understand
        what's on in three days | birthday, !Dentist, !cloudy
        what was on last Friday | can only see
        how bright is the sun | not understand
        how hot is the sun | not understand
        is the back door shut and locked | no, unlocked
        is anything low | Front Door
        what time is it and is the front door locked | It is, yes, locked
        bing up my shopping list | milk, eggs, !bing
        set an alarm for 7 | cannot, timer
        remind me to call mum tomorrow | cannot, list
        turn on the fan for twenty minutes | length of time, now
        turn off the lights at 10 pm | cannot wait, delay
    """,
    "de": """
        Sind alle Fenster zu? | nein, Schlafzimmerfenster, !Küchenfenster
        Ist die Wäsche fertig? | nein, in Betrieb
        Auf wie viel Grad steht das Thermostat? | 21, !19.5
        Was läuft gerade in der Küche? | Blue in Green
        Was fehlt noch auf dem Einkaufszettel? | Milch, !Brot
        stehen Äpfel schon auf der Einkaufsliste | nein
        Fehlt Eier auf der Einkaufsliste | Eier
        Fehlt Käse auf der Einkaufsliste | Käse
        erzähle mir von der Einkaufsliste | Milch, !nein
        Wird es morgen schön am Strand? | nicht verstanden
        Regnet es morgen? | ja, Regen
        Regnet es in zwei Wochen? | nicht verstanden
        Muss ich die Haustür abschließen | !ja, !nein
        Wann ist der Zahnarzttermin? | 9:30, !Fußballtraining
    """,
    "uk": """
        Скільки вікон відчинено? | 1, Вікно в спальні
        Скільки градусів надворі? | 6.5
        Кого немає вдома? | Тарас, Марійка, !Анна
        Чи є молоко у списку покупок? | так, молоко
        що в мене сьогодні в календарі | немає, !Футбол
        Які плани на завтра? | Стоматолог, Футбол
    """,
    "zh": """
        有没有门没锁 | 后门, !前门
        洗衣机还要多久 | 37
        家里现在的功率是多少 | 1260, !480
        明天会下雨吗 | 是, 11
        告诉我广州的天气 | 没听懂
        成都现在几点 | 没听懂
        前门要不要锁 | 前门, !是
        购物清单上有什么 | 牛奶, !面包
    """,
}


@pytest.mark.parametrize("language", ASKED)
def test_a_question_gets_its_answer_and_changes_nothing(house, language):
    home, faults = house(language), []
    for line in ASKED[language].strip().splitlines():
        text, words = line.strip().split(" | ")
        wanted = {
            "reply_has": [one for one in words.split(", ") if one[0] != "!"],
            "reply_lacks": [one[1:] for one in words.split(", ") if one[0] == "!"],
        }
        output = home(text).output
        faults += [
            (text, output["reply"], f) for f in expected.reply_faults(wanted, output["reply"])
        ]
        assert all("Get" in call["intent"] for call in output["calls"]), text
    assert not faults


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        ("es", ["¿quién está en casa?", "¿va a llover mañana?", "¿qué hay en la lista?"]),
        (
            "fr",
            ["qui est à la maison ?", "va-t-il pleuvoir demain ?", "qu'y a-t-il sur la liste ?"],
        ),
        ("nl", ["wie is er thuis?", "gaat het morgen regenen?", "wat staat er op de lijst?"]),
        ("pl", ["kto jest w domu?", "czy jutro będzie padać?", "co jest na liście?"]),
        ("ru", ["кто сейчас дома?", "завтра будет дождь?", "что в списке?"]),
    ],
)
def test_every_pack_answers_in_its_own_words(house, lang, texts):
    home, replies = house(), pack.with_file("home.toml", lang).home.replies
    people, rain, items = (home(text, lang=lang).output["reply"] for text in texts)
    assert ("Anna" in people, "Tom" in people, "milk" in items) == (True, False, True)
    assert rain.startswith(f"{replies['yes']} {replies['tomorrow'].capitalize()}")


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "what was the date last Friday"),
        ("de", "welches Datum war letzten Freitag"),
        ("es", "qué fecha fue el viernes pasado"),
        ("fr", "quelle était la date vendredi dernier"),
        ("nl", "welke datum was het afgelopen vrijdag"),
        ("pl", "jaka była data w zeszły piątek"),
        ("ru", "какая дата была в прошлую пятницу"),
        ("uk", "яка дата була в минулу п'ятницю"),
        ("zh", "上周五是几号"),
    ],
)
def test_last_friday_is_over_in_every_language(lang, text):
    spans = Tagged(text, HouseNames(Home(), lexicon.of(lang)).asking).spans
    assert periods.of(spans, date(2027, 1, 12))[:2] == (date(2027, 1, 8),) * 2


def test_every_pack_has_every_sentence_of_an_answer():
    english = [*pack.default().home.replies]
    for one in pack.having("questions.toml").values():
        assert {*english[english.index("yes") :]} <= {*one.home.replies}, one.code


def test_a_yes_or_a_no_is_true_whatever_the_states(house):
    home, written, chance = house(), untidy_house(), random.Random(0)
    windows = [one for one in written["entities"] if one["device_class"] == "window"]
    for _ in range(40):
        for one in windows:
            one["state"] = chance.choice(["on", "off", "off", "off", "unavailable", None])
        home.set_home(written)
        states = [one["state"] for one in windows]
        some, every = (
            home(text).output["reply"]
            for text in ("is any window open", "are all the windows closed")
        )
        is_shut = set(states) == {"off"}
        assert (some.startswith("Yes"), some.startswith("No")) == ("on" in states, is_shut)
        assert every.startswith("Yes") == is_shut
        for one in windows:
            assert (one["name"] in some) == (one["name"] in every) == (one["state"] != "off")


def test_what_plays_in_the_speakers_room_comes_first(house):
    tv = {"id": "media_player.tv", "state": "playing", "attributes": {"media_title": "Bluey"}}
    home = house(tv=tv)
    replies = [home("what's playing", area=area).output["reply"] for area in ("living", "bath")]
    assert [("Bluey" in one, "Miles" in one) for one in replies] == [(True, False), (True, True)]


def test_days_are_those_of_the_homes_own_clock(house):
    zone = ZoneInfo(untidy_house()["time_zone"])
    midnight = datetime.now(zone).replace(hour=0, minute=0) + timedelta(1)
    start, end = ((midnight + timedelta(minutes=m)).astimezone(ZoneInfo("UTC")) for m in (5, 65))
    events = [{"summary": "Ferry", "start": str(start), "end": str(end)}, {"start": "soon"}, 7]
    home = house(calendar_family={"attributes": {"events": events}})
    assert home("what's on tomorrow").output["reply"] == "Tomorrow: Ferry at 0:05."
    assert "Ferry" not in home("what's on the calendar today").output["reply"]


def test_what_cannot_be_read_gets_no_denial(house):
    tomorrow = str(datetime.now(ZoneInfo(untidy_house()["time_zone"])).date() + timedelta(1))
    sky = next(one for one in untidy_house()["entities"] if one["id"].startswith("weather."))
    sky["attributes"] = {"forecast": [{"datetime": tomorrow, "condition": "drizzle"}]}
    home = house(sky=sky, calendar_family={"attributes": {"events": [{"start": "soon"}]}})
    assert home("what's on tomorrow").output["reply"].startswith("I cannot see what is in")
    assert home("will it rain tomorrow").output["reply"] == "Tomorrow: drizzle."


def test_what_was_not_fetched_is_not_called_empty(house):
    home = house(**{one: {"attributes": {}} for one in ("todo_shopping", "calendar_family")})
    for text in ("what's on the shopping list", "is milk on the shopping list", "what's on today"):
        assert home(text).output["reply"].startswith("I cannot see what is in")


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        (["is the front door locked", "what about the back door"], "No. Back Door is unlocked."),
        (["how warm is the office", "and the bedroom?"], "17.8"),
        (["what's the weather today", "and tomorrow?"], "Tomorrow: rainy"),
        (["are all the doors locked", "lock it"], "Locking Back Door."),
        (["is the ceiling light on", "turn it off"], "Which one"),
    ],
)
def test_the_next_turn_follows_from_an_answer(house, texts, said):
    home = house()
    assert said in [home(text, conversation="c").output["reply"] for text in texts][-1]


def test_only_what_is_surely_not_about_the_house_is_passed_on(house, monkeypatch):
    general = ["who is the president of France", "what's the weather in Paris", "tell me a joke"]
    own = [
        *("don't turn on the lights", "turn on the sauna", "how do I descale the coffee machine"),
        *("is the sauna on", "set an alarm for 7", "I cannot find Dusty", "much louder than that"),
    ]
    assert not any("pass_on" in house()(text).output for text in general)
    home = house(settings=AGENT)
    for text in general:
        output = home(text).output
        assert (output["declined"], output["pass_on"]) == ("not_a_command", True)
    assert [text for text in own if "pass_on" in home(text).output] == []
    monkeypatch.setenv("FULLCOUNT_DOOR_CODE", "1066")
    assert "pass_on" not in home("what happened in 1066").output


def test_the_usual_thing_is_meant_only_where_nothing_else_tells(house):
    def reached(text, **more):
        return [one for call in home(text, **more).output["calls"] for one in call["targets"]]

    home = house()
    assert [reached(text) for text in ("add jam to the list", "set the temperature to 22")] == [
        [],
        [],
    ]
    usual = 'speaker = "media_player.office"\nthermostat = "climate.house"\nlist = "todo.shopping"'
    home = house(settings=f"[usual]\n{usual}\n")
    assert reached("add jam to the list") == reached("what's on my list") == ["todo.shopping"]
    assert reached("set the temperature to 22") == ["climate.house"]
    assert reached("set the temperature to 22", area="bath") == ["climate.bath"]
    assert reached("play some jazz") == ["media_player.office"]
    assert reached("play some jazz", area="kitchen") == reached("pause") == ["media_player.kitchen"]


def test_a_new_feature_proposes_the_usual_things_and_each_line_works_once_it_is_chosen(folder):
    house = SimpleNamespace(snapshot=untidy_house, unseen=[])
    files = from_house.files(house, {"feature.toml": (folder / "feature.toml").read_text()}, [])
    assert tomllib.loads(files["feature.toml"])["usual"] == {}
    chosen = re.sub(r"(?m)^# (?=\w+ = )", "", files["feature.toml"])
    assert tomllib.loads(chosen)["usual"] == {
        "speaker": "media_player.kitchen",
        "thermostat": "climate.house",
        "list": "todo.shopping",
    }
    for name, text in (files | {"feature.toml": chosen}).items():
        (folder / name).write_text(text, encoding="utf-8")
    (call,) = fullcount.load(folder)("add jam to the list").output["calls"]
    assert call["targets"] == ["todo.shopping"]


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        (
            '[usual]\nlist = "light.hall"',
            r"feature\.toml:5: the usual list must be the id of a todo",
        ),
        ('fallback_agent = "ollama"', r"feature\.toml:4: .*conversation\.ollama"),
    ],
)
def test_a_setting_that_names_the_wrong_sort_of_thing_is_refused(house, settings, problem):
    with pytest.raises(InputError, match=problem):
        house(settings=settings)


@pytest.mark.parametrize(
    ("names", "question"),
    [
        (["Zed Heater", "Zed Heater"], "Zed Heater 1 or Zed Heater 2"),
        (["Zed Heater", "zed-heater"], "Zed Heater 1 or zed-heater 2"),
        (["Zed Heater Two", "Zed Heater 2"], "Zed Heater Two 1 or Zed Heater 2 2"),
    ],
)
def test_no_two_choices_sound_the_same_and_either_can_be_picked(house, names, question):
    plugs = {f"switch_z{n}": {"name": name, "area": "hall"} for n, name in enumerate(names)}
    home = house(**plugs)
    assert home("turn on the zed", conversation="c").output["reply"] == f"Which one: {question}?"
    assert home("number 2", conversation="c").output["calls"][0]["targets"] == ["switch.z1"]
