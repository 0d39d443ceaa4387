"""A user's table becomes a dataset, and a later file becomes features like that dataset's."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from targbench.datasets.assembly import assemble
from targbench.datasets.dataset import DataError, Dataset, Reading
from targbench.datasets.names import find_column, quoted, unknown
from targbench.datasets.own.cells import Source, as_text, read_cells
from targbench.datasets.own.columns import StrayCell, convert, infer_readings
from targbench.datasets.own.labels import read_labels
from targbench.datasets.own.leaks import find_leaks, is_counter, is_time
from targbench.datasets.own.roles import Roles

_FEW_CATEGORIES = 20


def from_table(source: Source, roles: Roles, name: str | None = None) -> Dataset:
    """A CSV, TSV, Parquet or xlsx file, or a DataFrame, as a dataset. Leaks are refused."""
    cells = _by_column(read_cells(source, [str(roles.label)]))
    columns = list(cells)
    label, time, group = (
        None if given is None else _column(given, columns)
        for given in (roles.label, roles.time, roles.group)
    )
    drop, keep = ([_column(c, columns) for c in given] for given in (roles.drop, roles.keep))
    assert label is not None
    if clash := [c for c in keep if c in (label, *drop)] + [c for c in (time, group) if c == label]:
        raise DataError(f"Column {clash[0]!r} is given two roles that conflict. Choose one.")
    labels = read_labels(cells[label], roles)
    times = None if time is None else _times(cells[time])
    groups = None if group is None else _groups(cells[group])

    reasons = {time: "--time", group: "--group"} | dict.fromkeys(drop, "--drop")
    dropped = {c: why for c, why in reasons.items() if c is not None and c not in (label, *keep)}
    cells = {c: cells[c] for c in columns if c != label and c not in dropped}
    features, readings = _features(cells, keep)
    dropped |= {c: why for c in features if c not in keep and (why := _useless(features[c]))}
    leaks = find_leaks({c: features[c] for c in features if c not in dropped}, readings, labels)
    _refuse_leaks({c: why for c, why in leaks.items() if c not in keep}, drop, readings)
    dropped |= {c: "row counter" for c in features if c not in keep and is_counter(features[c])}
    features = {c: values for c, values in features.items() if c not in dropped}
    notes = [
        f"Not used as features ({why}): {quoted(c for c in dropped if dropped[c] == why)}."
        for why in dict.fromkeys(dropped.values())
    ]
    if not features:
        raise DataError(
            " ".join(["No feature is left. Add columns that describe the rows.", *notes])
        )

    return assemble(
        name or ("dataframe" if isinstance(source, pd.DataFrame) else _stem(Path(source))),
        pd.DataFrame(features, copy=False).reset_index(drop=True),
        labels.classes,
        normal=labels.normal,
        targets=labels.targets,
        nontargets=labels.nontargets,
        time=times,
        group=groups,
        caveat=f"Scores may be inflated: --keep {quoted(leaks)} looks like a leak."
        if leaks
        else "",
        notes=tuple(notes),
        readings={c: readings[c] for c in features},
    )


def read_new(source: Source, like: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rows to score: their cells as written, and their features typed as those of `like` are."""
    if not isinstance(like.features, pd.DataFrame):
        raise DataError(f"{like.name!r} holds images, so a table cannot be scored against it.")
    known = like.readings or {
        name: Reading("number" if dtype == np.float64 else "category")
        for name, dtype in zip(like.features.columns, like.features.dtypes, strict=True)
    }
    original = read_cells(source, list(known))
    found = {name: find_column(name, list(original.columns)) for name in known}
    if absent := [name for name, column in found.items() if column is None]:
        raise DataError(
            f"The file to score lacks {quoted(absent)}; it has {quoted(original.columns)}. Add "
            f"what is missing, or train without it: {_option('--drop', absent)}."
        )
    cells = _by_column(original[list(found.values())].set_axis(list(known), axis="columns"))
    readings = infer_readings(cells, known)
    features = pd.DataFrame({name: convert(cells[name], readings[name])[0] for name in known})
    return original.reset_index(drop=True), features.reset_index(drop=True)


def _by_column(cells: pd.DataFrame) -> dict[str, pd.Series]:
    return {str(name): column.infer_objects() for name, column in cells.items()}


def _column(name: str, columns: Sequence[str]) -> str:
    if (found := find_column(str(name), columns)) is None:
        raise unknown("column", str(name), columns)
    return found


def _stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _option(option: str, columns: Iterable[str]) -> str:
    return f"{option} {shlex.quote(','.join(columns))}"


def _features(
    cells: dict[str, pd.Series], keep: Sequence[str]
) -> tuple[dict[str, pd.Series], dict[str, Reading]]:
    """Empties `cells` as it goes, so that a large file's text and numbers are not both held."""
    readings = infer_readings(cells, {})
    features = {}
    for name, reading in readings.items():
        column = cells.pop(name)
        try:
            features[name], readings[name] = convert(column, reading)
        except StrayCell as error:
            if name not in keep:
                raise DataError(
                    f"{error} Or pass {_option('--drop', [name])}, or {_option('--keep', [name])} "
                    "to read the column as categories."
                ) from error
            features[name], readings[name] = convert(column, Reading("category"))
    return features, readings


def _useless(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        distinct = len(column.cat.categories)
        if distinct > max(_FEW_CATEGORIES, len(column) / 2):
            return "free text or identifier"
        varies = distinct > 1
    else:
        varies = column.min() < column.max()
    # One value among empty cells is a tick box.
    return "" if varies or 0 < column.count() < len(column) else "constant or empty"


def _refuse_leaks(
    leaks: Mapping[str, str], drop: Sequence[str], readings: Mapping[str, Reading]
) -> None:
    if leaks:
        causes = "; ".join(f"column {name!r} {reason}" for name, reason in leaks.items())
        dated = [name for name in leaks if is_time(name, readings[name])]
        by_time = f" To split by time, pass {_option('--time', dated[:1])}." if dated else ""
        raise DataError(
            f"Results would be inflated: {causes}. Pass {_option('--drop', [*drop, *leaks])}, or "
            f"name with --keep what is really known when a new row is scored.{by_time}"
        )


def _times(cells: pd.Series) -> NDArray[np.float64]:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = as_text(cells)
    reading = infer_readings({"time": cells}, {})["time"]
    if reading.kind not in ("number", "date"):
        raise DataError(
            f"--time needs dates or numbers, but column {cells.name!r} holds text such as "
            f"{str(cells.dropna().iloc[0])[:60]!r}. Write the dates as YYYY-MM-DD."
        )
    times = convert(cells, reading)[0]
    if times.hasnans:
        raise DataError(
            f"Row {times.isna().idxmax()} has no time in column {cells.name!r}. "
            "Fill in or remove such rows."
        )
    return times.to_numpy(np.float64)


def _groups(cells: pd.Series) -> NDArray[np.int64]:
    """A row without a group is a group of its own."""
    codes = convert(cells, Reading("category"))[0].factorize()[0].astype(np.int64)
    alone = codes < 0
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return codes
