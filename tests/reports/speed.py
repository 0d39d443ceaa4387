"""Times the reports on made-up runs: python tests/reports/speed.py"""

import time

import numpy as np
from conftest import make_results

from targbench.reports import FORMATS, render

# Methods, settings, datasets, seeds.
SHAPES = [(6, 4, 1, 5), (25, 4, 10, 5), (25, 1, 40, 5), (25, 1, 200, 1), (5, 4, 50, 5)]

for methods, settings, datasets, seeds in SHAPES:
    results = make_results(
        {f"method-{i}": score for i, score in enumerate(np.linspace(0.9, 0.1, methods))},
        [f"novel={i}" for i in range(settings)],
        [f"dataset-{i}" for i in range(datasets)],
        seeds,
        figure="lines",
        noise=0.05,
    )
    print(f"{len(results.runs)} runs: {methods=} {settings=} {datasets=} {seeds=}")
    for format in FORMATS:
        start = time.process_time()
        size = len(render(results, format).encode())
        print(f"  {format:6}{time.process_time() - start:6.2f} s {size / 1e6:6.2f} MB")
