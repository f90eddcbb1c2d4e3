import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from fullcount.core.numbers import percent
from fullcount.evaluate import stats


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_intervals_and_the_paired_test_agree_with_scipy(hits, misses):
    if hits + misses:
        known = binomtest(hits, hits + misses)
        interval = tuple(known.proportion_ci(method="wilson"))
        assert stats.Rate(hits, hits + misses).interval == pytest.approx(interval, abs=1e-6)
        assert stats.paired_p(hits, misses) == pytest.approx(known.pvalue, abs=1e-8)


def test_nothing_measured_has_no_rate_and_no_difference():
    assert (stats.Rate(0, 0).value, stats.Rate(0, 0).interval) == (None, None)
    assert (stats.percentile([], 0.5), stats.paired_p(0, 0)) == (None, 1)


@pytest.mark.parametrize(("count", "p50", "p95"), [(1, 1, 1), (20, 10, 19), (101, 51, 96)])
def test_a_percentile_is_the_nearest_rank(count, p50, p95):
    times = range(1, count + 1)
    assert (stats.percentile(times, 0.5), stats.percentile(times, 0.95)) == (p50, p95)


def test_the_interval_of_a_median_of_100_is_from_about_the_40th_to_the_60th():
    assert stats.percentile_interval(range(1, 101), 0.5, 100) == pytest.approx((40, 60), abs=1)


def test_twenty_cases_cannot_bound_p95_from_above():
    assert stats.percentile_interval(range(1, 21), 0.95, 20)[1] is None


@pytest.mark.parametrize(("rate", "bar"), [(0.9, 0.85), (0.8, 0.85), (1.0, 0.92)])
def test_the_cases_to_settle_a_gate_are_the_fewest_that_clear_it(rate, bar):
    needed = stats.cases_to_settle(rate, bar)
    intervals = [stats.wilson(rate, count) for count in (needed - 1, needed)]
    assert [low <= bar <= high for low, high in intervals] == [True, False]


def test_a_rate_is_not_rounded_to_all_or_nothing():
    shown = [percent(rate) for rate in (0, 1e-5, 0.99999, 1, None)]
    assert shown == ["0.0%", "0.1%", "99.9%", "100.0%", "not exercised"]
