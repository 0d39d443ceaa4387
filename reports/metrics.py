"""The metrics that a report can rank by: their titles and their direction."""

from dataclasses import dataclass

from targbench.reports.results import ReportError


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    sign: int = 1  # -1 where less is better


METRICS = {
    metric.name: metric
    for metric in (
        Metric("auprc", "AUPRC"),
        Metric("auroc", "AUROC"),
        Metric("precision_at_k", "top-k F1"),
        Metric("precision_at_1pct", "precision in the top 1%"),
        Metric("recall_at_1pct", "recall in the top 1%"),
        Metric("nontarget_at_k", "non-target share of the top k", -1),
        Metric("normal_at_k", "normal share of the top k", -1),
        Metric("nontarget_at_1pct", "non-target share of the top 1%", -1),
        Metric("normal_at_1pct", "normal share of the top 1%", -1),
        Metric("val_auprc", "validation AUPRC"),
        Metric("fit_seconds", "fit seconds", -1),
        Metric("score_seconds", "scoring seconds", -1),
    )
}


def metric_named(name: str) -> Metric:
    if name.lower() not in METRICS:
        raise ReportError.unknown("metric", name, METRICS)
    return METRICS[name.lower()]
