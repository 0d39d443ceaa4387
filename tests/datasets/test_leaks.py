import numpy as np
import pandas as pd
import pytest

from targbench.datasets import DataError, Roles, from_table, load

ROWS = 1000
KIND = np.repeat(["normal", "fraud", "theft", "spam"], [800, 50, 50, 100])
ANOMALY = KIND != "normal"
ROW = np.arange(ROWS)
NOISE = np.random.default_rng(0).normal(size=ROWS)


def read(name, values, *, shuffled=False, **roles):
    frame = pd.DataFrame({"kind": KIND, "noise": NOISE, name: values})
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    return from_table(frame, Roles("kind", ["normal"], ["fraud", "theft"], **roles))


LEAKS = {
    "label": ANOMALY.astype(int),
    "label_with_slips": ANOMALY ^ (ROW % 400 == 0),
    "is_spam": KIND == "spam",
    "subtype": np.char.add(KIND, (ROW % 7).astype(str)),
    "loss": np.where(ANOMALY, np.abs(NOISE), 0),
    "case_closed": np.where(np.isin(KIND, ["fraud", "theft"]), NOISE, np.nan),
    "n": ROW,
    "reference": 5000 + 17 * ROW,
    "position": pd.Series(KIND).groupby(KIND).cumcount(),
    "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(ROW, "h"),
    "timestamp": 1.7e9 + ROW * 0.37,
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_refused_until_it_is_dropped_or_kept(name):
    with pytest.raises(DataError, match=f"column '{name}'.*--drop {name}.*--keep"):
        read(name, LEAKS[name])
    assert list(read(name, LEAKS[name], drop=[name]).features) == ["noise"]
    kept = read(name, LEAKS[name], keep=[name])
    assert name in kept.features
    assert f"may be inflated: --keep '{name}'" in kept.caveat


@pytest.mark.parametrize(("name", "values"), [("n", ROW), ("customerId", 17 * ROW)])
def test_shuffling_the_rows_does_not_hide_an_identifier(name, values):
    with pytest.raises(DataError, match="identifier or row counter"):
        read(name, values, shuffled=True)


STRONG = {
    "separating measurement": NOISE + 20 * ANOMALY,
    "separating count": np.round(5 * NOISE + 100 * ANOMALY),
    "bytes": np.round(1e6 * (NOISE + 20 * ANOMALY)),
    "flag that catches most": ANOMALY & (ROW % 10 > 0),
    "flag with false alarms": ANOMALY | (ROW % 20 == 0),
    "shop": np.char.add("shop ", (ROW % 400).astype(str)),
    "hour": ROW % 24,
}


@pytest.mark.parametrize("name", STRONG)
def test_a_strong_feature_is_no_leak(name):
    dataset = read(name, STRONG[name])
    assert name in dataset.features
    assert dataset.caveat == ""


def test_harmless_counters_and_free_text_are_left_out():
    assert "row counter" in read("n", np.random.default_rng(0).permutation(ROWS)).notes[0]
    assert list(read("ticket", [f"T{row}" for row in ROW]).features) == ["noise"]


def test_payments_passes_as_an_own_table():
    payments = load("payments")
    frame = payments.features.assign(kind=payments.classes).sort_values("payments")
    dataset = from_table(frame, Roles("kind", payments.normal, payments.targets))
    assert list(dataset.features) == list(payments.features)


def test_unsw_as_an_own_file(real_data):
    path = next((real_data / "unsw-nb15").glob("UNSW_NB15_testing-set.csv*"))
    classes = ("attack_cat", ["Normal"], ["Generic", "Backdoor", "DoS"])
    with pytest.raises(DataError, match=r"column 'id' .*column 'label' .*--drop id,label,"):
        from_table(path, Roles(*classes))
    dataset = from_table(path, Roles(*classes, drop=["id", "label"]))
    assert dataset.features.shape == (82_332, 42)
