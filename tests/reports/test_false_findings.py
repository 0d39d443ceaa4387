"""Among equal methods, about 5% of tables at most may show a significant difference."""

import numpy as np
import pytest

from targbench.reports.boards import boards_of
from targbench.reports.comparable import comparable_runs
from targbench.reports.ranks import rank_methods
from targbench.reports.scores import Scores
from targbench.reports.standings import Standing

TABLES = 1000
LIMIT = 0.05 + 2 * (0.05 * 0.95 / TABLES) ** 0.5  # Two standard errors of the simulation.


@pytest.mark.parametrize("paired", [True, False])
def test_tables_over_seeds(make, paired):
    results = make(dict.fromkeys("abcdef", 0.5), [f"novel={i}" for i in range(4)], paired=paired)
    [board] = boards_of(comparable_runs(results.runs), {})
    rng, marked, told_apart, uncorrected = np.random.default_rng(0), 0, 0, 0
    for _ in range(TABLES):
        split_effects = paired * rng.normal(0, 0.05, 5)
        for run, noise in zip(board.runs, rng.normal(0, 0.02, len(board.runs)), strict=True):
            run["auprc"] = float(0.5 + split_effects[run["seed"]] + noise)
        tests = Scores(board, board.metric).tests.values()
        marked += any(test.direction for test in tests)
        uncorrected += any(test.p < 0.05 for test in tests)
        told_apart += any(test.direction for test in Standing(board, board.metric).tests.values())
    assert marked / TABLES <= LIMIT
    assert told_apart / TABLES <= LIMIT
    assert uncorrected / TABLES > 0.4


def test_ranks_over_datasets():
    rng = np.random.default_rng(0)
    every = [rank_methods(rng.random((12, 3))) for _ in range(300)]
    false = np.mean([any(ranks.differ(*pair) for pair in ranks.p_holm) for ranks in every])
    assert false <= 0.05
