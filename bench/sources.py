"""What `--dataset` names: a built-in dataset, or the user's own table or folder of images."""

from collections.abc import Hashable, Sequence
from pathlib import Path

from targbench import datasets
from targbench.console import say
from targbench.datasets import Dataset
from targbench.errors import UsageError
from targbench.experiment import Columns, NamedTable, Source


def open_datasets(
    sources: Sequence[Source], columns: Columns, known: dict[Hashable, Dataset] | None = None
) -> list[Dataset]:
    """`known` remembers what was read, for the other experiments of one command."""
    known = {} if known is None else known
    if (given := columns.given()) and not any(map(is_own, sources)):
        raise UsageError(
            f"{next(iter(given))} describes your own file. Name one with --dataset FILE, "
            "or leave the option out: built-in datasets have their roles."
        )
    opened: dict[str, Dataset] = {}
    for source in sources:
        key = (source if isinstance(source, str | Path) else id(source), columns)
        if key not in known:
            known[key] = _own(source, columns) if is_own(source) else datasets.load(str(source))
        dataset = known[key]
        if opened.setdefault(dataset.name, dataset).fingerprint != dataset.fingerprint:
            raise UsageError(
                f"Two datasets are called {dataset.name!r}. Rename a file, or from Python give "
                "dataset={name: table, ...}."
            )
    return list(opened.values())


def is_own(source: Source) -> bool:
    """A built-in name wins over a file of that name, which `./name` reaches."""
    if not isinstance(source, str):
        return True
    path = Path(source)
    return source not in datasets.CATALOG and (path.exists() or source != path.stem)


def _own(source: Source, columns: Columns) -> Dataset:
    name = None
    if isinstance(source, NamedTable):
        name, source = source.name, source.table
    table = Path(source).expanduser() if isinstance(source, str | Path) else source
    if isinstance(table, Path) and not table.exists():
        raise UsageError(
            f"{source} does not exist. Give the path of a file, or one of: "
            f"{', '.join(datasets.CATALOG)}."
        )
    if isinstance(table, Path) and table.is_dir():
        if given := columns.given():
            raise UsageError(
                f"{source} is a folder, whose sub-folders are classes of images. Leave out "
                f"{next(iter(given))}, and choose the normal one with --set normal_class=NAME."
            )
        dataset = datasets.from_folder(table, name)
    elif columns.label and columns.normal and columns.target:
        dataset = datasets.from_table(table, datasets.Roles(**vars(columns)), name)
    else:
        raise UsageError(
            "Your own table needs --label COLUMN (the column of classes), --normal A,B and "
            "--target C,D (the classes that matter). All other classes are non-targets."
        )
    say(datasets.describe(dataset))
    return dataset
