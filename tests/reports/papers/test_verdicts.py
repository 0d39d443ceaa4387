"""Each verdict of each of TargAD's claims, on made-up runs."""

from dataclasses import replace

import pytest
from scipy import stats

from targbench.reports.papers.targad_claims import CLAIMS

BY_PROTOCOL = {claim.protocol: claim for claim in CLAIMS}
# For each claim: the figures of one comparison, the shift that closes its gap (or moves a change
# to the edge of the margin), and a shift that overturns it.
WEAK_SPOTS = {
    "overall": (lambda p: (p.dataset, p.method) == ("nsl-kdd", "piawal"), 0.02, 0.04),
    "novel_nontarget": (lambda p: p.setting == "novel=3", -0.02, -0.04),
    "ablation": (lambda p: p.setting == "lambda1=0.1;lambda2=0", 0.018, 0.03),
    "alpha": (lambda p: p.setting == "contamination=0.15;alpha=0.2", 0.02775, 0.05),
    "eta": (lambda p: p.setting == "eta=0", 0.05, 0.07),
    "three_way": (lambda p: "/MSP/" in p.metric, 0.01, 0.02),
}
each_claim = pytest.mark.parametrize("protocol", BY_PROTOCOL)


@pytest.fixture
def runs(as_published):
    def make(protocol, shift=0.0, **options):
        is_weak = WEAK_SPOTS[protocol][0]
        return as_published("targad", lambda p: shift * is_weak(p), protocols=[protocol], **options)

    return make


@pytest.fixture
def judge(reproduced):
    def judged(protocol, results, **scope):
        return BY_PROTOCOL[protocol].judge(reproduced("targad", results, **scope).evidence)

    return judged


def needed_run(protocol, runs):
    """The index of one run that the claim rests on."""
    setting = {"alpha": "contamination=0.01;alpha=0.01", "ablation": "lambda1=0;lambda2=1"}
    return runs.index[runs["setting"] == setting.get(protocol, runs["setting"].iloc[0])][0]


@each_claim
def test_the_papers_own_figures_hold(protocol, runs, judge):
    judgement = judge(protocol, runs(protocol))
    assert judgement.verdict == "holds"
    for finding in judgement.findings:
        assert finding.test.mean == pytest.approx(finding.published, abs=0.002)


@each_claim
def test_one_comparison_against_a_claim_overturns_it(protocol, runs, judge):
    judgement = judge(protocol, runs(protocol, WEAK_SPOTS[protocol][2]))
    assert judgement.verdict == "does not hold"
    assert "1 against" in judgement.grounds


@each_claim
def test_one_undecided_comparison_leaves_a_claim_open(protocol, runs, judge):
    judgement = judge(protocol, runs(protocol, WEAK_SPOTS[protocol][1]))
    assert judgement.verdict == "inconclusive"
    assert "1 undecided" in judgement.grounds


@each_claim
@pytest.mark.parametrize("options", [{"seeds": 1}, {"noise": 0}])
def test_no_test_gives_no_verdict(protocol, options, runs, judge):
    assert judge(protocol, runs(protocol, **options)).verdict == "inconclusive"


@each_claim
@pytest.mark.parametrize("status", ["failed", "skipped", None])
def test_a_claim_never_holds_without_all_of_its_runs(protocol, status, runs, judge):
    results = runs(protocol)
    lost = needed_run(protocol, results.runs)
    if status:
        results.runs.loc[lost, "status"] = status
    elif protocol == "three_way":
        del results.details[results.runs.loc[lost, "key"]]
    else:
        results = replace(results, runs=results.runs.drop(index=lost))
    judgement = judge(protocol, results)
    assert judgement.verdict == "inconclusive"
    assert "with runs missing" in judgement.grounds


@each_claim
def test_a_part_that_was_not_run(protocol, runs, judge):
    judgement = judge(protocol, runs("eta" if protocol != "eta" else "alpha"))
    assert (judgement.verdict, judgement.grounds) == ("inconclusive", f"{protocol} was not run.")


@pytest.mark.parametrize("rows", ["method != 'prenet'", "dataset != 'kddcup99'"])
def test_leaving_out_a_baseline_or_a_dataset_does_not_make_targad_best(rows, runs, judge):
    results = runs("overall")
    narrowed = replace(results, runs=results.runs.query(rows))
    assert judge("overall", narrowed).verdict == "inconclusive"


def test_a_loss_counts_though_other_runs_are_missing(runs, judge):
    results = runs("overall", 0.04)
    narrowed = replace(results, runs=results.runs.query("method in ['targad', 'piawal']"))
    assert judge("overall", narrowed).verdict == "does not hold"


def test_a_stand_in_takes_its_datasets_place(runs, judge):
    results = runs("overall")
    results.runs["dataset"] = results.runs["dataset"].replace("unsw-nb15", "unsw-nb15-small")
    assert judge("overall", results).verdict == "inconclusive"
    stand_ins = {"unsw-nb15-small": "unsw-nb15"}
    assert judge("overall", results, stand_ins=stand_ins).verdict == "holds"


def test_holms_correction_counts_the_comparisons_that_are_missing(runs, judge):
    results = runs("overall", noise=0.008)
    table = results.runs.query("dataset == 'nsl-kdd' and method in ['targad', 'piawal']")
    found = judge("overall", replace(results, runs=table)).findings
    [test] = [finding.test for finding in found if finding.test]
    scores = table.pivot(index="seed", columns="method", values="auprc")
    p = stats.ttest_rel(scores["targad"], scores["piawal"]).pvalue
    assert p < 0.05 < 33 * p
    assert (test.p, test.p_holm) == pytest.approx((p, min(33 * p, 1)))
    assert {finding.outcome for finding in found} == {"undecided", "runs missing"}


def test_stability_is_never_concluded_from_a_large_p(runs, judge):
    judgement = judge("novel_nontarget", runs("novel_nontarget", noise=0.05))
    assert {finding.outcome for finding in judgement.findings} == {"undecided"}


def test_a_large_gain_is_not_stability_either(runs, judge):
    assert judge("novel_nontarget", runs("novel_nontarget", 0.06)).verdict == "does not hold"
