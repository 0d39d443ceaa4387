"""How PLAD fares: beside its published figures, and against three baselines class by class."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from targbench.reports import cells
from targbench.reports.boards import value_of
from targbench.reports.comparable import distinct
from targbench.reports.document import Block, Cell, Heading, Paragraph, Table
from targbench.reports.papers.beside import Beside
from targbench.reports.papers.contrasts import Contrast, Outcome, findings, findings_table
from targbench.reports.papers.evidence import Evidence
from targbench.reports.papers.published import Place
from targbench.reports.statistics import ROUNDING

ORACLE, ORACLE_TITLE = "oracle/best/lenient_f1", "oracle F1"
CONTROL = "variance"  # Learns nothing, and is no rival.
NEAR = 0.03
EXPERIMENTS = {
    "one_class": ("precision_at_k", "F1"),
    "one_class_images": ("auroc", "by class"),
    "multiclass_normal": ("auroc", "multi-class"),
}
RIVALS = ("dsvdd", "drocc", "hrn")  # Those of the slides' t-test table.
OUTCOMES: Mapping[Outcome, str] = {"supports": "win", "contradicts": "loss"}


def summary(evidence: Evidence) -> list[Block]:
    rows = [
        _row(Beside(evidence, protocol, dataset, percent=True), *EXPERIMENTS[protocol])
        for protocol in EXPERIMENTS
        for dataset in evidence.datasets(protocol)
    ]
    pairs = [(paper.value, ours.value) for _, paper, _, ours, *_ in rows]
    gaps = [ours - paper for paper, ours in pairs if paper is not None and ours is not None]
    lead = "PLAD has no complete result here that the paper also has."
    if gaps:
        lead = (
            f"PLAD comes within {100 * NEAR:.0f} points of its published figure, or passes it, in "
            f"{sum(gap >= -NEAR for gap in gaps)} of {cells.counted(len(gaps), 'experiment')}."
        )
    header = ["experiment", "paper", "rank", "ours", "rank", ORACLE_TITLE]
    notes = [
        "In percent. Our F1 is the top-k F1. Images are scored by AUROC, with its mean over the "
        "classes. Ranks are among the methods with all their runs, and need not be significant. "
        "The oracle is DROCC's lenient F1 at the best test epoch, and no result."
    ]
    return [Paragraph(lead, "lead"), Table("PLAD", header, rows, notes=notes)]


def _row(one: Beside, metric: str, title: str) -> list[Cell]:
    def figure(method: str, cell: Callable[[Place], Cell]) -> Cell:
        found = [cell(one.place(setting, method, metric)) for setting in one.settings]
        shown = found[0] if len(found) == 1 else one.mean(found)
        return shown if shown.text else Cell(cells.ABSENT)

    evidence = one.evidence
    published = [place.method for place in evidence.figures if place.protocol == one.protocol]
    rivals = {*published, *distinct(evidence.parts[one.protocol], "method")} - {"plad", CONTROL}
    sides = [(figure("plad", c), [figure(m, c) for m in rivals]) for c in (one.paper, one.ours)]
    oracle = one.place("", "plad", ORACLE)
    return [
        Cell(f"{one.dataset}, {title}"),
        *(cell for plad, others in sides for cell in (plad, _rank(plad, others))),
        one.ours(oracle) if evidence.measured(oracle) else Cell(""),
    ]


def control(evidence: Evidence) -> list[Block]:
    """How much of a multi-class figure needs no learning at all."""
    blocks: list[Block] = []
    for dataset in evidence.datasets(protocol := "multiclass_normal"):
        one = Beside(evidence, protocol, dataset, percent=True)
        if (cell := one.ours(one.place("", CONTROL, "auroc"))).value is not None:
            text = f"On {dataset}, multi-class, a control that only scores low contrast gets"
            blocks.append(Paragraph(f"{text} {cell.text}."))
    return blocks


def _rank(own: Cell, others: Sequence[Cell]) -> Cell:
    values = [cell.value for cell in others if cell.value is not None]
    if own.value is None or not values:
        return Cell(cells.ABSENT)
    rank = 1 + sum(value > own.value + ROUNDING for value in values)
    return Cell(f"{rank} of {len(values) + 1}", rank)


def class_tests(evidence: Evidence) -> list[Block]:
    blocks: list[Block] = []
    for dataset in evidence.datasets(protocol := "one_class_images"):
        settings, axis = evidence.settings(protocol, dataset), "normal_class"
        contrasts = [
            Contrast(
                (rival, value_of(place.setting, axis)), [place], [replace(place, method=rival)]
            )
            for rival in RIVALS
            for place in (Place(protocol, dataset, s, "plad", "auroc") for s in settings)
        ]
        found = findings(evidence, contrasts, paired=False)
        count = Counter(finding.outcome for finding in found)
        tally = (
            f"Of {len(found)} comparisons with {cells.listed(RIVALS, 3)}, PLAD wins "
            f"{count['supports']} and loses {count['contradicts']}. Undecided: "
            f"{count['undecided']}. With runs missing: {count['runs missing']}."
        )
        note = (
            "Welch's t-test: the split is fixed, so seeds are not paired, and the test covers only "
            "the randomness of training. The paper's column is from its image table; its own "
            "t-tests used re-runs of the baselines, and no correction."
        )
        title = f"PLAD's AUROC minus each baseline's: {dataset}"
        table = findings_table(title, ("baseline", axis), found, note, OUTCOMES)
        blocks += [Heading("Tests by class"), Paragraph(tally), table]
    return blocks
