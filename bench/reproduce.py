"""`bench reproduce`: a whole paper's runs, and the page that sets them beside its figures."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from targbench import options as shared
from targbench.console import say
from targbench.errors import UsageError
from targbench.experiment import Execution
from targbench.files import write_output

if TYPE_CHECKING:
    from targbench.reports.papers import Paper


def reproduce(
    name: Annotated[Literal["targad", "plad"], Argument(metavar="targad|plad")],
    parts: Annotated[
        list[str] | None, Option(metavar="A,B", help="Only these of the paper's protocols.")
    ] = None,
    dataset: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FOLDER",
            help="Instead of the paper's; repeatable. Sweeps run on the first. unsw-nb15-small "
            "stands in for unsw-nb15, and a folder of images for cifar10.",
        ),
    ] = None,
    methods: Annotated[
        list[str] | None, Option(metavar="[PART=]A,B", help="Only these of the paper's methods.")
    ] = None,
    seeds: Annotated[
        list[str] | None, Option(metavar="[PART=]N", help="Run seeds 0 to N-1.")
    ] = None,
    assignments: shared.Assignments = None,
    out: shared.Out = Path("results"),
    export: Annotated[
        Path | None, Option(metavar="DIR", help="Also write the page and its files there.")
    ] = None,
    jobs: shared.Jobs = None,
    address: shared.Address = None,
    device: shared.Device = "auto",
    timeout: shared.Timeout = None,
    dry_run: shared.DryRun = False,
) -> None:
    """Run a whole paper under its own split rule, and set its figures beside the measured ones."""
    execution = Execution(jobs, address, timeout)
    from targbench import runner
    from targbench.reports.papers import PAPERS, Reproduction
    from targbench.selection import Selection

    paper = PAPERS[name]
    selection = Selection(
        paper, parts or (), dataset or (), methods or (), seeds or (), assignments or (), device
    )
    experiments, folders = selection.experiments(), [out, *filter(None, [export])]
    for folder in folders:
        _check_folder(folder, paper)
    if dry_run:
        print(runner.rehearse(experiments, out, execution))
        return
    results = runner.run_experiments(experiments, out, execution)
    reproduction = Reproduction(paper, results, selection.scope())
    files = reproduction.files()
    for folder in folders:
        _write(files, folder, paper)
        say(f"Wrote {folder / name}.html, {folder / name}.md and {folder / name}/.")
    print(reproduction.text().removesuffix("\n"))
    if len(results.failures):
        raise Exit(1)


def _check_folder(folder: Path, paper: "Paper") -> None:
    """Before the work: only an earlier page of this command is ever replaced."""
    if not (nearest := next(p for p in [folder, *folder.parents] if p.exists())).is_dir():
        raise UsageError(f"{nearest} is a file. Name a folder.")
    page = folder / f"{paper.name}.md"
    if page.is_file() and page.read_bytes().startswith(f"# {paper.title}".encode()):
        return
    for path in (page, page.with_suffix(".html"), page.with_suffix("")):
        if path.exists():
            raise UsageError(f"The page would overwrite {path}. Move it, or name another folder.")


def _write(files: Mapping[str, bytes], folder: Path, paper: "Paper") -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_output(folder / name, content)
    for suffix in ("png", "pdf"):  # A figure that the page no longer shows would mislead.
        for path in folder.glob(f"{paper.name}/figures/*.{suffix}"):
            if path.relative_to(folder).as_posix() not in files:
                path.unlink()
