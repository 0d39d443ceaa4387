"""What the catalog knows of a dataset, and the reading that published tables share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from targbench.datasets.dataset import DataError, Dataset
from targbench.datasets.files import Copy


@dataclass(frozen=True)
class Entry:
    name: str
    summary: str
    credit: str
    terms: str
    kind: Literal["targets", "one_class", "images"]
    build: Callable[[str], Dataset]
    """Makes the dataset, given its name."""


def caveat_of(*copies: Copy) -> str:
    return " ".join(copy.caveat for copy in copies if copy.caveat)


@contextmanager
def published_format(name: str) -> Iterator[None]:
    """Turns a parser's complaint about a user's copy of a published file into one message."""
    try:
        yield
    except DataError:
        raise
    except (ValueError, KeyError) as error:
        raise DataError(
            f"The files of '{name}' in $BENCH_DATA are not in the published format "
            f"({str(error).splitlines()[0][:120]}). Replace them, or delete them to have them "
            "downloaded."
        ) from error


def parse_csv(content: bytes, words: Sequence[str], names: Sequence[str] = ()) -> pd.DataFrame:
    """The columns in `words` become categories; without `names` the first line gives them."""
    import pyarrow as pa
    from pyarrow import csv

    header = names or content[: content.index(b"\n")].decode("utf-8-sig").strip().split(",")
    word = pa.dictionary(pa.int32(), pa.string())
    table = csv.read_csv(
        pa.py_buffer(content),
        csv.ReadOptions(column_names=list(names), use_threads=False, block_size=1 << 24),
        convert_options=csv.ConvertOptions(
            column_types={name: word if name in words else pa.float64() for name in header}
        ),
    )
    frame: pd.DataFrame = table.to_pandas(split_blocks=True)
    return frame
