"""An experiment, checked and spelt out as runs. Every refusal comes before any training."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from targbench import methods as registry
from targbench.datasets import Dataset
from targbench.digest import digest
from targbench.errors import UsageError
from targbench.experiment import Experiment, require_within_limit, split_rule
from targbench.manifest import Entry, Manifest
from targbench.methods import Method
from targbench.protocols import Protocol, Setting, SplitSpec, load_protocol, missing_hook
from targbench.reports.comparable import TUNED
from targbench.shipping import pack
from targbench.sources import open_datasets
from targbench.versions import pipeline_version, tuning_version


@dataclass(frozen=True, eq=False)
class Cell:
    """A method in one setting on one dataset: the runs that a table averages."""

    dataset: Dataset
    setting: str
    spec: SplitSpec
    method: Method
    fixed: Mapping[str, Any]
    """The parameters that the setting gives. Tuning leaves them alone."""
    parameters: Mapping[str, Any]
    observe: frozenset[str]
    trials: int

    @cached_property
    def spec_key(self) -> str:
        return digest(self.dataset.fingerprint, asdict(self.spec), pipeline_version())

    @cached_property
    def variant_key(self) -> str:
        key = digest(self._method_key, self.parameters, sorted(self.observe))
        if not self.trials:
            return key
        space = [(name, type(span).__name__, vars(span)) for name, span in self.space.items()]
        return digest(key, self.trials, space, tuning_version())

    @cached_property
    def _method_key(self) -> str:
        return digest(self.spec_key, self.method.name, self.method.version)

    @property
    def space(self) -> dict[str, Any]:
        return {k: span for k, span in self.method.card.space.items() if k not in self.fixed}

    def base_key(self, seed: int) -> str:
        return digest(self._method_key, seed)

    def reason_to_skip(self) -> str | None:
        images = isinstance(self.dataset.features, np.ndarray)
        labels = self.spec.task == "targets"
        untunable = self.trials and not self.space
        return (
            self.method.unsuitable("images" if images else "table", labels)
            or missing_hook(self.observe, self.method.estimator)
            or (f"{self.method.name} has no parameter left to tune" if untunable else None)
        )

    def entry(self, seed: int) -> Entry:
        return Entry(
            dataset=self.dataset.name,
            setting=self.setting,
            method=self.method.name + (TUNED if self.trials else ""),
            seed=seed,
            split=self.spec.rule,
            caveat=self.dataset.caveat,
            method_note="reconstruction" if self.method.card.reconstruction else "",
            data_key=self.dataset.fingerprint,
            split_key=digest(self.spec_key, seed),
            method_version=self.method.version,
            key=digest(self.variant_key, seed),
            pipeline_version=pipeline_version(),
            spec_key=self.spec_key,
            variant_key=self.variant_key,
        )


@dataclass(frozen=True, eq=False)
class Plan:
    experiment: Experiment
    manifest: Manifest
    runs: Sequence[tuple[Cell, Entry]]
    packed: Mapping[str, bytes]
    """Each method, ready to travel to a worker."""


def make_plans(experiments: Sequence[Experiment]) -> list[Plan]:
    known: dict[Hashable, Dataset] = {}
    return [_plan(experiment, known) for experiment in experiments]


def _plan(experiment: Experiment, known: dict[Hashable, Dataset]) -> Plan:
    protocol = load_protocol(experiment.protocol)
    methods = _methods(experiment, protocol)
    seeds = experiment.seeds or protocol.seeds
    datasets = open_datasets(experiment.datasets or protocol.datasets, experiment.columns, known)
    settings = [
        (dataset, setting)
        for dataset in datasets
        for setting in protocol.settings(
            dataset, split_rule(experiment.split), experiment.overrides
        )
    ]
    fits_each = 2 + experiment.tune if experiment.tune else 1
    require_within_limit(len(settings) * len(methods) * seeds * fits_each)
    runs = [
        (cell, cell.entry(seed))
        for dataset, setting in settings
        for cell in _cells(experiment, protocol, dataset, setting, methods)
        for seed in range(seeds)
    ]
    presentation = {
        name: getattr(protocol, name) for name in ("title", "description", "figure", "metric")
    }
    entries = tuple(entry for _, entry in runs)
    manifest = Manifest(protocol.name, presentation, experiment.command(), entries)
    return Plan(experiment, manifest, runs, {method.name: pack(method) for method in methods})


def _methods(experiment: Experiment, protocol: Protocol) -> list[Method]:
    """Without `--methods`, those of the plug-ins join the protocol's."""
    plugged = [method.name for path in experiment.plugins for method in registry.load_plugin(path)]
    names = dict.fromkeys(experiment.methods or [*protocol.methods, *plugged])
    methods = [registry.get(name) for name in names]
    for owner in protocol.parameters.keys() - names.keys():
        registry.get(owner)  # Refuses a misspelt name.
    for axis in [*protocol.grid, *experiment.overrides]:
        owner = axis.rpartition(".")[0]
        if not owner or owner in names:
            continue
        registry.get(owner)  # Refuses a misspelt name.
        if axis in experiment.overrides:
            raise UsageError(
                f"--set {axis} would change nothing, as {owner} is not among the "
                f"methods to run ({', '.join(names)}). Add it to --methods."
            )
    return methods


def _cells(
    experiment: Experiment,
    protocol: Protocol,
    dataset: Dataset,
    setting: Setting,
    methods: Sequence[Method],
) -> Iterator[Cell]:
    spec, observe = setting.split, experiment.observe | protocol.observe
    for trials in dict.fromkeys((0, experiment.tune)):
        for method in methods:
            fixed = setting.parameters.get(method.name, {})
            parameters = method.resolve(fixed, experiment.device)
            yield Cell(dataset, setting.label, spec, method, fixed, parameters, observe, trials)
