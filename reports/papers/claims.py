"""A claim is a set of contrasts. Its verdict follows from their outcomes by one rule."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from targbench.reports import cells
from targbench.reports.document import Block, Cell, Heading, Paragraph, Record, Table
from targbench.reports.papers.contrasts import Contrast, Finding, Outcome, findings, findings_table
from targbench.reports.papers.evidence import Evidence

HOLDS, FAILS, OPEN = "holds", "does not hold", "inconclusive"
RULE = (
    "A claim holds if every one of its comparisons supports it, and does not hold if any one "
    "contradicts it. Otherwise it is inconclusive. A comparison counts only if both of its sides "
    "have every seed, so a failed or missing run can never make a claim hold. Tests are paired by "
    "seed, and answer for these datasets, over random splits."
)


@dataclass(frozen=True)
class Claim:
    statement: str
    protocol: str
    difference: str  # What each contrast measures, in words.
    axes: tuple[str, ...]  # The titles of a contrast's labels.
    contrasts: Callable[[Evidence], Sequence[Contrast]]
    margin: float | None = None  # For a claim that nothing changes.

    def judge(self, evidence: Evidence) -> "Judgement":
        contrasts = self.contrasts(evidence) if self.protocol in evidence.parts else ()
        found = findings(evidence, contrasts, paired=True, margin=self.margin)
        return Judgement(self, evidence.datasets(self.protocol), found)

    @property
    def rule(self) -> str:
        if self.margin is None:
            return (
                "A comparison supports the claim if the difference is significantly above zero, "
                "and contradicts it if it is significantly below."
            )
        return (
            f"A comparison supports the claim if its 95% interval lies inside ±{self.margin}, and "
            "contradicts it if the change is significantly beyond that margin, which is what p "
            "tests here."
        )


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    datasets: Sequence[str]
    findings: Sequence[Finding]

    @property
    def verdict(self) -> str:
        outcomes = {finding.outcome for finding in self.findings}
        if "contradicts" in outcomes:
            return FAILS
        return HOLDS if outcomes == {"supports"} else OPEN

    @property
    def grounds(self) -> str:
        if not self.findings:
            return f"{self.claim.protocol} was not run."
        outcomes = Counter(finding.outcome for finding in self.findings)
        words: dict[Outcome, str] = {
            "supports": "for",
            "contradicts": "against",
            "undecided": "undecided",
            "runs missing": "with runs missing",
        }
        tally = ", ".join(f"{outcomes[o]} {word}" for o, word in words.items() if o in outcomes)
        where = cells.listed(self.datasets, 4)
        return f"{cells.counted(len(self.findings), 'comparison')} ({where}): {tally}."

    def blocks(self) -> list[Block]:
        claim = self.claim
        heading = Heading(f"{claim.statement}: {self.verdict}", 2)
        if not self.findings:
            return [heading, Paragraph(self.grounds)]
        return [
            heading,
            findings_table(claim.difference, claim.axes, self.findings, claim.rule, {}),
        ]


def verdicts(judgements: Sequence[Judgement]) -> list[Block]:
    tally = Counter(judgement.verdict for judgement in judgements)
    held, failed, undecided = (tally[verdict] for verdict in (HOLDS, FAILS, OPEN))
    lead = (
        f"Of the paper's {len(judgements)} claims, {held} {'holds' if held == 1 else 'hold'} in "
        f"these runs, {failed} {'does' if failed == 1 else 'do'} not, and {undecided} "
        f"{'is' if undecided == 1 else 'are'} inconclusive."
    )
    rows = [[Cell(one.claim.statement), Cell(one.verdict), Cell(one.grounds)] for one in judgements]
    records: list[Record] = [
        {"table": "Verdicts", "comparison": one.claim.statement, "outcome": one.verdict}
        for one in judgements
    ]
    table = Table("Verdicts", ["claim", "verdict", "grounds"], rows, records=records, labels=3)
    return [Paragraph(lead, "lead"), table]
