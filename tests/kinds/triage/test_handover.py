import json
from pathlib import Path

import pytest
from support.features import write_lines
from support.scripted import Scripted, driven
from support.tickets import CATEGORIES, TOPICS, desk, rows, ticket

import fullcount
from fullcount.core.errors import DeadlineError, ModelError, OutageError
from fullcount.core.model import Reply
from fullcount.kinds.triage.summaries import Summaries

CLEAR = "The courier lost my parcel and the tracking shows no delivery, please help"


def close_call(feature):
    tried = (ticket("billing", "shipping", seed=seed) for seed in range(2000, 2100))
    return next(text for text in tried if feature(text).confidence < 0.6)


def test_a_category_alone_makes_a_whole_feature():
    outcome = fullcount.load(desk())(CLEAR)
    assert outcome.output == {
        "category": "shipping", "priority": None, "summary": CLEAR, "needs_human": False,
    }  # fmt: skip
    assert (outcome.sure, outcome.confidence > 0.9) == (True, True)


def test_a_ticket_in_doubt_keeps_its_best_category_and_goes_to_a_person():
    feature = fullcount.load(desk())
    outcome = feature(close_call(feature))
    assert outcome.output["category"] in ("billing", "shipping")
    assert (outcome.output["needs_human"], outcome.sure) == (True, False)


def test_tickets_like_no_example_are_not_sure():
    feature = fullcount.load(desk())
    texts = ["Mein Drucker brennt", "?", "", *(TOPICS["hiring"][at:] for at in range(0, 50, 10))]
    assert not any(feature(text).sure for text in texts)


def test_what_decides_a_long_ticket_may_stand_at_its_end():
    feature = fullcount.load(desk())
    story = " ".join(f"On day {n} I thought about it and said so to someone." for n in range(120))
    for category in CATEGORIES:
        assert feature(f"{story} {TOPICS[category]}").output["category"] == category
    assert feature("word " * 19_000).ok


def test_production_cleans_a_ticket_as_the_examples_were():
    feature = fullcount.load(desk())
    raw = f"<p>{CLEAR}</p><p>On Monday, Desk wrote:</p><blockquote>{TOPICS['billing']}</blockquote>"
    assert (feature(raw).output, feature(raw).confidence) == (
        feature(CLEAR).output, feature(CLEAR).confidence,
    )  # fmt: skip


def test_a_run_counts_what_was_automated_and_holds_it_to_the_promise(evaluate):
    done = evaluate(desk())
    kept = [case for case in done.first["cases"] if not case["output"]["needs_human"]]
    assert 30 < len(kept) < 55
    assert done.first["automated_rate"] == len(kept) / 55
    assert done.first["automated_precision"] == sum(case["correct"] for case in kept) / len(kept)
    assert done.first["macro_f1"] == done.first["fields"]["category"]["macro_f1"]
    assert (done.code, done.first["gate"]["automated_precision"]) == (0, 0.95)
    assert "with 90% certainty" in done.out


def test_a_broken_promise_fails_a_gate_that_does_not_mention_it(evaluate):
    cases = rows(45, start=1000)
    for case in cases[:15:3]:
        case["expected"]["category"] = "account"
    done = evaluate(desk("[gate]\naccuracy = 0.5\n", cases=cases))
    assert (done.code, "automated_precision is" in done.opening) == (1, True)


@pytest.mark.parametrize("key", ["automated_rate", "macro_f1"])
def test_the_gate_can_hold_the_other_figures(evaluate, key):
    done = evaluate(desk(f"[gate]\n{key} = 0.999\n"))
    assert (done.code, key in done.opening) == (1, True)


def test_labels_that_cannot_be_learned_automate_nothing(evaluate):
    done = evaluate(desk("[gate]\naccuracy = 0.1\n", examples=rows(0, 160), cases=rows(0, 20, 500)))
    assert (done.first["automated_rate"], done.first["automated_precision"]) == (0, None)
    assert "every ticket was handed over" in done.opening
    assert "these examples cannot show a precision of 95.0%" in done.out


def test_copies_of_a_few_examples_promise_nothing(evaluate):
    copies = [row | {"text": f"{row['text']}. Case {n}"} for n in range(20) for row in rows(9)]
    assert evaluate(desk(examples=copies)).first["automated_rate"] == 0


def test_a_ticket_whose_copies_are_labelled_both_ways_is_never_sure():
    split = [{"text": CLEAR, "expected": {"category": CATEGORIES[n % 5 > 0]}} for n in range(50)]
    assert not fullcount.load(desk(examples=rows(180) + split))(CLEAR).sure


def test_an_example_in_markup_or_above_a_thread_is_still_a_leak(evaluate):
    thread = "\n\nOn Monday, Desk wrote:\n> " + " ".join(f"word{n}" for n in range(90))
    cases = [r | {"text": f"<div style='a: b c d e f'>{r['text']}</div>"} for r in rows(6)]
    cases += [r | {"text": r["text"] + thread} for r in rows(6, start=6)]
    done = evaluate(desk(cases=cases))
    assert (done.first["leaked"], done.first["verdict"]) == (12, "cannot_judge")


def test_too_few_examples_promise_nothing_and_say_how_many_are_lacking(evaluate):
    done = evaluate(desk(examples=rows(42)))
    assert "no precision is promised; 95.0% needs 100 more examples" in done.out
    assert (done.first["promised_precision"], done.first["automated_rate"] > 0.5) == (None, True)


def test_a_ticket_that_needs_a_person_goes_to_one_however_sure():
    examples = rows(240)
    for row in examples:
        row["expected"]["needs_human"] = row["expected"]["category"] == "account"
    feature = fullcount.load(desk(examples=examples))
    outcome = feature("My password is locked, please reset my login and verify my email")
    assert (outcome.sure, outcome.output["needs_human"]) == (True, True)
    assert feature(CLEAR).output["needs_human"] is False


def test_the_report_draws_precision_against_the_share_automated(cli, tmp_path):
    cli("eval", desk())
    cli("report", "latest", "--out", "report.html")
    assert "Precision against the share automated" in (tmp_path / "report.html").read_text()


class Chooser(Scripted):
    """It answers from `known`, or else with the last category that it is allowed."""

    def __init__(self, known=(), error=None):
        super().__init__([])
        self.known, self.error = dict(known), error

    def reply(self, request, call):
        self.requests.append(request)
        allowed = request.constraint.schema["properties"]
        if self.error and "summary" in allowed:
            raise self.error
        category = self.known.get(request.messages[0].content, allowed["category"]["enum"][-1])
        rest = {"priority": 1, "summary": "Written", "needs_human": False}
        return Reply(json.dumps({"category": category, **rest}))


def with_model(monkeypatch, model, settings=""):
    driver, _ = driven(desk(settings, model="m"), monkeypatch)
    driver.model = model
    return driver


def test_a_model_that_is_no_better_on_the_examples_only_writes_the_summary(monkeypatch):
    alone = fullcount.load(desk())
    text = close_call(alone)
    model = Chooser({row["text"]: "account" for row in [*rows(180, 60), {"text": text}]})
    outcome = with_model(monkeypatch, model).run(text)
    assert outcome.output == alone(text).output | {"summary": "Written"}
    assert model.requests[-1].constraint.schema["properties"]["category"] == {
        "enum": [outcome.output["category"]]
    }


@pytest.mark.parametrize("examples", [180, 30])
def test_a_summary_that_copies_an_example_gives_way_to_the_tickets_opening(monkeypatch, examples):
    class Copier(Scripted):
        def reply(self, request, call):
            shown = json.loads(request.prefix.messages[-1].content)
            return Reply(json.dumps(shown | {"summary": request.prefix.messages[-2].content[:60]}))

    whole = {"priority": 1, "summary": "A request", "needs_human": False}
    learned = [row | {"expected": row["expected"] | whole} for row in rows(examples)]
    driver, _ = driven(desk(model="m", examples=learned), monkeypatch)
    driver.model = Copier([])
    outcome = driver.run("Where is my box?")
    assert (outcome.ok, outcome.output["summary"]) == (True, "Where is my box?")


@pytest.mark.parametrize(
    ("summary", "is_kept"),
    [
        ("Double billing for order A-17", True),
        ("Customer asks for their money back after a double charge", True),
        ("Double billing for order A-18", False),
        ("Customer asks for a new password", False),
    ],
)
def test_a_summary_may_have_its_own_words_but_not_its_own_facts(summary, is_kept):
    shown = Summaries(["I cannot log in", '{"summary": "Customer asks for a new password"}'])
    assert shown.is_faithful(summary, "I paid twice for order A-17") == is_kept


def test_a_model_that_wins_on_the_examples_decides_close_calls_and_no_others(monkeypatch):
    alone = fullcount.load(desk())
    text = close_call(alone)
    known = {row["text"]: row["expected"]["category"] for row in rows(180, 60)}
    driver = with_model(monkeypatch, Chooser(known | {CLEAR: "billing"}))
    outcome = driver.run(text)
    assert {outcome.output["category"], alone(text).output["category"]} == {"billing", "shipping"}
    assert (outcome.output["needs_human"], outcome.confidence < 0.5) == (True, True)
    assert driver.run(CLEAR).output["category"] == "shipping"


@pytest.mark.parametrize(
    ("error", "status", "needs_human"),
    [
        (DeadlineError("late"), "answered", False),
        (ModelError("too long"), "answered", False),
        (OutageError("down"), "failed", True),
    ],
)
def test_a_model_that_gives_nothing_costs_no_category(monkeypatch, error, status, needs_human):
    outcome = with_model(monkeypatch, Chooser(error=error)).run(CLEAR)
    assert (outcome.status, outcome.reason) == (status, str(error))
    assert (outcome.output["category"], outcome.output["needs_human"]) == ("shipping", needs_human)


def test_a_ticket_goes_to_a_person_if_the_model_could_not_apply_its_instructions(monkeypatch):
    rules = 'instructions = "needs_human is true for a threat"\n'
    outcome = with_model(monkeypatch, Chooser(error=DeadlineError("late")), rules).run(CLEAR)
    assert outcome.output["needs_human"] is True


def test_a_model_gets_both_ends_of_a_ticket_that_would_not_fit(monkeypatch):
    model = Chooser()
    with_model(monkeypatch, model).run(f"Start {'and so on ' * 5000}end")
    shown = model.requests[-1].messages[0].content
    assert (shown[:5], shown[-3:], len(shown) < 8000) == ("Start", "end", True)


def test_audit_puts_changed_labels_first(cli):
    examples, cases = rows(90), rows(30, start=1000)
    for changed in (examples[3], examples[30], cases[6]):
        changed["expected"]["category"] = "account"
    done = cli("audit", desk(examples=examples, cases=cases), "--out", "found.jsonl")
    places = {line.split()[0] for line in done.out.splitlines()[2:5]}
    assert places == {"examples.jsonl:4", "examples.jsonl:31", "cases.jsonl:7"}
    with Path("found.jsonl").open() as found:
        first = json.loads(found.readline())
    assert (first["given"], first["likelier"]) == ("account", "billing")


def test_audit_says_when_it_has_too_little_to_go_on(cli):
    done = cli("audit", desk(examples=rows(3), cases=rows(3, start=9)))
    assert (done.code, "too few labelled texts" in done.err) == (2, True)


def harvested(cli, texts):
    feature = fullcount.load(desk(cases=rows(90, start=1000)), log="calls.jsonl")
    for text in texts:
        feature(text)
    done = cli("harvest", "calls.jsonl", "--feature", "desk")
    with Path("review.jsonl").open() as review:
        return done.out, [json.loads(line)["text"] for line in review]


def test_harvest_tells_of_a_new_sort_of_ticket_and_puts_it_first(cli):
    new = [ticket("hiring", seed=seed) for seed in range(20)]
    said, texts = harvested(
        cli, [row["text"] for row in rows(90, start=3000)] + new + ["\ud83d fee"]
    )
    assert "has drifted" in said
    assert set(texts[:3]) <= set(new) <= set(texts)


def test_a_log_like_the_cases_has_not_drifted(cli):
    assert "drifted" not in harvested(cli, [row["text"] for row in rows(110, start=3000)])[0]


def test_a_correction_is_learned(cli):
    folder, text = desk(), "The voucher from the raffle was never applied to my basket"
    write_lines(
        "new.jsonl", [{"text": text, "expected": "billing"}, {"text": "Hi", "expected": None}]
    )
    assert cli("correct", folder, "--from", "new.jsonl").code == 0
    assert fullcount.load(folder)(text).output["category"] == "billing"
