import numpy as np
import pandas as pd
import pytest

from targbench.datasets.assembly import assemble


@pytest.fixture(scope="session")
def make_dataset():
    """Classes named n* are normal, t* targets, the rest non-targets. Rows are sorted by class."""

    def make(sizes, copies=0.0, seed=0, **fields):
        rng = np.random.default_rng(seed)
        classes = np.repeat(list(sizes), list(sizes.values()))
        # A share of the rows take another row's features, whatever its class.
        source = np.arange(len(classes))
        copied = rng.random(len(classes)) < copies
        source[copied] = rng.integers(len(classes) // 8 + 1, size=copied.sum()) * 8 % len(classes)
        features = pd.DataFrame({"source": source * 1.0, "kind": np.array(list("abc"))[source % 3]})
        return assemble(
            "made-up",
            features,
            classes,
            normal=[name for name in sizes if name.startswith("n")],
            targets=[name for name in sizes if name.startswith("t")],
            nontargets=[name for name in sizes if name[0] not in "nt"],
            **fields,
        )

    return make
