"""The one-class support vector machine, from PyOD."""

import numpy as np
from pyod.models.ocsvm import OCSVM
from sklearn.metrics.pairwise import rbf_kernel

from targbench.methods import Card, LogUniform, Uniform, register
from targbench.methods.interface.detector import Scores
from targbench.methods.interface.parameters import Positive, Share
from targbench.methods.training.shallow import ShallowDetector, Vectors

CARD = Card(
    title="One-class SVM",
    citation="Schölkopf, Platt, Shawe-Taylor, Smola, Williamson, Neural Computation 13(7), 2001",
    summary="Encloses the training rows with a Gaussian kernel. Tables are z-scored; images are "
    "flattened pixels in [0, 1]. Without `gamma`, it is 1 / (features × variance).",
    supervision="normal",
    inputs=("table", "images"),
    deviations=("A fit is quadratic in its rows, so it takes a seeded sample of `max_rows`.",),
    unverified=(
        "The settings behind the PLAD study's figures are unknown; these are ours. With them, "
        "means of two images lie deep inside the boundary, so `multiclass_normal` gives an AUROC "
        "far below chance, where the study prints 0.648.",
    ),
    space={"nu": Uniform(0.02, 0.5), "gamma": LogUniform(1e-4, 4)},
    cost=0.13,
)


@register("ocsvm", CARD)
class OneClassSVM(ShallowDetector):
    nu: Share = 0.1
    gamma: Positive | None = None

    def _train(self, x: Vectors) -> None:
        self.gamma_ = self.gamma or 1 / (x.shape[1] * float(x.var()) or 1.0)
        state = np.random.get_state()  # libsvm's wrapper draws a seed that it never uses.
        self.svm_ = OCSVM(nu=self.nu, gamma=self.gamma_).fit(x).detector_
        np.random.set_state(state)

    def _score(self, x: Vectors) -> Scores:
        """rho - sum a K, by one matrix product where libsvm takes the pairs one at a time."""
        kernel = rbf_kernel(x, self.svm_.support_vectors_, self.gamma_)
        scores: Scores = self.svm_.offset_[0] - kernel @ self.svm_.dual_coef_[0]
        return scores
