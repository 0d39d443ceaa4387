from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from targbench.datasets import Quotas
from targbench.datasets.assembly import assemble
from targbench.protocols import Infeasible, SplitSpec, deployment_split, make_split

SIZES = {"n": 2000, "t1": 260, "t2": 500, "a": 200, "b": 300, "c": 400}
QUOTAS = Quotas(val_targets=21, val_nontargets=30, test_targets=60, test_nontargets=91)

quick = settings(max_examples=20, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
rules = st.sampled_from(["leakfree", "paper"])


@pytest.fixture(scope="module")
def datasets(make_dataset):
    """Datasets with and without twins, quotas, times and groups."""

    @st.composite
    def drawn(draw, kinds=("plain", "quotas", "time", "group", "time and group")):
        kind, seed = draw(st.sampled_from(kinds)), draw(seeds)
        rng, n = np.random.default_rng(seed), sum(SIZES.values())
        fields = {"quotas": QUOTAS} if kind == "quotas" else {}
        if "time" in kind:
            fields["time"] = rng.integers(200, size=n) * 1.0
        if "group" in kind:
            fields["group"] = rng.integers(2 * n, size=n)
        return make_dataset(SIZES, draw(st.sampled_from([0, 0.1])), seed, **fields)

    return drawn


def counted(dataset, rows):
    return Counter(dataset.classes[rows])


def hidden(dataset, split, names):
    rows = split.train[split.labels == 0]
    return set(rows[dataset.classes[rows].isin(names)])


def apart(values, split):
    parts = [set(np.asarray(values)[rows]) for rows in (split.train, split.val, split.test)]
    return len(set.union(*parts)) == sum(map(len, parts))


@quick
@given(st.data(), rules, seeds)
def test_no_row_twin_or_group_is_in_two_parts_and_time_runs_forward(datasets, data, rule, seed):
    dataset = data.draw(datasets())
    split = make_split(dataset, SplitSpec(rule=rule), seed)
    rows = np.concatenate([split.train, split.val, split.test])
    assert len(set(rows)) == len(rows)
    if rule == "leakfree":
        assert apart(dataset.features["source"], split)
    if dataset.group is not None:
        assert apart(dataset.group, split)
    if dataset.time is not None:
        assert dataset.time[split.train].max() < dataset.time[split.val].min()
        assert dataset.time[split.val].max() < dataset.time[split.test].min()
    if not dataset.quotas:
        assert len(rows) + split.summary["left_out"] == len(dataset.classes)


@quick
@given(st.data(), rules, seeds)
def test_labels_and_summary_tell_the_truth(datasets, data, rule, seed):
    dataset = data.draw(datasets())
    split = make_split(dataset, SplitSpec(rule=rule), seed)
    for label, name in enumerate(split.targets, start=1):
        assert set(dataset.classes[split.train[split.labels == label]]) == {name}
    unlabeled = counted(dataset, split.train[split.labels == 0])
    assert split.summary["counts"]["unlabeled"] == unlabeled
    assert split.summary["contamination"] == pytest.approx(1 - unlabeled["n"] / unlabeled.total())
    source = dataset.features["source"].to_numpy()
    targets = split.test[dataset.classes[split.test].isin(dataset.targets)]
    assert split.summary["overlap"] == np.isin(source[targets], source[split.train]).mean()


@quick
@given(st.data(), rules, seeds)
def test_quotas_are_met_exactly(datasets, data, rule, seed):
    dataset = data.draw(datasets(["quotas"]))
    assert make_split(dataset, SplitSpec(rule=rule), seed).summary["counts"] == {
        "labeled": {"t1": 100, "t2": 100},
        "unlabeled": {"n": 1280, "t1": 14, "t2": 14, "a": 13, "b": 13, "c": 13},
        "val": {"n": 320, "t1": 11, "t2": 10, "a": 10, "b": 10, "c": 10},
        "test": {"n": 400, "t1": 30, "t2": 30, "a": 31, "b": 30, "c": 30},
    }


@quick
@given(st.data(), rules, seeds)
def test_a_users_file_keeps_its_prevalence(datasets, data, rule, seed):
    dataset = data.draw(datasets(["plain"]))
    split = make_split(dataset, SplitSpec(rule=rule), seed)
    for rows, share in ((split.train, 0.64), (split.val, 0.16), (split.test, 0.2)):
        expected = {name: size * share for name, size in SIZES.items()}
        assert counted(dataset, rows) == pytest.approx(expected, abs=0.99)
    assert split.summary["counts"]["labeled"] == {"t1": 83, "t2": 100}


@quick
@given(st.data(), rules, seeds, st.integers(1, 3), st.sampled_from([None, 0.05, 0.1]))
def test_withholding_changes_nothing_else(datasets, data, rule, seed, novel, contamination):
    dataset = data.draw(datasets())
    spec = SplitSpec(rule=rule, contamination=contamination)
    full, less = (make_split(dataset, replace(spec, novel=n), seed) for n in (0, novel))
    withheld = dataset.classes.isin(dataset.nontargets[:novel])
    assert not withheld[less.train].any()
    assert np.array_equal(less.val, full.val[~withheld[full.val]])
    assert np.array_equal(less.train[less.labels > 0], full.train[full.labels > 0])
    assert hidden(dataset, less, ["n", "t1", "t2"]) == hidden(dataset, full, ["n", "t1", "t2"])
    assert hidden(dataset, less, ["a", "b", "c"]) >= hidden(dataset, full, ["a", "b", "c"][novel:])
    if contamination and novel < 3:
        assert len(less.train) == len(full.train)


@quick
@given(st.data(), rules, seeds)
def test_every_setting_has_the_same_test_rows_and_nested_labels(datasets, data, rule, seed):
    dataset = data.draw(datasets())
    usual = make_split(dataset, SplitSpec(rule=rule, labeled=60), seed)
    for change in ({"labeled": 20}, {"contamination": 0.01}, {"novel": 2}, {"m": 1}, {"m": 4}):
        other = make_split(dataset, SplitSpec(rule=rule, **{"labeled": 60} | change), seed)
        assert np.array_equal(other.test, usual.test)
        assert "novel" in change or np.array_equal(other.val, usual.val)
        assert set(other.train[other.labels == 1]) <= set(usual.train[usual.labels == 1])


def test_a_seed_fixes_the_split_and_another_draws_anew(make_dataset):
    first, again, other = (make_split(make_dataset(SIZES, 0.3), SplitSpec(), s) for s in (0, 0, 1))
    assert np.array_equal(first.train, again.train)
    assert len(set(first.test) & set(other.test)) < 0.3 * len(first.test)


def test_position_in_a_part_says_nothing_of_the_class(make_dataset):
    dataset = make_dataset({"n": 4000, "t": 4000}, quotas=Quotas(200, 0, 200, 0))
    split = make_split(dataset, SplitSpec(), 0)
    for rows in (split.train, split.val, split.test):
        places = np.flatnonzero(dataset.classes[rows] == "t")
        assert places.mean() / len(rows) == pytest.approx(0.5, abs=0.07)


def test_rows_with_twins_get_their_share_of_the_test_set(make_dataset):
    dataset = make_dataset(SIZES, copies=0.3)
    repeated = dataset.features.duplicated(keep=False).to_numpy()
    shares = [repeated[make_split(dataset, SplitSpec(), seed).test].mean() for seed in range(10)]
    assert np.mean(shares) == pytest.approx(repeated.mean(), abs=0.04)


def test_twins_are_found_through_signed_zeros_and_missing_values():
    ids = np.tile(np.arange(100.0), 2)
    odd = np.repeat([0.0, -0.0], 100)
    gap = np.repeat([np.nan, np.inf], 100)
    frame = pd.DataFrame({"id": ids, "odd": odd, "gap": gap, "text": [None, "a"] * 100})
    dataset = assemble("x", frame, ["n", "t"] * 100, normal=["n"], targets=["t"])
    assert apart(ids, make_split(dataset, SplitSpec(), 0))
    assert make_split(dataset, SplitSpec(rule="paper"), 0).summary["overlap"] > 0


@pytest.mark.parametrize("seed", range(5))
def test_three_groups_of_targets_fill_three_parts(make_dataset, seed):
    group = np.r_[np.arange(3, 103), np.repeat([0, 1, 2], 10)]
    split = make_split(make_dataset({"n": 100, "t": 30}, group=group), SplitSpec(), seed)
    assert [split.summary["counts"][part]["t"] for part in ("labeled", "val", "test")] == [
        5,
        10,
        10,
    ]


def test_others_make_up_for_a_class_that_runs_out(make_dataset):
    dataset = make_dataset(SIZES | {"t1": 150}, quotas=QUOTAS)
    counts = make_split(dataset, SplitSpec(contamination=0.15), 0).summary["counts"]
    assert counts["unlabeled"] == {"n": 1280, "t1": 9, "t2": 55, "a": 54, "b": 54, "c": 54}


def test_fewer_labels_leave_a_quota_datasets_unlabelled_rows_alone(make_dataset):
    dataset = make_dataset(SIZES, quotas=QUOTAS)
    few, usual = (make_split(dataset, SplitSpec(labeled=n), 0) for n in (20, 100))
    assert hidden(dataset, few, list(SIZES)) == hidden(dataset, usual, list(SIZES))


def test_types_within_a_class_are_withheld_until_they_run_out(make_dataset):
    types = ["n"] * 2000 + ["t"] * 300 + ["common"] * 280 + ["rare"] * 20
    dataset = make_dataset(
        {"n": 2000, "t": 300, "probe": 300},
        types=types,
        withholding=["common", "rare"],
        quotas=Quotas(10, 10, 20, 20),
    )
    split = make_split(dataset, SplitSpec(novel=1), 0)
    assert set(dataset.types[np.r_[split.train, split.val]]) == {"n", "t", "rare"}
    assert "common" in dataset.types[split.test]
    assert split.summary["counts"]["unlabeled"]["t"] == 34
    assert 0.03 < split.summary["contamination"] < 0.045


def test_classes_become_targets_in_order_and_are_then_not_withheld(make_dataset):
    dataset = make_dataset(SIZES, promotion=("t1", "t2", "a", "c"))
    split = make_split(dataset, SplitSpec(m=4, novel=1), 0)
    assert split.targets == ("t1", "t2", "a", "c")
    assert set(dataset.classes[split.train]) == set(SIZES) - {"b"}


def test_contamination_thins_a_users_anomalies_in_their_own_mix(make_dataset):
    dataset = make_dataset({"n": 1500, "t": 100, "a": 450})
    counts = make_split(dataset, SplitSpec(contamination=0.04), 0).summary["counts"]
    assert counts["unlabeled"] == {"n": 960, "t": 4, "a": 36}


@pytest.mark.parametrize(
    ("sizes", "spec", "reason"),
    [
        ({"n": 100, "t": 50}, SplitSpec(labeled=33), "labeled=33 .* 32 training rows"),
        ({"n": 100, "t": 50}, SplitSpec(contamination=0.3), "contamination=0.3 .* enough for 0.2"),
        ({"n": 100, "t": 50}, SplitSpec(novel=1), "more non-target types"),
        ({"n": 100, "t": 50}, SplitSpec(m=2), "more anomaly classes"),
        ({"n": 100, "t": 3}, SplitSpec(), "validation set .* no target row"),
        ({"n": 100, "t1": 50, "t2": 2}, SplitSpec(), "'t2' has 1 of the 2 training rows"),
    ],
)
def test_what_cannot_be_met_is_never_capped(make_dataset, sizes, spec, reason):
    with pytest.raises(Infeasible, match=reason):
        make_split(make_dataset(sizes), spec, 0)


def test_an_unmet_quota_is_infeasible(make_dataset):
    with pytest.raises(Infeasible, match="rows of 'a'"):
        make_split(make_dataset(SIZES | {"a": 35}, quotas=QUOTAS), SplitSpec(), 0)


def test_equal_splits_have_equal_specs(make_dataset):
    quota, own = make_dataset(SIZES, quotas=QUOTAS), make_dataset(SIZES)
    spelled_out = SplitSpec(labeled=100.0, contamination=0.05, m=2)
    assert repr(spelled_out.resolved(quota)) == repr(SplitSpec().resolved(quota))
    assert spelled_out.resolved(own) == SplitSpec(labeled=100, contamination=0.05)


def test_deployment_trains_on_every_row_and_label(make_dataset):
    split = deployment_split(make_dataset(SIZES), 0)
    assert sorted(split.train) == list(range(sum(SIZES.values())))
    assert split.summary["counts"]["labeled"] == {"t1": 260, "t2": 500}
    assert len(split.val) == len(split.test) == 0
