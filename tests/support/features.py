"""Small feature folders for tests."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TINY_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"

EXAMPLES = {
    "light.on": ["turn on the light", "lights on", "switch the lamp on", "put the light on"],
    "timer.set": ["set a timer", "start a countdown", "timer for five minutes", "begin a timer"],
    "weather.get": ["what is the weather", "will it rain", "is it sunny outside", "how cold is it"],
}


def needs(present, what):
    """Skip where something is not installed, but fail where CI should have installed it."""
    if not present:
        (pytest.fail if os.environ.get("FULLCOUNT_TEST_ALL") else pytest.skip)(f"needs {what}")


def shared(*parts):
    """A path in the public data beside the checkout."""
    path = ROOT.parent.joinpath("shared", "data", *parts)
    if not path.exists():
        pytest.skip("the public data is not at ../shared/data")
    return path


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return Path(path)


def labelled(text, intent, **params):
    return {"text": text, "expected": {"intent": intent, **({"params": params} if params else {})}}


def intent_folder(cases=(), settings="", model="none", examples=None, name="feature"):
    """An intent feature in the current folder. `settings` is more of feature.toml."""
    folder = Path(name)
    folder.mkdir(exist_ok=True)
    head = f'kind = "intent"\nmodel = "{model}"\nencoder = "small"\notherwise = "unknown"\n'
    (folder / "feature.toml").write_text(head + settings, encoding="utf-8")
    if examples is None:
        examples = [labelled(text, intent) for intent, texts in EXAMPLES.items() for text in texts]
    write_lines(folder / "examples.jsonl", examples)
    write_lines(folder / "cases.jsonl", cases)
    return folder
