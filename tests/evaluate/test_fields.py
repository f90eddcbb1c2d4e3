"""Each scored field and value has figures of its own, which a gate can hold."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.features import intent_folder, labelled, write_lines
from support.servers import by_text, intent

SCHEMA = {
    "type": "object",
    "properties": {
        "topic": {"enum": ["bill", "post"]},
        "note": {"type": "string"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "buyer": {
            "type": "object",
            "properties": {"name": {"type": "string"}, "phone": {"type": ["string", "null"]}},
        },
    },
}


def stating(**tables):
    """Give the function in f.py its `gate` or `score`."""
    with Path("f.py").open("a") as file:
        file.writelines(f"answer.{name} = {table!r}\n" for name, table in tables.items())
    return "f.py:answer"


def tickets(*counts):
    """Each is how many tickets, whether they need a person, and whether one was called."""
    kinds = [(need, got) for count, need, got in counts for _ in range(count)]
    return [
        (f"ticket {n}", {"topic": "bill", "urgent": need}, {"topic": "bill", "urgent": got})
        for n, (need, got) in enumerate(kinds)
    ]


@pytest.fixture
def extraction(server):
    """A structured feature. Rows are (text, expected, got), and `more` is of feature.toml."""

    def make(rows, more="", examples=()):
        Path("desk").mkdir(exist_ok=True)
        Path("desk/schema.json").write_text(json.dumps(SCHEMA))
        head = 'kind = "structured"\nmodel = "tiny"\nschema = "schema.json"\n'
        Path("desk/feature.toml").write_text(head + more)
        write_lines("desk/cases.jsonl", [{"text": text, "expected": e} for text, e, _ in rows])
        write_lines("desk/examples.jsonl", [{"text": t, "expected": e} for t, e in examples])
        server.script = by_text({text: got for text, _, got in rows})
        return "desk"

    return make


def test_each_value_has_its_precision_recall_and_f1(evaluate, function):
    done = evaluate(
        function(tickets((6, True, True), (4, True, False), (2, False, True), (38, False, False)))
    )
    urgent = done.first["fields"]["urgent"]
    assert (urgent["total"], urgent["correct"]) == (50, 44)
    assert urgent["values"]["true"] == {
        "expected": 10, "given": 8, "correct": 6, "precision": 0.75, "recall": 0.6, "f1": 2 / 3,
    }  # fmt: skip
    assert urgent["macro_f1"] == pytest.approx((2 / 3 + 76 / 82) / 2)
    assert ["true", "75.0%", "6/8", "60.0%", "6/10", "66.7%"] in map(
        str.split, done.out.split("\n")
    )


@pytest.mark.parametrize(
    ("bars", "code"),
    [
        ({"recall": {"true": 0.6}}, 0),
        ({"recall": {"true": 0.61}}, 1),
        ({"recall": 0.61}, 1),
        ({"precision": {"true": 0.75}}, 0),
        ({"precision": 0.76}, 1),
        ({"f1": {"false": 0.9}}, 0),
        ({"f1": 0.67}, 1),
        ({"macro_f1": 0.8}, 1),
        ({"accuracy": 0.88}, 0),
        ({"accuracy": 0.89}, 1),
        ({"recall": {"maybe": 0.1}}, 3),
    ],
)
def test_a_gate_holds_any_of_them(evaluate, cli, function, bars, code):
    function(tickets((6, True, True), (4, True, False), (2, False, True), (38, False, False)))
    done = evaluate(stating(gate={"fields": {"urgent": bars}}))
    assert (done.code, done.first["gate"]["fields"]) == (code, {"urgent": bars})
    assert cli("rescore", "latest").code == code


def test_a_bar_on_a_field_that_no_case_lists_is_not_met(evaluate, function):
    function(tickets((5, False, False)))
    assert evaluate(stating(gate={"fields": {"urgnet": {"recall": 0.5}}})).code == 3


@pytest.mark.parametrize(
    ("needed", "gate", "code"),
    [
        (10, {}, 1),
        (10, {"accuracy": 0.5}, 1),
        (10, {"fields": {"urgent": {"recall": {"false": 0.9}}}}, 1),
        (10, {"fields": {"urgent": {"recall": {"true": 0}}}}, 0),
        (9, {}, 0),
    ],
)
def test_a_value_that_is_never_found_fails_until_the_gate_allows_it(
    evaluate, function, needed, gate, code
):
    function(tickets((needed, True, False), (90, False, False)))
    done = evaluate(stating(gate=gate))
    assert done.code == code
    assert done.out.startswith("FAIL  urgent=true is never found, though 10 cases") == bool(code)


@pytest.mark.parametrize(("found", "code"), [(0, 1), (1, 0)])
def test_a_field_that_is_always_left_empty_fails_although_each_value_is_rare(
    evaluate, function, found, code
):
    orders = [*range(10), *[None] * 90]
    rows = [
        (f"ticket {n}", {"order": order}, {"order": order if n < found else None})
        for n, order in enumerate(orders)
    ]
    done = evaluate(function(rows))
    assert (done.code, "order is right for one value alone" in done.out) == (code, bool(code))
    assert evaluate(stating(gate={"fields": {"order": {"recall": 0}}})).code == 0


@pytest.mark.parametrize("table", [{"gate": 0.99}, {"score": "exact"}])
def test_a_functions_gate_or_score_that_is_no_table_is_refused(evaluate, function, table):
    function(tickets((1, True, True)))
    done = evaluate(stating(**table))
    assert (done.code, "must be a dict" in done.err) == (2, True)


def test_a_value_given_as_the_wrong_type_is_not_found(evaluate, function):
    done = evaluate(function(tickets((10, True, "true"), (90, False, False))))
    assert (done.code, done.first["fields"]["urgent"]["values"]["true"]["recall"]) == (1, 0)


def test_a_field_that_few_cases_list_has_its_own_count_and_needs_its_own_bar(evaluate, function):
    rows = tickets((100, False, False))
    done = evaluate(function([rows[0], *((t, {"topic": "bill"}, got) for t, _, got in rows[1:])]))
    assert "topic in 100 of 100, urgent in 1 of 1" in done.first["evidence"]["verified"]
    assert done.out.startswith("CANNOT_JUDGE  only 1 of 100 cases list urgent\n")
    assert evaluate(stating(gate={"fields": {"urgent": {"accuracy": 1}}})).code == 0


def test_params_that_few_cases_list_need_a_bar_of_their_own(evaluate, function):
    rows = [(f"t {n}", {"intent": "on"}, intent("on", room="hall")) for n in range(9)]
    assert evaluate(function([*rows, ("one", *[intent("on", room="hall")] * 2)])).code == 3
    assert evaluate(stating(gate={"exact_acc": 0.9})).code == 3
    allowed = {"exact_acc": 0.9, "fields": {"params": {"accuracy": 1}}}
    assert evaluate(stating(gate=allowed)).code == 0


def orders(right, wrong_params=0, plain=0, wrong_intent=0):
    """So many cases of each sort. No two have the same value."""
    got = [*["right"] * right, *["params"] * wrong_params, *["intent"] * wrong_intent]
    rows = [(f"order {n}", intent("find", code=n), how) for n, how in enumerate(got)]
    wrong = {"params": intent("find", code=-1), "intent": intent("chat")}
    chat = [(f"hello {n}", intent("chat"), intent("chat")) for n in range(plain)]
    return [(text, wanted, wrong.get(how, wanted)) for text, wanted, how in rows] + chat


@pytest.mark.parametrize(
    ("rows", "gate", "headline"),
    [
        (orders(1, 9), {}, "FAIL  whole answers are right in 1 of 10 cases"),
        (orders(1, 4, plain=95), {}, "FAIL  params are right in 1 of 5 cases"),
        (orders(8, 2), {}, "PASS"),
        (orders(8, 2), {"accuracy": 0.9}, "FAIL  whole answers are right in 8 of 10 cases"),
        (orders(8, 2), {"p95_ms": 1000, "accuracy": 0.8}, "PASS"),
        (orders(14, 3, wrong_intent=3), {}, "FAIL  whole answers are right in 14 of 20 cases"),
        (orders(2, plain=16, wrong_intent=2), {}, "PASS"),
        (orders(1, 9), {"params_acc": 0.1}, "PASS"),
        (orders(1, 9), {"accuracy": 0.8, "exact_acc": 0}, "PASS"),
    ],
)
def test_the_bar_on_accuracy_holds_for_params_until_they_have_their_own(
    evaluate, function, rows, gate, headline
):
    function(rows)
    assert evaluate(stating(gate=gate)).out.startswith(headline)


def test_a_wrong_second_command_fails_a_gate_that_reads_only_the_first(evaluate, function):
    def locking(door):
        both = [intent("off", room="hall"), intent("lock", door=door)]
        return {**both[0], "commands": both}

    function([("lights off and lock up", locking("front"), locking("back"))])
    assert evaluate(stating(gate={"accuracy": 1, "params_acc": 1})).code == 1


def test_a_param_that_is_never_right_does_not_hide_among_the_others(evaluate, function):
    lost = [(f"to {n}", intent("go", place=n), intent("go", place="home")) for n in range(10)]
    done = evaluate(function(orders(90) + lost))
    assert done.out.startswith("FAIL  params.place is never right, and 10 cases are missed")


def test_an_intents_params_are_fields_too(evaluate, function):
    rows = [("a", intent("on", room="hall"), intent("on", room="Hall"))]
    rows += [("b", intent("on", room="hall"), intent("on", room="den"))]
    function(rows)
    done = evaluate(stating(gate={"fields": {"params.room": {"recall": {"hall": 0.6}}}}))
    assert done.first["reasons"][0] == "recall of params.room=hall is 50.0%, against at least 60.0%"


@pytest.mark.parametrize(("how", "wrong"), [("{ tolerance = 5 }", 0), ("{ tolerance = 4 }", 1)])
def test_an_intents_param_is_compared_as_score_says(evaluate, server, how, wrong):
    settings = '[intents."timer.set"]\nparams = { minutes = "number" }\n'
    settings += f'[score]\n"params.minutes" = {how}'
    server.script = lambda _: intent("timer.set", minutes=25)
    folder = intent_folder([labelled("wake me in 25", "timer.set", minutes=30)], settings, "tiny")
    result = evaluate(folder, "--model-only").first
    assert (result["exact_acc"], result["wrong_action_rate"]) == (1 - wrong, wrong)
    assert result["fields"]["params.minutes"]["correct"] == 1 - wrong


def test_a_slip_in_a_functions_score_is_refused(evaluate, function):
    function(tickets((1, True, False)))
    done = evaluate(stating(score={"topic": "exact", "urgnet": "exact"}))
    assert (done.code, 'did you mean "urgent"' in done.err) == (2, True)


def test_a_case_that_lists_nothing_is_refused(evaluate, function):
    assert evaluate(function([("a", {}, {"topic": "bill"})])).code == 2


def test_nested_fields_lists_and_free_text_are_each_scored_in_their_way(evaluate, extraction):
    wanted = {"buyer": {"name": "Ada"}, "tags": ["late", "wet"], "note": "box came late and wet"}
    got = {"buyer": {"name": "ADA", "phone": "5"}, "tags": ["wet", "late"], "note": "Box came wet."}
    score = '[score]\n"buyer.name" = "ignore_case"\ntags = "any_order"\nnote = { similarity = 0.7 }'
    other = {"buyer": {"name": "Bo"}, "tags": ["wet"], "note": "all is well"}
    done = evaluate(extraction([("a", wanted, got), ("b", wanted, other)], score))
    fields = done.first["fields"]
    assert [case["correct"] for case in done.first["cases"]] == [True, False]
    assert {path: one["correct"] for path, one in fields.items()} == {
        "buyer.name": 1,
        "tags": 1,
        "note": 1,
    }
    assert [fields["tags"]["values"][tag]["recall"] for tag in ("late", "wet")] == [0.5, 1]


def test_a_path_goes_through_a_list(evaluate, function):
    lines = [{"sku": "a", "count": 1}, {"sku": "b", "count": 2}]
    function([("x", {"lines": lines}, {"lines": [{"sku": "b"}, {"sku": "a"}]})])
    assert evaluate("f.py:answer").code == 1
    assert evaluate(stating(score={"lines.sku": "any_order"})).code == 0


def test_a_nested_null_that_the_case_does_not_list_is_no_fault(evaluate, extraction):
    row = ("a", {"buyer": {"name": "Ada"}}, {"buyer": {"name": "Ada", "phone": None}})
    assert evaluate(extraction([row])).code == 0


def test_a_path_that_the_schema_lacks_is_refused(evaluate, extraction):
    done = evaluate(extraction([], '[score]\n"buyer.nmae" = "exact"'))
    assert (done.code, 'did you mean "name"' in done.err) == (2, True)


@pytest.mark.parametrize(
    ("result", "bar", "code"),
    [("0.02", None, 3), ("'no'", None, 3), ("{'pass': False}", None, 3), ("None", 0.5, 3),
     ("0.02", 0.5, 1), ("0.5", 0.5, 0), ("True", None, 0), ("False", None, 1)],
)  # fmt: skip
def test_a_scoring_function_gives_a_bool_or_a_number_with_a_bar(
    evaluate, extraction, result, bar, code
):
    how = f'{{ function = "own.py:f", at_least = {bar} }}' if bar else '"own.py:f"'
    folder = extraction([("a", {"note": "x"}, {"note": "y"})], f"[score]\nnote = {how}")
    Path("desk/own.py").write_text(f"def f(expected, got):\n    return {result}\n")
    done = evaluate(folder)
    assert (done.code, f"its function gave {result}" in done.out) == (code, code == 3)


def test_the_examples_with_a_signature_are_no_test(evaluate, extraction):
    texts = [
        "My bill is wrong",
        "I have waited three weeks for a parcel that your page says was handed to a neighbour",
    ]
    examples = [
        (text, {"topic": topic}) for text, topic in zip(texts, ("bill", "post"), strict=True)
    ]
    rows = [(f"{text}\n\nSent from my tablet", *[{**e, "note": "x"}] * 2) for text, e in examples]
    done = evaluate(extraction(rows, examples=examples))
    assert (done.code, done.first["accuracy"], done.first["leaked"]) == (3, 1, 2)


SAID = ["my bill is wrong", "where is the parcel that I ordered from you on the first of the month"]
TAUGHT = [(text, {"topic": "bill", "note": "x"}) for text in SAID]
DISGUISES = [
    "{} thanks",
    "{}\n\nSent from my tablet",
    "Hello there,\n{}\nYours, Kim Lee of Acme Ltd",
]
ANSWERS = st.fixed_dictionaries(
    {"topic": st.sampled_from(["bill", "bill", "post"]), "note": st.sampled_from("xxy")}
)
BARS = st.sampled_from(["", "accuracy = 0.5", "accuracy = 0.2\nfields.note.recall = 0.7"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.tuples(st.booleans(), ANSWERS), min_size=2, max_size=7), BARS, st.data())
def test_near_copies_or_a_dropped_field_never_make_a_pass(cli, extraction, answers, bars, data):
    right = TAUGHT[0][1]
    rows = [
        (f"{SAID[0]} {n}" if is_leak else f"case {n}", right, got)
        for n, (is_leak, got) in enumerate(answers)
    ]

    def code(rows):
        return cli("eval", extraction(rows, f"[gate]\n{bars}", TAUGHT)).code

    if code(rows) == 0:
        return
    copies = [(form.format(text), right, right) for text in SAID for form in DISGUISES]
    assert code(rows + copies * 3) in (1, 3)
    padding = [(form.format(t), e, e) for t, e, got in rows if e == got for form in DISGUISES]
    if not any(is_leak for is_leak, _ in answers):
        assert code(rows + padding) in (1, 3)
        field = data.draw(st.sampled_from(list(right)))
        kept = data.draw(st.sets(st.sampled_from(range(len(rows))), max_size=(len(rows) - 1) // 2))
        less = {name: value for name, value in right.items() if name != field}
        thinned = [(t, e if at in kept else less, got) for at, (t, e, got) in enumerate(rows)]
        assert not kept or code(thinned) in (1, 3)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.booleans(), min_size=3, max_size=9), st.data())
def test_dropping_params_from_most_cases_never_makes_a_pass(cli, function, marks, data):
    rows = [
        (f"order {n}", intent("find", code=n), intent("find", code=n if is_right else -1))
        for n, is_right in enumerate(marks)
    ]
    if cli("eval", function(rows)).code == 0:
        return
    places = st.sampled_from(range(len(rows)))
    kept = data.draw(st.sets(places, min_size=1, max_size=(len(rows) - 1) // 2))
    thinned = [
        (text, wanted if at in kept else {"intent": "find"}, got)
        for at, (text, wanted, got) in enumerate(rows)
    ]
    assert cli("eval", function(thinned)).code in (1, 3)


def test_a_field_is_wrong_for_a_text_if_it_is_wrong_for_any_copy(evaluate, function):
    rows = tickets((10, True, True)) * 9 + tickets((5, False, True))
    function(rows)
    done = evaluate(stating(gate={"accuracy": 0.1, "fields": {"urgent": {"accuracy": 0.9}}}))
    assert done.code == 1
    assert "without 85 repeats, accuracy of urgent is 50.0%" in done.opening
