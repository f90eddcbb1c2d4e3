import json
from pathlib import Path

import pytest

from fullcount.core.places import DEFAULT_RUNS
from fullcount.evaluate import store
from fullcount.evaluate.cases.records import CaseHeader
from fullcount.evaluate.cases.scored import score
from fullcount.kinds import evaluating
from fullcount.kinds.function.scoring import FunctionScoring
from fullcount.report import html
from fullcount.report.cases_page import charts


@pytest.fixture
def scored(cli, echo):
    """A run whose calls are said to have had these values."""

    def make(*calls):
        cases = [{"text": f"t{at}", "expected": "x"} for at in range(len(calls))]
        cli("eval", *echo(cases), "--tag", "run")
        path = DEFAULT_RUNS / "run" / "results.jsonl"
        lines = [json.loads(line) for line in path.read_text().splitlines()]
        lines = [line | calls[line["case"]] if line["type"] == "call" else line for line in lines]
        Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))
        return score(store.load(path.parent).read_as(CaseHeader), FunctionScoring())[0]

    return make


def fast(confidence, correct, **more):
    return {"stage": "fast", "confidence": confidence, "correct": correct, **more}


def test_the_curve_takes_ties_together_and_ends_where_the_run_operated(scored):
    model = {"stage": "model", "confidence": 1.0, "correct": True}
    summary = scored(fast(0.5, True), fast(0.9, True), model, fast(0.7, False), fast(0.7, True))
    points = charts.curve(summary).points
    drawn = [(p.confidence, p.share, p.right.hits, p.right.total) for p in points]
    assert drawn == [(0.9, 0.2, 1, 1), (0.7, 0.6, 2, 3), (0.5, 0.8, 3, 4)]
    page = "".join(html.chunks(evaluating.score(summary.run)))
    assert "it answered 80.0% of the cases, and 75.0% of those answers were right" in page


def test_the_curve_marks_the_sure_answers_where_there_were_others(scored):
    summary = scored(fast(0.9, True), fast(0.2, False, sure=False))
    sure = charts.curve(summary).sure
    assert (sure.share, sure.right.value) == (0.5, 1)


def test_a_long_curve_is_thinned_but_keeps_its_end(scored):
    summary = scored(*(fast(at / 1000, at > 0) for at in range(1000)))
    points = charts.curve(summary).points
    assert len(points) < 300
    assert (points[-1].share, points[-1].right.hits) == (1, 999)


def test_the_histogram_holds_every_call_on_one_log_axis(scored):
    summary = scored(*({"stage": "fast", "ms": ms} for ms in (1, 1.1, 10)), {"ms": 999})
    chart = charts.histogram(summary)
    assert [text for _, text in chart.ticks] == ["1 ms", "10 ms", "100 ms", "1 s"]
    assert [(bar.x, bar.calls) for bar in chart.stages["fast"]] == [(0, 2), (33.33, 1)]
    assert [(bar.x, bar.calls) for bar in chart.stages["function"]] == [(96.67, 1)]


def test_a_call_that_took_no_time_still_has_a_bar(scored):
    (bar,) = charts.histogram(scored({"ms": 0})).stages["function"]
    assert (bar.x, bar.calls) == (0, 1)
