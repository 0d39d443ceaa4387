"""The PLAD paper: its experiments, the layout of their tables, and how our runs differ."""

from dataclasses import replace

from targbench.reports.document import Block, Heading, Paragraph, Table
from targbench.reports.papers.beside import each_dataset
from targbench.reports.papers.budget import budget
from targbench.reports.papers.evidence import Evidence
from targbench.reports.papers.paper import Paper, Part
from targbench.reports.papers.plad_findings import (
    CONTROL,
    ORACLE,
    ORACLE_TITLE,
    class_tests,
    control,
    summary,
)

LENIENT = (
    "The oracle column is no result: it uses the test labels to pick the epoch. It follows "
    "DROCC's released code, in which the test set is balanced, normal rows are the positive "
    "class, and the 20% that look least normal are flagged. Chance is then about 61.5, and the "
    "ceiling about 77. Methods without epochs are scored once."
)
INFERENCE = (
    "A direct implementation of PLAD's slides matched their two figures under that lenient rule, "
    "and not under the usual top-k F1. That the authors evaluated so is an inference from matching "
    "numbers: their code was not available. Leaderboards use the top-k F1 of the last epoch."
)
FASHION_CLASSES = (
    "Fashion-MNIST's classes 0 to 9: T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, "
    "Sneaker, Bag, Ankle boot."
)


def _tabular(evidence: Evidence, part: Part) -> list[Block]:
    metrics = {"precision_at_k": "top-k F1", ORACLE: ORACLE_TITLE}
    tables = []
    for one in each_dataset(evidence, part.protocol, percent=True):
        table = one.by_method("F1", part.methods, metrics)
        # Which F1 the paper prints is the open question.
        header = [name.replace("top-k F1, paper", "F1, paper") for name in table.header]
        tables.append(replace(table, header=header))
    return [*tables, Paragraph(LENIENT), Paragraph(INFERENCE)]


def _by_class(evidence: Evidence, part: Part) -> list[Table]:
    tables = []
    for one in each_dataset(evidence, part.protocol, percent=True):
        table = one.by_setting("AUROC", part.methods, "auroc", means=True)
        legend = [FASHION_CLASSES] * (one.dataset == "fashion-mnist")
        tables.append(replace(table, notes=[*table.notes, *legend]))
    return tables


def _multiclass(evidence: Evidence, part: Part) -> list[Table]:
    datasets = each_dataset(evidence, part.protocol, percent=True)
    return [one.by_method("AUROC", part.methods, {"auroc": "AUROC"}) for one in datasets]


def _answer(evidence: Evidence) -> list[Block]:
    inference = [Paragraph(INFERENCE)] * ("one_class" in evidence.parts)
    return [*summary(evidence), *inference, *control(evidence)]


def _tests(evidence: Evidence) -> list[Block]:
    return [Heading("Budget"), *budget(evidence), *class_tests(evidence)]


def _differences(evidence: Evidence) -> list[str]:
    notes = [
        "PLAD is re-implemented from its authors' slides, which are also the source of these "
        "figures. The slides state no protocol; ours follow the works whose figures they reuse. "
        "Each method's card (bench list methods) gives its deviations.",
        "The slides quote most baselines from other papers. Here every method is run, on the same "
        "rows, with one setting for all classes, and its last epoch counts.",
    ]
    if "one_class" in evidence.parts:
        notes += [
            "Tables are split as in GOAD: the first half of the normal rows train. The spread over "
            "seeds therefore leaves out sampling error, which on 66 or 93 anomalies is about 5 "
            "points of F1.",
            "The published table mixes protocols. The figures of ocsvm, e2eae, dcn and dagmm agree "
            "with the DAGMM paper's, whose test sets hold a smaller share of anomalies, which "
            "lowers F1. The slides print icl as GOCC.",
            "On tables PLAD has the summed loss of its slides. It gets z-scores here, and min-max "
            "scaled rows under the other protocols.",
        ]
    if "multiclass_normal" in evidence.parts:
        notes.append(
            "The slides do not say how images are paired into anomalies. Ours are drawn from the "
            "test images, whatever their classes, and are the same for every run."
        )
    return notes


PLAD = Paper(
    name="plad",
    title="Reproducing PLAD",
    citation='Cai, Fan, "Perturbation learning based anomaly detection", NeurIPS 2022',
    datasets=("thyroid", "arrhythmia", "fashion-mnist"),
    stand_ins={},
    folder_stands_for="cifar10",
    parts=(
        Part(
            "one_class",
            "Tabular table",
            (
                *("ocsvm", "lof", "e2eae", "dcn", "dagmm", "dsvdd"),
                *("drocc", "goad", "neutralad", "icl", "plad"),
            ),
            _tabular,
            every_dataset=True,
            observe=frozenset({"oracle"}),
        ),
        Part(
            "one_class_images",
            "Image table",
            (
                *("ocsvm", "iforest", "dae", "dagmm", "adgan", "dsvdd"),
                *("ocgan", "tqm", "drocc", "hrnl2", "hrn", "plad"),
            ),
            _by_class,
            images=True,
        ),
        Part(
            "multiclass_normal",
            "Multi-class table",
            ("ocsvm", "dagmm", "dsvdd", "drocc", "plad", CONTROL),
            _multiclass,
            every_dataset=True,
            images=True,
        ),
    ),
    answer=_answer,
    tests=_tests,
    differences=_differences,
)
