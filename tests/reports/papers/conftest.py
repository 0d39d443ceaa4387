"""Made-up reproductions, whose runs scatter around the papers' own figures."""

import json
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

from targbench.protocols import load_protocol
from targbench.reports import Presentation, Results
from targbench.reports.papers import PAPERS, Reproduction, Scope
from targbench.reports.papers.published import published_figures


def make_results(paper, shift=lambda place: 0.0, seeds=5, noise=0.0005, protocols=None):
    """`shift` is added to the published figure of each place."""
    rng, cells = np.random.default_rng(0), defaultdict(dict)
    for place, figure in published_figures(paper).items():
        if place.dataset != "sqb" and place.protocol in (protocols or [place.protocol]):
            cell = (place.protocol, place.dataset, place.setting, place.method)
            cells[cell][place.metric] = figure.mean + shift(place)
    rows, details = [], {}
    for cell, means in cells.items():
        for seed in range(seeds):
            key, split = f"{cell}{seed}", cell[2] * (cell[0] not in ("ablation", "eta"))
            row = dict(zip(("protocol", "dataset", "setting", "method"), cell, strict=True))
            row |= {"seed": seed, "status": "ok", "key": key, "split": "paper", "reason": ""}
            row |= {"split_key": f"{split.partition(';')[0]}{seed}", "caveat": ""}
            row |= {"fit_seconds": 6.0, "parameters": json.dumps({"epochs": 7, "lr": 0.1})}
            details[key] = {}
            if cell[0] == "one_class":
                details[key]["oracle"] = {"best": {"lenient_f1": 0.755}}
            for metric, mean in means.items():
                *path, name = metric.split("/")
                holder = details[key] if path else row
                for step in path:
                    holder = holder.setdefault(step, {})
                holder[name] = mean + rng.normal(0, noise)
            rows.append(row)
    shown = {}
    for name in {cell[0] for cell in cells}:
        p = load_protocol(name)
        shown[name] = Presentation(p.title, p.description, p.figure, p.metric)
    return Results(pd.DataFrame(rows), details, shown)


@pytest.fixture(scope="session")
def as_published():
    return make_results


@pytest.fixture(scope="session")
def reproduced():
    def reproduce(paper, results, **scope):
        return Reproduction(PAPERS[paper], results, Scope(f"bench reproduce {paper}", **scope))

    return reproduce
