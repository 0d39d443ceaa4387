"""The TargAD paper: its experiments, the layout of their tables, and how our runs differ."""

from targbench.reports.details import THREE_WAY_COLUMNS, THREE_WAY_ROWS
from targbench.reports.document import Block, Heading, Paragraph, Table
from targbench.reports.papers.beside import each_dataset
from targbench.reports.papers.claims import RULE, verdicts
from targbench.reports.papers.evidence import Evidence
from targbench.reports.papers.paper import Paper, Part
from targbench.reports.papers.targad_claims import BASELINES, CLAIMS, FULL, NO_ENTROPY, NO_EXPOSURE

METRICS = {"auprc": "AUPRC", "auroc": "AUROC"}
ALONE = ("targad",)
FIGURE_4 = ("targad", "piawal", "prenet", "dualmgan", "deepsad", "devnet", "dplan")
VARIANTS = {
    FULL: "full",
    NO_EXPOSURE: "without outlier exposure",
    NO_ENTROPY: "without the entropy term",
    "lambda1=0;lambda2=0": "without both",
}


def _by_method(evidence: Evidence, part: Part) -> list[Table]:
    datasets = each_dataset(evidence, part.protocol)
    return [one.by_method(part.where, part.methods, METRICS) for one in datasets]


def _by_variant(evidence: Evidence, part: Part) -> list[Table]:
    return [
        one.across(
            part.where,
            "loss",
            list(METRICS.values()),
            {
                VARIANTS.get(setting, setting): [one.place(setting, "targad", m) for m in METRICS]
                for setting in dict.fromkeys([*VARIANTS, *one.settings])
            },
        )
        for one in each_dataset(evidence, part.protocol)
    ]


def _by_strategy(evidence: Evidence, part: Part) -> list[Table]:
    return [
        one.stacked(
            f"{part.where}, {title}",
            "strategy",
            list(THREE_WAY_ROWS.values()),
            {
                s: [one.place("", "targad", f"three_way/{s}/{r}/{measure}") for r in THREE_WAY_ROWS]
                for s in ("MSP", "ES", "ED")
            },
        )
        for one in each_dataset(evidence, part.protocol)
        for measure, title in THREE_WAY_COLUMNS.items()
    ]


def _sweep(evidence: Evidence, part: Part) -> list[Table]:
    datasets = each_dataset(evidence, part.protocol)
    return [one.by_setting(f"{part.where}, AUPRC", part.methods, "auprc") for one in datasets]


def _grid(evidence: Evidence, part: Part) -> list[Table]:
    tables = []
    for one in each_dataset(evidence, part.protocol):
        pairs = (label.split(";") for label in one.settings)
        down, across = (list(dict.fromkeys(terms)) for terms in zip(*pairs, strict=True))
        for metric, title in METRICS.items():
            rows = {r: [one.place(f"{r};{c}", "targad", metric) for c in across] for r in down}
            tables.append(one.stacked(f"{part.where}, {title}", "setting", across, rows))
    return tables


def _answer(evidence: Evidence) -> list[Block]:
    return verdicts([claim.judge(evidence) for claim in CLAIMS])


def _tests(evidence: Evidence) -> list[Block]:
    blocks = (block for claim in CLAIMS for block in claim.judge(evidence).blocks())
    return [Heading("Claims"), Paragraph(RULE), *blocks]


def _differences(evidence: Evidence) -> list[str]:
    datasets = {run["dataset"] for run in evidence.runs}
    notes = [
        "The paper tuned its baselines. Here they run at their authors' defaults, which may "
        "favour TargAD. Each method's card (bench list methods) gives its deviations.",
        "The authors' splits are not public. Ours follow the paper's Table I, and each seed draws "
        "a new one. Rows are drawn independently, so identical rows can be in training and test.",
        "AUPRC is average precision here. The authors' code takes the trapezoid area.",
        "The paper's fourth dataset, SQB, is private, so no claim is tested on it.",
    ]
    if "unsw-nb15-small" in datasets:
        notes.append(
            "unsw-nb15-small is the official testing file alone: 40% of the normal rows, Table I's "
            "counts scaled to match, and 190 encoded features. The paper pools both files, and "
            "has 196."
        )
    if datasets & {"kddcup99", "nsl-kdd"}:
        notes.append(
            "The paper has 32 features for KDDCUP99 and 41 for NSL-KDD, and does not say which. "
            "Ours are all 41, one-hot encoded. kddcup99 is the 10% file without its duplicates."
        )
    if "target_classes" in evidence.parts:
        notes.append(
            "For Fig. 4b the paper does not say in which order classes become targets. On "
            "UNSW-NB15 ours is Generic, Backdoor, DoS, Analysis, Exploits, Fuzzers."
        )
    return notes


TARGAD = Paper(
    name="targad",
    title="Reproducing TargAD",
    citation='Lu, Zhou, Pavlovski, Zhou, Jin, "A robust prioritized anomaly detection when not '
    'all anomalies are of primary interest", ICDE 2024',
    datasets=("unsw-nb15", "kddcup99", "nsl-kdd"),
    stand_ins={"unsw-nb15-small": "unsw-nb15"},
    parts=(
        Part("overall", "Table II", (*BASELINES, "targad"), _by_method, every_dataset=True),
        Part("ablation", "Table III", ALONE, _by_variant),
        Part("three_way", "Table IV", ALONE, _by_strategy),
        Part("convergence", "Fig. 3", ("targad", "deepsad", "devnet", "prenet")),
        Part("novel_nontarget", "Fig. 4a", FIGURE_4, _sweep),
        Part("target_classes", "Fig. 4b", FIGURE_4, _sweep),
        Part("labeled_count", "Fig. 4c", FIGURE_4, _sweep),
        Part("contamination", "Fig. 4d", FIGURE_4, _sweep),
        Part("candidate_weights", "Fig. 5", ALONE),
        Part("alpha", "Fig. 6", ALONE, _grid),
        Part("eta", "Fig. 7a", ALONE, _sweep),
        Part("lambdas", "Figs. 7b and 7c", ALONE, _grid),
    ),
    answer=_answer,
    tests=_tests,
    differences=_differences,
)
