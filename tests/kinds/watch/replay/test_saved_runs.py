"""compare, --baseline, rescore, runs, export and calibrate, on watch runs."""

import json
import tomllib
from pathlib import Path

import pytest
from support.replaying import CHAT, DATE, PAY, block, by_words, row, saved, saying, talk

from fullcount.kinds.watch.strategies import CERTAINTIES, LEVELS, STRATEGIES

TWO = (block("a", DATE, "date"), block("b", PAY, "pay"))
EIGHT = [block(f"b{n}", f"Part {n} ships on Friday.", "date") for n in range(8)]
LENIENT = "[gate]\nrecall = 0.1"


def missing(count, said="no_alert"):
    return saying({(f"Part {n} ships on Friday.", "date"): said for n in range(count)})


def test_compare_lists_the_fixed_and_the_broken_with_the_delay(replay, judge, cli):
    judge.decide = saying({(DATE, "date"): "no_alert"})
    replay(talk(*TWO, settings="[timing]\nsilence_s = 0.5"), "--tag", "old")
    judge.decide, judge.seconds = saying({(PAY, "pay"): "invalid"}), lambda *_: 3
    replay("talk", "--tag", "new")
    out = cli("compare", "old", "new").out
    assert out.startswith("1 fixed and 1 broken, of 2 paired blocks")
    assert row(out, "delay p95") == ["1.5", "s", "3.5", "s"]
    assert "What differed: nothing" in out
    found = json.loads(cli("compare", "old", "new", "--json").out)
    assert [found[key][0]["id"] for key in ("fixed", "broken")] == ["a", "b"]


def test_compare_names_what_differed_and_calls_out_an_easier_test(replay, evaluate, cli):
    replay(talk(*TWO), "--tag", "old")
    rules = {"date": "Alert on any day.", "pay": "Alert on money."}
    folder = talk(TWO[0], settings=LENIENT, rules=rules)
    evaluate(folder, "--source-text", "--no-latency-gate", "--tag", "new")
    out = cli("compare", "old", "new").out
    for said in (
        "the rules", "the scenario", "at 160 words a minute", "the gate was lowered: recall",
        "latency is waived", "1 block removed",
    ):  # fmt: skip
        assert said in out


def test_a_run_equals_itself_though_two_blocks_say_the_same(replay, judge, cli):
    answers = iter(["alert", "no_alert"])
    judge.decide = lambda text, rule, _: next(answers) if rule == "date" else None
    replay(talk(block("a", DATE, "date"), block("b", DATE, "date")))
    assert cli("compare", "latest", "latest").out.startswith("0 fixed and 0 broken, of 2")


def test_blocks_that_were_never_run_are_not_called_fixed(replay, judge, cli):
    judge.dies = {"medium": 2}
    replay(talk(*TWO), "--tag", "old")
    judge.dies = {}
    replay("talk", "--tag", "new")
    out = cli("compare", "old", "new").out
    assert out.startswith("0 fixed and 0 broken, of 1")
    assert "old left 1 window unjudged" in out


# With none fixed, the exact test gives 2 / 2**7 for seven broken, and 2 / 2**2 for two.
@pytest.mark.parametrize(
    ("decide", "code"), [(missing(7), 1), (missing(2), 0), (missing(7, "outage"), 0)]
)
def test_a_baseline_fails_a_run_only_on_a_real_regression(replay, judge, decide, code):
    replay(talk(*EIGHT, settings=LENIENT), "--tag", "old")
    judge.decide = decide
    done = replay("talk", "--baseline", "old")
    assert (done.code, "7 blocks broken, 0 fixed" in done.out) == (code, code == 1)


def test_a_baseline_with_nothing_to_pair_gives_no_pass(replay):
    replay(talk(*TWO), "--sensitivity", "low", "--tag", "old")
    done = replay("talk", "--baseline", "old")
    assert (done.code, "the baseline judged none of these blocks" in done.out) == (3, True)


def test_rescore_uses_no_judge_and_says_that_the_gate_was_lowered(replay, judge, cli):
    judge.decide = missing(4)
    assert replay(talk(*EIGHT), "--tag", "old").code == 1
    Path("gate.toml").write_text("recall = 0.5")
    done = cli("rescore", "old", "--gate", "gate.toml", "--tag", "new")
    assert (done.code, len(judge.events)) == (0, 2)
    assert "rescored from old" in done.opening.partition("gate lowered")[2]
    listed = cli("runs").out
    assert row(listed, "old")[2:8] == ["talk", "none,", "medium", "fail", "50.0%", "4/8"]
    assert "rescored from old" in " ".join(row(listed, "new"))


def test_export_gives_what_eval_gave(replay, cli):
    done = replay(talk(*TWO))
    assert cli("export", "latest").out == done.out
    assert json.loads(cli("export", "latest", "--out", "-").out)["results"] == done.results
    assert "nothing to record" in cli("export", "latest", "--record", "r.json").err


@pytest.mark.parametrize("name", ["windows", "expected", "cases"])
def test_a_damaged_run_is_refused_with_its_folder(replay, cli, name):
    replay(talk(*TWO), "--tag", "t")
    saved("t", f"{name}.jsonl").write_text("{}\n")
    for command in ("export", "rescore"):
        done = cli(command, "t")
        assert (done.code, str(saved("t", "")) in done.err) == (2, True)


GRADED = (
    block("sure", "It is done on Monday.", "date"),
    block("said", "It comes on Monday.", "date", low=[]),
    block("hinted", "Keep Monday free.", high=["date"]),
    block("quiet", CHAT),
)


def graded(text, rule, _):
    """Scores are recorded whether or not they alert, so these never do."""
    certainty = {"done": "certain", "comes": "stated", "free": "implied"}
    found = [CERTAINTIES[name] for word, name in certainty.items() if word in text]
    return ("no_alert", found[0]) if found and rule == "date" else "no_alert"


def test_calibrate_orders_by_recall_and_says_what_it_did(replay, judge, cli):
    judge.decide = graded
    replay(talk(*GRADED), "--tag", "dev")
    out = cli("calibrate").out
    assert len(judge.events) == 2
    for said in ("Reclassified the recorded output of dev", "development data", "checks: none"):
        assert said in out
    table = [one.split() for one in out.splitlines() if one[2:].partition(" ")[0] in STRATEGIES]
    assert [cells[2] for cells in table] == sorted(cells[2] for cells in table)
    pasted = out[out.index("[profiles") : out.index("Fresh checks")]
    proposal = tomllib.loads(pasted)["profiles"]["unrouted"]
    assert [row(out, proposal[level])[1] for level in LEVELS] == ["1/3", "2/3", "3/3"]
    assert replay(talk(*GRADED, settings=pasted)).first["strategy"] == proposal["medium"]


def test_a_fresh_run_is_listed_apart_and_has_no_say(replay, judge, cli):
    judge.decide = graded
    replay(talk(*GRADED), "--tag", "dev")
    replay("talk", "--tag", "same")
    judge.decide = by_words
    replay(talk(*TWO, block("c", CHAT, "pay")), "--tag", "other")
    alone, both = cli("calibrate", "dev").out, cli("calibrate", "dev", "--fresh", "other").out
    assert both.partition("Fresh checks")[0] == alone.partition("Fresh checks")[0]
    assert row(both, "other")[2:6] == ["66.7%", "2/3", "100.0%", "2/2"]
    done = cli("calibrate", "dev", "--fresh", "same")
    assert (done.code, "same is no fresh check" in done.err) == (2, True)


def test_calibrate_uses_the_level_that_lost_least_and_counts_its_losses(replay, judge, cli):
    judge.decide = lambda text, rule, level: (
        "invalid" if level == "low" or (text, rule) == (CHAT, "pay") else graded(text, rule, level)
    )
    replay(talk(*GRADED), "--sensitivity", "all")
    out = cli("calibrate").out
    assert "3/3" in out
    assert "which count as quiet: 1." in out


def test_calibrate_refuses_runs_that_show_nothing(replay, judge, cli):
    replay(talk(block("a", CHAT)))
    assert "expect no alert" in cli("calibrate").err
    judge.dies = {"medium": 1}
    replay(talk(*TWO))
    assert "finished no level" in cli("calibrate").err
