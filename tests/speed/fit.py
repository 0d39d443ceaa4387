"""One fit in a process of its own: fit.py SPLIT.npz NAME [PARAMETERS_AS_JSON].

NAME is a method, `yardstick`, `peer:pyod:DevNet` or `peer:deepod:CLASS`. Prints one line of JSON.
"""

import json
import resource
import sys
import time
from contextlib import redirect_stdout
from importlib import import_module

import numpy as np
from sklearn.metrics import average_precision_score


def create(name, parameters):
    if name == "yardstick":
        return import_module("yardstick").Yardstick(random_state=0)
    if name == "peer:pyod:DevNet":
        return import_module("pyod.models.devnet").DevNet()
    if name.startswith("peer:deepod:"):
        peer = getattr(import_module("deepod.models.tabular"), name.rpartition(":")[2])
        return peer(device="cpu", verbose=0)
    method = import_module("targbench.methods").get(name)
    return method.create(method.resolve(parameters, "cpu"), seed=0)


def main(path, name, parameters="{}"):
    split, estimator = dict(np.load(path)), create(name, json.loads(parameters))
    y = np.minimum(split["y_train"], 1) if name.startswith("peer:") else split["y_train"]
    with redirect_stdout(sys.stderr):
        start = time.perf_counter()
        estimator.fit(split["X_train"], y)
        fitted = time.perf_counter()
        scores = np.ravel(estimator.decision_function(split["X_test"]))
    figures = {
        "fit": fitted - start,
        "total": time.perf_counter() - start,
        "auprc": average_precision_score(split["role_test"] == "target", scores),
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
