import os
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
import pytest

REAL_DATA = os.environ.get("BENCH_DATA")


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    """An empty cache, no data folder, and downloads from loopback only."""
    retrieve = pooch.retrieve

    def loopback_only(url, *arguments):
        assert url.startswith("http://127.0.0.1:"), f"tried to download {url}"
        return retrieve(url, *arguments)

    monkeypatch.setattr(pooch, "retrieve", loopback_only)
    monkeypatch.setattr("targbench.datasets.files.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.delenv("BENCH_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def real_data(offline, monkeypatch):
    if not REAL_DATA:
        pytest.skip("needs BENCH_DATA")
    monkeypatch.setenv("BENCH_DATA", REAL_DATA)
    return Path(REAL_DATA)


@pytest.fixture
def table():
    random, rows = np.random.default_rng(0), 120
    return pd.DataFrame(
        {
            "amount": random.lognormal(6, 1.5, rows).round(2),
            "visits": random.poisson(20, rows) * 90,
            "change": random.normal(size=rows).round(3),
            "city": random.choice(["Zürich", "東京", "New York, NY", "None"], rows),
            "kind": random.choice(["normal", "fraud", "spam"], rows, p=[0.6, 0.2, 0.2]),
        }
    )


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
