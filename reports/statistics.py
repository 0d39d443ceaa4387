"""Means, t-tests and Holm's correction over seeds."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

# scipy.stats would add half a second of imports, and a millisecond to each of thousands of tests.
from scipy.special import stdtr, stdtrit

LEVEL = 0.05
ROUNDING = 1e-12  # A spread below this is floating-point noise, and would give a false p of 0.

Sample = Mapping[int, float]  # A value for each seed.
Key = TypeVar("Key")


@dataclass(frozen=True)
class Summary:
    mean: float
    std: float | None  # The sample standard deviation; None for one value.
    n: int


@dataclass(frozen=True)
class Difference:
    """A sample's mean minus its reference's. Without a test, `p` is None and `reason` says why."""

    test: str
    n: int
    mean: float | None = None
    interval: tuple[float, float] | None = None
    p: float | None = None
    p_holm: float | None = None
    reason: str = ""

    @property
    def direction(self) -> int:
        """+1 or -1 if significant after Holm's correction, else 0."""
        if self.mean is None or self.p_holm is None or self.p_holm >= LEVEL:
            return 0
        return 1 if self.mean > 0 else -1

    def reversed(self) -> "Difference":
        """The same test, as the reference minus the sample."""
        interval = self.interval and (-self.interval[1], -self.interval[0])
        return replace(self, mean=self.mean and -self.mean, interval=interval)

    def within(self, margin: float) -> bool:
        """Whether the 95% interval lies inside ±margin: the only evidence for "no change"."""
        return self.interval is not None and max(map(abs, self.interval)) < margin


def mean(values: Collection[float]) -> float:
    return math.fsum(values) / len(values)


def summarize(values: Collection[float]) -> Summary:
    n, center = len(values), mean(values)
    squares = math.fsum((value - center) ** 2 for value in values)
    return Summary(center, math.sqrt(squares / (n - 1)) if n > 1 else None, n)


def t_test(sample: Sample, reference: Sample, paired: bool = True) -> Difference:
    """Two-sided: paired over the seeds that both have, or Welch's over all their values."""
    if paired:
        groups = [[value - reference[seed] for seed, value in sample.items() if seed in reference]]
    else:
        groups = [list(sample.values()), [-value for value in reference.values()]]
    test, n = "paired" if paired else "Welch", min(map(len, groups))
    if n == 0:
        return Difference(test, n, reason="no shared seeds")
    summaries = [summarize(group) for group in groups]
    difference = sum(summary.mean for summary in summaries)
    if n == 1:
        return Difference(test, n, difference, reason="one seed")
    variances = [(summary.std or 0.0) ** 2 / summary.n for summary in summaries]
    error = math.sqrt(sum(variances))
    if error < ROUNDING:
        return Difference(test, n, difference, reason="zero variance")
    # Welch-Satterthwaite; for the one group of differences it is n - 1.
    freedom = error**4 / sum(v**2 / (s.n - 1) for v, s in zip(variances, summaries, strict=True))
    reach = error * float(stdtrit(freedom, 1 - LEVEL / 2))
    p = 2 * float(stdtr(freedom, -abs(difference) / error))
    return Difference(test, n, difference, (difference - reach, difference + reach), p)


def holm(p_values: Mapping[Key, float]) -> dict[Key, float]:
    """Holm's step-down adjusted p-values for one family of tests."""
    adjusted, floor = {}, 0.0
    for place, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        floor = max(floor, min(1.0, (len(p_values) - place) * p_values[key]))
        adjusted[key] = floor
    return adjusted


def corrected(family: Mapping[Key, Difference]) -> dict[Key, Difference]:
    """The same tests with `p_holm` filled in. Those without a p do not count."""
    adjusted = holm({key: test.p for key, test in family.items() if test.p is not None})
    return {key: replace(test, p_holm=adjusted.get(key)) for key, test in family.items()}
