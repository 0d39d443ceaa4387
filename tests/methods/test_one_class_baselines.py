import math

import numpy as np
import pytest
import torch

from targbench.methods import MethodError, goad, hrn, hrnl2, icl, lof, neutralad, ocsvm


def column(*values):
    return np.array(values, dtype=float)[:, None]


def test_ocsvm_scores_as_in_the_worked_example():
    svm = ocsvm.OneClassSVM(nu=0.5, gamma=1, standardize=False).fit(column(0, 1))
    scores = svm.decision_function(column(0, 0.5, 3))
    assert scores == pytest.approx([0, -0.094861, 0.674720], abs=1e-4)


def test_lof_scores_as_in_the_worked_example_whatever_the_duplicates():
    model = lof.LocalOutlierFactor(neighbors=2).fit(column(0, 1, 1, 1, 1, 3, 7))
    assert model.decision_function(column(2.2, 12)) == pytest.approx([0.916667, 2.25])


def test_quadratic_methods_fit_on_a_sample_of_the_unlabelled_rows():
    y = np.arange(100) >= 50
    model = lof.LocalOutlierFactor(max_rows=10, standardize=False, random_state=0)
    model.fit(column(*range(100)), y)
    assert len(model.lof_.decision_scores_) == 10
    assert model.decision_function(column(99)) > 2


def test_goad_loss_and_score():
    assert goad.triplet_center_loss(torch.tensor([[[0.0], [1]], [[1], [2]]])).item() == 0.5
    z, centers = torch.tensor([[0.5, 1.5], [1, 1], [1.5, 0.5]]), torch.tensor([[0.5], [1.5]])
    scores = goad.own_view_losses(goad.nearness(z[..., None], centers)).sum(1)
    assert scores.tolist() == pytest.approx([0.626523, 1.386294, 2.626523])


def test_neutralad_score():
    z = torch.tensor([[[1.0, 0], [1, 1], [0, 1]]])
    assert neutralad.contrastive_score(z, 1).item() == pytest.approx(1.299210)
    assert neutralad.contrastive_score(z, 0.1).item() == pytest.approx(5.601310)
    assert neutralad.contrastive_score(torch.ones(1, 12, 3), 0.1).item() == pytest.approx(1)


def test_icl_windows_normalisation_and_score():
    inside, outside = icl.window_columns(torch.tensor([1, 2, 3, 4]), 2)
    assert inside.tolist() == [[1, 2], [2, 3], [3, 4]]
    assert outside.tolist() == [[3, 4], [1, 4], [1, 2]]
    assert [icl.window_length(d) for d in (6, 40, 41, 160, 274)] == [2, 2, 10, 10, 124]
    normalized = icl.twice_normalized(torch.tensor([[[3.0, 1], [4, 0]]]))
    assert normalized.flatten().tolist() == pytest.approx([0.514496, 0.857493, 1, 0])
    loss = icl.matching_losses(torch.eye(2)[None], torch.tensor([[[0.6, 0.8], [0, 1]]]), 1)
    assert loss.item() == pytest.approx(0.517813, abs=1e-6)
    with pytest.raises(MethodError, match="at least 3 features"):
        icl.ICL().fit(np.eye(2))


def test_hrn_losses():
    x = hrn.normalized(torch.tensor([[[[3.0, 4]]]]))
    assert x.flatten().tolist() == pytest.approx([-0.1, 0.1], abs=1e-6)
    assert not hrn.normalized(torch.zeros(1, 1, 2, 2)).any()
    weights = torch.tensor([-1, 0.5])
    model, ablated = hrn.HRN(), hrnl2.HRNL2(penalty=0.1)
    model.net_ = ablated.net_ = torch.nn.Linear(2, 1, bias=False)
    model.net_.weight.data = weights[None]
    assert model._loss(x).item() == pytest.approx(0.983991)
    assert ablated._loss(x).item() == pytest.approx(0.602521 + 0.1 * 1.25)
    colour = torch.tensor([[[1.0, 0], [1, 0], [0, 0]]])
    assert hrn.holistic_penalty(colour).item() == math.pow(2, 6) / 2


@pytest.mark.parametrize(
    "model", [hrn.HRN(epochs=1), hrnl2.HRNL2(epochs=1), ocsvm.OneClassSVM()], ids=repr
)
def test_colour_images_are_taken(model):
    images = np.random.default_rng(0).random((12, 3, 8, 8))
    assert len(set(model.fit(images).decision_function(images / 2 + images[::-1] / 3))) == 12
