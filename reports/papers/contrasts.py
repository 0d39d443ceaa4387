"""The differences that a paper asserts, tested on the runs as one family."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import copysign
from typing import Literal

from targbench.reports import cells
from targbench.reports.document import Cell, Record, Table
from targbench.reports.papers.evidence import Evidence
from targbench.reports.papers.published import Place
from targbench.reports.statistics import LEVEL, Difference, Sample, holm, mean, t_test

Outcome = Literal["supports", "contradicts", "undecided", "runs missing"]


@dataclass(frozen=True)
class Contrast:
    """`first` minus `second`. A side of several places is their mean for each seed."""

    labels: tuple[str, ...]
    first: Sequence[Place]
    second: Sequence[Place]

    @property
    def name(self) -> str:
        return " / ".join(self.labels)


@dataclass(frozen=True)
class Finding:
    contrast: Contrast
    published: float | None
    test: Difference | None  # None where a run is missing.
    outcome: Outcome


def findings(
    evidence: Evidence, contrasts: Sequence[Contrast], paired: bool, margin: float | None = None
) -> list[Finding]:
    """Whether each difference is above zero or, given a margin, stays inside ± that margin."""
    tests = [_test(evidence, contrast, paired, margin) for contrast in contrasts]
    # A test that could not be made stays in the family, or losing runs would help the others.
    adjusted = holm({i: 1.0 if not t or t.p is None else t.p for i, t in enumerate(tests)})
    found = []
    for i, (contrast, test) in enumerate(zip(contrasts, tests, strict=True)):
        if test and test.p is not None:
            test = replace(test, p_holm=adjusted[i])
        found.append(
            Finding(contrast, _published(evidence, contrast), test, _outcome(test, margin))
        )
    return found


def _test(
    evidence: Evidence, contrast: Contrast, paired: bool, margin: float | None
) -> Difference | None:
    if not all(map(evidence.is_complete, [*contrast.first, *contrast.second])):
        return None
    first, second = (_pooled(evidence, side) for side in (contrast.first, contrast.second))
    test = t_test(first, second, paired)
    if margin is None or test.mean is None or test.p is None:
        return test
    if abs(test.mean) <= margin:
        return replace(test, p=1.0)
    edge = {seed: value + copysign(margin, test.mean) for seed, value in second.items()}
    return replace(test, p=t_test(first, edge, paired).p)


def _pooled(evidence: Evidence, places: Sequence[Place]) -> Sample:
    samples = [evidence.measured(place) for place in places]
    return {seed: mean([sample[seed] for sample in samples]) for seed in samples[0]}


def _published(evidence: Evidence, contrast: Contrast) -> float | None:
    means = []
    for side in (contrast.first, contrast.second):
        values = [figure.mean for place in side if (figure := evidence.published(place))]
        if len(values) < len(side):
            return None
        means.append(mean(values))
    return means[0] - means[1]


def _outcome(test: Difference | None, margin: float | None) -> Outcome:
    if test is None:
        return "runs missing"
    if margin is not None and test.within(margin):
        return "supports"
    if not test.direction:
        return "undecided"
    return "supports" if margin is None and test.direction > 0 else "contradicts"


def findings_table(
    title: str,
    axes: Sequence[str],
    found: Sequence[Finding],
    note: str,
    wording: Mapping[Outcome, str],
) -> Table:
    """`wording` renames outcomes. Contrasts with runs missing are named in a note."""
    rows: list[list[Cell]] = []
    records: list[Record] = []
    for finding in found:
        test = finding.test or Difference("", 0)
        outcome = wording.get(finding.outcome, finding.outcome)
        low, high = test.interval or (None, None)
        records.append(
            {
                **{"table": title, "comparison": finding.contrast.name, "outcome": outcome},
                **{"published": finding.published, "mean": test.mean, "n": test.n},
                **{"interval_low": low, "interval_high": high, "p": test.p, "p_holm": test.p_holm},
            }
        )
        if finding.test:
            differences = (cells.number(x, "+.3f") for x in (finding.published, test.mean))
            p_values = map(cells.p_value, (test.p, test.p_holm))
            labels = map(Cell, finding.contrast.labels)
            rows.append([*labels, *differences, cells.interval(test), *p_values, Cell(outcome)])
    family = cells.counted(len(found), "comparison")
    notes = [note, f"Two-sided, at {LEVEL:.0%} after Holm's correction for {family}."]
    if missing := [finding.contrast.name for finding in found if not finding.test]:
        notes.append(f"Runs are missing for {cells.listed(missing, 5)}.")
    header = [*axes, "paper", "ours", "95% interval", "p", "Holm p", "outcome"]
    return Table(title, header, rows, notes=notes, records=records, labels=len(axes))
