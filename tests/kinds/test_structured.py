import datetime
import json
import threading
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel, field_validator
from support.features import write_lines
from support.scripted import driven

import fullcount


class Place(BaseModel):
    city: str


class Trip(BaseModel):
    mode: Literal["rail", "air"]
    seats: int
    day: datetime.date
    to: Place

    @field_validator("seats")
    @classmethod
    def not_thirteen(cls, seats):
        if seats == 13:
            raise ValueError("there is no row of thirteen")
        return {14: 14}[seats] if seats > 14 else seats


TRIP = {"mode": "rail", "seats": 2, "day": "2031-05-01", "to": {"city": "Oslo"}}


def trips(**options):
    return fullcount.structured(Trip, "Read the booking.", model="m", **options)


def use(name, **arguments):
    return json.dumps({"tool": name, "arguments": arguments})


def test_the_output_is_an_instance_of_the_users_model(monkeypatch):
    outcome = driven(trips(), monkeypatch, json.dumps(TRIP))[0].run("text")
    assert outcome.output == Trip(
        mode="rail", seats=2, day=datetime.date(2031, 5, 1), to=Place(city="Oslo")
    )
    assert outcome.to_json()["output"] == TRIP


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seats": "2"}, "seats"),
        ({"seats": 2.0}, "seats"),
        ({"seats": 13}, "no row of thirteen"),
        ({"seats": 15}, "KeyError"),
        ({"day": "soon"}, "day"),
        ({"to": {"city": "Oslo", "gate": 4}}, "gate"),
    ],
)
def test_validation_is_strict_and_the_error_is_fed_back(monkeypatch, change, named):
    bad = json.dumps(TRIP | change)
    driver, model = driven(trips(fallback=str.upper), monkeypatch, bad, bad)
    outcome = driver.run("text")
    assert (outcome.fallback, outcome.output) == (True, "TEXT")
    assert named in model.requests[1].messages[-1].content


def test_a_typed_function_is_a_tool_that_the_schema_allows(monkeypatch):
    async def fare(city: str, seats: int = 1) -> Place:
        """The nearest station."""
        return Place(city=city * seats)

    driver, model = driven(
        trips(tools=[fare]), monkeypatch, use("fare", city="A", seats=2), json.dumps(TRIP)
    )
    assert driver.run("text").tool_calls == 1
    assert model.requests[1].messages[-1].content == '{"city": "AA"}'
    assert "The nearest station." in model.requests[0].prefix.messages[0].content
    assert model.requests[0].constraint.schema["anyOf"][1]["properties"]["tool"] == {
        "enum": ["fare"]
    }


def test_a_tool_that_raises_or_hangs_fails_that_call_alone(monkeypatch):
    release = threading.Event()

    def shaky(hang: bool):
        return release.wait() if hang else 1 / 0

    replies = use("shaky", hang=False), use("shaky", hang=True), json.dumps(TRIP)
    driver, _ = driven(trips(tools=[shaky], tool_timeout_s=0.5), monkeypatch, *replies)
    raised, hung, fine = (driver.run("text") for _ in range(3))
    release.set()
    assert (raised.status, hung.status, fine.status) == ("failed", "failed", "answered")
    assert "ZeroDivisionError" in raised.reason
    assert "did not return" in hung.reason


@pytest.mark.parametrize(
    ("schema", "options", "said"),
    [
        (Trip, {"score": {"seat": "exact"}}, 'did you mean "seats"'),
        (Trip, {"score": {"seats": "fuzzy"}}, "no way to compare"),
        (Trip, {"tools": [lambda city: city]}, "needs a type"),
        (Trip, {"gate": {"accuracy": 85}}, "gate.accuracy"),
        ({"type": "objekt"}, {}, "not valid"),
        ({"type": "string"}, {}, "must describe an object"),
        ({"properties": {"a": {"$ref": "other.json"}}}, {}, "must hold all"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(schema, options, said):
    with pytest.raises(fullcount.FullcountError, match=said):
        fullcount.structured(schema, "", model="m", **options)


def test_each_field_is_compared_in_its_own_way(evaluate):
    Path("f").mkdir()
    Path("f/same.py").write_text(
        "def as_sets(expected, got):\n    return set(expected) == set(got)\n"
    )
    Path("f/feature.toml").write_text(
        'kind = "structured"\nmodel = "replay:r.json"\n[schema.properties]\n'
        'name.type = "string"\nprice.type = "number"\ntags.type = "array"\nnote.type = "string"\n'
        '[score]\nname = "ignore_case"\nprice = { tolerance = 0.5 }\ntags = "same.py:as_sets"\n'
    )
    expected = {"name": "Tea", "price": 3, "tags": ["a", "b"], "note": "x"}
    given = [
        {"name": "TEA", "price": 3.5, "tags": ["b", "a"], "note": "y"},
        *(expected | change for change in ({"name": "Teas"}, {"price": 3.6}, {"tags": ["a"]})),
    ]
    write_lines("f/cases.jsonl", [{"text": f"t{n}", "expected": expected} for n in range(4)])
    replies = {str(n): [json.dumps(one)] for n, one in enumerate(given, 1)}
    Path("f/r.json").write_text(json.dumps({"replies": replies}))
    done = evaluate("f")
    assert [case["correct"] for case in done.first["cases"]] == [True, False, False, False]
    assert "note (not scored)" in done.out


@pytest.mark.parametrize(
    ("text", "cause"), [("text", "crash"), ("x" * 100_001, "input")], ids=range(2)
)
def test_a_fallback_that_raises_is_a_failed_call(monkeypatch, text, cause):
    outcome = driven(trips(fallback=lambda _: 1 / 0), monkeypatch, "no", "no")[0].run(text)
    assert (outcome.status, outcome.cause, outcome.output) == ("failed", cause, None)
    assert "the fallback raised ZeroDivisionError" in outcome.reason


def phone_book():
    """A feature whose prompt shows one contact's record."""
    Path("book").mkdir()
    Path("book/book.json").write_text('{"ann": {"phone": "555-0113"}, "bo": {"phone": "555-0113"}}')
    Path("book/feature.toml").write_text(
        'kind = "structured"\nmodel = "m"\ninstructions = "Give the number, or say unlisted."\n'
        'schema.properties.say.type = "string"\n'
        '[tools.find]\ndata = "book.json"\nparameters = { who = "str" }\n'
    )
    record = {"phone": "555-0113", "street": ["Elm Row"], "fax": "unlisted", "note": "no idea"}
    call = {"tool": "find", "arguments": {"who": "ann"}, "result": record}
    shots = [
        {"text": "ring ann", "expected": {"say": "555-0113"}, "tool_calls": [call]},
        {"text": "ring", "expected": {"say": "no idea"}},
    ]
    write_lines(Path("book/examples.jsonl"), shots)
    return fullcount.load("book", lazy=True)


@pytest.mark.parametrize(
    ("text", "name", "said", "is_kept"),
    [
        ("ring cy", "cy", "555-0113", False),
        ("ring cy", "cy", "Try 555 0113.", False),
        ("ring cy", "cy", "elm row", False),
        ("ring bo", "bo", "555-0113", True),
        ("ring cy on 555-0113", "cy", "555-0113", True),
        ("ring cy", "cy", "unlisted", True),
        ("ring cy", "cy", "no idea", True),
    ],
)
def test_an_examples_record_is_no_answer_to_another_text(
    monkeypatch, tmp_path, text, name, said, is_kept
):
    monkeypatch.chdir(tmp_path)
    reply = json.dumps({"say": said})
    outcome = driven(phone_book(), monkeypatch, use("find", who=name), reply, reply)[0].run(text)
    assert (outcome.output, outcome.attempts) == (({"say": said}, 1) if is_kept else (None, 2))
    assert said not in (outcome.reason or "")
