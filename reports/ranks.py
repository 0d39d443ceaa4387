"""Comparing methods over datasets, after Demšar (JMLR 2006): ranks, Friedman and Wilcoxon."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from targbench.reports.statistics import LEVEL, holm

RESAMPLES = 2000


@dataclass(frozen=True)
class Ranks:
    """Methods are numbered by their columns in the scores."""

    means: list[float]
    intervals: list[tuple[float, float]]  # 95%, from resampling the datasets.
    friedman_p: float | None  # None for two methods, or where all of them tie everywhere.
    p_holm: dict[tuple[int, int], float] | None  # None where no pair could be significant.

    def differ(self, a: int, b: int) -> bool:
        """Pairs count only once Friedman's test has found some difference."""
        if self.p_holm is None or (self.friedman_p or 0.0) >= LEVEL:
            return False
        return self.p_holm[min(a, b), max(a, b)] < LEVEL

    @property
    def order(self) -> list[int]:
        return sorted(range(len(self.means)), key=self.means.__getitem__)

    def cliques(self) -> list[tuple[int, int]]:
        """The longest stretches of places, first to last, in which no two methods differ."""
        order, found, last = self.order, [], 0
        for first in range(len(order)):
            reached = last = max(last, first)
            while last + 1 < len(order) and not any(
                self.differ(other, order[last + 1]) for other in order[first : last + 1]
            ):
                last += 1
            if last > reached:
                found.append((first, last))
        return found


def rank_methods(scores: NDArray[np.float64]) -> Ranks:
    """`scores` has a row for each dataset and a column for each method; higher is better."""
    from scipy import stats

    datasets, methods = scores.shape
    ranks = stats.rankdata(-scores, axis=1)
    draws = np.random.default_rng(0).multinomial(datasets, [1 / datasets] * datasets, RESAMPLES)
    low, high = np.quantile(draws @ ranks / datasets, [LEVEL / 2, 1 - LEVEL / 2], axis=0)
    friedman_p = None
    if methods > 2 and np.ptp(ranks):
        friedman_p = float(stats.friedmanchisquare(*scores.T).pvalue)
    pairs = list(combinations(range(methods), 2))
    p_holm = None
    # A win on every dataset gives the smallest two-sided p, 2 / 2^datasets.
    if len(pairs) * 0.5 ** (datasets - 1) < LEVEL:
        p_holm = holm({(a, b): _wilcoxon(scores[:, a] - scores[:, b]) for a, b in pairs})
    intervals = list(zip(low.tolist(), high.tolist(), strict=True))
    return Ranks(ranks.mean(axis=0).tolist(), intervals, friedman_p, p_holm)


def _wilcoxon(differences: NDArray[np.float64]) -> float:
    from scipy.stats import wilcoxon

    # The test ignores zeros; dropped here, they do not force scipy into slow enumeration.
    nonzero = differences[differences != 0]
    return float(wilcoxon(nonzero).pvalue) if len(nonzero) > 1 else 1.0
