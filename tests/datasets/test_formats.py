"""However a table was saved, it gives the same dataset, or a message that names the cause."""

import csv
import gzip
import unicodedata

import pandas as pd
import pytest

from targbench.datasets import DataError, Roles, from_table
from targbench.datasets.own import delimited

ROLES = Roles("kind", normal=["normal"], target=["fraud"])


def text(table, **options):
    return table.to_csv(index=False, **options)


def with_line(table, position, line):
    lines = text(table).splitlines()
    return "\n".join([*lines[:position], line, *lines[position:]])


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


SAVED = {
    "commas": text,
    "semicolons": lambda t: text(t, sep=";"),
    "tabs": lambda t: text(t, sep="\t"),
    "bars": lambda t: text(t, sep="|"),
    "decimal commas": lambda t: text(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: text(t, decimal=","),
    "thousands commas": lambda t: text(t.assign(visits=t.visits.map("{:,}".format))),
    "thousands points": lambda t: text(
        t.assign(**{c: t[c].map(german) for c in ("amount", "visits", "change")}), sep=";"
    ),
    "currency": lambda t: text(t.assign(amount=t.amount.map("${:,.2f}".format))),
    "typographic minus": lambda t: text(t).replace("-", "−"),
    "byte-order mark": lambda t: "\ufeff" + text(t),
    "CRLF": lambda t: text(t, lineterminator="\r\n"),
    "CR": lambda t: text(t, lineterminator="\r"),
    "mixed line ends": lambda t: text(t).replace("\n", "\r\n", 30),
    "gzip": lambda t: gzip.compress(text(t).encode()),
    "all quoted": lambda t: text(t, quoting=csv.QUOTE_ALL),
    "spaces after commas": lambda t: "\n".join(
        ", ".join(f'"{cell}"' for cell in row) for row in [t.columns, *t.to_numpy()]
    ),
    "title": lambda t: "Export, March\n\n" + text(t),
    "title padded with separators": lambda t: "kind,,,,\n,,,,\n" + text(t),
    "separator line": lambda t: "sep=;\n" + text(t, sep=";"),
    "empty rows": lambda t: with_line(t, 5, "\n   \n,,,,\n,,") + "\n\n\n",
    "trailing separator": lambda t: text(t).replace("\n", ",\n"),
    "trailing separator on the header": lambda t: text(t).replace("\n", ",\n", 1),
    "trailing separator on the rows": lambda t: (
        text(t).replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "header in capitals": lambda t: text(t.rename(columns=lambda name: f"{name.upper()} ")),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", text(t)),
    "untidy labels": lambda t: (
        text(t).replace("normal", "NORMAL", 3).replace("fraud", " Fraud. ", 2)
    ),
    "constant and empty columns": lambda t: text(t.assign(source="web", year=2024, remark=None)),
    "index column": lambda t: t.to_csv(),
    "Parquet": lambda t: t.set_axis(t.index * 7).to_parquet(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_equals_the_dataframe(table, write, way):
    dataset = from_table(write(SAVED[way](table)), ROLES)
    assert dataset.fingerprint == from_table(table, ROLES).fingerprint
    assert dataset.features.iloc[:, :3].to_numpy().tolist() == table.iloc[:, :3].to_numpy().tolist()


def test_a_workbook_with_notes_first_and_a_title_above_the_table(table, tmp_path):
    table = table.assign(day=pd.Timestamp("2024-03-01") + pd.to_timedelta(table.visits, "h"))
    table.loc[4, "amount"] = None
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"column": ["kind"], "meaning": ["the class"]}).to_excel(book, index=False)
        table.to_excel(book, sheet_name="rows", index=False, startrow=2, startcol=1)
        book.sheets["rows"]["A1"] = "Payments"
    dataset = from_table(tmp_path / "book.xlsx", ROLES)
    assert dataset.fingerprint == from_table(table, ROLES).fingerprint


def test_rows_spread_over_sheets_are_not_silently_halved(table, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        table.head(60).to_excel(book, sheet_name="March", index=False)
        table.tail(60).to_excel(book, sheet_name="April", index=False)
    with pytest.raises(DataError, match="sheets 'March', 'April'"):
        from_table(tmp_path / "book.xlsx", ROLES)


def test_a_file_of_many_blocks_with_line_breaks_in_cells(table, write, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 256)
    monkeypatch.setattr(delimited, "_HEAD_BYTES", 512)
    table["city"] = table["city"].str.replace(", ", ",\n")
    assert from_table(write(table), ROLES).fingerprint == from_table(table, ROLES).fingerprint


def test_the_name_comes_from_the_path_whatever_it_holds(table, write):
    path = write(gzip.compress(text(table).encode()), "données [東京]*.CSV.gz")
    assert from_table(path, ROLES).name == "données [東京]*"


def test_a_dataframe_is_left_as_it_was(table):
    table.loc[3, "amount"] = float("inf")
    before = table.copy()
    dataset = from_table(table, ROLES)
    pd.testing.assert_frame_equal(table, before)
    table.loc[0, "change"] = 99.0
    assert dataset.features["change"][0] == before["change"][0]


BROKEN = {
    "is empty": lambda t: "",
    "is empty. It needs": lambda t: " \n\n",
    "header but no rows": lambda t: text(t.head(0)),
    "has a header but no rows": lambda t: t.head(0).to_parquet(),
    "Row 7 has 2 cells, but the header has 5": lambda t: with_line(t, 6, "1,2"),
    "Row 7 has 6 cells": lambda t: with_line(t, 6, "1,2,3,New York, NY,fraud"),
    "Row 7 has no label": lambda t: with_line(t, 6, "1,2,3,Oslo, "),
    "Row 8 has no label": lambda t: with_line(t, 6, "  \n1,2,3,Oslo,"),
    "Row 7 opens a quote": lambda t: with_line(
        t, 6, '1,2,3,"Oslo,spam\n1,2,3,Rome,spam\n1,2,3,Bern",spam'
    ),
    "'amount' more than once": lambda t: text(t).replace("visits", "amount"),
    "not UTF-8": lambda t: text(t).encode("utf-16"),
    "is not UTF-8": lambda t: text(t).encode("cp1252", "replace"),
    "Cannot read": lambda t: gzip.compress(text(t).encode())[:-40],
    "Give a complete": lambda t: t.to_parquet()[:-40],
    "xlsx file": lambda t: b"PK\x03\x04 cut short",
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_refused_in_one_line(table, write, message):
    with pytest.raises(DataError, match=message) as error:
        from_table(write(BROKEN[message](table)), ROLES)
    assert "\n" not in str(error.value)


def test_a_missing_file_and_a_folder(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(DataError, match="Cannot read"):
            from_table(path, ROLES)
