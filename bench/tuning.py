"""`--tune`: a search on one split's validation rows, then one run with the best parameters."""

from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any

from targbench.digest import digest
from targbench.methods import MethodError
from targbench.plan import Cell
from targbench.record import Record
from targbench.store import Store
from targbench.task import Fit, Task

_RANDOM_TRIALS = 5  # Not scaled with the budget, so that a larger budget reuses a smaller one's.


def search(task: Task, cell: Cell, store: Store) -> Generator[Task, list[Record], None]:
    """Yields each trial that is not stored, then the final run, and is sent their records.

    `task` holds the final run's key and the default parameters, which are the first trial and win
    ties. Trials follow one another from a seeded sampler, so that a search is the same for any
    number of workers, and a resumed one replays its stored trials.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=task.seed, n_startup_trials=_RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    [final] = task.fits
    seen: dict[str, Record] = {}

    def attempt(parameters: Mapping[str, Any]) -> Generator[Task, list[Record], float | None]:
        key = digest("trial", task.base_key, parameters)
        if key not in seen:
            trial = replace(
                task, fits=(Fit(key, parameters),), observe=frozenset(), trial=True, tuned_trials=0
            )
            seen[key] = store.settled(key) or (yield trial)[0]
        value: float | None = seen[key].columns.get("val_auprc")
        return value

    best, best_value = final.parameters, (yield from attempt(final.parameters))
    hopeless = any(record.status == "skipped" for record in seen.values())
    for _ in range(0 if hopeless else task.tuned_trials - 1):
        trial = study.ask()
        suggested = {name: span.suggest(trial, name) for name, span in cell.space.items()}
        try:
            parameters = cell.method.resolve({**cell.fixed, **suggested}, best.get("device", "cpu"))
        except MethodError:
            value = None
        else:
            value = yield from attempt(parameters)
        if value is None:
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
            continue
        study.tell(trial, value)
        if best_value is None or value > best_value:
            best, best_value = parameters, value
    yield replace(task, fits=(Fit(final.key, best),))
