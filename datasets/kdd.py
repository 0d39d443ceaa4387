"""NSL-KDD and KDDCUP99, with the roles and counts of the TargAD paper's Table I."""

import io

import pandas as pd

from targbench.datasets.assembly import assemble
from targbench.datasets.dataset import Dataset, Quotas
from targbench.datasets.entry import Entry, parse_csv
from targbench.datasets.files import Download, PublishedFile, fetch

NSL_KDD = PublishedFile(
    "nsl-kdd/KDDTrain+.txt",
    "1b86d2f957b33082081bba410fe129b475efebcc13c9014c3f447c8271aadf95",
    (
        Download(
            "https://raw.githubusercontent.com/defcom17/NSL_KDD/"
            "27bbbdf5c5cccf9970b8b6037a0f19dc09c5a0a9/KDDTrain%2B.txt"
        ),
    ),
)
_GZIPPED = "8045aca0d84e70e622d1148d7df782496f6333bf6eb979a1b0837c42a9fd9561"
KDDCUP99 = PublishedFile(
    "kddcup99/kddcup.data_10_percent",
    "f8c8267ebcd9c0ed1fd7d6277fe5bfff8732e9b7db8e61b873542b2a534b6f9a",
    (
        Download("https://ndownloader.figshare.com/files/5976042", _GZIPPED),
        Download("http://kdd.ics.uci.edu/databases/kddcup99/kddcup.data_10_percent.gz", _GZIPPED),
    ),
)

_NAMES = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
    num_failed_logins logged_in num_compromised root_shell su_attempted num_root
    num_file_creations num_shells num_access_files num_outbound_cmds is_host_login is_guest_login
    count srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate same_srv_rate
    diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate
    dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
    dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
"""
_FEATURES = _NAMES.split()
_WORDS = ("protocol_type", "service", "flag", "attack")
_ATTACKS = {
    "normal": "normal",
    "R2L": "ftp_write guess_passwd imap multihop phf spy warezclient warezmaster",
    "DoS": "back land neptune pod smurf teardrop",
    "Probe": "nmap portsweep ipsweep satan",
}
_CLASS_OF = {attack: name for name, attacks in _ATTACKS.items() for attack in attacks.split()}


def _nsl_kdd(name: str) -> Dataset:
    copy = fetch(NSL_KDD)
    table = parse_csv(copy.content, _WORDS, [*_FEATURES, "attack", "difficulty"])
    note = "Left out: the class U2R and the difficulty score."
    return _assemble(name, table, Quotas(487, 366, 749, 629), copy.caveat, note)


def _kddcup99(name: str) -> Dataset:
    copy = fetch(KDDCUP99)
    # Seven lines in ten are repeats, and dropping them is cheaper than parsing them.
    first_row: dict[bytes, int] = {}
    for row, line in enumerate(filter(None, map(bytes.rstrip, io.BytesIO(copy.content)))):
        first_row.setdefault(line, row)
    table = parse_csv(b"\n".join(first_row), _WORDS, [*_FEATURES, "attack"])
    table.index = pd.Index(first_row.values())
    note = "Left out: the class U2R and exact duplicates."
    return _assemble(name, table, Quotas(419, 188, 799, 352), copy.caveat, note)


def _assemble(name: str, table: pd.DataFrame, quotas: Quotas, caveat: str, note: str) -> Dataset:
    attacks = table["attack"].cat.rename_categories(lambda attack: attack.rstrip("."))
    probes = _ATTACKS["Probe"].split()
    return assemble(
        name,
        table[_FEATURES],
        attacks.map(_CLASS_OF),
        normal=["normal"],
        targets=["R2L", "DoS"],
        nontargets=["Probe"],
        types=attacks.map(_CLASS_OF | {probe: probe for probe in probes}),
        withholding=probes,
        quotas=quotas,
        caveat=caveat,
        notes=(note,),
    )


ENTRIES = (
    Entry(
        name="nsl-kdd",
        summary="Network connections, KDDTrain+",
        credit="Tavallaee, Bagheri, Lu and Ghorbani, CISDA 2009",
        terms="May be redistributed with a citation of the dataset and the paper",
        kind="targets",
        build=_nsl_kdd,
    ),
    Entry(
        name="kddcup99",
        summary="Network connections, the 10% file without its duplicates",
        credit="Stolfo, Fan, Lee, Prodromidis and Chan (1999), doi:10.24432/C51C7N",
        terms="CC BY 4.0",
        kind="targets",
        build=_kddcup99,
    ),
)
