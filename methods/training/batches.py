"""Random draws of rows. Batches are row numbers for a whole epoch at once, as (steps, size)."""

import torch
from torch import Tensor


def shuffled(rows: Tensor, size: int, steps: int | None = None) -> Tensor:
    """Full batches without replacement: one pass over `rows`, or exactly `steps` batches.

    With fewer rows than `size`, each batch holds them all.
    """
    count = len(rows)
    size = min(size, count)
    per_pass = count // size
    steps = per_pass if steps is None else steps
    passes = [
        torch.randperm(count, device=rows.device)[: per_pass * size]
        for _ in range(-(-steps // per_pass))
    ]
    return torch.cat(passes).view(-1, size)[:steps]


def drawn(rows: Tensor, size: int, steps: int) -> Tensor:
    """Batches drawn uniformly from `rows`, with replacement."""
    return torch.randint(len(rows), (steps, size), device=rows.device)


def hold_out_tenth(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Rows to train on, and a random tenth by which to choose when to stop."""
    order, held = torch.randperm(len(rows), device=rows.device), -(-len(rows) // 10)
    return rows[order[held:]], rows[order[:held]]
