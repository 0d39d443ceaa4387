import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from targbench.datasets.assembly import assemble
from targbench.protocols import (
    Infeasible,
    Observer,
    ProtocolError,
    SplitSpec,
    encode,
    load_protocol,
    make_split,
    missing_hook,
)
from targbench.protocols.metrics import lenient_f1

SIZES = {"normal": 101, "target": 12, "other": 8}


def pictures(classes="abc", each=20, pixels=None, **fields):
    count = len(classes) * each
    if pixels is None:
        pixels = np.random.default_rng(0).integers(256, size=(count, 1, 4, 4), dtype=np.uint8)
    names = np.tile(list(classes), each)
    return assemble("pictures", pixels, names, normal=list(classes), targets=(), **fields)


def arrays_of(dataset, *task, **options):
    return encode(dataset, make_split(dataset, SplitSpec(*task, **options), 0))


def test_the_paper_rule_trains_on_the_first_half_whatever_the_seed(make_dataset):
    dataset = make_dataset(SIZES)
    first, second = (make_split(dataset, SplitSpec("one_class", "paper"), s) for s in (0, 1))
    assert sorted(first.train) == list(range(50))
    assert np.array_equal(first.train, second.train)
    assert first.summary["paired"] is False
    arrays = encode(dataset, first)
    assert (len(arrays.X_test), len(arrays.X_val), arrays.y_train.any()) == (71, 0, False)
    assert np.array_equal(arrays.role_test == "target", arrays.rows_test > 100)


@pytest.mark.parametrize("seed", range(4))
def test_the_default_rule_draws_a_half_and_keeps_twins_and_groups_together(make_dataset, seed):
    group = np.random.default_rng(seed).integers(400, size=121)
    dataset = make_dataset(SIZES, copies=0.2, seed=seed, group=group)
    split, other = (make_split(dataset, SplitSpec("one_class"), s) for s in (seed, 9))
    assert split.summary["paired"]
    assert set(split.train) != set(other.train)
    assert 35 < len(split.train) <= 50
    assert split.train.max() < 101
    assert sorted([*split.train, *split.test]) == list(range(121))
    for key in (dataset.features["source"].to_numpy(), group):
        assert not set(key[split.train]) & set(key[split.test])


def test_each_scaling_is_fitted_on_training_rows():
    frame = pd.DataFrame({"x": [2000.0, 6000, 4000, 4000, 10000], "flat": [3.0, 3, 3, 3, 5]})
    dataset = assemble("t", frame, list("nnnnt"), normal="n", targets="t")
    for scaling, expected in {"minmax": [2, 2], "zscore": [3, 2], "none": [10000, 5]}.items():
        arrays = arrays_of(dataset, "one_class", "paper", scaling=scaling)
        assert arrays.X_test[arrays.role_test == "target"].tolist() == [expected]


def test_a_method_chooses_its_scaling_only_under_one_class_and_only_by_default():
    class Unscaled:
        one_class_scaling = "none"

    assert SplitSpec("one_class").for_method(Unscaled).scaling == "none"
    assert SplitSpec("one_class").for_method(object) == SplitSpec("one_class")
    for spec in (SplitSpec(), SplitSpec("one_class", scaling="zscore")):
        assert spec.for_method(Unscaled) == spec


def test_one_class_of_images_trains_and_the_official_part_is_tested():
    dataset = pictures(official_test=np.arange(60) >= 45)
    settings = load_protocol("one_class_images").settings(dataset)
    assert [s.label for s in settings] == [f"normal_class={name}" for name in "abc"]
    assert SplitSpec("one_class_images", normal_class=1).resolved(dataset) == settings[1].split
    split = make_split(dataset, settings[1].split, 0)
    arrays = encode(dataset, split)
    assert sorted(split.train) == list(range(1, 45, 3))
    assert (sorted(split.test), split.summary["paired"]) == (list(range(45, 60)), False)
    assert np.array_equal(arrays.role_test == "normal", arrays.class_test == "b")
    assert set(arrays.role_test) == {"normal", "target"}
    assert arrays.X_train.dtype == np.float32
    assert np.allclose(arrays.X_train * 255, dataset.features[split.train])


def test_classes_go_by_number_in_built_in_sets_and_need_training_images():
    dataset = pictures(official_test=(np.arange(60) >= 45) | (np.arange(60) % 3 == 0))
    settings = load_protocol("one_class_images").settings(replace(dataset, name="cifar10"))
    assert [s.label for s in settings] == ["normal_class=1", "normal_class=2"]
    with pytest.raises(Infeasible, match="0 training"):
        arrays_of(dataset, "one_class_images", normal_class="a")
    digits = pictures("123")
    assert SplitSpec("one_class_images", normal_class=1).normal(digits) == ("1",)


@pytest.mark.parametrize("official", [None, np.arange(60) >= 45])
def test_no_test_image_has_a_copy_in_training(official):
    pixels = pictures().features.copy()
    pixels[48:] = pixels[:12]
    dataset = pictures(pixels=pixels, official_test=official)
    for seed in range(3):
        split = make_split(dataset, SplitSpec("multiclass_normal"), seed)
        assert split.summary["paired"] == (official is None)
        assert len(split.train) >= 33
        assert not set(split.train % 48) & set(split.test % 48)


def test_anomalies_are_exact_means_of_two_different_test_images():
    values = np.array([0, 1, 2, 3, 200, 101], np.uint8)
    dataset = pictures("ab", 3, values.reshape(6, 1, 1, 1), official_test=values > 3)
    arrays = arrays_of(dataset, "multiclass_normal")
    assert arrays.role_test.tolist() == ["normal", "normal", "target", "target"]
    assert arrays.X_test[2:].ravel() * 255 == pytest.approx([150.5, 150.5])
    assert len(arrays.X_train) == 4


def test_a_protocols_parameters_are_in_no_label_and_yield_to_an_override():
    protocol = load_protocol("multiclass_normal")
    [usual] = protocol.settings(pictures())
    assert (usual.label, usual.parameters) == ("", {"plad": {"normalization": "feature"}})
    [changed] = protocol.settings(pictures(), overrides={"plad.normalization": ["none"]})
    assert changed.parameters == {"plad": {"normalization": "none"}}


def test_what_does_not_fit_is_refused(make_dataset):
    table = make_dataset(SIZES)
    for protocol, dataset, overrides, message in [
        ("one_class_images", table, {}, "needs images"),
        ("one_class", pictures(), {}, "needs a table"),
        ("overall", pictures(), {}, "one_class_images"),
        ("one_class", table, {"labeled": [5]}, "use scaling or METHOD"),
        ("overall", table, {"scaling": ["none"]}, "no setting of the task targets"),
        ("one_class", table, {"scaling": ["raw"]}, "minmax or zscore or none"),
        ("one_class", make_dataset(SIZES, time=np.arange(121.0)), {}, "--time"),
        ("one_class_images", pictures(), {"normal_class": [3]}, "use one of a, b, c"),
        ("one_class_images", pictures("a"), {}, "has one class"),
    ]:
        with pytest.raises(ProtocolError, match=message):
            load_protocol(protocol).settings(dataset, "leakfree", overrides)


@pytest.mark.parametrize(("anomalies", "ceiling"), [(93, 0.769), (66, 0.772)])
def test_the_lenient_f1_has_its_known_ceiling_and_chance(anomalies, ceiling):
    target = np.arange(500) < anomalies
    assert lenient_f1(target * 1.0, target) == pytest.approx(ceiling, abs=5e-4)
    assert lenient_f1(np.zeros(500), target) == pytest.approx(0.615, abs=2e-3)


class Fading:
    """Perfect in its first epoch, and inverted from then on."""

    def fit(self, X, y, on_epoch):
        for epoch, self.sign in enumerate([1, -1], 1):
            on_epoch(epoch, {"loss": 0.0})

    def decision_function(self, X):
        return self.sign * X[:, 0]

    def embeddings(self, X):
        return {"rows": X[:, :1], "perturbed": X[:, :1] + 100}


def test_the_oracle_and_the_embedding_are_recorded(make_dataset):
    arrays = arrays_of(make_dataset({"normal": 20, "target": 6}), "one_class", "paper")
    observer, method = Observer(frozenset({"oracle", "embedding"}), arrays), Fading()
    method.fit(arrays.X_train, arrays.y_train, **observer.fit_arguments(method))
    details = json.loads(
        json.dumps(observer.details(method, method.decision_function(arrays.X_test)))
    )
    assert [details["oracle"][when]["auroc"] for when in ("last", "best")] == [0, 1]
    sizes = {name: len(points) for name, points in details["embedding"].items()}
    assert sizes == {"training": 10, "perturbed": 10, "normal": 10, "anomalous": 6}


def test_a_method_without_hooks_is_still_observed(make_dataset):
    class Plain:
        def fit(self, X, y): ...

    arrays, wanted = arrays_of(make_dataset(SIZES), "one_class"), frozenset({"oracle", "embedding"})
    observer = Observer(wanted, arrays)
    assert (missing_hook(wanted, Plain), observer.fit_arguments(Plain())) == (None, {})
    details = observer.details(Plain(), arrays.X_test[:, 0])
    assert details["oracle"]["best"] == details["oracle"]["last"]
    assert "embedding" not in details
