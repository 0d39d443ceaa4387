"""What the TargAD paper claims, as differences that the runs can test."""

from dataclasses import replace

from targbench.reports.papers.claims import Claim
from targbench.reports.papers.contrasts import Contrast
from targbench.reports.papers.evidence import Evidence
from targbench.reports.papers.published import Place

BASELINES = (
    *("iforest", "repen", "adoa", "feawad", "pumad", "devnet"),
    *("deepsad", "dplan", "piawal", "dualmgan", "prenet"),
)
PRIVATE = "sqb"
FULL, NO_EXPOSURE, NO_ENTROPY = (
    "lambda1=0.1;lambda2=1",
    "lambda1=0;lambda2=1",
    "lambda1=0.1;lambda2=0",
)
CONTAMINATIONS, ALPHAS = (0.01, 0.05, 0.1, 0.15), (0.01, 0.05, 0.1, 0.15, 0.2)


def _sweep(evidence: Evidence, protocol: str, *settings: str) -> list[Place]:
    dataset = evidence.datasets(protocol)[0]
    return [Place(protocol, dataset, setting, "targad", "auprc") for setting in settings]


def _against_baselines(evidence: Evidence) -> list[Contrast]:
    datasets = [*evidence.datasets("overall"), *evidence.datasets_not_run("overall")]
    ours = [Place("overall", name, "", "targad", "auprc") for name in datasets if name != PRIVATE]
    return [
        Contrast((place.dataset, evidence.name(method)), [place], [replace(place, method=method)])
        for place in ours
        for method in BASELINES
    ]


def _with_novel_types(evidence: Evidence) -> list[Contrast]:
    none, *some = _sweep(evidence, "novel_nontarget", *(f"novel={n}" for n in range(4)))
    return [Contrast((place.setting,), [place], [none]) for place in some]


def _without_a_term(evidence: Evidence) -> list[Contrast]:
    full, no_exposure, no_entropy = _sweep(evidence, "ablation", FULL, NO_EXPOSURE, NO_ENTROPY)
    return [
        Contrast(("outlier exposure",), [full], [no_exposure]),
        Contrast(("entropy",), [full], [no_entropy]),
    ]


def _above_contamination(evidence: Evidence) -> list[Contrast]:
    contrasts = []
    for share in CONTAMINATIONS:
        row = _sweep(evidence, "alpha", *(f"contamination={share};alpha={a}" for a in ALPHAS))
        cut = ALPHAS.index(share) + 1
        contrasts.append(Contrast((str(share),), row[:cut], row[cut:]))
    return contrasts


def _without_eta(evidence: Evidence) -> list[Contrast]:
    default, zero = _sweep(evidence, "eta", "eta=1", "eta=0")
    return [Contrast(("eta=0",), [default], [zero])]


def _against_strategies(evidence: Evidence) -> list[Contrast]:
    [place] = _sweep(evidence, "three_way", "")
    f1 = {s: [replace(place, metric=f"three_way/{s}/macro/f1")] for s in ("ED", "MSP", "ES")}
    return [Contrast((other,), f1["ED"], f1[other]) for other in ("MSP", "ES")]


CLAIMS = (
    Claim(
        "TargAD is best on every dataset",
        "overall",
        "TargAD's AUPRC minus each baseline's",
        ("dataset", "baseline"),
        _against_baselines,
    ),
    Claim(
        "TargAD is stable under novel non-target types",
        "novel_nontarget",
        "AUPRC with types withheld minus AUPRC with none",
        ("setting",),
        _with_novel_types,
        margin=0.03,
    ),
    Claim(
        "Each loss term helps",
        "ablation",
        "AUPRC with the full loss minus AUPRC without one term",
        ("term",),
        _without_a_term,
    ),
    Claim(
        "An alpha above the contamination hurts",
        "alpha",
        "Mean AUPRC of the alphas up to the contamination minus that of the alphas above it",
        ("contamination",),
        _above_contamination,
    ),
    Claim(
        "Setting eta = 0 hurts",
        "eta",
        "AUPRC at the default eta = 1 minus AUPRC at eta = 0",
        ("setting",),
        _without_eta,
    ),
    Claim(
        "ED is the best three-way strategy",
        "three_way",
        "ED's macro F1 minus each other strategy's",
        ("strategy",),
        _against_strategies,
    ),
)
