from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from targbench.datasets import DataError, Roles, from_table

ROLES = Roles("kind", normal=["normal"], target=["fraud"])


def test_classes_match_in_any_case_and_the_rest_are_nontargets(table):
    dataset = from_table(table, Roles("KIND", normal=[" NORMAL "], target=["Fraud"]))
    assert (dataset.normal, dataset.targets) == (("normal",), ("fraud",))
    assert dataset.nontargets == dataset.withholding == ("spam",)
    assert list(dataset.classes) == list(table["kind"])


@pytest.mark.parametrize("codes", [(0, 1, 2), (0.0, 1.0, 2.0), ("0,0", "1.00", "2")])
def test_numeric_labels(table, write, codes):
    table["kind"] = table["kind"].map(dict(zip(("normal", "fraud", "spam"), codes, strict=True)))
    for source in (table, write(table)):
        dataset = from_table(source, Roles("kind", normal=0, target="1.0"))
        assert dataset.normal + dataset.targets + dataset.nontargets == ("0", "1", "2")


def test_classes_called_none_na_or_in_other_scripts(table, write):
    table["kind"] = table["kind"].map({"normal": "None", "fraud": "NA", "spam": "Мошенник é"})
    dataset = from_table(write(table), Roles("kind", ["none"], ["NA", "мошенник e\u0301"]))
    assert dataset.normal + dataset.targets == ("None", "NA", "Мошенник é")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "kinds"}, "Unknown column 'kinds'. Did you mean 'kind'.*'amount', 'visits'"),
        ({"drop": ["amont"]}, "Did you mean 'amount'"),
        ({"target": ["frod"]}, "Unknown class 'frod'. Did you mean 'fraud'.*'normal', 'spam'"),
        ({"target": ["fraud", "NORMAL"]}, "'normal' is given as both"),
        ({"target": []}, "at least one class with --target"),
        ({"keep": ["kind"]}, "two roles"),
        ({"keep": ["city"], "drop": ["city"]}, "two roles"),
        ({"time": "city"}, "--time needs dates or numbers"),
        ({"drop": ["amount", "visits", "change", "city"]}, "No feature is left"),
    ],
)
def test_wrong_roles_are_refused(table, write, change, message):
    with pytest.raises(DataError, match=message):
        from_table(write(table.to_csv(index=False, sep=";", decimal=",")), replace(ROLES, **change))


def test_too_few_targets(table):
    table.loc[:2, "kind"] = "rare"
    with pytest.raises(DataError, match=r"Too few rows of 'rare'.*: 3, and at least 5"):
        from_table(table, replace(ROLES, target=["fraud", "rare"]))


def test_time_and_group_order_the_rows_and_are_no_features(table, write):
    table["day"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(table.index, "D")).strftime(
        "%d/%m/%Y"
    )
    # These accounts differ beyond the digits that a float holds.
    table["account"] = [str(10**18 + row // 2) for row in table.index]
    table.loc[:1, "account"] = None
    roles = replace(ROLES, time="day", group="account")
    dataset = from_table(write(table), roles)
    assert list(dataset.features) == ["amount", "visits", "change", "city"]
    assert (np.diff(dataset.time) == 86_400).all()
    assert len(set(dataset.group)) == 61
    assert dataset.group[2] == dataset.group[3]
    table.loc[5, "day"] = None
    with pytest.raises(DataError, match="Row 7 has no time"):
        from_table(write(table), roles)
