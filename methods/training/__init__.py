"""The training code that all deep methods share: batches, networks, optimisers, precision."""

from targbench.methods.training.batches import drawn, shuffled
from targbench.methods.training.deep import DeepDetector, EpochCallback, Training, in_chunks
from targbench.methods.training.graphs import descent, replayed
from targbench.methods.training.mlp import MLP
from targbench.methods.training.optimizers import SGD, Adam, BestWeights, RMSprop

__all__ = [
    "MLP",
    "SGD",
    "Adam",
    "BestWeights",
    "DeepDetector",
    "EpochCallback",
    "RMSprop",
    "Training",
    "descent",
    "drawn",
    "in_chunks",
    "replayed",
    "shuffled",
]
