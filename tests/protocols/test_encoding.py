from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from targbench.protocols import (
    Encoder,
    ProtocolError,
    SplitSpec,
    deployment_split,
    encode,
    make_split,
)


def encoded(train, new):
    return Encoder.fit(pd.DataFrame({"x": train})).transform(pd.DataFrame({"x": new})).tolist()


def test_clean_columns_match_scikit_learn():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=80), "b": 7.0, "c": rng.choice(list("xyz"), 80)})
    frame.loc[79, ["b", "c"]] = 9.0, "new"
    train, numeric = frame[:40], ["a", "b"]
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(train[["c"]])
    expected = np.c_[
        MinMaxScaler().fit(train[numeric]).transform(frame[numeric]),
        one_hot.transform(frame[["c"]]),
    ]
    np.testing.assert_allclose(Encoder.fit(train).transform(frame), expected, atol=1e-6)


def test_missing_and_infinite_numbers_take_the_training_median():
    train = [0, 1, 4, np.inf, np.nan]
    assert encoded(train, [np.nan, np.inf, -np.inf, 8]) == [[0.25], [0.25], [0.25], [2]]


def test_a_column_that_was_empty_in_training_stays_zero():
    assert encoded([np.nan, np.nan], [np.nan, 5]) == [[0], [0]]


def test_huge_values_keep_their_place_or_are_clipped():
    assert encoded([-1.7e308, 1.7e308], [0, 1.7e308]) == [[0.5], [1]]
    assert encoded([0, 1e-300], [1e300, -1e300]) == [[1000], [-1000]]
    assert encoded([1e15, 1e15 + 4], [1e15 + 1]) == [[0.25]]


@pytest.mark.filterwarnings("error")
@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(), min_size=1, max_size=5), st.lists(st.floats(), min_size=1, max_size=5))
def test_any_floats_encode_to_finite_numbers(train, new):
    assert all(0 <= value <= 1 for (value,) in encoded(train, train))
    assert all(abs(value) <= 1000 for (value,) in encoded(train, new))


def test_categories_are_matched_by_value_and_an_empty_cell_is_one():
    new = pd.Categorical(["b", "z", None, "a"], categories=["z", "b", "a"])
    assert encoded(["a", "b"], new) == [[0, 1], [0, 0], [0, 0], [1, 0]]
    assert encoded(["a", None], new) == [[0, 0], [0, 0], [0, 1], [1, 0]]


def test_columns_are_matched_by_name():
    frame = pd.DataFrame({"a": [0.0, 2.0], "b": [True, False]})
    encoder = Encoder.fit(frame)
    assert encoder.transform(frame[["b", "a"]].assign(extra=1)).tolist() == [[0, 1], [1, 0]]
    with pytest.raises(ProtocolError, match="'b'"):
        encoder.transform(frame[["a"]])


def test_held_out_rows_have_no_say_in_the_encoding(make_dataset):
    dataset = make_dataset({"n": 200, "t": 40, "a": 40})
    split = make_split(dataset, SplitSpec(), 0)
    changed = dataset.features.astype({"kind": str})
    changed.loc[np.r_[split.val, split.test], ["source", "kind"]] = 1e9, "new"
    other = replace(dataset, features=changed.astype({"kind": "category"}))
    assert np.array_equal(encode(other, split).X_train, encode(dataset, split).X_train)


def test_arrays_follow_the_rows_and_the_roles_of_the_split(make_dataset):
    dataset = make_dataset({"n": 200, "t": 40, "a": 40, "b": 40})
    dataset = replace(dataset, source_rows=dataset.source_rows + 5)
    split = make_split(dataset, SplitSpec(m=2), 0)
    arrays = encode(dataset, split)
    assert (arrays.X_train.dtype, arrays.y_train.dtype) == (np.float32, np.int64)
    assert np.array_equal(arrays.rows_test, split.test + 5)
    assert np.array_equal(arrays.X_val[:, 0].argsort(), split.val.argsort())
    assert list(arrays.class_test) == list(dataset.classes[split.test])
    roles = {"n": "normal", "t": "target", "a": "target", "b": "nontarget"}
    assert set(zip(arrays.class_test, arrays.role_test, strict=True)) == set(roles.items())
    assert set(arrays.role_train[arrays.y_train > 0]) == {"target"}


def test_deployment_arrays_match_an_encoder_of_the_whole_table(make_dataset):
    dataset = make_dataset({"n": 50, "t": 10})
    split = deployment_split(dataset, 0)
    whole = Encoder.fit(dataset.features).transform(dataset.features)
    assert np.array_equal(encode(dataset, split).X_train, whole[split.train])


def test_a_matrix_past_the_limit_is_refused_before_it_is_allocated():
    frame = pd.DataFrame({"size": 1.0, "merchant": pd.Categorical(range(200_000))})
    with pytest.raises(ProtocolError, match=r"149\.0 GiB.*--drop 'merchant'"):
        Encoder.fit(frame).transform(frame)
