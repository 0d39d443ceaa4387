"""UNSW-NB15, with the roles and counts of the TargAD paper's Table I."""

from functools import partial

import pandas as pd

from targbench.datasets.assembly import assemble
from targbench.datasets.dataset import Dataset, Quotas
from targbench.datasets.entry import Entry, caveat_of, parse_csv
from targbench.datasets.files import Download, PublishedFile, fetch

_GITHUB = (
    "https://raw.githubusercontent.com/Nir-J/ML-Projects/"
    "44bbd02b9e70f74dd915218d5eb702f125341ffc/UNSW-Network_Packet_Classification"
)
# This copy has the two names swapped.
_MIRROR = "https://huggingface.co/datasets/Mireu-Lab/UNSW-NB15/resolve/main"

TRAINING = PublishedFile(
    "unsw-nb15/UNSW_NB15_training-set.csv",
    "bec7dd5ec88dc2a0ccc7a07879d338395ed7421750f675fd0339e07dfe0648fa",
    (Download(f"{_GITHUB}/UNSW_NB15_training-set.csv"), Download(f"{_MIRROR}/test.csv")),
    lines=175_342,
)
TESTING = PublishedFile(
    "unsw-nb15/UNSW_NB15_testing-set.csv",
    "734fe6642edf758f7c94d7d9149426b49d202fe8e7bf0bef47392489c3c0a559",
    (Download(f"{_GITHUB}/UNSW_NB15_testing-set.csv"), Download(f"{_MIRROR}/train.csv")),
    lines=82_333,
)


def _build(name: str, *, pooled: bool, quotas: Quotas) -> Dataset:
    copies = [fetch(TRAINING, confused_with=TESTING)] if pooled else []
    copies.append(fetch(TESTING, confused_with=TRAINING))
    words = ("proto", "service", "state", "attack_cat")
    table = pd.concat([parse_csv(copy.content, words) for copy in copies], ignore_index=True)
    return assemble(
        name,
        table.drop(columns=["id", "attack_cat", "label"]),
        table["attack_cat"],
        normal=["Normal"],
        targets=["Generic", "Backdoor", "DoS"],
        nontargets=["Exploits", "Fuzzers", "Analysis", "Reconnaissance"],
        promotion=(
            *("Generic", "Backdoor", "DoS"),
            *("Analysis", "Exploits", "Fuzzers", "Reconnaissance"),
        ),
        quotas=quotas,
        caveat=caveat_of(*copies),
        notes=("Left out: the classes Shellcode and Worms, and the columns id and label.",),
    )


_entry = partial(
    Entry,
    credit="Moustafa and Slay, MilCIS 2015",
    terms="Free for academic research; commercial use needs the authors' agreement",
    kind="targets",
)
ENTRIES = (
    _entry(
        name="unsw-nb15",
        summary="Network flows, both official files pooled",
        build=partial(_build, pooled=True, quotas=Quotas(334, 450, 1666, 2335)),
    ),
    _entry(
        name="unsw-nb15-small",
        summary="Network flows, the official testing file alone",
        # Table I, scaled by this file's share of the normal rows.
        build=partial(_build, pooled=False, quotas=Quotas(133, 179, 663, 929)),
    ),
)
