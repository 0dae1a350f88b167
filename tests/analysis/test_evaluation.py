"""Scores, intervals and the tools that find shortcuts, against values worked out by hand."""

import numpy as np
import pandas as pd
import pytest
import torch

from ccl_lib.analysis import evaluation, metrics
from ccl_lib.analysis.representations import probe_accuracy
from ccl_lib.analysis.shortcuts import false_positives_by_term, word_associations, word_attributions
from ccl_lib.course import check, published_scores
from ccl_lib.text.identity import mentions_identity
from ccl_lib.text.masking import mask


def test_scores_of_a_small_example():
    labels, hate = [1, 1, 0, 0, 0], np.array([0.9, 0.4, 0.6, 0.2, 0.1])
    texts = ["women sing", "rain", "Women dance", "sun", "snow"]
    assert metrics.score(labels, np.c_[1 - hate, hate], texts) == pytest.approx(
        {
            "macro_f1": 100 * (1 / 2 + 2 / 3) / 2,
            "auroc": 100 * 5 / 6,
            "flagged": 40,
            "worst_group": 0,
        }
    )


def test_a_class_never_predicted_scores_zero():
    assert metrics.macro_f1([0, 0, 0, 1], [0, 0, 0, 0]) == pytest.approx(100 * 3 / 7)


def test_auroc_with_one_class_and_with_three():
    assert np.isnan(metrics.auroc([1, 1], [0.2, 0.7]))
    assert metrics.auroc([0, 1, 2], [[0.5, 0.3, 0.2], [0.6, 0.4, 0], [0, 0, 1]]) == pytest.approx(
        250 / 3
    )


def test_the_worst_group_is_a_pair_of_label_and_group():
    labels, groups = [0, 0, 0, 0, 1, 1], ["a", "a", "b", "b", "a", "a"]
    assert metrics.worst_group_accuracy(labels, [0, 0, 0, 1, 1, 1], groups) == 50


def test_identity_terms_are_whole_words_in_any_case():
    texts = ["MUSLIMS, hello", "a mention", "whitewash", "the women's team"]
    assert mentions_identity(texts).tolist() == [True, False, False, True]


def test_the_interval_is_students():
    assert evaluation.interval([1, 2, 3]) == pytest.approx((2, 2 - 2.48414, 2 + 2.48414), abs=1e-5)
    assert str(evaluation.interval([1, 2, 3])) == "2.0 ± 2.5"
    assert str(evaluation.interval([7])) == "7.0 (one run)"


@pytest.fixture
def results():
    scores = {"CE": [50, 60, 70], "CCL": [51, 61, 71]}
    return pd.DataFrame(
        {"method": method, "seed": seed, "test": "away", "macro_f1": score}
        for method in scores
        for seed, score in enumerate(scores[method])
    )


def test_pairing_by_seed_removes_shared_luck(results):
    gains = evaluation.paired_differences(results.iloc[[2, 0, 1, 3, 4, 5]], "CE")
    assert evaluation.summarise(gains).loc[("CCL", "away")].tolist() == [1, 1, 1]
    assert evaluation.seed_table(results)["away"].tolist() == ["60.0 ± 24.8", "61.0 ± 24.8"]


def test_runs_that_cannot_be_paired_or_pooled_are_refused(results):
    with pytest.raises(ValueError, match="no run to pair"):
        evaluation.paired_differences(results.iloc[1:], "CE")
    with pytest.raises(ValueError, match="would be pooled"):
        evaluation.summarise(pd.concat([results, results]))


def test_the_bootstrap_agrees_with_a_slow_one():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=300)
    first, second = (np.where(rng.random(300) < p, labels, 1 - labels) for p in (0.85, 0.7))

    def gap(rows):
        return metrics.macro_f1(labels[rows], first[rows]) - metrics.macro_f1(
            labels[rows], second[rows]
        )

    slow = np.percentile([gap(rng.integers(300, size=300)) for _ in range(400)], [2.5, 97.5])
    fast = evaluation.paired_bootstrap(labels, first, second)
    assert fast.mean == pytest.approx(gap(np.arange(300)))
    assert [fast.low, fast.high] == pytest.approx(slow, abs=1.2)
    assert evaluation.paired_bootstrap(labels, first, first) == (0, 0, 0)


class Keyword:
    """Log odds of +2 for each "lovely", from a start of -1."""

    classes_ = np.array(["bad", "good"])

    def predict_proba(self, texts):
        good = 1 / (1 + np.exp([1 - 2 * text.count("lovely") for text in texts]))
        return np.c_[1 - good, good]


def test_evaluate_takes_any_classifier_and_labels():
    test = {"text": ["lovely", "cold"], "label": ["good", "bad"]}
    [row] = evaluation.evaluate(Keyword(), {"soup": test}, seed=3).to_dict("records")
    assert (row["seed"], row["test"], row["macro_f1"], row["flagged"]) == (3, "soup", 100, 50)


def test_attributions_recover_a_known_model():
    assert word_attributions(Keyword(), "a lovely soup").tolist() == pytest.approx([0, 2, 0])


def test_word_associations_find_the_planted_words(reviews):
    words = word_associations(*reviews, min_posts=5)
    assert (words.index[0], words.index[-1]) == ("friday", "monday")
    assert words.loc["friday", "share"] == 95


def test_false_positives_count_label_zero_only():
    texts, labels = ["women"] * 5 + ["rain"] * 4, [0, 0, 0, 0, 1, 0, 0, 0, 0]
    rates = false_positives_by_term(texts, labels, [1, 1, 1, 0, 1, 1, 0, 0, 0], min_posts=4)
    assert rates["flagged"].to_dict() == {"women": 75, "(no term)": 25}


def test_a_probe_finds_a_tiny_signal_and_none_in_noise():
    noise, classes = np.random.default_rng(0).normal(size=(400, 3)), np.arange(400) % 2
    assert probe_accuracy(np.c_[noise, 1e-4 * classes], classes) == 100
    assert probe_accuracy(noise, classes) == pytest.approx(50, abs=8)


def test_masking_takes_whole_words_in_any_case():
    # The list holds this invented word, so that no test needs a real one.
    assert mask("Zorbscum, zorbscummy Zorblings") == "[masked], zorbscummy Zorblings"


@pytest.mark.parametrize("found", [1, [3, 1], float("nan"), 2])
def test_a_missed_claim_fails_the_tests_but_not_a_reader(found, monkeypatch, capsys):
    with pytest.raises(AssertionError, match="above 2"):
        check("It is large.", found, above=2)
    monkeypatch.delenv("CCL_STRICT_CLAIMS")
    check("It is large.", found, above=2)
    check("It is small.", 1, below=2)
    missed, _, held = capsys.readouterr().out.splitlines()
    assert (missed, held) == ("✗ The text says: It is large.", "✓ It is small.")


def test_a_miss_among_many_values_gives_their_range():
    with pytest.raises(AssertionError, match=r"gave values from 0 to 99\.$"):
        check("All are large.", range(100), above=2)


@pytest.mark.parametrize("arguments", [{"found": 1}, {"found": [], "above": 0}])
def test_a_check_that_could_not_fail_is_refused(arguments):
    with pytest.raises(ValueError, match="never fail"):
        check("Anything.", **arguments)


def test_published_scores_are_highest_in_dataset():
    scores = published_scores().pivot_table("macro_f1", ["train", "method"], "test")
    assert scores.idxmax(axis=1).tolist() == scores.index.get_level_values("train").tolist()


def test_a_probe_takes_tensors():
    classes = torch.tensor([0, 1] * 20)
    assert probe_accuracy(classes[:, None].float(), classes) == 100


@pytest.mark.parametrize("scores", [[np.nan], [np.nan, np.nan], [70, np.nan]])
def test_a_missing_score_is_not_shown_as_a_run(scores):
    runs = pd.DataFrame({"auroc": scores, "seed": range(len(scores)), "method": "a", "test": "IHC"})
    assert evaluation.seed_table(runs, "auroc").loc["a", "IHC"] == "no score"
