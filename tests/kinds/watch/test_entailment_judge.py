"""Routing and verification, on stand-ins that go by the words that two texts share."""

import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from support.watching import feature, until

import fullcount
from fullcount.core.encoder import Encoding
from fullcount.core.errors import OutageError
from fullcount.core.model import Reply
from fullcount.core.speech import Final
from fullcount.core.text import plain
from fullcount.engine.loop import Mode
from fullcount.kinds.watch import folder as folder_module
from fullcount.kinds.watch import glosses, weights
from fullcount.kinds.watch.background import Background
from fullcount.kinds.watch.cascade import Cascade
from fullcount.kinds.watch.entailment import Proposer
from fullcount.kinds.watch.events import Job
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.judge import Judge
from fullcount.kinds.watch.prompt import ModelVerifier
from fullcount.kinds.watch.routing import Router
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.strategies import LEVELS, PATHS, STRATEGIES, Profiles
from fullcount.kinds.watch.windows import Window
from fullcount.language import pack
from fullcount.models.encoder.entailment import Reading

TOPICS = ["apples", "boats", "cards", "doors", "eggs", "forks", "gates", "hats", "inks", "jars"]
RULES = [Rule(f"Alert when I sell {topic}", id=topic) for topic in TOPICS]


class ByTopic:
    def encode(self, text):
        vector = np.array([topic in text for topic in TOPICS], np.float32)
        return Encoding(vector / max(np.linalg.norm(vector), 1), None, ())


ENGLISH = {"我卖 eggs 和别的": "I sell eggs"}


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("FULLCOUNT_CACHE", str(tmp_path / "cache"))


class ByLastWord:
    """A claim holds in a text that has its last word. In other talk it gets `usual`."""

    def __init__(self, odds, usual=-8.0):
        self.odds, self.usual, self.digest, self.asked = odds, usual, f"{odds} {usual}", []

    def __call__(self, said, claim):
        self.asked.append(said)
        holds = plain(claim).split()[-1] in said and "not" not in said
        holds &= ("$" in said) >= ("$" in claim) and not claim.startswith("Someone else")
        usual = self.usual if said in pack.default().talk else -8.0
        return Reading(self.odds if holds else usual, np.zeros((2, 1), np.float32))


def proposer(model, glosses=None):
    return Proposer(model, model, Background(model), weights.fitted(), None, glosses)


def judged(text, rules=RULES, level="medium", odds=8.0, before=None, opinion=None, usual=-8.0):
    """The rulings, and what a language model that gives `opinion` was asked."""
    asked = []
    verifier = Cascade(proposer(ByLastWord(odds, usual), ENGLISH if opinion else None), True)
    carried = before and Window(1, [Final(before, 0, 5)])
    job = Job(window=Window(2, [Final(text, 5, 9)]), rules=rules, carried=carried)
    judge = Judge(Router(ByTopic), verifier)
    judge.measure(rules)
    steps = judge.judge(job, level)
    try:
        while True:
            asked.append(steps.send(opinion if asked else None))
    except StopIteration as done:
        return {verdict.rule: verdict for verdict in done.value}, asked


def test_with_eight_rules_only_the_near_ones_are_verified():
    assert list(judged("Here are my eggs.", RULES[:8])[0]) == ["eggs"]


def test_a_rule_with_no_topic_is_checked_though_it_is_near_no_sentence():
    rules = [Rule("Alert when I say yes", id="own"), *RULES]
    assert "own" not in judged("Well, yes.", rules)[0]
    assert judged("Well, yes.", rules, usual=-1)[0]["own"].decision == "alert"


def test_a_claim_that_is_found_in_any_talk_needs_more_to_alert():
    scores = [judged("My eggs.", odds=3, usual=one)[0]["eggs"].score for one in (-8, -4, 0, 3)]
    assert scores == sorted(set(scores), reverse=True)


def test_a_bar_is_set_once_and_kept_for_later_runs():
    first, later = ByLastWord(1.25), ByLastWord(1.25)
    for model in (first, later):
        Background(model).measure(["The speaker sells eggs."])
    assert (first.asked, later.asked) == (pack.default().talk, [])


def test_live_a_new_rule_has_a_cautious_bar_and_its_own_is_set_only_between_windows():
    model, claim = ByLastWord(2.5), "The speaker sells boats."
    judging = proposer(model)
    with judging.background.measuring_after([claim]):
        cautious = judging.usual(claim)
        time.sleep(0.05)
        assert model.asked == []
    until(lambda: judging.background.of(claim))
    assert judging.usual(claim) < cautious


def test_with_seven_rules_every_one_is_verified():
    for said in ("Here are my eggs.", "这是我的 eggs。"):
        assert len(judged(said, RULES[:7])[0]) == 7


def test_a_quiet_example_stays_quiet_when_it_is_carried_with_no_full_stop():
    rules = [Rule('Alert when I say "surely"', id="own", quiet=["not surely"])]
    assert judged("the next item.", rules, before="not surely")[0]["own"].decision == "no_alert"


def test_a_model_that_judges_alone_is_asked_as_its_recordings_hold():
    judge = Judge(Router(ByTopic), ModelVerifier("en", False))
    assert judge.strategy(len(RULES), "medium").name == "routed-stated"
    (match,) = judge.router.match(["eggs and hats"], [RULES[4]], is_plain=True)
    assert match.lead == pytest.approx(0.5**0.5 - 0.3)


def test_a_server_that_is_out_is_asked_for_a_gloss_again_later():
    folder = Path("talk")
    folder.mkdir()
    (folder / "feature.toml").write_text('kind = "watch"\nmodel = "openai:tiny"\n')
    logic = open_folder(folder).declare([Rule("当我道歉时提醒我。")]).logic

    class Out:
        def describe(self):
            raise OutageError("no answer")

    mode = Mode(fast=True, model=True, compact=False)
    logic.prepare(Out(), mode)
    assert glosses.missing(logic.english, logic.rules) == ["我道歉"]


def test_one_clause_of_a_long_chinese_sentence_is_enough_to_reach_its_rule():
    router = Router(ByTopic)
    matches = router.match(["先说 hats 和 jars 还有 inks,然后我卖 eggs 给你"], RULES)
    assert matches[TOPICS.index("eggs")].lead > 0.5


def test_routing_alone_raises_no_alert():
    assert judged("These are not eggs.")[0]["eggs"].decision == "no_alert"


def test_each_of_several_hits_quotes_its_own_sentence():
    verdicts, _ = judged("Good morning. Buy my eggs. The hats are cheap.")
    assert {name: (one.decision, one.quote) for name, one in verdicts.items()} == {
        "eggs": ("alert", "Buy my eggs."),
        "hats": ("alert", "The hats are cheap."),
    }


def test_an_exception_that_holds_stops_the_alert():
    rules = [Rule("Alert when I sell eggs; gifts do not count", id="eggs")]
    assert judged("Buy my eggs.", rules, odds=5)[0]["eggs"].decision == "alert"
    for odds in (4, 50):
        assert (
            judged("These eggs are gifts.", rules, "high", odds)[0]["eggs"].decision == "no_alert"
        )
        assert judged("Have my eggs. They are gifts.", rules, odds=odds)[0]["eggs"].score < 0.45


def test_a_rules_examples_move_a_doubtful_case_either_way():
    def decision(**examples):
        rules = [Rule("Alert when I sell eggs", id="eggs", **examples)]
        return judged("Some eggs.", rules, odds=odds)[0]["eggs"].decision

    odds = 2.0
    assert (decision(), decision(fires=["Just some eggs."])) == ("no_alert", "alert")
    odds = 3.0
    assert (decision(), decision(quiet=["Just some eggs."])) == ("alert", "no_alert")


def test_an_example_said_word_for_word_decides_however_sure_the_models_are():
    def ruling(text, odds, **examples):
        rules = [Rule("Alert when I sell eggs", id="eggs", **examples)]
        found = judged(text, rules, odds=odds)[0]["eggs"]
        return found.quote if found.decision == "alert" else None

    assert ruling("Well. Two DOZEN, then!", -50, fires=["two dozen then"]) == "Two DOZEN, then!"
    assert ruling("Sure.", -50, fires=["Sure. Two dozen, then."]) is None
    assert ruling("Some eggs.", 50, quiet=["some eggs"]) is None
    assert ruling("Some eggs. Buy my eggs.", 50, quiet=["Some eggs."]) == "Buy my eggs."
    assert ruling("Buy my eggs. Some eggs.", 50, quiet=["Some eggs."]) == "Buy my eggs."


@pytest.mark.parametrize(
    ("rule", "said", "quote"),
    [
        ('Alert when I say "surely"', "Hats. It is not SURELY so.", "It is not SURELY so."),
        ('Alert when I say "surely"', "Certainly, and for sure.", None),
        ('Alert when I say "Acme"', "It is Acme's offer.", "It is Acme's offer."),
        ("Never alert when I sell eggs", "Buy my eggs.", None),
        ('Alert when I say "surely", unless it is about gifts', "Hats. Surely.", "Surely."),
        ('Alert when I say "surely", unless it is about gifts', "Surely gifts.", None),
        ('Alert when I sell eggs. Also when I say "surely"', "Two eggs.", "Two eggs."),
        ('Alert when I sell eggs. Also when I say "surely"', "Surely.", "Surely."),
        ("Alert when I sell more than ten eggs", "Have twelve eggs.", "Have twelve eggs."),
        ("Alert when I sell more than ten eggs", "Have 9 eggs.", None),
        ("Alert when I sell eggs, unless it is 5% or less", "Five percent of the eggs.", None),
        ("Alert when I sell eggs, unless it is 5% or less", "6% less eggs.", "6% less eggs."),
    ],
)
def test_words_amounts_and_second_triggers_decide_among_many_rules(rule, said, quote):
    others = [one for one in RULES if one.id != "eggs"]
    found = judged(said, [Rule(rule, id="own"), *others])[0]["own"]
    assert (found.quote if found.decision == "alert" else None) == quote


YES, NO = Reply("yes", probability=0.99), Reply("no", probability=0.99)


def test_a_second_opinion_decides_a_doubtful_proposal_either_way():
    decisions = [judged("My eggs.", odds=2, opinion=one)[0]["eggs"].decision for one in (YES, NO)]
    assert decisions == ["alert", "no_alert"]


def test_the_model_reads_only_the_proposed_sentence_after_its_rules_own_prompt():
    rules = [Rule("Alert when I sell eggs", id="eggs", quiet=["Nice hens."]), RULES[0]]
    _, (request,) = judged(
        "Good morning. Buy my eggs. These are not boats.", rules, odds=2, opinion=YES
    )
    assert [one.content for one in request.messages] == ["Buy my eggs."]
    assert [one.content for one in request.prefix.messages[-3:]] == [
        "\nRule: Alert when I sell eggs",
        "Nice hens.",
        "no",
    ]


def test_a_second_opinion_that_is_no_answer_is_a_failure_and_not_a_quiet_ruling():
    assert judged("My eggs.", odds=2, opinion=Reply("perhaps"))[0]["eggs"].decision == "invalid"


def test_with_a_model_a_chinese_rule_is_checked_by_its_english():
    rules = [Rule("我卖 eggs 和别的时提醒我", id="eggs")]
    assert judged("Buy my eggs.", rules)[0]["eggs"].decision == "no_alert"
    assert judged("Buy my eggs.", rules, opinion=YES)[0]["eggs"].decision == "alert"


def test_an_amount_in_the_sentence_before_completes_a_trigger():
    rules = [Rule("Alert when I charge over $10 for eggs", id="own"), *RULES[:4], *RULES[5:]]
    found = judged("Take the eggs.", rules, before="They cost $12.")[0]["own"]
    assert (found.decision, found.quote) == ("alert", "They cost $12. Take the eggs.")


@pytest.mark.parametrize(("is_recognised", "quotes"), [(True, ["My eggs. Sold."]), (False, [])])
def test_a_trigger_that_a_recogniser_cut_in_two_is_read_whole(is_recognised, quotes):
    class ByHalves(ByLastWord):
        def __call__(self, said, claim):
            odds = {"My eggs.": 1.0, "My eggs. Sold.": 6.0}.get(said, -8.0)
            return super().__call__(said, claim)._replace(odds=odds if "eggs" in claim else -8.0)

    first, second = (Window(1, [Final(one, 0, 1, is_recognised)]) for one in ("My eggs.", "Sold."))
    judge = Judge(Router(ByTopic), Cascade(proposer(ByHalves(0))))
    job = Job(window=second, rules=RULES, carried=first)
    with pytest.raises(StopIteration) as done:
        next(judge.judge(job, "medium"))
    assert [one.quote for one in done.value.value if one.decision == "alert"] == quotes


def test_a_sentence_of_the_last_window_is_not_judged_again():
    verdicts, _ = judged("Good morning.", before="Buy my eggs.")
    assert not [one for one in verdicts.values() if one.decision == "alert"]


def test_a_rule_that_is_off_is_not_judged():
    assert judged("Eggs.", [Rule("Alert when I sell eggs", off=True)], odds=50)[0] == {}


def test_a_sentence_that_is_cut_off_is_deferred():
    assert judged("It is not the eggs that I", RULES[4:5])[0]["eggs"].decision == "defer"


@pytest.mark.parametrize("odds", np.arange(-3, 6, 0.5))
def test_whatever_fires_at_one_level_fires_at_the_next(odds):
    fired = [judged("Eggs, eggs.", level=one, odds=odds)[0]["eggs"].decision for one in LEVELS]
    assert fired == sorted(fired, key=lambda decision: decision == "alert")


def test_a_saved_name_keeps_its_meaning():
    bars = {"certain": 0.9, "firm": 0.7, "stated": 0.45, "implied": 0.25, "faint": 0.15}
    reach = {"certain": 3, "firm": 3, "stated": 4, "implied": 4, "faint": 4}
    for name, bar in bars.items():
        unrouted, routed = STRATEGIES[name], STRATEGIES[f"routed-{name}"]
        assert (unrouted.least_score, unrouted.candidates) == (bar, None)
        assert (routed.least_score, routed.candidates) == (bar, reach[name])
    assert all(Profiles().strategy(path, level).path == path for path in PATHS for level in LEVELS)


def test_the_default_models_are_the_ones_that_the_weights_were_fitted_with():
    assert open_folder(feature()).notes == ()


def test_swapping_a_model_is_noted_with_the_one_that_the_weights_belong_to():
    (note,) = (
        open_folder(feature('[judge]\nenglish = "hf:some/other"')).declare(()).logic.spec.notes
    )
    assert 'english = "hf:MoritzLaurer/deberta-v3-large-zeroshot-v2.0"' in note


@pytest.mark.parametrize(
    "name",
    [
        "kinds/watch/wording.py",
        "language/zh/rules.toml",
        "kinds/watch/entailment.py",
        "kinds/watch/weights.json",
        "language/en/talk.txt",
    ],
)
def test_an_edit_to_the_rule_parser_or_the_judge_gives_a_new_fingerprint(name, monkeypatch):
    def fingerprint():
        folder_module._judge_fingerprint.cache_clear()
        return open_folder(talk).declare(()).logic.spec.parts["judge"]

    talk, copy = feature(), shutil.copytree(Path(fullcount.__file__).parent, Path("copy").resolve())
    before = fingerprint()
    monkeypatch.setattr(folder_module, "__file__", str(copy / "kinds/watch/folder.py"))
    assert fingerprint() == before
    (copy / name).write_text((copy / name).read_text() + "1")
    after = fingerprint()
    folder_module._judge_fingerprint.cache_clear()
    assert after != before
