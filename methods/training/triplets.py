"""The triplet loss on squared distances."""

from torch import Tensor


def triplet_loss(embeddings: Tensor, margin: float) -> Tensor:
    """The mean of max(0, margin + |a - p|^2 - |a - n|^2).

    The rows are all anchors, then their positives, then their negatives.
    """
    anchor, positive, negative = embeddings.chunk(3)
    near, far = anchor - positive, anchor - negative
    return (margin + (near * near - far * far).sum(1)).relu().mean()
