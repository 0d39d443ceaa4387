"""Which of a paper's experiments `bench reproduce` runs, as narrowed by its options."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from targbench import options
from targbench.datasets import CATALOG
from targbench.errors import UsageError
from targbench.experiment import Experiment, NamedTable
from targbench.protocols import load_protocol
from targbench.protocols.spec import AXES, AXES_OF
from targbench.reports import ReportError
from targbench.reports.papers import Paper, Part, Scope
from targbench.spelling import parse_overrides

EVERY_PART = ""


@dataclass(frozen=True)
class Selection:
    """The options that decide the results, as they were typed."""

    paper: Paper
    parts: Sequence[str]
    datasets: Sequence[str]
    methods: Sequence[str]
    seeds: Sequence[str]
    assignments: Sequence[str]
    device: str

    def experiments(self) -> list[Experiment]:
        """An option that would change nothing is refused, as it is most likely a mistake."""
        asked = options.names(self.parts)
        _require_known("part", asked, self._by_name)
        parts = [part for part in self.paper.parts if not asked or part.protocol in asked]
        chosen = {part.protocol: one for part in parts if (one := self._experiment(part))}
        for name in [*asked, *self._methods, *self._seeds]:
            if name != EVERY_PART and name not in chosen:
                raise UsageError(
                    f"{name} would not run. It needs a place in --parts, a --dataset of "
                    f"{'images' if self._by_name[name].images else 'rows'}, and one of these "
                    f"among --methods: {', '.join(self._by_name[name].methods)}."
                )
        sources = [source for one in chosen.values() for source in one.datasets]
        methods = {method for one in chosen.values() for method in one.methods}
        axes = {axis for one in chosen.values() for axis in one.overrides}
        for unused in (
            *(f"--dataset {name}" for name in self.datasets if self._sources[name] not in sources),
            *(f"--methods {m}" for m in self._methods.get(EVERY_PART, ()) if m not in methods),
            *(f"--set {axis}" for axis in self._overrides if axis not in axes),
        ):
            raise UsageError(
                f"{unused} is used by none of the parts to run ({', '.join(chosen) or 'none'}). "
                "Leave it out, or widen --parts, --dataset or --methods."
            )
        return list(chosen.values())

    def scope(self) -> Scope:
        stand_ins = dict(self.paper.stand_ins)
        for source in self._sources.values():
            if isinstance(source, NamedTable) and self.paper.folder_stands_for:
                stand_ins[source.name] = self.paper.folder_stands_for
        given = {
            "--parts": self.parts,
            "--dataset": [Path(name).name for name in self.datasets],  # No local path.
            "--methods": self.methods,
            "--seeds": self.seeds,
            "--set": self.assignments,
            "--device": [self.device] * (self.device != "auto"),
        }
        words = [word for name, values in given.items() for v in values for word in (name, v)]
        command = shlex.join(["bench", "reproduce", self.paper.name, *words])
        return Scope(command, [a for a in self._overrides if a not in self._swept], stand_ins)

    def _experiment(self, part: Part) -> Experiment | None:
        datasets = [source for source in self._sources.values() if _images(source) == part.images]
        wanted = self._methods.get(part.protocol, self._methods.get(EVERY_PART, part.methods))
        methods = tuple(method for method in part.methods if method in wanted)
        if not datasets or not methods:
            return None
        overrides = {
            axis: values
            for axis, values in self._overrides.items()
            if self._reaches(axis, part, methods)
        }
        return Experiment(
            protocol=part.protocol,
            datasets=tuple(datasets if part.every_dataset else datasets[:1]),
            methods=methods,
            seeds=self._seeds.get(part.protocol, self._seeds.get(EVERY_PART)),
            overrides=overrides,
            split="paper",
            device=self.device,
            observe=part.observe,
        )

    def _reaches(self, axis: str, part: Part, methods: Sequence[str]) -> bool:
        """What the paper varies is narrowed where it is varied. All else is set where it exists."""
        if axis in self._swept:
            return part.protocol in self._swept[axis]
        if axis in AXES:
            return axis in AXES_OF[load_protocol(part.protocol).task]
        return axis.rpartition(".")[0] in ("", *methods)

    @cached_property
    def _by_name(self) -> dict[str, Part]:
        return {part.protocol: part for part in self.paper.parts}

    @cached_property
    def _sources(self) -> dict[str, str | NamedTable]:
        sources: dict[str, str | NamedTable] = {}
        for name in self.datasets or self.paper.datasets:
            folder = Path(name).expanduser()
            if name not in CATALOG and self.paper.folder_stands_for and folder.is_dir():
                sources[name] = NamedTable(f"{folder.resolve().name}-lossy", folder)
            else:
                _require_known("dataset", [name], CATALOG)
                sources[name] = name
        return sources

    @cached_property
    def _methods(self) -> dict[str, tuple[str, ...]]:
        chosen = {}
        for name, texts in self._for_parts(self.methods).items():
            parts = self.paper.parts if name == EVERY_PART else [self._by_name[name]]
            chosen[name] = options.names(texts)
            known = [method for part in parts for method in part.methods]
            _require_known(f"method of {name or 'this paper'}", chosen[name] or [""], known)
        return chosen

    @cached_property
    def _seeds(self) -> dict[str, int]:
        texts = {name: given[-1] for name, given in self._for_parts(self.seeds).items()}
        for text in texts.values():
            if not text.isdecimal():
                raise UsageError(f"--seeds is {text!r}; give a whole number, as in 5 or eta=3.")
        return {name: int(text) for name, text in texts.items()}

    def _for_parts(self, texts: Sequence[str]) -> dict[str, list[str]]:
        """`PART=VALUE` is for that part, and a bare value for the others."""
        values: dict[str, list[str]] = {}
        for text in texts:
            name, _, value = text.rpartition("=")
            _require_known("part", [name] * bool(name), self._by_name)
            values.setdefault(name, []).append(value)
        return values

    @cached_property
    def _swept(self) -> dict[str, list[str]]:
        """For each axis that the paper varies, the parts that vary it."""
        parts: dict[str, list[str]] = {}
        for name in self._by_name:
            protocol = load_protocol(name)
            by_class = ["normal_class"] * (protocol.task == "one_class_images")
            for axis in [*protocol.grid, *by_class]:
                parts.setdefault(axis, []).append(name)
        return parts

    @cached_property
    def _overrides(self) -> Mapping[str, Sequence[Any]]:
        overrides = parse_overrides(self.assignments)
        for axis, values in overrides.items():
            if axis not in self._swept and len(values) > 1:
                raise UsageError(
                    f"--set {axis} takes one value here, as the paper varies only "
                    f"{', '.join(self._swept)}. For a sweep of your own, use `bench run`."
                )
        return overrides


def _images(source: str | NamedTable) -> bool:
    return isinstance(source, NamedTable) or CATALOG[source].kind == "images"


def _require_known(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    valid = list(known)
    for name in names:
        if name not in valid:
            raise ReportError.unknown(kind, name, valid)
