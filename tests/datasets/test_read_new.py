import pandas as pd
import pytest

from targbench.datasets import DataError, Roles, from_table, load, read_new

ROLES = Roles("kind", normal=["normal"], target=["fraud"])


def test_original_cells_stay_as_written_and_features_are_typed_alike(table, write):
    new = write("ticket;CITY;change;visits;amount\n007; Oslo ;;1.800;12,50\n\n008;12;-1;90;NaN\n")
    original, features = read_new(new, from_table(table, ROLES))
    assert list(original.iloc[0].fillna("")) == ["007", " Oslo ", "", "1.800", "12,50"]
    assert list(features) == ["amount", "visits", "change", "city"]
    assert features.iloc[:, :3].fillna(-9).to_numpy().tolist() == [[12.5, 1800, -9], [-9, 90, -1]]
    assert list(features["city"]) == ["Oslo", "12"]
    assert original.index.equals(features.index)


def test_the_training_file_gives_its_own_features(table, write):
    path = write(table.assign(open=table.visits > 1800, rate=table.change.map("{}%".format)))
    dataset = from_table(path, ROLES)
    pd.testing.assert_frame_equal(read_new(path, dataset)[1], dataset.features)


def test_one_ambiguous_row_follows_the_training_file(table, write):
    days = (pd.Timestamp("2024-01-01") + pd.to_timedelta(table.visits, "h")).dt.strftime("%m/%d/%Y")
    training = table[["kind", "amount"]].assign(day=days).to_csv(index=False, sep=";", decimal=",")
    dataset = from_table(write(training), ROLES)
    features = read_new(write("amount;day\n1,234;01/02/2024\n"), dataset)[1]
    assert list(features.iloc[0]) == [1.234, pd.Timestamp("2024-01-02", tz="UTC").timestamp()]
    with pytest.raises(DataError, match="'45000' is not a date"):
        read_new(pd.DataFrame({"amount": [1.0], "day": [45000]}), dataset)


def test_empty_columns_are_missing_values(table, write):
    table = table.assign(open=table.visits > 1800, day=pd.to_datetime(table.visits, unit="D"))
    new = table.head(2).assign(change=None, city=None, open=None, day=None)
    for source in (new, write(new)):
        assert list(read_new(source, from_table(table, ROLES))[1].count()) == [2, 2, 0, 0, 0, 0]


def test_a_missing_column_or_a_stray_cell_is_refused(table, write):
    dataset = from_table(table, ROLES)
    with pytest.raises(DataError, match=r"lacks 'visits'.*--drop visits"):
        read_new(table.drop(columns="visits"), dataset)
    with pytest.raises(DataError, match="Column 'amount', row 2: 'free'"):
        read_new(write(table.head(1).assign(amount="free")), dataset)


def test_rows_for_a_built_in_dataset(write):
    payments = load("payments")
    features = read_new(write(payments.features.head(3)), payments)[1]
    assert features.to_numpy().tolist() == payments.features.head(3).to_numpy().tolist()
