"""Messages and progress. Both go to standard error, which leaves standard output to the tables."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

_LOG_EVERY_SECONDS = 15


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def table(rows: Sequence[Sequence[object]], header: Sequence[str]) -> str:
    from tabulate import tabulate

    return tabulate(rows, header, disable_numparse=True)


@contextmanager
def progress(runs: int, cost: float) -> Iterator[Callable[[int, float], None]]:
    """Gives `advance(runs, cost)`. The bar follows the cost, as runs differ a hundredfold."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    bar = Progress(
        f"{{task.fields[done]}}/{runs} runs",
        BarColumn(),
        TimeElapsedColumn(),
        "elapsed,",
        TimeRemainingColumn(),
        "left",
        console=console,
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=float("inf"),
        disable=not live,
    )
    row = bar.add_task("", total=cost, done=0)
    task, logged = bar.tasks[0], time.monotonic()

    def advance(more_runs: int, more_cost: float) -> None:
        nonlocal logged
        bar.update(row, advance=more_cost, done=task.fields["done"] + more_runs)
        if not live and task.time_remaining and time.monotonic() - logged > _LOG_EVERY_SECONDS:
            logged, left = time.monotonic(), timedelta(seconds=task.time_remaining)
            say(f"{task.fields['done']}/{runs} runs, about {left} left")

    with bar:
        yield advance
