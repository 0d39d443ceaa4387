import os

import pytest

from targbench.datasets import load
from targbench.protocols import load_protocol, make_split, names

real = pytest.mark.skipif("BENCH_DATA" not in os.environ, reason="needs BENCH_DATA")


def check_every_setting(dataset, rule, seed):
    quotas = dataset.quotas
    protocols = [one for one in map(load_protocol, names()) if one.task == "targets"]
    specs = {cell.split for one in protocols for cell in one.settings(dataset, rule)}
    assert len(specs) >= 13
    for spec in specs:
        split = make_split(dataset, spec, seed)
        counts = split.summary["counts"]
        assert counts["labeled"] == dict.fromkeys(split.targets, spec.labeled)
        fixed = [("test", dataset.targets, quotas.test_targets)]
        fixed += [("test", dataset.nontargets, quotas.test_nontargets)]
        fixed += [("val", dataset.targets, quotas.val_targets)]
        if not spec.novel:
            fixed += [("val", dataset.nontargets, quotas.val_nontargets)]
            assert split.summary["contamination"] == pytest.approx(spec.contamination, abs=1e-4)
        for part, classes, total in fixed:
            found = [counts[part][name] for name in classes]
            assert sum(found) == total
            assert max(found) - min(found) <= 1
        normal = dataset.classes.isin(dataset.normal).sum()
        for part, share in (("unlabeled", 0.64), ("val", 0.16), ("test", 0.2)):
            assert counts[part][dataset.normal[0]] == pytest.approx(share * normal, abs=1)
        assert rule == "paper" or split.summary["overlap"] == 0


@pytest.mark.parametrize("rule", ["leakfree", "paper"])
def test_every_protocol_fits_the_default_dataset(rule):
    check_every_setting(load("payments"), rule, seed=0)


@real
@pytest.mark.parametrize("name", ["unsw-nb15-small", "nsl-kdd", "kddcup99"])
def test_every_protocol_fits_the_papers_datasets(name):
    check_every_setting(load(name), "leakfree", seed=3)
