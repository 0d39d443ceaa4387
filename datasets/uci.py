"""Three UCI datasets with several anomaly classes, so that not all evidence is network traffic."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from targbench.datasets.assembly import assemble
from targbench.datasets.dataset import Dataset
from targbench.datasets.entry import Entry, caveat_of
from targbench.datasets.files import Copy, Download, PublishedFile, fetch

_UCI = "https://archive.ics.uci.edu"
_SHUTTLE_ZIP = (
    f"{_UCI}/static/public/148/statlog+shuttle.zip",
    "a03e1f23755093eff5b8d9656f944ae3240a376065cf4360d090f5fe0aff9bef",
)
SHUTTLE = (
    PublishedFile(
        "shuttle/shuttle.trn",
        "87b24ee9fb5137e1d417659cf905d84d0e15342bbaa60770f1ae83da1a38200a",
        (Download(*_SHUTTLE_ZIP, member="shuttle.trn.Z"),),
    ),
    PublishedFile(
        "shuttle/shuttle.tst",
        "f776934a628d9b94c482cb058a76ddaa63823e0f74aec065813c9dff3b89d661",
        (Download(*_SHUTTLE_ZIP, member="shuttle.tst"),),
    ),
)
ANN_THYROID = tuple(
    PublishedFile(
        f"ann-thyroid/{name}",
        sha256,
        (Download(f"{_UCI}/ml/machine-learning-databases/thyroid-disease/{name}"),),
    )
    for name, sha256 in (
        ("ann-train.data", "3da53a156bda36cb0c97e9f4b6b111c9226c54c4aa00230de5604b787c47e3a6"),
        ("ann-test.data", "c649ea19416e78c7996cfaaa2a9e281cb597d4b075aaa68c494fc3e4ee3aa30b"),
    )
)
CARDIOTOCOGRAPHY = PublishedFile(
    "cardiotocography/CTG.xls",
    "d6aa62e82625e59f9d5b05bc8fc52af9ea67bdf2a23f1faca8511d5618fcb421",
    (Download(f"{_UCI}/ml/machine-learning-databases/00193/CTG.xls"),),
)
_CTG_FEATURES = """
    LB AC FM UC DL DS DP ASTV MSTV ALTV MLTV Width Min Max Nmax Nzeros Mode Mean Median Variance
    Tendency
"""


def _pooled(copies: Sequence[Copy], names: Mapping[int, str]) -> tuple[pd.DataFrame, pd.Series]:
    """Rows of numbers between spaces, the class last."""
    rows = np.vstack([np.loadtxt(io.BytesIO(copy.content), ndmin=2) for copy in copies])
    features = pd.DataFrame(rows[:, :-1]).rename(columns=lambda position: f"x{position + 1}")
    return features, pd.Series(rows[:, -1].astype(int)).map(names)


def _shuttle(name: str) -> Dataset:
    copies = [fetch(file) for file in SHUTTLE]
    names = {1: "Rad Flow", 2: "Fpv Close", 3: "Fpv Open", 4: "High", 5: "Bypass"}
    return assemble(
        name,
        *_pooled(copies, names),
        normal=["Rad Flow"],
        targets=["Fpv Close", "Fpv Open"],
        nontargets=["High", "Bypass"],
        caveat=caveat_of(*copies),
        notes=("Left out: the classes Bpv Close and Bpv Open.",),
    )


def _ann_thyroid(name: str) -> Dataset:
    copies = [fetch(file) for file in ANN_THYROID]
    return assemble(
        name,
        *_pooled(copies, {1: "class 1", 2: "class 2", 3: "class 3"}),
        normal=["class 3"],
        targets=["class 1"],
        nontargets=["class 2"],
        caveat=caveat_of(*copies),
    )


def _cardiotocography(name: str) -> Dataset:
    from python_calamine import CalamineError

    copy = fetch(CARDIOTOCOGRAPHY)
    try:
        sheet = pd.read_excel(io.BytesIO(copy.content), "Raw Data", engine="calamine")
    except CalamineError as error:
        raise ValueError(error) from error
    records = sheet.dropna(subset="NSP").reset_index(drop=True)
    return assemble(
        name,
        records[_CTG_FEATURES.split()],
        records["NSP"].map({1: "normal", 2: "suspect", 3: "pathologic"}),
        normal=["normal"],
        targets=["pathologic"],
        nontargets=["suspect"],
        caveat=copy.caveat,
        notes=("Classes are NSP. CLASS, a second diagnosis, is no feature.",),
    )


ENTRIES = (
    Entry(
        name="shuttle",
        summary="Space shuttle sensor readings, both files pooled",
        credit="Catlett (NASA), Statlog (Shuttle), UCI Machine Learning Repository, dataset 148",
        terms="CC BY 4.0",
        kind="targets",
        build=_shuttle,
    ),
    Entry(
        name="ann-thyroid",
        summary="Thyroid patients, both files pooled",
        credit="Quinlan, Thyroid Disease, doi:10.24432/C5D010",
        terms="CC BY 4.0",
        kind="targets",
        build=_ann_thyroid,
    ),
    Entry(
        name="cardiotocography",
        summary="Fetal heart recordings",
        credit="Campos and Bernardes (2000), doi:10.24432/C51S4N",
        terms="CC BY 4.0",
        kind="targets",
        build=_cardiotocography,
    ),
)
