"""The files that people read: a folder's runs.csv and report.html, and `bench report`'s output."""

from dataclasses import asdict

from targbench.digest import digest
from targbench.history import results_of
from targbench.reports import render, spreadsheet_safe_csv
from targbench.reports.comparable import EXCLUDED
from targbench.store import Store
from targbench.versions import reports_version

_STAMP = ".published"


def publish(store: Store, *, page: bool = True) -> None:
    """Bring both files up to date with every experiment in the folder."""
    # Read under the lock, so that the last of two commands to finish reports the runs of both.
    with store.lock("publish"):
        results = results_of(store, store.manifests())
        table = spreadsheet_safe_csv(results.runs[results.runs["status"] != EXCLUDED])
        store.write("runs.csv", table)
        if not page:
            return
        # Drawing the figures takes seconds, which a fully cached command need not spend.
        shown = {name: asdict(value) for name, value in results.presentations.items()}
        state = digest(table, len(results.runs), shown, results.commands, reports_version())
        stamp, report = store.folder / _STAMP, store.folder / "report.html"
        if not (report.exists() and stamp.exists() and stamp.read_bytes() == state.encode()):
            stamp.unlink(missing_ok=True)
            store.write(report.name, render(results, "html"))
            store.write(_STAMP, state)
