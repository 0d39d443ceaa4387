"""From a folder's experiments and records to one table of runs."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from targbench.errors import UsageError
from targbench.manifest import Entry, Manifest
from targbench.reports import Presentation, Results
from targbench.reports.comparable import EXCLUDED, TUNED
from targbench.store import Store

COLUMNS = (
    *("protocol", "dataset", "setting", "method", "seed", "status", "auprc", "auroc"),
    *("fit_seconds", "score_seconds", "prevalence", "precision_at_k", "nontarget_at_k"),
    *("normal_at_k", "precision_at_1pct", "recall_at_1pct", "nontarget_at_1pct", "normal_at_1pct"),
    "lowest_class_recall",
    *("val_auprc", "reason", "split", "overlap", "n_train", "n_labeled", "n_test", "contamination"),
    *("caveat", "method_note", "paired", "tuned_trials", "tuning_labels", "precision", "device"),
    *("parameters", "data_key", "split_key", "method_version", "hardware", "libraries", "key"),
)
_COUNTS = ("n_train", "n_labeled", "n_test", "tuned_trials", "tuning_labels")
_PLACE = ("split", "dataset", "setting", "method", "seed")
_OUTDATED = "made with an earlier version of the data, code or parameters: repeat its command"

Placed = tuple[Manifest, Entry]


def load_folders(folders: Sequence[Path]) -> Results:
    parts = []
    for folder in folders:
        store = Store(folder)
        if not store.exists:
            raise UsageError(f"{folder} holds no results. Make some: bench run --out {folder} ...")
        parts.append(results_of(store, store.manifests()))
    if not (filled := [part for part in parts if len(part.runs)]):
        raise UsageError("No run has finished there yet. Repeat the `bench run` command.")
    return Results.merge(filled)


def results_of(store: Store, manifests: Sequence[Manifest]) -> Results:
    """The finished runs of these experiments, which come latest first.

    An outdated run keeps its place with the status "excluded", and none of its numbers.
    """
    kept, rows, details, shown = _current(manifests), [], {}, {}
    everything = {_place(m, e): (m, e) for m in reversed(manifests) for e in m.entries} | kept
    for manifest, entry in _ordered(list(everything.values()), manifests):
        if not (record := store.record(entry.key)):
            continue
        row = {"protocol": manifest.protocol, **{name: getattr(entry, name) for name in _PLACE}}
        if _place(manifest, entry) in kept:
            named = {name: value for name, value in vars(entry).items() if name in COLUMNS}
            row |= {**record.columns, **named, "status": record.status, "reason": record.reason}
            details[entry.key] = record.details
        else:
            row |= {"status": EXCLUDED, "reason": _OUTDATED}
        rows.append(row)
        shown[manifest.created] = manifest
    used = [shown[created] for created in sorted(shown)]
    return Results(
        _frame(rows),
        details,
        {manifest.protocol: Presentation(**manifest.presentation) for manifest in used},
        tuple(dict.fromkeys(manifest.command for manifest in used)),
    )


def outdated(older: Sequence[Manifest], new: Sequence[Manifest]) -> list[Entry]:
    """Entries that `new` outdates, with no new one in their place."""
    after = _current([*new, *older])
    return [entry for place, (_, entry) in _current(older).items() if place not in after]


def _current(manifests: Sequence[Manifest]) -> dict[Hashable, Placed]:
    """The latest entry for each place, less those that a newer version of anything outdates."""
    latest: dict[Hashable, Hashable] = {}
    kept: dict[Hashable, Placed] = {}
    for manifest in manifests:
        for entry in manifest.entries:
            versions = _versions(manifest.protocol, entry)
            agreeing = [latest.setdefault(thing, version) == version for thing, version in versions]
            if all(agreeing):
                kept.setdefault(_place(manifest, entry), (manifest, entry))
    return kept


def _place(manifest: Manifest, entry: Entry) -> Hashable:
    return (manifest.protocol, *(getattr(entry, name) for name in _PLACE))


def _versions(protocol: str, entry: Entry) -> Iterator[tuple[Hashable, Hashable]]:
    """Each thing of which a report may hold one version only, and the entry's version of it."""
    setting = (protocol, entry.split, entry.dataset, entry.setting)
    yield ("method", entry.method.removesuffix(TUNED)), entry.method_version
    yield ("dataset", entry.dataset), (entry.data_key, entry.pipeline_version)
    yield setting, entry.spec_key
    yield (*setting, entry.method), entry.variant_key


def _ordered(placed: list[Placed], manifests: Sequence[Manifest]) -> list[Placed]:
    """Protocols as they were first run; the rest in the order of the fullest experiment."""
    rank: dict[Hashable, int] = {}

    def position(manifest: Manifest, entry: Entry) -> tuple[int, ...]:
        protocol = manifest.protocol
        names = [
            protocol,
            (protocol, "split", entry.split),
            (protocol, "dataset", entry.dataset),
            (protocol, "setting", entry.setting),
            (protocol, "method", entry.method),
        ]
        return (*(rank.setdefault(name, len(rank)) for name in names), entry.seed)

    for manifest in reversed(manifests):
        rank.setdefault(manifest.protocol, len(rank))
    for manifest in sorted(manifests, key=lambda m: (-len(m.entries), m.created)):
        for entry in manifest.entries:
            position(manifest, entry)
    return sorted(placed, key=lambda pair: position(*pair))


def _frame(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    frame = frame.reindex(columns=list(dict.fromkeys([*COLUMNS, *frame.columns])))
    return frame.astype(dict.fromkeys(_COUNTS, "Int64"))
