"""Detectors, one file each, named as they are registered; and how to add your own."""

from targbench.methods.interface.card import Card
from targbench.methods.interface.errors import MethodError
from targbench.methods.interface.method import Method, card_text, checked_scores
from targbench.methods.interface.plugins import load_plugin
from targbench.methods.interface.registry import get, names, register
from targbench.methods.interface.space import Choice, Integers, LogUniform, Uniform

__all__ = [
    "Card",
    "Choice",
    "Integers",
    "LogUniform",
    "Method",
    "MethodError",
    "Uniform",
    "card_text",
    "checked_scores",
    "get",
    "load_plugin",
    "names",
    "register",
]
