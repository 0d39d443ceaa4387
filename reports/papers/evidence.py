"""A reproduction's runs and its paper's figures, both looked up by their place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Any

from targbench.reports.comparable import Run, comparable_runs, distinct, grouped
from targbench.reports.papers.published import Place, Published
from targbench.reports.results import Results
from targbench.reports.statistics import Sample


@dataclass(frozen=True)
class Scope:
    """What the command asked for, beyond what its runs tell."""

    command: str
    changes: Sequence[str] = ()  # The names that `--set` fixes in every part.
    stand_ins: Mapping[str, str] = field(default_factory=dict)  # To the paper's dataset.


@dataclass(frozen=True, eq=False)
class Evidence:
    results: Results
    figures: Mapping[Place, Published]
    scope: Scope

    @cached_property
    def runs(self) -> list[Run]:
        """With settings named as in the paper, whatever `--set` has added to all of them."""
        runs = comparable_runs(self.results.runs)
        for run in runs:
            terms = run["setting"].split(";")
            run["setting"] = ";".join(term for term in terms if not self._is_change(term))
        return runs

    @cached_property
    def changes(self) -> list[str]:
        """What `--set` has added, as NAME=VALUE."""
        labels = self.results.runs["setting"].dropna().unique()
        return sorted({t for label in labels for t in label.split(";") if self._is_change(t)})

    def _is_change(self, term: str) -> bool:
        return term.partition("=")[0] in self.scope.changes

    @cached_property
    def parts(self) -> dict[str, list[Run]]:
        return grouped(self.runs, itemgetter("protocol"))

    @cached_property
    def _cells(self) -> dict[tuple[str, ...], list[Run]]:
        return grouped(self.runs, itemgetter("protocol", "dataset", "setting", "method"))

    @cached_property
    def seeds(self) -> dict[str, set[int]]:
        """Each protocol's seeds, finished or not: what a complete figure needs."""
        return {name: {run["seed"] for run in runs} for name, runs in self.parts.items()}

    def name(self, method: str) -> str:
        """With any note that goes wherever the method does."""
        return str(next((run["entry"] for run in self.runs if run["method"] == method), method))

    def datasets(self, protocol: str) -> list[str]:
        return distinct(self.parts.get(protocol, ()), "dataset")

    def published_datasets(self, protocol: str) -> list[str]:
        return list(dict.fromkeys(p.dataset for p in self.figures if p.protocol == protocol))

    def datasets_not_run(self, protocol: str) -> list[str]:
        """The paper's datasets that ran neither themselves nor through a stand-in."""
        covered = set(map(self.counterpart, self.datasets(protocol)))
        return [name for name in self.published_datasets(protocol) if name not in covered]

    def counterpart(self, dataset: str) -> str:
        return self.scope.stand_ins.get(dataset, dataset)

    def settings(self, protocol: str, dataset: str) -> list[str]:
        """The paper's, and any other that ran."""
        theirs = (protocol, self.counterpart(dataset))
        published = [p.setting for p in self.figures if (p.protocol, p.dataset) == theirs]
        ran = [run["setting"] for run in self.parts[protocol] if run["dataset"] == dataset]
        return list(dict.fromkeys([*published, *ran]))

    def published(self, place: Place) -> Published | None:
        return self.figures.get(replace(place, dataset=self.counterpart(place.dataset)))

    def runs_at(self, place: Place) -> list[Run]:
        return self._cells.get((place.protocol, place.dataset, place.setting, place.method), [])

    def measured(self, place: Place) -> Sample:
        finished = (run for run in self.runs_at(place) if run["status"] == "ok")
        values = {run["seed"]: self._value(run, place.metric) for run in finished}
        return {seed: value for seed, value in values.items() if value is not None}

    def is_complete(self, place: Place) -> bool:
        return set(self.measured(place)) == self.seeds.get(place.protocol)

    def _value(self, run: Run, metric: str) -> Any:
        if "/" not in metric:
            return run[metric]
        found: Any = self.results.details.get(run["key"])
        for name in metric.split("/"):
            found = (found or {}).get(name)
        return found
