"""Methods that misbehave, each in one way."""

import os
import signal
import sys
from pathlib import Path

import numpy as np

from targbench.methods import register

print("chatter while loading")


class Harmless:
    def fit(self, X, y):
        return self

    def decision_function(self, X):
        return X[:, 0].copy()


@register("raises")
class Raises(Harmless):
    def fit(self, X, y):
        raise RuntimeError("the matrix is singular")


@register("quits")
class Quits(Harmless):
    def fit(self, X, y):
        sys.exit(3)


@register("exits")
class Exits(Harmless):
    def fit(self, X, y):
        os._exit(0)


@register("killed")
class Killed(Harmless):
    def fit(self, X, y):
        os.kill(os.getpid(), signal.SIGKILL)


@register("hangs")
class Hangs(Harmless):
    def fit(self, X, y):
        Path(os.environ["FIT_LOG"]).with_name("hanging").touch()
        sum(range(10**13))  # In C, holding the interpreter's lock.


@register("not_a_number")
class NotANumber(Harmless):
    def decision_function(self, X):
        return np.full(len(X), np.nan)


@register("infinite")
class Infinite(Harmless):
    def decision_function(self, X):
        return np.full(len(X), np.inf)


@register("short")
class Short(Harmless):
    def decision_function(self, X):
        return X[1:, 0]


@register("wide")
class Wide(Harmless):
    def decision_function(self, X):
        return X


@register("vandal")
class Vandal(Harmless):
    def fit(self, X, y):
        X[:], y[:] = 0, 0

    def decision_function(self, X):
        X[:] = 0
        return np.arange(len(X))


@register("chatty")
class Chatty(Harmless):
    def fit(self, X, y):
        print("chatter from Python")
        os.write(1, b"chatter from C\n")


@register("flaky")
class Flaky(Harmless):
    def fit(self, X, y):
        if not os.environ.get("MENDED"):
            raise OSError("the licence server is down")
