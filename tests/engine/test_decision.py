"""Adapting: each class is predicted as often as it occurs, or at a chosen operating point."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_curve, precision_score, recall_score

from ccl_lib import CCLClassifier
from ccl_lib.analysis.metrics import macro_f1
from ccl_lib.engine.decision import DecisionRule, goal_of, match_shares
from tests.saving.test_save_and_load import TEXTS, assert_round_trip


def noisy_logits(shares, rows, seed, shift=0):
    random = np.random.default_rng(seed)
    truth = random.choice(len(shares), rows, p=shares)
    return truth, 2 * random.normal(2 * np.eye(len(shares))[truth]) + shift


def decided(logits, classes, labels=None, shares=None, precision=None, recall=None, positive=None):
    goal = goal_of(np.array(classes), len(logits), labels, shares, precision, recall, positive)
    rule = DecisionRule.at_threshold("balanced", 1 + np.arange(len(classes))).adapted(logits, goal)
    return (logits + rule.shift).argmax(axis=1)


@pytest.mark.parametrize("classes", [2, 3, 10, 40])
@pytest.mark.parametrize("seed", range(3))
def test_each_class_wins_as_often_as_it_occurs(classes, seed):
    random = np.random.default_rng(seed)
    shares, shift = random.dirichlet(np.ones(classes)), random.normal(0, 5, classes)
    truth, logits = noisy_logits(shares, 300, seed, shift)
    surplus = Counter(decided(logits, range(classes), truth)) - Counter(truth)
    assert surplus.total() <= (3 if classes == 40 else 0)  # So many classes bring near ties.


@pytest.mark.parametrize("shares", [[0.95, 0.05], [0.5, 0.5], [0.2, 0.8], [0.85, 0.1, 0.05]])
def test_it_undoes_a_shift_and_spares_a_good_rule_on_other_rows(shares):
    (_, sample), (truth, logits) = (noisy_logits(shares, 2000, seed) for seed in (0, 1))
    ideal = macro_f1(truth, (logits + np.log(shares)).argmax(axis=1))
    for shift in (np.log(shares), np.linspace(-4, 4, len(shares))):
        moved = logits + shift + match_shares(sample + shift, shares)
        assert macro_f1(truth, moved.argmax(axis=1)) > ideal - 1.5


def test_a_rule_that_has_the_shares_stays_and_copies_are_not_told_apart():
    assert not match_shares([[0, 9], [0, -1]], [1, 1]).any()
    logits = np.c_[np.zeros(10), [3] * 2 + [2 + 1e-7 * n for n in range(5)] + [1] * 3]
    assert (logits + match_shares(logits, [7, 3])).argmax(axis=1).tolist() == [1] * 2 + [0] * 8


@pytest.mark.parametrize(
    "shares", [{"b": 0.2}, {"b": 0.2, "a": 0.8}, pd.Series([0.8, 0.2], [*"ab"])]
)
def test_stated_shares_go_by_name(shares):
    assert decided(noisy_logits([0.5, 0.5], 100, 0)[1], [*"ab"], shares=shares).sum() == 20


@pytest.mark.parametrize("least", [0.5, 0.8, 1])
def test_the_operating_point_is_the_best_on_scikit_learns_curve(least):
    truth, logits = noisy_logits([0.8, 0.2], 500, 0)
    precision, recall, _ = precision_recall_curve(truth, logits[:, 1] - logits[:, 0])
    said = decided(logits, [False, True], truth == 1, precision=least)
    assert precision_score(truth, said) >= least
    assert recall_score(truth, said) == recall[precision >= least].max()
    said = decided(logits, [0, 1], truth, recall=least)
    assert recall_score(truth, said) >= least
    assert precision_score(truth, said) == precision[recall >= least].max()


def test_an_operating_point_for_the_first_of_three_classes():
    truth, logits = noisy_logits([0.2, 0.4, 0.4], 500, 0)
    said = decided(logits, [*"abc"], np.array([*"abc"])[truth], None, 0.9, 0.3, "a")
    assert (
        precision_score(truth == 0, said == 0) >= 0.9 and recall_score(truth == 0, said == 0) > 0.3
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "labels, or their shares"),
        ({"labels": [*"abab"], "shares": {"a": 0.5}}, "either"),
        ({"labels": [*"aaaa"]}, "two classes"),
        ({"labels": [*"abzz"]}, r"lacks: \['z'\]"),
        ({"shares": [0.5, 0.5]}, "must name each label"),
        ({"shares": {"z": 0.5}}, "one of 'a', 'b', 'c'"),
        ({"shares": {"a": 0.5}}, r"lacks \['b', 'c'\]"),
        ({"shares": {"a": 50, "b": 50}}, "from 0 to 1"),
        ({"shares": {"a": float("nan"), "b": 0.5}}, "from 0 to 1"),
        ({"shares": {"a": 0.5, "b": 0.7}}, "sum to 1.2"),
        ({"shares": {"a": 1}}, "two classes"),
        ({"shares": {"a": 0.05, "b": 0.95}}, "needs 20 texts"),
        ({"shares": {"a": 0.5}, "precision": 0.8}, "needs labels"),
        ({"labels": [*"abab"], "positive": "a"}, "give one"),
        ({"labels": [*"abab"], "recall": 0.8}, "positive"),
        ({"labels": [*"abab"], "recall": 80, "positive": "a"}, "from 0 to 1"),
        ({"labels": [*"abab"], "recall": 0.8, "positive": "c"}, "none of these"),
        ({"labels": [*"abab"], "precision": 0.8, "positive": "a"}, "the most is 0.500"),
    ],
)
def test_an_unclear_or_impossible_request_is_named(given, message):
    with pytest.raises(ValueError, match=message):
        decided(np.zeros((4, 3)), [*"abc"], **given)


@pytest.mark.parametrize("least", [0.7, 0.8, 0.95])
@pytest.mark.parametrize("seed", range(5))
def test_no_precision_is_claimed_for_coin_tosses(least, seed):
    random = np.random.default_rng(seed)
    logits, coins = random.normal(size=(200, 2)), random.integers(2, size=200)
    with pytest.raises(ValueError, match=r"rests on too few texts|no threshold"):
        decided(logits, [0, 1], coins, precision=least)


def test_a_precision_is_reported_with_its_counts_and_refused_on_a_few_texts():
    def report(right):
        logits = np.c_[np.zeros(100), -np.arange(100)]
        goal = goal_of(np.arange(2), 100, (np.arange(100) < right) * 1, None, 1.0, None, None)
        return DecisionRule.at_threshold("usual", [1, 1]).adapted(logits, goal).description

    assert "precision of 100.0% (20 of 20; 95% interval 84 to 100)" in report(20)
    with pytest.raises(ValueError, match=r"too few texts: it is 100.0% \(19 of 19"):
        report(19)


def test_shares_that_equal_texts_put_out_of_reach_are_not_called_met():
    logits = np.repeat([[0.0, 1], [0, -1]], [70, 30], axis=0)
    goal = goal_of(np.array(["a", "b"]), 100, None, {"b": 0.5}, None, None, None)
    said = DecisionRule.at_threshold("usual", [1, 1]).adapted(logits, goal).description
    assert "'a' 30 (30.0%), 'b' 70 (70.0%), which misses the shares of 50.0%, 50.0%" in said


def test_labels_that_look_reversed_are_called_that(tiny_bert, reviews, recwarn):
    texts, labels = reviews
    clf = CCLClassifier(encoder=tiny_bert).fit(texts, labels).adapt(texts, labels)
    assert not [one for one in recwarn if "reversed" in str(one.message)]
    with pytest.warns(UserWarning, match="look reversed"):
        clf.adapt(texts, [1 - label for label in labels])


def test_adapting_is_in_place_saved_replaced_and_forgotten_by_fit(tiny_bert, reviews, tmp_path):
    texts, labels = reviews
    clf = CCLClassifier("ce", tiny_bert, epochs=2, threshold="balanced").fit(texts, labels)
    before = clf.predict_proba(TEXTS)
    assert clf.adapt(texts, shares={1: 0.1}) is clf and "1 12 (10.0%)" in clf.adapted_[-1]
    assert clf.predict(texts).sum() == 12
    once = assert_round_trip(clf, tmp_path / "model").predict_proba(TEXTS)
    assert recall_score(labels, clf.adapt(texts, labels, min_recall=0.9).predict(texts)) >= 0.9
    clf.adapt(texts, shares={1: 0.1})
    with pytest.raises(ValueError, match="no threshold"):
        clf.adapt(TEXTS * 2, [0, 1, 1, 0], min_precision=0.9)
    assert np.array_equal(clf.predict_proba(TEXTS), once)
    assert np.array_equal(clf.fit(texts, labels).predict_proba(TEXTS), before)
