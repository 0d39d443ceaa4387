"""Steps for a stack of models that each have batches and epochs of their own."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

Epoch = tuple[Tensor, ...]
"""Tensors with one entry for each step."""


def lockstep(courses: Sequence[Iterator[Epoch]]) -> Iterator[tuple[Tensor, ...]]:
    """Each step's entries, stacked by model.

    A course is resumed right after the last step of its epoch, when it can look at its model. Once
    it has ended, its model is fed another's batches and is of no more use.
    """
    pending = [next(course, ()) for course in courses]
    while spare := next(filter(None, pending), ()):
        count = min(len(epoch[0]) for epoch in pending if epoch)
        by_entry = zip(*(epoch or spare for epoch in pending), strict=True)
        blocks = [torch.stack([part[:count] for part in parts], 1) for parts in by_entry]
        yield from zip(*blocks, strict=True)
        for model, epoch in enumerate(pending):
            if epoch and len(epoch[0]) > count:
                pending[model] = tuple(part[count:] for part in epoch)
            else:
                pending[model] = next(courses[model], ())
