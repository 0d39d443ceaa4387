"""HRN-L2: HRN with weight decay in place of its gradient penalty."""

from dataclasses import replace

from torch import Tensor

from targbench.methods import LogUniform, hrn, register
from targbench.methods.interface.parameters import NonNegative

CARD = replace(
    hrn.CARD,
    title="HRN-L2",
    summary="An ablation of `hrn`: the squared weights are penalised, and not the gradient.",
    unverified=(
        "It is not in the authors' code. Its form is from memory of the paper, and the weight of "
        "the penalty is our choice.",
        *hrn.CARD.unverified,
    ),
    reconstruction=True,
    space={"lr": LogUniform(1e-3, 0.3), "penalty": LogUniform(1e-5, 1e-2)},
    cost=0.3,
)


@register("hrnl2", CARD)
class HRNL2(hrn.HRN):
    penalty: NonNegative = 1e-3

    def _loss(self, x: Tensor) -> Tensor:
        squares = sum(weights.square().sum() for weights in self.net_.parameters())
        return hrn.normality_loss(self.net_(x)) + self.penalty * squares
