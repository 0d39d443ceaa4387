import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from targbench.datasets import DataError, Roles, from_table
from targbench.datasets.own import delimited, limits

ROLES = Roles("kind", normal=["normal"], target=["fraud"])


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_ROWS", 119, "limit of 119 rows"),
        ("MAX_COLUMNS", 4, "limit of 4 columns"),
        ("memory_limit", lambda: 10_000, "GB of memory"),
    ],
)
def test_every_format_is_held_to_the_limits(table, write, monkeypatch, limit, value, message):
    workbook = write("", "book.xlsx")
    table.to_excel(workbook, index=False)
    monkeypatch.setattr(limits, limit, value)
    for source in (table, write(table), write(table.to_parquet(), "t.parquet"), workbook):
        with pytest.raises(DataError, match=message):
            from_table(source, ROLES)


def test_rows_are_counted_where_the_first_lines_mislead(table, write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 120)
    monkeypatch.setattr(delimited, "_HEAD_BYTES", 100)
    table.loc[0, "city"] = "x" * 90
    assert len(from_table(write(table), ROLES).classes) == 120
    with pytest.raises(DataError, match="limit of 120 rows"):
        from_table(write(pd.concat([table, table.tail(1)])), ROLES)


def test_a_label_with_a_value_a_row_is_refused():
    frame = pd.DataFrame({"kind": np.arange(2000), "x": 1.0})
    with pytest.raises(DataError, match="limit is 1,000 classes"):
        from_table(frame, ROLES)


@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced memory cap")
def test_a_huge_file_is_refused_under_a_memory_cap(write):
    rows = gzip.compress((b"1," * 49 + b"normal\n") * 10_000)
    header = gzip.compress(",".join([*map(str, range(49)), "kind\n"]).encode())
    path = write(header + rows * 1500, "huge.csv.gz")
    code = (
        "import resource, sys; from targbench.datasets import Roles, from_table;"
        "resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9,) * 2);"
        "from_table(sys.argv[1], Roles('kind', 'normal', 'fraud'))"
    )
    result = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert "the limit here is" in result.stderr.splitlines()[-1]
