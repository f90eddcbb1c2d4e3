"""What holds in every language that has a pack, on the example's homes."""

import json

import pytest
from support.features import ROOT

from fullcount.commands import lexicon
from fullcount.commands.tagging import Span
from fullcount.commands.target import Term
from fullcount.core.home import Home
from fullcount.kinds.home import intents, network
from fullcount.kinds.home.names import HouseNames


@pytest.fixture
def said(home):
    """The last text's calls, each as its intent, its targets and its own values."""

    def last(lang, *texts):
        path = ROOT / "examples" / "house" / "homes" / f"{lang}.json"
        home.set_home(json.loads(path.read_text(encoding="utf-8")))
        *_, outcome = (home(text, lang=lang, conversation="c") for text in texts)
        return [
            (call["intent"], *call["targets"], *call["slots"].keys() & {"minutes", "search_query"})
            for call in outcome.output.get("pending") or outcome.output["calls"]
        ]

    return last


def test_an_accent_tells_two_of_a_packs_words_apart_and_is_otherwise_optional(said):
    assert said("fr", "ferme le garage") == [("HassTurnOff", "cover.garage")]
    assert said("fr", "le garage est bien fermé ?") == [("HassGetState", "cover.garage")]
    assert said("fr", "eteins donc la tele") == [("HassTurnOff", "media_player.tv")]


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("es", "pon el lavavajillas"),
        ("fr", "démarre le lave-linge"),
        ("ru", "поставь гирлянду на десять процентов"),
    ],
)
def test_what_the_home_lacks_is_not_taken_for_a_song(said, lang, text):
    assert said(lang, text) == []


def test_to_put_a_thing_is_to_turn_it_on_whatever_was_asked_before(said):
    assert said("es", "apaga el flexo", "ponme la cafetera") == [("HassTurnOn", "switch.coffee")]
    assert said("es", "ponme el flexo al 30") == [("HassLightSet", "light.desk")]
    assert said("es", "ponme la puerta del garaje") == []


def test_one_word_for_stronger_serves_a_player_and_a_fan(said):
    assert said("fr", "plus fort") == [("HassSetVolumeRelative", "media_player.spk")]
    assert said("fr", "le ventilateur plus fort") == [("HassFanSetSpeed", "fan.fan")]


def test_an_adjective_of_names_is_also_a_direction(said):
    assert said("zh-CN", "电视声音大一点") == [("HassSetVolumeRelative", "media_player.tv")]


def test_more_time_needs_a_timer_in_the_last_turn(said):
    timer, more = "mets un minuteur de dix minutes", "rajoute trois minutes"
    assert said("fr", timer, more) == [("HassIncreaseTimer", "minutes")]
    assert said("fr", "allume la télé", more) == []
    assert said("fr", timer, "et la cuisine") == []


def test_a_reason_in_unknown_words_may_follow_an_order_that_opens_no_door(said):
    assert said("es", "enciende la cafetera que madrugamos") == [("HassTurnOn", "switch.coffee")]
    assert said("es", "abre la puerta del garaje que madrugamos") == []
    assert said("es", "enciende la luz, caseta grande") == []
    assert said("es", "enciende la cafetera, mañana madrugamos") == []


def test_a_verb_of_lighting_needs_only_a_place(said):
    assert said("fr", "tu peux allumer dans la cuisine") == [("HassTurnOn", "light.kitchen")]


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        ("en-US", ["open the garage, never mind"]),
        ("en-US", ["unlock the door, I'll do it myself"]),
        ("en-US", ["an open gate"]),
        ("es", ["enciende la cafetera, olvídalo"]),
        ("es", ["ya abre la puerta principal"]),
        ("es", ["abre la persiana", "y la puerta principal"]),
        ("fr", ["pour ouvrir le garage"]),
        ("pl", ["otworzyć drzwi wejściowe?"]),
        ("ru", ["мне открыть ворота"]),
        ("de", ["auf die Haustür"]),
        ("de", ["Haustür schon wieder auf"]),
        ("zh-CN", ["关闭车库门", "打开了"]),
        ("fr", ["le garage ouvre"]),
        ("es", ["la puerta del garaje abre"]),
        ("es", ["abrí la puerta del garaje"]),
    ],
)
def test_what_only_looks_like_an_order_opens_nothing(said, lang, texts):
    assert said(lang, *texts) == []


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en-US", "okay could you unlock the door for me?"),
        ("es", "oye ábreme la puerta principal ya"),
        ("de", "Haustür aufschließen"),
        ("de", "kannst du mal die Haustür aufschließen?"),
        ("ru", "открой мне входную дверь"),
        ("en-US", "can we unlock the door please"),
        ("en-US", "make sure the door is unlocked"),
        ("fr", "tu peux déverrouiller la porte d'entrée ?"),
        ("es", "abrí la puerta principal por favor"),
        ("zh-CN", "能解锁大门吗"),
    ],
)
def test_a_plain_order_unlocks(said, lang, text):
    assert [intent for intent, _ in said(lang, text)] == ["HassTurnOff"]


@pytest.mark.parametrize(
    ("lang", "wording", "harmless", "door"),
    [
        ("en-US", "can I {}", "close the garage", "open the garage"),
        ("en-US", "we should {}", "lock the door", "unlock the door"),
        ("en-US", "don't forget to {}", "lock the door", "unlock the door"),
        ("en-US", "the door should be {}", "locked", "unlocked"),
        ("de", "du kannst die Haustür {}", "abschließen", "aufschließen"),
        ("fr", "il faudrait {} le garage", "fermer", "ouvrir"),
        ("es", "hay que {} la puerta del garaje", "cerrar", "abrir"),
        ("nl", "mag ik de garagedeur {}", "sluiten", "openen"),
        ("pl", "trzeba {} bramę", "zamknąć", "otworzyć"),
        ("ru", "надо {} ворота", "закрыть", "открыть"),
        ("uk", "треба {} ворота", "зачинити", "відчинити"),
        ("zh-CN", "车库门可以{}", "关闭", "打开"),
    ],
)
def test_what_may_be_said_to_a_person_shuts_a_door_but_opens_none(
    said, lang, wording, harmless, door
):
    assert len(said(lang, wording.format(harmless))) == 1
    assert said(lang, wording.format(door)) == []


def test_a_door_that_stays_shut_for_its_wording_says_what_to_do(home):
    assert "ask me directly" in home("can I open the garage").output["reply"]


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "I like the lights dim"),
        ("en", "it's nice with the lights dim"),
        ("en", "I can't see with the lights off"),
        ("en", "I work better with the music off"),
        ("en", "I sleep with the fan on"),
        ("de", "ich mag das Licht gedimmt"),
        ("de", "ich schlafe mit Licht an"),
        ("zh", "灯灭了"),
        ("zh", "灯亮了"),
    ],
)
def test_a_things_state_inside_a_statement_is_no_order(home, lang, text):
    output = home(text, lang=lang, area="living").output
    assert (output["calls"], output["declined"]) == ([], "not_a_command")


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "I want the lights dim"),
        ("en", "I'm off to bed lights off"),
        ("en", "I'm tired, off with the lights"),
        ("en", "I left the lights on turn them off"),
        ("en", "I'm done with the tv, switch it off"),
        ("zh", "把灯灭了"),
    ],
)
def test_a_wish_or_an_order_beside_a_statement_is_one(home, lang, text):
    assert home(text, lang=lang, area="living").output["calls"]


@pytest.mark.parametrize("hesitation", [", uh, ", ", um... ", "... ", " er, "])
@pytest.mark.parametrize(
    ("lang", "start", "end"),
    [
        ("en", "I don't want", "the desk lamp on"),
        ("en", "I don't want you to", "turn off the tv"),
        ("en", "I wouldn't", "turn off the tv"),
        ("en", "I'm going to", "turn off the tv"),
        ("en", "turn off all the lights except", "the desk lamp"),
    ],
)
def test_to_hesitate_within_a_phrase_brings_no_other_action(home, lang, start, end, hesitation):
    fluent, halting = (home(start + gap + end, lang=lang).output for gap in (" ", hesitation))
    assert halting["calls"] in (fluent["calls"], [])


@pytest.mark.parametrize("text", ["turn on, uh, off the tv", "turn the desk lamp on, uh, off"])
def test_an_action_that_was_corrected_is_not_done(home, text):
    assert "HassTurnOn" not in [call["intent"] for call in home(text).output["calls"]]


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        ("en", ["turn off the other light"]),
        ("en", ["turn off all the other lights"]),
        ("en", ["turn off the lights in the other room"]),
        ("en", ["turn on the floor lamp", "turn off the lights in the other room"]),
        ("de", ["mach das Licht im anderen Zimmer aus"]),
        ("es", ["apaga la otra luz"]),
        ("fr", ["éteins l'autre lumière"]),
        ("en", ["turn off the lights in the next room"]),
        ("en", ["turn off the lights in another room"]),
        ("en", ["turn on the floor lamp", "turn off the remaining lights"]),
        ("fr", ["éteins le reste des lumières"]),
        ("zh", ["把其他的灯关了"]),
    ],
)
def test_other_lights_are_not_the_speakers_own(home, lang, texts):
    *_, last = (home(text, lang=lang, area="living", conversation="c") for text in texts)
    assert last.output["calls"] == []


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "stop switching off the lights"),
        ("en", "stop muting the tv"),
        ("de", "hör auf das Licht auszuschalten"),
        ("fr", "arrête d'éteindre la lumière"),
        ("nl", "hou op met het licht uitdoen"),
        ("zh", "停止关灯"),
        ("en", "I'm done with the lights, turn them down"),
        ("en", "turn off all the lights leaving the floor lamp"),
        ("en", "turn off every light that's not in the kitchen"),
        ("en", "turn down the music so I can hear the tv"),
        ("en", "turn off all the lights, the kitchen can stay"),
        ("en", "turn off the lights downstairs, I still need the kitchen"),
        ("en", "turn off all the lights, I need the light in the kitchen"),
        ("en", "turn off all the lights, mum is in the kitchen"),
        ("en", "I still need the kitchen, turn off all the lights"),
        ("en", "turn off the lights, the kitchen can stay"),
        ("en", "turn off the lights, I need the floor lamp"),
        ("en", "turn off the lights, mum is in the kitchen"),
        ("en", "turn on the lights, the baby is sleeping in the kitchen"),
        ("es", "apaga una de las luces"),
        ("nl", "doe een van de lampen uit"),
    ],
)
def test_what_the_speaker_wants_spared_is_not_changed(home, lang, text):
    assert home(text, lang=lang, area="living").output["calls"] == []


@pytest.mark.parametrize("afterthought", ["in the kitchen", "the kitchen ones", "just the kitchen"])
def test_a_place_alone_after_a_pause_narrows_the_order(home, afterthought):
    calls = home(f"turn off all the lights, {afterthought}", area="living").output["calls"]
    assert [call["targets"] for call in calls] == [["light.counter"], ["light.kitchen_ceiling"]]


@pytest.mark.parametrize(
    "text",
    [
        "I'm cooking in the kitchen, turn on the lights",
        "we're done in the kitchen, turn off the lights",
        "turn on the lights, the kitchen is dark",
    ],
)
def test_a_remark_before_an_order_or_a_complaint_says_where(home, text):
    calls = home(text, area="living").output["calls"]
    assert [call["targets"] for call in calls] == [["light.counter"], ["light.kitchen_ceiling"]]


@pytest.mark.parametrize("text", ["dim the lights, kitchen to 30%", "all lights, kitchen at 30%"])
def test_a_place_and_a_value_after_a_pause_are_part_of_the_order(home, text):
    calls = home(text, area="living").output["calls"]
    assert [call["targets"] for call in calls] == [["light.counter"], ["light.kitchen_ceiling"]]


@pytest.mark.parametrize(
    ("lang", "room", "text"),
    [
        ("en", "Room 2", "turn on the lights in the second room"),
        ("fr", "Salle de bain", "allume la lumière salle bain"),
        ("pl", "Pokój dla gości", "włącz światło w pokoju gości"),
    ],
)
def test_the_word_for_any_room_counts_beside_another_word_of_the_name(home, lang, room, text):
    light = {"id": "light.a", "name": "Zorp", "area": "a"}
    home.set_home({"areas": [{"id": "a", "name": room}], "entities": [light]})
    assert [call["targets"] for call in home(text, lang=lang).output["calls"]] == [["light.a"]]


@pytest.mark.parametrize("whose", ["her", "their", "that"])
def test_the_word_for_any_room_is_not_a_part_of_the_living_rooms_name(home, whose):
    assert home(f"turn off the light in {whose} room", area="den").output["declined"] == "unknown"


@pytest.mark.parametrize("remark", ["we're going upstairs", "I'm going to the office"])
def test_lights_go_off_where_the_speaker_is_and_not_where_they_are_going(home, remark):
    bare, told = (
        home(f"{lead}turn off the lights", area="living").output for lead in ("", f"{remark}, ")
    )
    assert told["calls"] == bare["calls"] != []


@pytest.mark.parametrize(
    "text", ["metti un timer di dieci minuti", "metti il termostato a 21 gradi e mezzo"]
)
def test_with_no_pack_an_order_that_no_template_fits_is_not_taken_for_a_song(home, text):
    assert home(text, lang="it", area="kitchen").output["calls"] == []


@pytest.mark.parametrize("text", ["metti i Queen", "riproduci la canzone luce dei miei occhi"])
def test_with_no_pack_a_title_is_still_played(home, text):
    (call,) = home(text, lang="it", area="kitchen").output["calls"]
    assert call["intent"] == "HassMediaSearchAndPlay"


def test_a_word_that_stands_for_what_is_asked_about_has_to_name_something(home):
    assert home("which printers are on").output["declined"] == "unknown"


def test_a_damper_is_no_blind(home):
    damper = {"id": "cover.duct", "name": "Duct", "area": "den", "device_class": "damper"}
    home.set_home({"areas": [{"id": "den", "name": "Den"}], "entities": [damper]})
    assert home("open the blinds in the den").output["declined"] == "unknown"


def test_a_kind_that_the_network_has_never_seen_is_read_like_its_domain(monkeypatch):
    monkeypatch.setitem(intents.SORTS, "damper", intents.Sort(("cover",), ("damper",), None))
    names = HouseNames(Home(), lexicon.of("en"))
    new, known = (
        Span(0, 6, ("damper",), range(1), terms=(Term(("damper",), f"kind:{kind}"),))
        for kind in ("damper", "cover")
    )
    assert network.guess([new], names, False, False) == network.guess([known], names, False, False)
    # The next fit still learns it by its own name.
    assert "kind:damper" in network.of_span(new, names)
