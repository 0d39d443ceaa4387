"""Decides what each column holds, and converts it. A cell that does not fit is never guessed."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from targbench.datasets.dataset import DataError, Kind, Reading
from targbench.datasets.own import dates, numerals
from targbench.datasets.own.cells import as_text

_SAMPLE = 1000
# By NumPy's letter for a kind of dtype.
_TYPED: Mapping[str, Kind] = {"b": "boolean", "M": "date", **dict.fromkeys("iufm", "number")}
_BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
# Missing among numbers and dates only: `None` and `NA` are ordinary categories.
_MISSING = (
    *("na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "-", "?", "."),
    *(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")),
)


class StrayCell(DataError):
    def __init__(self, text: pd.Series, problem: str) -> None:
        row, others = text.index[0], len(text) - 1
        more = f" (and {others:,} more)" if others else ""
        super().__init__(f"Column {text.name!r}, row {row}{more}: {text.iloc[0][:60]!r} {problem}.")


def infer_readings(
    cells: Mapping[str, pd.Series], known: Mapping[str, Reading]
) -> dict[str, Reading]:
    """What is `known` of a column from an earlier file stands, but for its decimal mark."""
    samples = {name: _sample(cells[name]) for name in cells if cells[name].dtype.kind not in _TYPED}
    readings = {name: known.get(name) or _infer(cells[name], samples.get(name)) for name in cells}
    marks = {
        name: numerals.decimal_mark(sample, readings[name].unit)
        for name, sample in samples.items()
        if readings[name].kind == "number"
    }
    # A column of 1,234 and 5,678 follows the file's other columns, if they agree.
    proven = set(marks.values()) - {""}
    shared = proven.pop() if len(proven) == 1 else ""
    for name, mark in marks.items():
        readings[name] = replace(readings[name], decimal=mark or shared or readings[name].decimal)
    return readings


def convert(cells: pd.Series, reading: Reading) -> tuple[pd.Series, Reading]:
    """A float64 or categorical column, and the reading with any date format filled in."""
    if reading.kind == "category":
        return _categories(cells), reading
    if _TYPED.get(cells.dtype.kind) == reading.kind:
        values = _from_typed(cells)
    elif reading.kind == "date":
        values, form = _dates(_present(cells), reading.date_format)
        reading = replace(reading, date_format=form)
    elif reading.kind == "boolean":
        text = _present(cells)
        values = text.str.lower().map(_BOOLEANS | {"1": 1.0, "0": 0.0}).astype(np.float64)
        _refuse(text, values.isna(), "is neither true nor false. Correct or empty the cell")
    else:
        values = _numbers(cells, reading)
    values = values.reindex(cells.index)
    infinite = np.isinf(values)
    return (values.mask(infinite) if infinite.any() else values), reading


def _from_typed(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "M":
        return dates.parse(cells, dates.ISO)
    if cells.dtype.kind == "m":
        return pd.Series(cells.dt.total_seconds(), dtype=np.float64)
    return pd.Series(cells.to_numpy(np.float64, na_value=np.nan), cells.index, copy=True)


def _present(cells: pd.Series) -> pd.Series:
    text = as_text(cells).dropna()
    return text[~text.str.lower().isin(_MISSING)]


def _sample(cells: pd.Series) -> pd.Series:
    """Values from all over the column, even if it is mostly empty."""
    sample = _spread(cells)
    if numerals.parse_plain(sample, ".") is None:
        sample = _present(sample)
    return _spread(_present(cells)) if len(sample) < _SAMPLE / 10 < len(cells) else sample


def _spread(cells: pd.Series) -> pd.Series:
    picked = cells.iloc[:: max(1, len(cells) // _SAMPLE)].dropna()
    # In one piece, since Arrow compiles a pattern anew for each piece of an array.
    return pd.Series([str(cell) for cell in picked.to_numpy()], dtype="str")


def _infer(cells: pd.Series, sample: pd.Series | None) -> Reading:
    if sample is None:
        return Reading(_TYPED[cells.dtype.kind])
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return Reading("category")
    if numerals.parse_plain(sample, ".") is not None:
        return Reading("number")
    if sample.str.lower().isin(_BOOLEANS).all():
        everywhere = _present(cells).str.lower().isin(_BOOLEANS).all()
        return Reading("boolean" if everywhere else "category")
    if dates.look_like_dates(sample).mean() >= 0.5:
        return Reading("date")
    numeric = numerals.look_numeric(sample)
    # Counting distinct values catches numbers among many cells of, say, "not measured".
    if numeric.mean() >= 0.5 or sample[numeric].nunique() > 2 * sample[~numeric].nunique():
        return Reading("number", unit=numerals.unit_of(sample))
    return Reading("category")


def _categories(cells: pd.Series) -> pd.Series:
    codes, distinct = as_text(cells).factorize()
    merged = pd.Categorical([unicodedata.normalize("NFC", value) for value in distinct])
    return pd.Series(merged.take(codes, allow_fill=True), cells.index)


def _numbers(cells: pd.Series, reading: Reading) -> pd.Series:
    cells, mark = cells.astype("str"), reading.decimal or "."
    if not reading.decimal and any(cells.str.contains(m, regex=False).any() for m in ".,"):
        text = _present(cells)
        problem = "may have a decimal or a thousands mark. Save the column without thousands marks"
        _refuse(text, numerals.ambiguous(text, reading.unit), problem)
    if (plain := numerals.parse_plain(cells, mark)) is not None:
        return pd.Series(plain, cells.index, copy=False)
    text = _present(cells)
    values = numerals.parse(text, mark, reading.unit)
    _refuse(text, values.isna(), "is not a number like the others. Correct or empty the cell")
    return values


def _dates(text: pd.Series, known: str) -> tuple[pd.Series, str]:
    forms = dates.best_formats(text)
    form = known if known in forms else forms[0]
    values = dates.parse(text, form)
    _refuse(text, values.isna(), "is not a date like the others. Write it as YYYY-MM-DD")
    if known not in forms and len(forms) > 1:
        problem = "may have the day or the month first. Write the dates as YYYY-MM-DD"
        _refuse(text, values != dates.parse(text, forms[1]), problem)
    return values, form


def _refuse(text: pd.Series, stray: pd.Series | NDArray[np.bool_], problem: str) -> None:
    if stray.any():
        raise StrayCell(text[stray], problem)
