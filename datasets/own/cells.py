"""Any source becomes a frame of cells as they were written, indexed by row number."""

import csv
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from targbench.datasets.dataset import DataError
from targbench.datasets.names import quoted, tidy
from targbench.datasets.own.delimited import read_delimited
from targbench.datasets.own.header import SEARCHED_ROWS, find_header
from targbench.datasets.own.limits import check_memory, check_size

Source = Path | str | pd.DataFrame


def read_cells(source: Source, expected: Sequence[str]) -> pd.DataFrame:
    """`expected` are column names by which to know the header. Empty rows are left out."""
    if isinstance(source, pd.DataFrame):
        check_size(*source.shape)
        cells, what = _numbered(source), "The DataFrame"
    else:
        cells, what = _read_file(Path(source).expanduser(), expected), str(source)
    if cells.columns.empty:
        raise DataError(f"{what} is empty. It needs a header and rows.")
    cells = _named(_without_empty_rows(cells))
    if cells.empty:
        raise DataError(f"{what} has a header but no rows. Export it again with its rows.")
    return cells


def as_text(cells: pd.Series) -> pd.Series:
    """Trimmed, with empty cells missing."""
    if pd.api.types.is_float_dtype(cells):
        # Arrow writes 3.0 as 3, as a CSV file would have it.
        words = pa.array(cells, from_pandas=True).cast(pa.string())
        cells = pd.Series(words, cells.index, dtype="str", name=cells.name)
    try:
        text = cells.astype("str").str.strip()
    except UnicodeDecodeError:  # Binary cells, such as hashes.
        text = cells.map(str, na_action="ignore").astype("str")
    return text.mask(text == "")


def matches(text: pd.Series, pattern: str) -> NDArray[np.bool_]:
    """Whole cells, by Arrow: pandas hands most patterns to Python's engine, cell by cell."""
    return np.asarray(pc.match_substring_regex(pa.array(text), f"^(?:{pattern})$"), dtype=bool)


def _read_file(path: Path, expected: Sequence[str]) -> pd.DataFrame:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"PAR1":
            return _read_parquet(path)
        if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return _read_workbook(path, expected)
        return read_delimited(path, expected, gzipped=magic.startswith(b"\x1f\x8b"))
    except (UnicodeError, OSError, EOFError, csv.Error, zlib.error, pa.ArrowException) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise DataError(
                f"{path} is not UTF-8 text. Save it as UTF-8 CSV, as xlsx or as Parquet."
            ) from error
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
        raise _unreadable(path, cause) from error


def _unreadable(path: Path, cause: object) -> DataError:
    return DataError(
        f"Cannot read {path}: {cause}. Give a complete CSV, TSV, Parquet or xlsx file."
    )


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        check_size(file.metadata.num_rows, len(names))
        table = file.read(names)
    # Long identifiers would lose digits as floats.
    exact = {t: pd.ArrowDtype(t) for t in table.schema.types if pa.types.is_integer(t)}
    return _numbered(
        table.to_pandas(ignore_metadata=True, split_blocks=True, types_mapper=exact.get)
    )


def _read_workbook(path: Path, expected: Sequence[str]) -> pd.DataFrame:
    """Reads the widest sheet that has an expected column."""
    from python_calamine import CalamineError

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_memory(4 * sum(part.file_size for part in archive.infolist()), "The sheets")
    tables = {}
    try:
        with path.open("rb") as file, pd.ExcelFile(file, engine="calamine") as workbook:
            for name in workbook.sheet_names:
                sheet = pd.read_excel(workbook, name, header=None, dtype=object, na_filter=False)
                top = sheet.head(SEARCHED_ROWS).map(str).to_numpy().tolist()
                if header := find_header(top, expected):
                    tables[str(name)] = (header, _numbered(sheet))
    except CalamineError as error:
        raise _unreadable(path, error) from error
    if not tables:
        return pd.DataFrame()
    header, sheet = max(tables.values(), key=lambda table: table[0].rank)
    alike = [name for name, (other, _) in tables.items() if other.names == header.names]
    if len(alike) > 1:
        raise DataError(
            f"The sheets {quoted(alike)} of {path} have the same columns. Join them into one, "
            "or save the one that you mean by itself."
        )
    check_size(*sheet.shape)
    rows = sheet.iloc[header.position + 1 :].set_axis(header.names, axis="columns")
    return rows.mask(rows == "")


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def _without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    empty: Any = cells.index
    for position in range(cells.shape[1]):
        column = cells.iloc[:, position]
        column = column.loc[empty] if position else column
        empty = column.index[_is_blank(column)]
        if empty.empty:
            return cells
    return cells.drop(index=empty)


def _is_blank(column: pd.Series) -> pd.Series:
    return (column if pd.api.types.is_numeric_dtype(column) else as_text(column)).isna()


def _named(cells: pd.DataFrame) -> pd.DataFrame:
    names = [tidy(str(name)) for name in cells.columns]
    used = [p for p, name in enumerate(names) if name or not _is_blank(cells.iloc[:, p]).all()]
    labels = pd.Index([names[p] or f"column {p + 1}" for p in used])
    if labels.has_duplicates:
        repeated = quoted(labels[labels.duplicated()].unique())
        raise DataError(f"The header has {repeated} more than once. Rename or remove the repeats.")
    return (cells if len(used) == len(names) else cells.iloc[:, used]).set_axis(labels, axis=1)
