"""The ranges that a method offers to `--tune`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from optuna.trial import BaseTrial


@dataclass(frozen=True)
class Uniform:
    low: float
    high: float

    def suggest(self, trial: BaseTrial, name: str) -> float:
        return trial.suggest_float(name, self.low, self.high)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


@dataclass(frozen=True)
class LogUniform:
    low: float
    high: float

    def suggest(self, trial: BaseTrial, name: str) -> float:
        return trial.suggest_float(name, self.low, self.high, log=True)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g} (log)"


@dataclass(frozen=True)
class Integers:
    low: int
    high: int

    def suggest(self, trial: BaseTrial, name: str) -> int:
        return trial.suggest_int(name, self.low, self.high)

    def __str__(self) -> str:
        return f"{self.low} to {self.high}"


class Choice:
    def __init__(self, *options: str | float | bool | None) -> None:
        self.options = options

    def suggest(self, trial: BaseTrial, name: str) -> str | float | bool | None:
        return trial.suggest_categorical(name, self.options)

    def __str__(self) -> str:
        return " or ".join(map(str, self.options))


Range = Uniform | LogUniform | Integers | Choice
