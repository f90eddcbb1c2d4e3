import json
import math

import pytest
from support.features import intent_folder
from support.scripted import driven

from fullcount import Device
from fullcount.core.model import Reply

HOME = """
[intents."light.on"]
params = { device = "device", level = "number" }
[intents."door.unlock"]
description = "unlock the door"
sensitive = true
[devices]
"Hall Lamp" = { kind = "light", synonyms = ["corridor light"] }
"""
UNSURE = "zebra quartz"


def reply(intent, **params):
    return json.dumps({"intent": intent, "params": params})


def test_a_sure_text_never_reaches_the_model(monkeypatch):
    driver, model = driven(intent_folder(), monkeypatch)
    outcome = driver.run("turn on the light")
    assert (outcome.intent, outcome.stage, model.requests) == ("light.on", "fast", [])


def test_an_unsure_text_is_the_last_user_message(monkeypatch):
    driver, model = driven(intent_folder(), monkeypatch, reply("weather.get"))
    outcome = driver.run(UNSURE)
    assert (outcome.intent, outcome.stage, outcome.sure) == ("weather.get", "model", False)
    assert model.requests[0].conversation[-1].to_json() == {"role": "user", "content": UNSURE}


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (reply("door.explode"), "door.explode"),
        (reply("light.on", device="Attic Lamp"), "Attic Lamp"),
        (reply("light.on", level="bright"), "bright"),
        (reply("light.on", colour="red"), "colour"),
        ('{"tool": "shell", "arguments": {}}', "shell"),
        ("Sure! Here you go.", "not valid JSON"),
        (Reply(None), "no text"),
    ],
)
def test_what_is_outside_the_catalog_is_refused_retried_and_falls_back(monkeypatch, bad, named):
    driver, model = driven(intent_folder(settings=HOME), monkeypatch, bad, bad)
    outcome = driver.run("lamp on", fast=False)
    assert (outcome.status, outcome.output, outcome.attempts) == ("fell_back", None, 2)
    assert named in model.requests[1].messages[-1].content


def test_a_retry_can_mend_the_reply_and_synonyms_become_names(monkeypatch):
    good = reply("light.on", device="corridor light", level="40")
    driver, _ = driven(intent_folder(settings=HOME), monkeypatch, "[]", good)
    outcome = driver.run("corridor light on at 40", fast=False)
    assert (outcome.attempts, outcome.params) == (2, {"device": "Hall Lamp", "level": 40})


def test_what_the_text_states_wins_over_a_servers_guess(monkeypatch):
    settings = HOME + '"Desk Lamp" = { kind = "light" }\n'
    wrong = reply("light.on", device="Desk Lamp", level=5)
    driver, _ = driven(intent_folder(settings=settings), monkeypatch, wrong)
    outcome = driver.run("hall lamp on", fast=False)
    assert (outcome.stage, outcome.params) == ("model", {"device": "Hall Lamp"})


def test_devices_come_after_the_prefix_so_changing_them_keeps_its_cache(monkeypatch):
    driver, model = driven(intent_folder(settings=HOME), monkeypatch, *[reply("unknown")] * 2)
    driver.run("hello", fast=False)
    driver.declared.logic.set_devices([Device("Attic Fan", "fan")])
    driver.run("hello", fast=False)
    first, second = model.requests
    assert first.prefix == second.prefix
    assert "Hall Lamp" not in str(first.prefix)
    assert "Hall Lamp" in str(first.messages)
    assert "Attic Fan" in str(second.messages)


def test_a_sensitive_intent_needs_the_fast_stage_to_agree(monkeypatch):
    driver, _ = driven(intent_folder(settings=HOME), monkeypatch, reply("door.unlock"))
    outcome = driver.run("rainy zebra quartz weather timer")
    assert (outcome.stage, outcome.intent) == ("model", "unknown")
    assert "not certain enough" in outcome.reason


def test_the_embedded_model_chooses_among_the_fast_stages_best(monkeypatch):
    many = "[intents]\n" + "".join(
        f'{name} = "{name}"\n' for name in ("sing", "cook", "swim", "read")
    )
    driver, model = driven(intent_folder(settings=many), monkeypatch, "other", compact=True)
    assert driver.run(UNSURE).intent == "unknown"
    priors = model.requests[0].constraint.options
    assert len(priors) == 8
    assert sum(prior > -math.inf for prior in priors.values()) in (5, 6)


def test_the_embedded_model_is_asked_only_for_params_that_are_missing(monkeypatch):
    examples = [
        {"text": f"make it {word}", "expected": {"intent": "paint", "params": {"colour": word}}}
        for word in ("red", "blue")
    ]
    settings = '[params]\ncolour = "colours"\n[lists.colours]\nred = []\nblue = []\n'
    folder = intent_folder(settings=settings, examples=examples)
    driver, model = driven(folder, monkeypatch, "paint", "paint", " red", compact=True)
    assert driver.run("make it blue", fast=False).params == {"colour": "blue"}
    assert len(model.requests) == 1
    assert driver.run("make it scarlet", fast=False).params == {"colour": "red"}
    assert set(model.requests[2].constraint.options) == {" red", " blue", " none"}
