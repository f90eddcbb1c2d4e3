"""A feature.toml of three lines: everything else comes from the examples."""

from functools import partial

import pytest
from support.features import intent_folder, labelled

import fullcount
from fullcount.kinds.intent import asides
from fullcount.models import cache

EXAMPLES = [
    labelled("hall lamp on", "on", entity="light", location="hall"),
    labelled("turn on the kitchen light", "on", entity="light", location="kitchen"),
    labelled("switch on the bulb in the porch", "on", entity="light", location="porch"),
    labelled("start the kettle", "on", entity="outlet"),
    labelled("switch the kettle on in the kitchen", "on", entity="outlet", location="kitchen"),
    labelled("timer for five minutes", "timer", seconds=300),
    labelled("set a 30 second timer", "timer", seconds=30),
    labelled("count down an hour", "timer", seconds=3600),
    labelled("heating to 20 degrees", "heat", degrees=20),
    labelled("make it nineteen degrees", "heat", degrees=19),
    labelled("play yellow submarine", "play", song="yellow submarine"),
    labelled("play the sound of silence please", "play", song="the sound of silence"),
    labelled("please play blue moon", "play", song="blue moon"),
    labelled("i want to hear summertime", "play", song="summertime"),
]


@pytest.mark.parametrize(
    ("text", "intent", "params"),
    [
        ("switch the porch lamp on", "on", {"entity": "light", "location": "porch"}),
        ("turn the kettle on", "on", {"entity": "outlet"}),
        ("timer for twelve minutes", "timer", {"seconds": 720}),
        ("set the heating to twenty three degrees", "heat", {"degrees": 23}),
        ("please play Purple Rain", "play", {"song": "Purple Rain"}),
        ("who invented the telescope", "unknown", {}),
        ("never turn on the kitchen light", "unknown", {}),
    ],
)
def test_intents_params_and_types_are_inferred(text, intent, params):
    feature = fullcount.load(intent_folder(examples=EXAMPLES))
    outcome = feature(text)
    assert (outcome.intent, outcome.params) == (intent, params)


def without_a_catch_all(examples, settings="", cases=()):
    folder = intent_folder(cases, examples=examples)
    head = 'kind = "intent"\nmodel = "none"\nencoder = "small"\n'
    (folder / "feature.toml").write_text(head + settings)
    return folder


def doors(**params):
    return [
        labelled(text.format(verb), verb, **params)
        for verb in ("lock", "unlock")
        for text in ("{} the door", "please {} the door", "{} the door now")
    ]


@pytest.mark.parametrize(
    ("settings", "params"),
    [("[intents.unlock]\naction = true\n", {}), ("", {"thing": "door"})],
    ids=["marked", "with params"],
)
def test_without_a_catch_all_a_refused_action_is_not_the_answer(settings, params):
    feature = fullcount.load(without_a_catch_all(doors(**params), settings))
    assert feature("unlock the door").intent == "unlock"
    outcome = feature("don't unlock the door")
    declined = outcome.output["declined"]
    assert (outcome.intent, outcome.params) == ("unknown", {})
    assert (declined["intent"], declined["reason"]) == ("unlock", "negated")


def test_without_a_catch_all_a_refusal_is_no_wrong_action(evaluate):
    cases = [labelled("don't unlock the door", "lock", thing="door")]
    done = evaluate(str(without_a_catch_all(doors(thing="door"), cases=cases)))
    assert (done.first["accuracy"], done.first["wrong_action_rate"]) == (0, 0)


def test_without_a_catch_all_bare_labels_describe_a_negated_text_too():
    feature = fullcount.load(without_a_catch_all(doors()))
    assert feature("don't unlock the door").output == {"intent": "unlock", "params": {}}


def test_one_negated_example_does_not_let_every_negation_through():
    texts = ["delete my list", "erase the list", "remove my shopping list", "clear the list"]
    examples = [labelled(text, "remove") for text in (*texts, "don't keep the old list")]
    examples += [labelled(text, "weather") for text in ("will it rain", "is it cold outside")]
    feature = fullcount.load(intent_folder(examples=examples))
    assert feature("do not delete my shopping list").output["declined"]["reason"] == "negated"
    assert feature("don't keep my shopping list").intent == "remove"


def test_without_a_catch_all_a_text_like_no_example_gets_the_best_intent():
    outcome = fullcount.load(without_a_catch_all(EXAMPLES))("who invented the telescope")
    assert outcome.intent in ("on", "timer", "heat", "play")
    assert not outcome.sure


def test_an_intent_with_only_a_description_can_be_answered():
    folder = intent_folder(settings='[intents]\n"door.lock" = "lock the front door"\n')
    assert fullcount.load(folder)("please lock the door").intent == "door.lock"


def test_one_example_is_enough_to_start():
    feature = fullcount.load(intent_folder(examples=[labelled("lights on", "on")]))
    assert [feature(text).intent for text in ("lights on", "buy more cheese")] == ["on", "unknown"]


def test_a_damaged_fit_in_the_cache_is_made_again():
    from fullcount.models import cache

    folder = intent_folder(examples=[*EXAMPLES, labelled("a text of this test alone", "on")])
    before = set(cache.root().glob("fits/*.npz"))
    fullcount.load(folder)
    newest = max(cache.root().glob("fits/*.npz"), key=lambda path: path.stat().st_mtime)
    for path in {*cache.root().glob("fits/*.npz")} - before | {newest}:
        path.write_bytes(path.read_bytes()[:100])
    assert fullcount.load(folder)("timer for twelve minutes").params == {"seconds": 720}


def test_a_new_example_has_the_asides_fitted_again_only_if_it_has_one(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "entry", partial(entry_with_fits_in, tmp_path, cache.entry))
    fitted = []
    monkeypatch.setattr(asides, "fit", lambda samples, _: fitted.append(samples) or {})
    for text in ("porch lamp on", "shed lamp on", "shed lamp on, i am feeding the hens"):
        examples = [*EXAMPLES, labelled(text, "on", entity="light")]
        folder = intent_folder(settings="[intents.on]\naction = true\n", examples=examples)
        fullcount.load(folder).warm()
    has_hens = [any("hens" in one.text for one in samples) for samples in fitted]
    assert has_hens == [False, True]


def entry_with_fits_in(folder, entry, shelf, *rest):
    found = entry(shelf, *rest)
    return folder / shelf / found.name if shelf == "fits" else found
