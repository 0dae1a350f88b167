"""A remedy is advised only if it surely beats the default, and following it does no harm."""

import shlex

import numpy as np
import pandas as pd
import pytest

from benchmarks import advice as end_to_end
from ccl_lib import CCLClassifier, audit
from ccl_lib.analysis.metrics import macro_f1
from ccl_lib.auditing import advice, contest, verdict
from ccl_lib.auditing.contest import DEFAULT, HELD_OUT, OTHER, REMOVED
from ccl_lib.auditing.sample import AuditSample
from ccl_lib.cli import main
from ccl_lib.corpora import load_tables

NO_CUE = pd.DataFrame(columns=advice.REMEDIES)
TRUTH = np.arange(200) % 2


def table(gains):
    """A comparison, from {(test, method): (low, high)}."""
    ends = {(test, DEFAULT): (np.nan, np.nan) for test, _ in gains} | gains
    rows = [(*key, (low + high) / 2, low, high) for key, (low, high) in ends.items()]
    found = pd.DataFrame(rows, columns=["test", "method", "gain", "low", "high"])
    found = found.assign(
        macro_f1=70 + found["gain"].fillna(0), margin=2, commonest_class=40, auroc=80
    )
    return found.sort_values("test")


@pytest.mark.parametrize(
    ("per_run", "rows_mended", "are_copies", "advised"),
    [
        ([5, 5.1, 4.9, 5, 5], 40, False, "CCL"),
        ([5, -4, 9, 0, 3], 40, False, DEFAULT),
        ([5, 5.1, 4.9, 5, 5], 1, False, DEFAULT),
        ([5, 5.1, 4.9, 5, 5], 40, True, DEFAULT),
    ],
)
def test_a_gain_must_survive_the_luck_of_both_the_runs_and_the_texts(
    per_run, rows_mended, are_copies, advised
):
    texts = ["same" if are_copies and row < 50 else str(row) for row in range(200)]
    runs, scores = contest.Runs({HELD_OUT: AuditSample(texts, TRUTH, [0, 1], None)}), []
    for method in (DEFAULT, "CCL"):
        wrong = np.arange(200) < 50 - rows_mended * (method == "CCL")
        runs.predictions[method, HELD_OUT] = (TRUTH ^ wrong)[None]
        scores += [(method, n, 70 + gain * (method == "CCL")) for n, gain in enumerate(per_run)]
    runs.scores = pd.DataFrame(scores, columns=["method", "seed", "macro_f1"]).assign(test=HELD_OUT)
    assert advice.choose(contest.compare(runs), NO_CUE) == (advised, None)


def test_the_default_is_not_advised_where_ce_surely_beats_it():
    comparison = table({(HELD_OUT, "CE"): (1.8, 7.5), (HELD_OUT, "CCL"): (-1, 12)})
    assert advice.choose(comparison, NO_CUE).method == "CE"


@pytest.mark.parametrize(
    ("cue_judged_on", "on_other", "expected", "said"),
    [
        (OTHER, (5, 15), (REMOVED, None), "by -4.0 (-6.0 to -2.0) on the held-out rows"),
        (OTHER, (-1, 3), (DEFAULT, None), "none beats the default"),
        (HELD_OUT, (5, 15), (DEFAULT, REMOVED), "the files disagree"),
        (HELD_OUT, (20, 30), (REMOVED, None), "by +25.0 (+20.0 to +30.0) on the other file"),
    ],
)
def test_a_loss_on_held_out_rows_needs_a_file_that_can_judge_the_cue_or_a_greater_gain(
    cue_judged_on, on_other, expected, said
):
    comparison = table({(HELD_OUT, REMOVED): (-6, -2), (OTHER, REMOVED): on_other})
    rows = [
        (cue_judged_on, one, 50, 49 + n, 35, 65, 90, False)
        for n, one in enumerate([DEFAULT, REMOVED])
    ]
    chosen = advice.choose(comparison, pd.DataFrame(rows, columns=advice.REMEDIES))
    assert chosen == expected and said in verdict.on_advice(comparison, chosen, "")[0]


def test_with_one_file_a_costly_remedy_is_only_mentioned_and_one_that_reverses_the_cue_is_not():
    cue = np.arange(200) // 2 % 2
    texts = [f"{('tea', 'soup')[one]} {row}" for row, one in enumerate(cue)]
    said = {DEFAULT: cue, "reverses": 1 - cue, "ignores": TRUTH ^ (np.arange(200) < 40)}
    predictions = {(name, HELD_OUT): one[None] for name, one in said.items()}
    runs = contest.Runs({HELD_OUT: AuditSample(texts, TRUTH, [0, 1], None)}, predictions)
    cures = advice.where_it_misleads(runs, "soup", 1)
    assert cures["misleading"].tolist() == [0, 100, 80]
    comparison = table({(HELD_OUT, "reverses"): (-6, -2), (HELD_OUT, "ignores"): (-6, -2)})
    assert advice.choose(comparison, cures) == (DEFAULT, "ignores")


def test_the_verdict_gives_a_fall_in_auroc_that_macro_f1_hides():
    comparison = table({(HELD_OUT, "CE"): (0, 1), (OTHER, "CE"): (0, 1)})
    comparison["auroc"] = np.where(comparison["test"] == OTHER, 68, 85)
    assert "falls by 17.0 points: from 85.0 to 68.0" in verdict.on_scores(comparison)[0]


@pytest.mark.parametrize(("on_other", "is_said"), [(60, True), (93, False)])
@pytest.mark.parametrize("gain", [(-1, 1), (1, 2)])
def test_when_transfer_fails_the_advice_is_to_label_rows(on_other, is_said, gain):
    comparison = table({(HELD_OUT, "CE"): (-1, 1), (OTHER, "CE"): gain})
    comparison["auroc"] = np.where(comparison["test"] == OTHER, on_other, 96)
    said = verdict.on_advice(comparison, advice.choose(comparison, NO_CUE), "")
    assert ("Label rows of the other file" in str(said)) == is_said


@pytest.mark.slow
@pytest.mark.corpora("sentences")
@pytest.mark.parametrize("rates", [(0.8, 0.1), (1, 0)])
def test_a_badge_is_named_with_its_cost_and_a_command_that_cures_it(rates, tmp_path, monkeypatch):
    monkeypatch.setattr(contest, "METHODS", {})
    monkeypatch.chdir(tmp_path)
    posts, luck = load_tables("sentences")["train"][:800], np.random.default_rng(1).random(800)

    def badged(rates):
        has = luck < np.where(posts["label"], *rates)
        return posts.assign(text=posts["text"].mask(has, "Verified. " + posts["text"]))

    badged(rates)[:500].to_csv("reviews.csv", index=False)
    report = audit("reviews.csv", progress=False)
    assert report.verdict[1].startswith("“verified”") and "rest on “verified”" in report.verdict[-2]
    assert main(shlex.split(report.verdict[2].removeprefix("Run: ccl"))) == 0
    cured = CCLClassifier.load("model")
    usual = CCLClassifier().fit(*badged(rates)[:500][["text", "label"]].T.to_numpy().tolist())

    def score(model, rates):
        new = badged(rates)[500:]
        return macro_f1(new["label"], model.predict(new["text"]))

    lost = score(usual, rates) - score(usual, [np.mean(rates)] * 2)
    assert report.words["cost"].max() == pytest.approx(lost, abs=6) and lost > 8
    assert score(cured, rates[::-1]) > 80 > 70 > score(usual, rates[::-1])


@pytest.mark.slow
@pytest.mark.corpora("sentences")
@pytest.mark.parametrize(
    ("case", "least_gain"),
    [("clean, two files", 0), ("cue, in both files", 5), ("cue, one file", 0)],
)
def test_following_the_advice_does_not_lower_the_score_on_new_rows(case, least_gain):
    report, gain = end_to_end.follow("sentences", case, seed=0, rows=300)
    assert gain >= least_gain and ("ticket" in report.shortcuts) == case.startswith("cue")
