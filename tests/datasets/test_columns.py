from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from targbench.datasets import DataError, Roles, describe, from_table

ROLES = Roles("kind", normal=["normal"], target=["fraud"])


@pytest.fixture
def read(table, write):
    """Reads a file whose only feature repeats the given cells."""

    def read(cells, **roles):
        frame = table[["kind"]].assign(x=np.resize(np.array(cells, object), len(table)))
        return from_table(write(frame), Roles("kind", ["normal"], ["fraud"], **roles))

    return read


def seconds(*moments):
    return [pd.Timestamp(moment, tz="UTC").timestamp() for moment in moments]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "", "NaN", "Infinity", "-inf", "n/a", " 2e3 "], [1.5, *[np.nan] * 5, 2000]),
        (["1,5", "1.234,5", "1 234,5", "1.234"], [1.5, 1234.5, 1234.5, 1234]),
        (["1.5", "1,234", "1'234.5", "+.5"], [1.5, 1234, 1234.5, 0.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1,23,456.5", "7"], [123456.5, 7]),
        (["2024-03-01 10:00:00 UTC", "2024-03-02"], seconds("2024-03-01 10:00", "2024-03-02")),
        (["12.5%", "50%"], [0.125, 0.5]),
        (["36 months", "60 months"], [36, 60]),
        (["-€5,25", "€10"], [-5.25, 10]),
        (["TRUE", "false", "", "Yes"], [1, 0, np.nan, 1]),
        (["2024-03-01", "2024-03-01T12:00+02:00"], seconds("2024-03-01", "2024-03-01 10:00")),
        (["01/02/2024", "31/01/2024"], seconds("2024-02-01", "2024-01-31")),
        (
            ["1/2/2024 3:04 PM", "1/31/2024 1:00 AM"],
            seconds("2024-01-02 15:04", "2024-01-31 01:00"),
        ),
        (["01.02.2024", "02.02.2024"], seconds("2024-02-01", "2024-02-02")),
        (["5 Jan 2024", "6 May 2024"], seconds("2024-01-05", "2024-05-06")),
    ],
)
def test_cells_become_numbers(read, cells, expected):
    np.testing.assert_array_equal(read(cells).features["x"][: len(cells)], expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["NA", "None", "EU"],
        ["192.168.100.200", "172.116.100.101"],
        ["18-24", "25-34", "65+"],
        ["yes", "no", "maybe"],
        ["=1+1", "<b>x</b>", "a|b"],
    ],
)
def test_text_stays_as_typed(read, cells):
    assert list(read(cells).features["x"][: len(cells)]) == cells


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2", "oops", "4"], r"Column 'x', row 4 .*'oops' is not a number"),
        (["1.5", "2.5", "3,5"], r"row 4 .*'3,5' is not a number"),
        (["(1.5)", "(2.5)", "3"], r"'\(1.5\)' is not a number"),
        (["5 kg", "6 kg", "7 lb"], "'7 lb' is not a number"),
        ([*["unmeasured"] * 7, "1", "2", "3"], "'unmeasured' is not a number"),
        (["\uff11\uff12", "\uff13"], "is not a number"),
        (["1,234", "2,345"], "decimal or a thousands mark"),
        (["900", "1.800"], "'1.800' may have a decimal or a thousands mark"),
        (["01/02/2024", "03/04/2024"], "day or the month first"),
        (["2024-01-01", "2024-01-02", "soon"], "'soon' is not a date"),
    ],
)
def test_an_ambiguous_cell_is_named_and_keep_makes_categories(read, cells, message):
    with pytest.raises(DataError, match=f"{message}.*--drop x.*--keep x"):
        read(cells)
    assert list(read(cells, keep=["x"]).features["x"][: len(cells)]) == cells


def test_one_stray_cell_among_many_numbers_is_found(write):
    frame = pd.DataFrame(
        {"kind": ["normal", "fraud"] * 2500, "x": np.arange(5000) / 8}, dtype=object
    )
    frame.loc[4001, "x"] = "12..5"
    with pytest.raises(DataError, match=r"Column 'x', row 4003: '12\.\.5'"):
        from_table(write(frame), ROLES)


def test_typed_columns_of_a_dataframe_and_of_parquet(table, write):
    visits = table["visits"]
    frame = table[["kind"]].assign(
        flag=visits > 1800,
        count=visits.astype("Int64").mask(visits.index == 0),
        when=pd.to_datetime(visits, unit="s", utc=True).dt.tz_convert("Asia/Tokyo"),
        lasted=pd.to_timedelta(visits, unit="s"),
        price=[Decimal(int(visit)) / 1000 for visit in visits],
        code=(visits % 4).astype(str).astype("category"),
    )
    for source in (frame, write(frame.to_parquet())):
        features = from_table(source, ROLES).features
        value = visits[1]
        assert list(features.iloc[1]) == [value > 1800, *[value] * 3, value / 1000, str(value % 4)]
        assert np.isnan(features["count"][0])


def test_the_summary_counts_what_was_done(table):
    table.loc[:2, "amount"] = [np.nan, np.inf, -np.inf]
    table = table.assign(comment=[f"note {row}" for row in table.index], blank=None)
    summary = describe(from_table(pd.concat([table, table.tail(2)]), ROLES, name="[red]"))
    assert summary.startswith("[red]: 122 rows, 4 features")
    for expected in (
        "Imputed (cells): 'amount' (3).",
        "One-hot encoded (categories): 'city' (4).",
        "(free text or identifier): 'comment'.",
        "(constant or empty): 'blank'.",
        "Duplicates: 2 rows",
    ):
        assert expected in summary
    spam = (pd.concat([table, table.tail(2)])["kind"] == "spam").sum()
    assert ["non-target", str(spam), "spam"] in [line.split() for line in summary.splitlines()]
