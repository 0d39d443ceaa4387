from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from targbench.reports.ranks import Ranks, rank_methods
from targbench.reports.statistics import corrected, holm, summarize, t_test


def by_seed(values):
    return dict(enumerate(values))


@pytest.mark.parametrize("n", [2, 3, 5, 30])
@pytest.mark.parametrize("paired", [True, False])
def test_t_tests_agree_with_scipy(n, paired):
    rng = np.random.default_rng(n)
    a, b = rng.normal(0.7, 0.02, n), rng.normal(0.68, 0.05, n if paired else n + 2)
    expected = stats.ttest_rel(a, b) if paired else stats.ttest_ind(a, b, equal_var=False)
    test = t_test(by_seed(a), by_seed(b), paired)
    assert test.p == pytest.approx(expected.pvalue)
    assert test.mean == pytest.approx(a.mean() - b.mean())
    assert test.interval == pytest.approx(tuple(expected.confidence_interval()))
    assert test.reversed().interval == pytest.approx(
        t_test(by_seed(b), by_seed(a), paired).interval
    )
    assert summarize(a).std == pytest.approx(stats.tstd(a))


def test_worked_example():
    a, b = by_seed([93.0, 93.5, 92.6, 93.3, 93.1]), by_seed([78, 82, 74, 80, 77.5])
    assert t_test(a, b).p == pytest.approx(2.3930e-4, rel=1e-4)
    assert t_test(a, b, paired=False).p == pytest.approx(3.3939e-4, rel=1e-4)


def test_pairs_are_matched_by_seed_and_not_by_position():
    test = t_test({4: 0.9, 0: 0.5, 2: 0.8, 7: 0.1}, {0: 0.4, 1: 0.0, 2: 0.6, 4: 0.85})
    assert test.n == 3
    assert test.p == pytest.approx(stats.ttest_rel([0.5, 0.8, 0.9], [0.4, 0.6, 0.85]).pvalue)


@pytest.mark.parametrize(
    ("a", "b", "paired", "reason"),
    [
        ({0: 0.9}, {0: 0.1}, True, "one seed"),
        ({0: 0.9}, {0: 0.1, 1: 0.2}, False, "one seed"),
        ({0: 0.9}, {1: 0.1}, True, "no shared seeds"),
        # These differences are equal but for rounding, where scipy gives a p of about 1e-31.
        (by_seed([0.3, 0.4, 0.8]), by_seed([0.2, 0.3, 0.7]), True, "zero variance"),
        (by_seed([0.7] * 3), by_seed([0.1] * 3), False, "zero variance"),
    ],
)
def test_no_p_without_a_spread(a, b, paired, reason):
    [test] = corrected({0: t_test(a, b, paired)}).values()
    assert (test.p, test.p_holm, test.direction, test.reason) == (None, None, 0, reason)
    assert not test.within(1.0)


def test_stability_needs_a_narrow_interval_and_not_a_large_p():
    base = by_seed([0.5] * 4)
    assert not t_test(by_seed([0.4, 0.6, 0.45, 0.55]), base).within(0.03)
    assert t_test(by_seed([0.510, 0.511, 0.509, 0.510]), base).within(0.03)


def test_holm_by_hand():
    adjusted = holm({"a": 0.01, "b": 0.04, "c": 0.03, "d": 0.005})
    assert adjusted == pytest.approx({"a": 0.03, "b": 0.06, "c": 0.06, "d": 0.02})


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_holm_is_the_closed_bonferroni_test(ps):
    sets = [s for size in range(len(ps)) for s in combinations(range(len(ps)), size + 1)]
    for i, adjusted in holm(by_seed(ps)).items():
        closed = max(min(1, len(s) * min(ps[j] for j in s)) for s in sets if i in s)
        assert adjusted == pytest.approx(closed)


def test_ranks_agree_with_scipy():
    scores = np.random.default_rng(1).normal([0.9, 0.85, 0.6, 0.58], 0.04, (9, 4))
    scores[0, 1] = scores[0, 0]
    ranks = rank_methods(scores)
    places = stats.rankdata(-scores, axis=1)
    assert ranks.means == pytest.approx(places.mean(axis=0))
    assert ranks.friedman_p == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    exact = stats.PermutationMethod(2**11)
    raw = {(a, b): stats.wilcoxon(*scores.T[[a, b]], method=exact).pvalue for a, b in ranks.p_holm}
    assert ranks.p_holm == pytest.approx(holm(raw))
    boot = stats.bootstrap((places,), np.mean, method="percentile", rng=0).confidence_interval
    assert np.transpose(ranks.intervals) == pytest.approx(np.array(boot), abs=0.12)


@pytest.mark.parametrize(
    ("datasets", "methods", "testable"), [(5, 2, False), (6, 2, True), (6, 3, False), (7, 3, True)]
)
def test_too_few_datasets_are_recognised(datasets, methods, testable):
    scores = -np.outer(np.arange(1.0, datasets + 1), np.arange(methods))
    ranks = rank_methods(scores)
    assert (ranks.p_holm is not None, ranks.differ(0, 1)) == (testable, testable)


def test_methods_that_always_tie_give_no_nan():
    ranks = rank_methods(np.ones((9, 3)))
    assert (ranks.means, ranks.friedman_p, ranks.cliques()) == ([2.0] * 3, None, [(0, 2)])


def test_a_bar_never_joins_methods_that_differ():
    alike = {(0, 1), (1, 2), (1, 3), (2, 3), (0, 3)}
    p_holm = {pair: 0.5 if pair in alike else 0.01 for pair in combinations(range(5), 2)}
    assert Ranks([1, 2, 3, 4, 5], [], 0.001, p_holm).cliques() == [(0, 1), (1, 3)]
    assert Ranks([1, 2, 3, 4, 5], [], 0.2, p_holm).cliques() == [(0, 4)]
