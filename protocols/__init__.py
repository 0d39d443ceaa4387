"""Splits, encoding, metrics, and the experiments as data."""

from targbench.protocols.arrays import Arrays, encode
from targbench.protocols.definition import Protocol, load_protocol, names
from targbench.protocols.encoding import Encoder
from targbench.protocols.errors import Infeasible, ProtocolError
from targbench.protocols.grid import Setting
from targbench.protocols.metrics import METRICS, evaluate
from targbench.protocols.observer import Observer, missing_hook
from targbench.protocols.spec import Rule, SplitSpec
from targbench.protocols.split import Split, deployment_split, make_split

__all__ = [
    "METRICS",
    "Arrays",
    "Encoder",
    "Infeasible",
    "Observer",
    "Protocol",
    "ProtocolError",
    "Rule",
    "Setting",
    "Split",
    "SplitSpec",
    "deployment_split",
    "encode",
    "evaluate",
    "load_protocol",
    "make_split",
    "missing_hook",
    "names",
]
