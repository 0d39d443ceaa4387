"""The checks that every method must pass, built-in or not. `bench check` runs them."""

from targbench.methods.contract.checks import Outcome, check

__all__ = ["Outcome", "check"]
