"""A registered method: what the runner needs to check, build and describe it."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from targbench.methods.interface.card import SUPERVISION, Card, Inputs
from targbench.methods.interface.errors import MethodError, unknown
from targbench.methods.interface.parameters import is_plain, validated

_FILLED_IN = ("random_state", "device")


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    estimator: type[Any]
    card: Card
    version: str

    @property
    def defaults(self) -> dict[str, Any]:
        """The parameters that a user may set."""
        return {k: v for k, v in _signature(self.estimator).items() if k not in _FILLED_IN}

    def resolve(self, parameters: Mapping[str, Any], device: str = "auto") -> dict[str, Any]:
        """All that decides a fit but the seed, in one spelling and with no "auto" left in it."""
        if hasattr(self.estimator, "require"):  # Raises if an optional package is missing.
            self.estimator.require()
        defaults = self.defaults
        given = {k: v.item() if isinstance(v, np.generic) else v for k, v in parameters.items()}
        for name, value in given.items():
            if name not in defaults:
                raise unknown(f"parameter of {self.name}", name, defaults)
            if not is_plain(value):
                raise MethodError(f"{self.name}.{name} must be a number, text or a list of them.")
        for name in defaults.keys() - given.keys():
            if defaults[name] is inspect.Parameter.empty:
                raise MethodError(f"{self.name}.{name} has no default: give it one, or use --set.")
        resolved = {k: v for k, v in defaults.items() if is_plain(v)}
        resolved |= validated(self.estimator, given, self.name)
        if "device" in _signature(self.estimator):
            from targbench.methods.training.hardware import pick_device, pick_precision

            resolved["device"] = pick_device(device)
            if resolved.get("precision") == "auto":
                resolved["precision"] = pick_precision("auto", resolved["device"])
        return resolved

    def create(self, resolved: Mapping[str, Any], seed: int) -> Any:
        seeded = {"random_state": seed} if "random_state" in _signature(self.estimator) else {}
        return self.estimator(**resolved, **seeded)

    def unsuitable(self, inputs: Inputs, labels: bool) -> str | None:
        """Why the method cannot run on such data, if it cannot."""
        if inputs not in self.card.inputs:
            return f"{self.name} does not take {'tables' if inputs == 'table' else inputs}"
        if self.card.uses_labels and not labels:
            return f"{self.name} needs labelled anomalies"
        return None


def _signature(estimator: type[Any]) -> dict[str, Any]:
    parameters = list(inspect.signature(estimator.__init__).parameters.values())[1:]
    return {
        p.name: p.default for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }


def checked_scores(estimator: Any, X: NDArray[Any]) -> NDArray[np.float64]:
    scores = np.asarray(estimator.decision_function(X), dtype=np.float64)
    if scores.shape != (len(X),):
        raise MethodError(f"decision_function returned shape {scores.shape}, not ({len(X)},)")
    if bad := int((~np.isfinite(scores)).sum()):
        raise MethodError(f"decision_function returned NaN or infinity for {bad} of {len(X)} rows")
    return scores


def card_text(method: Method) -> str:
    """The method's card as Markdown."""
    card = method.card
    title = f": {card.title}" if card.title else ""
    mark = " (a reconstruction)" if card.reconstruction else ""
    facts = {
        "Source": card.citation,
        "Supervision": SUPERVISION[card.supervision],
        "Inputs": ", ".join(card.inputs),
        "Defaults": ", ".join(f"`{k}={v}`" for k, v in method.defaults.items() if is_plain(v)),
        "Tuned over": "; ".join(f"`{name}` {span}" for name, span in card.space.items()),
    }
    lines = [f"- **{label}:** {text}" for label, text in facts.items() if text]
    for label, items in (("Deviations", card.deviations), ("Not verified", card.unverified)):
        if items:
            lines += [f"- **{label}:**", *(f"  - {item}" for item in items)]
    blocks = (f"## `{method.name}`{title}{mark}", card.summary, "\n".join(lines))
    return "\n\n".join(filter(None, blocks)) + "\n"
