"""Which runs may stand in one table, and under which names."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeVar

import pandas as pd

from targbench.reports.metrics import METRICS

Run = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)

TUNED = "+tuned"  # Ends the name of a tuned entry.
EXCLUDED = "excluded"  # The status of a run that may not stand beside the others.
TEXTS = (
    *("protocol", "dataset", "setting", "method", "reason", "split", "caveat", "method_note"),
    *("precision", "device", "parameters", "hardware", "libraries"),
    *("data_key", "split_key", "method_version", "key"),
)
NUMBERS = (*METRICS, "prevalence", "overlap", "tuned_trials", "tuning_labels")
PLACE = ("protocol", "split", "source", "setting")


def grouped(runs: Iterable[Run], key: Callable[[Run], Key]) -> dict[Key, list[Run]]:
    """Runs by key, in the order of first appearance."""
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return dict(groups)


def distinct(runs: Iterable[Run], column: str) -> list[Any]:
    """A column's values in the order of first appearance, without blanks."""
    return [value for value in dict.fromkeys(run[column] for run in runs) if value]


def comparable_runs(frame: pd.DataFrame) -> list[Run]:
    """One run for each place, method and seed, with None for a missing number.

    Each gains `source` and `entry`, the shown names of its dataset and method, which tell versions
    apart. A run that cannot be compared with its neighbours gets the status "excluded".
    """
    runs = _records(frame)
    for run in runs:
        run["source"], run["entry"] = run["dataset"], run["method"]
    _tell_apart(runs, "source", "data_key", "{} (data {:.7})")
    _tell_apart(runs, "entry", "method_version", "{}@{:.7}")
    _tell_apart(runs, "entry", "tuned_trials", "{} ({:.0f} trials)")
    for same in grouped(runs, itemgetter("entry")).values():
        notes = "".join(f" ({note})" for note in distinct(same, "method_note"))
        for run in same:
            run["entry"] += notes
    _exclude_odd(runs, (*PLACE, "seed"), itemgetter("split_key"), "made on a different split")
    defaults = [run for run in runs if not run["method"].endswith(TUNED)]
    _exclude_odd(defaults, (*PLACE, "entry"), _parameters, "made with different parameters")
    repeats = grouped(runs, itemgetter(*PLACE, "entry", "seed")).values()
    return [max(reversed(same), key=lambda run: run["status"] == "ok") for same in repeats]


def _records(frame: pd.DataFrame) -> list[Run]:
    frame = frame.reindex(columns=[*TEXTS, *NUMBERS, "seed", "status", "paired"])
    columns: dict[str, list[Any]] = {name: frame[name].tolist() for name in ("seed", "status")}
    columns["paired"] = frame["paired"].astype("boolean").fillna(True).tolist()
    for name in TEXTS:
        columns[name] = frame[name].astype("str").fillna("").tolist()
    for name in NUMBERS:
        columns[name] = [None if v != v else v for v in frame[name].astype(float).tolist()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _tell_apart(runs: list[Run], name: str, version: str, template: str) -> None:
    for same in grouped(runs, itemgetter(name)).values():
        versions = distinct(same, version)
        if len(versions) > 1:
            for run in same:
                run[name] = template.format(run[name], run[version] or versions[-1])


def _exclude_odd(
    runs: list[Run], within: tuple[str, ...], trait: Callable[[Run], str], reason: str
) -> None:
    """Keep each group's most common trait; of equally common ones, the latest."""
    finished = (run for run in runs if run["status"] == "ok")
    for same in grouped(finished, itemgetter(*within)).values():
        [(usual, _)] = Counter(map(trait, reversed(same))).most_common(1)
        for run in same:
            if trait(run) != usual:
                run.update(status=EXCLUDED, reason=f"{reason} than the runs beside it")


def _parameters(run: Run) -> str:
    return _without_machine(run["parameters"])


@lru_cache(maxsize=1024)
def _without_machine(parameters: str) -> str:
    """Seeds from several machines are pooled, whatever their device and precision."""
    values = json.loads(parameters or "{}") | {"device": None, "precision": None}
    return json.dumps(values, sort_keys=True)
