"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import io
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Literal, NoReturn

from typer import Argument, Exit, Option, Typer

from targbench import options as shared
from targbench.console import say
from targbench.experiment import Execution, Experiment
from targbench.files import check_output, write_output
from targbench.reproduce import reproduce
from targbench.spelling import parse_overrides

_SUFFIXES = {".md": "md", ".csv": "csv", ".json": "json", ".tex": "latex", ".html": "html"}

app = Typer(
    help="Benchmark detectors that must find the few anomalies that matter.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def run(
    protocol: Annotated[str, Option(metavar="NAME|FILE.toml", help="See `bench list protocols`.")],
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="Built-in or your own; repeatable.")
    ] = None,
    methods: Annotated[
        list[str] | None, Option(metavar="A,B", help="Instead of the protocol's methods.")
    ] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Run seeds 0 to N-1.")] = None,
    assignments: shared.Assignments = None,
    rule: shared.Rule = "leakfree",
    plugins: shared.Plugins = None,
    tune: Annotated[
        int, Option(metavar="TRIALS", help="Add an entry for each method, tuned on validation.")
    ] = 0,
    out: shared.Out = Path("results"),
    jobs: shared.Jobs = None,
    address: shared.Address = None,
    device: shared.Device = "auto",
    timeout: shared.Timeout = None,
    dry_run: shared.DryRun = False,
    label: shared.Label = None,
    normal: shared.Normal = None,
    target: shared.Target = None,
    drop: shared.Drop = None,
    keep: shared.Keep = None,
    time: shared.Time = None,
    group: shared.Group = None,
) -> None:
    """Run a protocol and print its tables. Finished runs are never computed again."""
    experiment = Experiment(
        protocol=protocol,
        datasets=tuple(dataset or ()),
        columns=shared.columns(label, normal, target, drop, keep, time, group),
        methods=shared.names(methods),
        seeds=seeds,
        overrides=parse_overrides(assignments or ()),
        split=rule,
        plugins=tuple(plugins or ()),
        device=device,
        tune=tune,
    )
    execution = Execution(jobs, address, timeout)
    from targbench import reports, runner

    if dry_run:
        print(runner.rehearse([experiment], out, execution))
        return
    results = runner.run_experiments([experiment], out, execution)
    print(reports.render(results, "text").removesuffix("\n"))
    if len(results.failures):
        raise Exit(1)


@app.command()
def report(
    folders: Annotated[
        list[Path] | None, Argument(metavar="[DIR]...", help="By default, results.")
    ] = None,
    format: Annotated[
        Literal["text", "md", "csv", "json", "latex", "html"] | None,
        Option(help="By default, as --output's suffix says, or text."),
    ] = None,
    output: Annotated[Path | None, Option(metavar="PATH", help="Write to this file.")] = None,
    figures: Annotated[
        Path | None, Option(metavar="DIR", help="Also save each figure there, as PDF and PNG.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="METHOD", help="The reference of the t-tests.")
    ] = None,
    metric: Annotated[str | None, Option(metavar="NAME", help="The metric to rank by.")] = None,
) -> None:
    """Make tables, figures or a page from results folders. Nothing is trained."""
    from targbench import reports
    from targbench.history import load_folders
    from targbench.reports.cells import counted

    results = load_folders(folders or [Path("results")])
    chosen = format or _SUFFIXES.get(output.suffix.lower() if output else "", "text")
    text = reports.render(results, chosen, against, metric)
    if output:
        check_output(output, ())
        write_output(output, text.encode())
    else:
        print(text.removesuffix("\n"))
    if figures:
        saved = reports.save_figures(results, figures, metric)
        say(f"Wrote {counted(len(saved), 'file')} to {figures}.")


@app.command("list")
def list_choices(
    kind: Annotated[Literal["methods", "datasets", "protocols"] | None, Argument()] = None,
) -> None:
    """Show the methods with their cards, the datasets or the protocols."""
    from targbench import listing

    print(getattr(listing, kind or "overview")())


@app.command()
def check(file: Annotated[Path, Argument(metavar="FILE.py")]) -> None:
    """Hold the methods of a plug-in to the contract that the built-in ones keep."""
    from targbench.methods import contract, load_plugin

    with redirect_stdout(sys.stderr):
        checked = {method.name: contract.check(method) for method in load_plugin(file)}
    for name, outcomes in checked.items():
        print(name)
        for outcome in outcomes:
            detail = f": {outcome.detail}" if outcome.detail else ""
            print(f"  {'pass' if outcome.passed else 'FAIL'}  {outcome.name}{detail}")
    if not all(outcome.passed for outcomes in checked.values() for outcome in outcomes):
        raise Exit(1)


@app.command()
def split(
    dataset: shared.OneDataset,
    output: Annotated[Path, Option(metavar="FILE.npz", help="Where to write the arrays.")],
    seed: shared.Seed = 0,
    rule: shared.Rule = "leakfree",
    assignments: shared.Assignments = None,
    label: shared.Label = None,
    normal: shared.Normal = None,
    target: shared.Target = None,
    drop: shared.Drop = None,
    keep: shared.Keep = None,
    time: shared.Time = None,
    group: shared.Group = None,
) -> None:
    """Write the arrays that methods get for one split."""
    from targbench.sources import open_datasets
    from targbench.split_file import split_arrays

    check_output(output, [dataset])
    columns = shared.columns(label, normal, target, drop, keep, time, group)
    [data] = open_datasets([dataset], columns)
    write_output(output, split_arrays(data, rule, parse_overrides(assignments or ()), seed))
    say(f"Wrote {output}.")


@app.command()
def score(
    new_file: Annotated[Path, Argument(metavar="NEW_FILE", help="The rows to rank.")],
    dataset: shared.OneDataset,
    method: Annotated[str, Option(metavar="NAME", help="See `bench list methods`.")],
    output: Annotated[Path, Option(metavar="FILE.csv", help="Where to write the ranked rows.")],
    top: Annotated[int | None, Option(metavar="K", min=1, help="Keep the first K rows.")] = None,
    assignments: shared.Assignments = None,
    plugins: shared.Plugins = None,
    seed: shared.Seed = 0,
    device: shared.Device = "auto",
    label: shared.Label = None,
    normal: shared.Normal = None,
    target: shared.Target = None,
    drop: shared.Drop = None,
    keep: shared.Keep = None,
    time: shared.Time = None,
    group: shared.Group = None,
) -> None:
    """Fit one method on your labelled file, and rank the rows of a new one."""
    from targbench import alerts
    from targbench.reports import spreadsheet_safe_csv
    from targbench.reports.cells import counted
    from targbench.sources import open_datasets

    check_output(output, [new_file, dataset, *(plugins or ())])
    columns = shared.columns(label, normal, target, drop, keep, time, group)
    with redirect_stdout(sys.stderr):
        chosen = alerts.configured(
            method, plugins or (), parse_overrides(assignments or ()), device
        )
        [data] = open_datasets([dataset], columns)
        try:
            rows = alerts.ranked(new_file, data, *chosen, seed)[:top]
        except alerts.MethodFailed as failure:
            traceback.print_exception(failure.__cause__)
            say(f"{method} failed; nothing was written.")
            raise Exit(1) from failure
    write_output(output, spreadsheet_safe_csv(rows).encode())
    say(f"Wrote {counted(len(rows), 'ranked row')} to {output}.")


app.command()(reproduce)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Exits with 0; 1 if a run failed; 2 for bad usage or input; 130 if interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="bench")
    except (ValueError, OSError) as error:
        if not _is_for_the_user(error):
            raise
        say(f"Error: {error}")
        sys.exit(2)
    sys.exit(0)


def _is_for_the_user(error: Exception) -> bool:
    """Each part has one subclass of ValueError for bad input. Any other is our fault."""
    return isinstance(error, OSError) or type(error).__module__.startswith("targbench.")
