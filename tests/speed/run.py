"""Time each method and command beside its baseline or peer. Needs Linux and a quiet machine."""

import argparse
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel
from tabulate import tabulate
from timing import bench, fit, python, quickest

from targbench import methods
from targbench.datasets import load
from targbench.methods.training import DeepDetector

PEERS = {
    "devnet": ("peer:pyod:DevNet", "peer:deepod:DevNet"),
    "deepsad": ("peer:deepod:DeepSAD",),
    "prenet": ("peer:deepod:PReNet",),
}
RATIO = "times the yardstick's speed"
PEAK_MEMORY = (
    "import resource, subprocess, sys;"
    "subprocess.run([sys.executable, '-m', 'targbench', *sys.argv[1:]], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
)


@cache
def split(dataset):
    path = scratch / f"{dataset}.npz"
    bench("split", "--dataset", dataset, "--split", "paper", "--output", path)
    return path


@cache
def yardstick(dataset):
    return fit(split(dataset), "yardstick")


def fresh():
    return tempfile.mkdtemp(dir=scratch)


def spaced(ratios):
    return " ".join(f"{ratio:.2f}" for ratio in ratios)


def fit_row(figures, baseline):
    return {
        "fit, s": figures["fit"],
        RATIO: baseline["fit"] / figures["fit"],
        "AUPRC": figures["auprc"],
        "peak MB": round(figures["megabytes"]),
    }


def targad():
    """Medians over rounds. A machine's speed drifts, so each round has a yardstick of its own."""
    rivals = {"yardstick": ("yardstick", {})}
    rivals |= {f"targad, {p}": ("targad", {"precision": p}) for p in ("bfloat16", "float32")}
    for dataset in options.datasets:
        rounds = [
            {label: fit(split(dataset), *rival) for label, rival in rivals.items()}
            for _ in range(options.rounds)
        ]
        for label in rivals:
            rows = pd.DataFrame(fit_row(one[label], one["yardstick"]) for one in rounds)
            each = spaced(rows[RATIO])
            yield {"dataset": dataset, "method": label, **rows.median(), "in each round": each}


def fits():
    for dataset in options.datasets:
        for name in options.methods or methods.names():
            if "table" in methods.get(name).card.inputs:
                row = fit_row(fit(split(dataset), name), yardstick(dataset))
                yield {"dataset": dataset, "method": name, **row}


def peers():
    for dataset in options.datasets:
        for name, rivals in PEERS.items():
            ours = fit(split(dataset), name)["total"]
            patience = round(max(50 * ours, 40))  # Ten more seconds are allowed for imports.
            for rival in rivals:
                interpreter = options.deepod if "deepod" in rival else sys.executable
                if interpreter is None:
                    continue
                try:
                    figures = fit(
                        split(dataset), rival, interpreter=interpreter, timeout=patience + 10
                    )
                    theirs, sign = figures["total"], ""
                except subprocess.TimeoutExpired:
                    theirs, sign = patience, "over "
                yield {
                    "dataset": dataset,
                    "method": name,
                    "fit and score, s": ours,
                    "peer": rival.removeprefix("peer:"),
                    "peer, s": f"{sign}{theirs:.1f}",
                    "times as fast": f"{sign}{theirs / ours:.1f}",
                }


def sweeps():
    for dataset in options.datasets:
        for protocol in ("alpha", "lambdas"):
            out = fresh()
            choice = "--protocol", protocol, "--dataset", dataset, "--split", "paper"
            seconds = bench("run", *choice, "--seeds", 1, "--jobs", 1, "--out", out)
            cells = (pd.read_csv(f"{out}/runs.csv")["status"] == "ok").sum()
            yield {
                "dataset": dataset,
                "protocol": protocol,
                "cells": cells,
                "whole command, s": seconds,
                "times one yardstick fit a cell": cells * yardstick(dataset)["fit"] / seconds,
            }


def commands():
    yield {"command": "bench --help", "s": quickest(lambda: bench("--help"))}
    imports = "import targbench.runner, targbench.methods.targad, targbench.methods.iforest"
    yield {"command": "the imports of a run", "s": quickest(lambda: python("-c", imports)[0])}
    for dataset in options.datasets:
        job = "run", "--protocol", "novel_nontarget", "--dataset", dataset, "--seeds", options.seeds
        job += ("--methods", ",".join(options.methods)) if options.methods else ()
        one, two = [], []
        for number in range(options.rounds):  # In turns, so that a steady drift cancels.
            for workers, times in ((1, one), (2, two))[:: -1 if number % 2 else 1]:
                times.append(bench(*job, "--jobs", workers, "--out", out := fresh()))
        yield {"command": f"main job on {dataset}, --jobs 1", "s": np.mean(one)}
        yield {
            "command": "the same, --jobs 2",
            "s": np.mean(two),
            "times as fast": sum(one) / sum(two),
            "in each round": spaced(np.divide(one, two)),
        }
        yield {"command": "the same, cached", "s": bench(*job, "--out", out)}
        yield {"command": "bench report", "s": bench("report", out)}


def gpu():
    """Each deep method on one CPU core and on the GPU, which one worker has to itself."""
    deep = [n for n in methods.names() if issubclass(methods.get(n).estimator, DeepDetector)]
    names = options.methods or [n for n in deep if "table" in methods.get(n).card.inputs]
    for dataset in options.datasets:
        job = "run", "--protocol", "overall", "--dataset", dataset, "--split", "paper"
        job += "--methods", ",".join(names), "--seeds", options.seeds
        runs = []
        for where in (("--device", "cpu"), ("--device", "cuda", "--jobs", 1)):
            bench(*job, *where, "--out", out := fresh())
            runs.append(pd.read_csv(f"{out}/runs.csv").set_index(["method", "seed"]).sort_index())
        for name in names:
            cpu, cuda = (side.loc[name] for side in runs)
            yield {
                "dataset": dataset,
                "method": name,
                "CPU, s": cpu["fit_seconds"].median(),
                "GPU, s": cuda["fit_seconds"].median(),
                "CPU AUPRC": f"{cpu['auprc'].mean():.3f} ± {cpu['auprc'].std():.3f}",
                "GPU AUPRC": f"{cuda['auprc'].mean():.3f} ± {cuda['auprc'].std():.3f}",
                "paired p": ttest_rel(cpu["auprc"], cuda["auprc"]).pvalue,
            }


def scaling():
    """From a CSV file to scores, on a dataset's rows drawn again with a little noise."""
    dataset, rng = load(options.datasets[0]), np.random.default_rng(0)
    table = dataset.features.assign(kind=np.asarray(dataset.classes))
    numeric = table.select_dtypes("number").columns
    roles = "--normal", ",".join(dataset.normal), "--target", ",".join(dataset.targets)
    for rows in (25_000, 250_000):
        sample, path = table.sample(rows, replace=True, random_state=0), scratch / "table.csv"
        sample[numeric] *= rng.normal(1, 0.01, (rows, len(numeric)))
        sample.to_csv(path, index=False, float_format="%.5g")
        job = "run", "--protocol", "overall", "--dataset", path, "--label", "kind", *roles
        job += ("--methods", ",".join(options.methods)) if options.methods else ()
        seconds, printed = python(
            "-c", PEAK_MEMORY, *job, "--seeds=1", "--jobs=1", "--out", fresh()
        )
        yield {
            "rows": rows,
            "whole command, s": seconds,
            "largest process, MB": printed.split()[-1],
        }


SECTIONS = {f.__name__: f for f in (targad, fits, peers, sweeps, commands, scaling, gpu)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS)[:-1])
    parser.add_argument("--datasets", nargs="+", default=["unsw-nb15-small", "nsl-kdd"])
    parser.add_argument("--methods", nargs="+", help="for fits, commands, scaling and gpu")
    parser.add_argument("--seeds", type=int, default=5, help="for commands and gpu")
    parser.add_argument("--rounds", type=int, default=2, help="for targad and commands")
    parser.add_argument("--deepod", metavar="PYTHON", help="an interpreter that has DeepOD")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for section in options.sections:
            table = tabulate(SECTIONS[section](), "keys", tablefmt="github", floatfmt=".3g")
            print(f"## {section}\n\n{table}\n", flush=True)
