"""CSV and its relatives, read as text so that no cell is reinterpreted on the way in."""

import csv
import gzip
import io
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from targbench.datasets.dataset import DataError
from targbench.datasets.own.header import SEARCHED_ROWS, Header, find_header
from targbench.datasets.own.limits import check_memory, check_size

_SEPARATORS = "\t;|,"
_HEAD_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 23


def read_delimited(path: Path, expected: Sequence[str], *, gzipped: bool) -> pd.DataFrame:
    """Indexed by the row numbers that a spreadsheet would show."""
    head, share = _head(path, gzipped)
    layouts = {}
    for separator in _SEPARATORS:
        # Under the wrong separator a long line is one field, too large for the csv module.
        with suppress(csv.Error):
            if header := find_header(_rows(head, separator, SEARCHED_ROWS), expected):
                layouts[separator] = header
    if not layouts:
        return pd.DataFrame()
    separator = max(layouts, key=lambda candidate: layouts[candidate].rank)
    header = layouts[separator]
    rows = [row for row in _rows(head, separator)[header.position + 1 :] if "".join(row).strip()]
    check_size(math.ceil(len(rows) / share), len(header.names))
    check_memory(int(2 * len(head) / share), "The file's cells")
    if not rows and share == 1:
        return pd.DataFrame(columns=header.names)

    with pa.input_stream(path, compression="gzip" if gzipped else None) as stream:
        names = _aligned(header.names, rows[:SEARCHED_ROWS])
        if _rows(head, separator, header.position + 1, spaced=False)[-1] != header.names:
            stream = _without_spaces(stream, separator)
        return _parse(stream, separator, header, names)


def _head(path: Path, gzipped: bool) -> tuple[str, float]:
    """The first lines, and the share of the file that they are."""
    with path.open("rb") as raw:
        stream = gzip.GzipFile(fileobj=raw) if gzipped else raw
        head = stream.read(_HEAD_BYTES) + stream.readline(_HEAD_BYTES)
        return head.decode("utf-8-sig"), raw.tell() / path.stat().st_size if head else 1


def _rows(
    text: str, separator: str, count: int | None = None, *, spaced: bool = True
) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=spaced), count))


def _aligned(names: list[str], rows: list[list[str]]) -> list[str]:
    """Allows for a trailing separator on the header alone, or on the rows alone."""
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(names)
    if any("".join(row[len(names) :]).strip() for row in rows) or "".join(names[width:]).strip():
        return names
    return names[:width] + [""] * (width - len(names))


def _without_spaces(stream: pa.NativeFile, separator: str) -> io.BytesIO:
    """Arrow does not see a quote that follows a space, as in `1, "Oslo, Norway"`."""
    lines = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    text = io.StringIO()
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    csv.writer(text, delimiter=separator).writerows(rows)
    return io.BytesIO(text.getvalue().encode())


def _parse(stream: pa.NativeFile, separator: str, header: Header, names: list[str]) -> pd.DataFrame:
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_invalid(row: pyarrow.csv.InvalidRow) -> str:
        if row.number > header.position + 1 and row.text.replace(separator, "").strip():
            ragged.append(row)
            return "error"
        skipped.append(row.number)
        return "skip"

    schema = pa.schema((str(position), pa.string()) for position in range(len(names)))
    batches, count = [], -1 - header.position
    try:
        for batch in pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=schema.names, use_threads=False, block_size=_BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_invalid,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=schema, null_values=[""], strings_can_be_null=True
            ),
        ):
            batches.append(batch)
            count += len(batch)
            check_size(count, len(names))
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        row = ragged[0]
        raise DataError(
            f"Row {row.number:,} has {row.actual_columns} cells, but the header has "
            f"{len(names)}: {row.text[:80]!r}. Complete the row, or put quotes around cells "
            f"that contain {separator!r}."
        ) from error

    table = pa.Table.from_batches(batches, schema)
    numbers = np.delete(np.arange(1, len(table) + len(skipped) + 1), np.array(skipped, int) - 1)
    first = int(np.searchsorted(numbers, header.position + 2))
    table, numbers = table.slice(first), numbers[first:]
    if (position := _open_quote(table, separator)) is not None:
        raise DataError(
            f"Row {numbers[position]:,} opens a quote that swallows the rows after it. "
            "Close or remove the quote."
        )
    cells: pd.DataFrame = table.to_pandas(types_mapper=pd.ArrowDtype)
    return cells.set_axis(names, axis="columns").set_axis(numbers)


def _open_quote(table: pa.Table, separator: str) -> int | None:
    """Finds a cell that holds the rest of its own row and then a whole other row."""
    last = table.num_columns - 1
    for position, column in enumerate(table.columns):
        if any(b"\n" in bytes(chunk.buffers()[2] or b"") for chunk in column.chunks):
            for row in pc.indices_nonzero(pc.match_substring(column, "\n")).to_pylist():
                counts = [line.count(separator) for line in column[row].as_py().split("\n")[:3]]
                if counts[:2] == [last - position, last] and len(counts) == 3:
                    return int(row)
    return None
