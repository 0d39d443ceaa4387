"""The two ODDS tables of the PLAD study. Their labels are binary, and file order is kept."""

import io
from functools import partial

import numpy as np
import pandas as pd

from targbench.datasets.assembly import assemble
from targbench.datasets.dataset import Dataset
from targbench.datasets.entry import Entry
from targbench.datasets.files import Download, PublishedFile, fetch

_GOAD = "https://raw.githubusercontent.com/lironber/GOAD/3655b867e84d9100ee24b6a346eabd3c85edf3d4"


def _build(name: str, *, sha256: str) -> Dataset:
    from scipy.io import matlab

    copy = fetch(PublishedFile(f"odds/{name}.mat", sha256, (Download(f"{_GOAD}/data/{name}.mat"),)))
    try:
        arrays = matlab.loadmat(io.BytesIO(copy.content))  # type: ignore[arg-type]
    except (matlab.MatReadError, IndexError, OSError) as error:
        raise ValueError(error) from error
    return assemble(
        name,
        pd.DataFrame(arrays["X"]).rename(columns=lambda position: f"x{position + 1}"),
        np.where(arrays["y"].ravel() == 1, "anomaly", "normal"),
        normal=["normal"],
        targets=["anomaly"],
        caveat=copy.caveat,
    )


ENTRIES = tuple(
    Entry(
        name=name,
        summary=summary,
        credit="Rayana, ODDS Library (2016), from UCI data",
        terms="No licence was found for the ODDS files",
        kind="one_class",
        build=partial(_build, sha256=sha256),
    )
    for name, summary, sha256 in (
        (
            "thyroid",
            "Thyroid patients, 6 features; hyperfunction is the anomaly",
            "49155d7861b977e90808faf68343ff67a67f63090c2744d514dbb67ac68e7e33",
        ),
        (
            "arrhythmia",
            "Electrocardiograms, 274 features; the rare diagnoses are the anomaly",
            "e4d47e499591ae31e5d7f0cd983367092353eac240f48e14c9b36457edb3460d",
        ),
    )
)
