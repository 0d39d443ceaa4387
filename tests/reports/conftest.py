"""Made-up results, in the shape that the runner stores."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from targbench.reports import Presentation, Results

SPLIT_AXES = ("novel", "contamination", "labeled", "normal")
ROLES = ("normal", "target", "nontarget")


def make_results(
    methods,
    settings=("",),
    datasets=("payments",),
    seeds=5,
    protocol="study",
    figure="none",
    metric="auprc",
    observe=(),
    noise=0.01,
    state=0,
    **columns,
):
    """`methods` maps each name to its true AUPRC; `columns` overrides columns of the runs."""
    rng = np.random.default_rng(state)
    rows, details = [], {}
    for dataset, (step, setting), (place, method), seed in product(
        datasets, enumerate(settings), enumerate(methods), range(seeds)
    ):
        shared = 0.02 * np.sin(seed + len(dataset)) - 0.1 * step / len(settings)
        score = float(np.clip(methods[method] + shared + rng.normal(0, noise), 0.01, 0.99))
        split = [term for term in setting.split(";") if term.startswith(SPLIT_AXES)]
        key = f"{protocol}/{dataset}/{setting}/{method}/{seed}"
        rows.append(
            {
                **{"protocol": protocol, "dataset": dataset, "setting": setting, "method": method},
                **{"seed": seed, "status": "ok", "auprc": score, "auroc": 0.5 + score**0.5 / 2},
                **{"fit_seconds": 0.2 * 1.9 ** (place * 5 % 9) + rng.random() / 10},
                **{"score_seconds": 0.01, "prevalence": 0.05, "precision_at_k": 0.9 * score},
                **{"nontarget_at_k": 0.7 * (1 - 0.9 * score), "normal_at_k": 0.3 - 0.27 * score},
                **{"precision_at_1pct": score**0.5, "recall_at_1pct": 0.2 * score**0.5},
                **{"reason": "", "split": "leakfree", "overlap": 0.0, "caveat": "", "key": key},
                **{"paired": True, "parameters": json.dumps({"depth": 3}), "method_note": ""},
                **{"data_key": dataset, "split_key": f"{dataset}{split}{seed}"},
                **{"method_version": "1111111aa", "precision": "float32", "device": "cpu"},
                **{"hardware": "x86-64, 2 cores", "libraries": "numpy 2.4, torch 2.13"},
                **columns,
            }
        )
        details[key] = make_details(score, observe, rng)
    shown = Presentation(f"The {protocol} protocol", "What it varies, and why.", figure, metric)
    command = f"bench run --protocol {protocol}"
    return Results(pd.DataFrame(rows), details, {protocol: shown}, (command,))


def make_details(score, observe, rng):
    recall, epochs = np.linspace(0, 1, 51), np.arange(1, 31)
    found = {
        "pr_curve": (1 - 0.95 * recall ** (score / (1 - score))).tolist(),
        "class_recall": {"fraud": score, "gambling": score**2},
    }
    if "convergence" in observe:
        found["convergence"] = {
            "epoch": epochs.tolist(),
            "loss": (3 * score / epochs**0.5 + rng.random(30) / 20).tolist(),
            "auprc": (score * (1 - np.exp(-epochs / 4))).tolist(),
        }
    if "candidate_weights" in observe:
        ends = dict(zip(ROLES, (0.2, 0.1, score), strict=True))
        bins = (np.arange(20) + 0.5) / 20
        found["candidate_weights"] = {
            "epoch": epochs.tolist(),
            "mean": {r: (end + (0.5 - end) / epochs).tolist() for r, end in ends.items()},
            "density": {r: (4 * np.exp(-50 * (bins - e) ** 2)).tolist() for r, e in ends.items()},
        }
    if "three_way" in observe:
        figures = {"precision": score, "recall": score / 2, "f1": score * 2 / 3}
        roles = dict.fromkeys((*ROLES, "macro", "weighted"), figures)
        found["three_way"] = dict.fromkeys(("MSP", "ES", "ED"), roles)
    return found


@pytest.fixture(scope="session")
def make():
    return make_results


@pytest.fixture(scope="session")
def names():
    return [
        *("<b>x</b>", "=1+1", "a|b", "50%_off&more", "[red]", "*x* _y_", "1e3", "- naïve--"),
        *(r"$x^2$ \emph{#~}", '"><script>alert(1)</script>', "@a&amp;[b](c)"),
    ]


@pytest.fixture(scope="session")
def awkward(names):
    """Awkward names as methods, a dataset, a setting, a class, a caveat and a reason."""
    methods = {name: 0.9 - 0.05 * i for i, name in enumerate(names)}
    results = make_results(
        methods, ["novel=<i>", "novel=#1"], ["<i>&_%.csv"], figure="lines", caveat="<b>$ or 1_0"
    )
    results.runs.loc[7, ["status", "reason"]] = ["failed", "<script>\\x & {\n`y`"]
    for detail in results.details.values():
        detail["class_recall"] = {"<b>|_": 0.5}
    return results
