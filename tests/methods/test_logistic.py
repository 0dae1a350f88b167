"""What a bare `CCLClassifier()` and `ccl train` fit, and the score that the command prints."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from ccl_lib import CCLClassifier
from ccl_lib.analysis.metrics import macro_f1
from ccl_lib.auditing import scores
from ccl_lib.cli import main
from ccl_lib.corpora import load_tables
from ccl_lib.engine.encoder import remembering_features
from ccl_lib.methods import logistic
from ccl_lib.support.folds import fold_numbers
from tests.saving.test_save_and_load import TEXTS, assert_round_trip


@pytest.mark.parametrize("classes", [2, 3])
def test_it_is_a_balanced_logistic_regression_on_every_row(tiny_bert, reviews, tmp_path, classes):
    texts, labels = reviews[0], np.minimum(np.arange(120) % 5, classes - 1)
    clf = CCLClassifier(encoder=tiny_bert).fit(texts, labels)
    x = clf.model_.body(list(clf.encoder_.features(texts))).numpy()
    plain = LogisticRegression(C=clf.notes_["c"], class_weight="balanced").fit(x, labels)
    np.testing.assert_allclose(clf.predict_proba(texts), plain.predict_proba(x), atol=1e-3)
    assert clf.class_counts_.sum() == 120 and "chosen by cross-validation" in clf.adapted_[0]
    network = CCLClassifier("ccl", tiny_bert, epochs=1).fit(texts, labels)
    assert set(clf.history_[0]) == set(network.history_[0]) and clf.best_epoch_ == 1
    loaded = assert_round_trip(clf, tmp_path / "model")
    assert (loaded.get_params(), loaded.method_) == (clf.get_params(), clf.method_)


def test_unit_vectors_keep_their_angles_and_other_features_get_a_scale_each(tiny_bert, reviews):
    for unit_length in (True, False):
        clf = CCLClassifier(encoder=tiny_bert, unit_length=unit_length).fit(*reviews)
        assert (len(clf.model_.body.spread.unique()) == 1) == unit_length


def test_the_usual_penalty_stays_unless_another_is_clearly_better():
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(400, 30)), random.normal(size=400)

    def chosen(noisiness, usual):
        y = (x[:, 0] + noisiness * noise > 0).astype(int)
        return logistic.choose_c([(x[:200], y[:200], x[200:], y[200:])], usual)[0]

    assert chosen(4, None) > chosen(4, 0.003) == 0.003
    assert chosen(0, 0.003) == 0.3


def test_noise_gets_a_stronger_penalty_and_an_honest_score_though_every_row_is_there_twice(
    tiny_bert, reviews
):
    texts, noise = reviews[0], np.random.default_rng(0).integers(2, size=120).tolist()
    real, random = (
        CCLClassifier(encoder=tiny_bert).fit(texts * 2, labels * 2)
        for labels in (reviews[1], noise)
    )
    assert random.notes_["c"] < real.notes_["c"]
    assert random.dev_macro_f1_ < 60 < 75 < real.dev_macro_f1_


@pytest.mark.parametrize("given", [{"temperature": 0.3}, {"epochs": 2}, {"k": None}])
def test_an_argument_of_the_network_needs_a_method(tiny_bert, reviews, given):
    with pytest.raises(ValueError, match=f"{min(given)} is for a network.*name a method"):
        CCLClassifier(encoder=tiny_bert, **given).fit(*reviews)


@pytest.mark.parametrize(
    "given",
    [
        {"augmentation": None},
        {"method_options": {}},
        {"trainable_layers": np.int64(0), "weight_decay": 0, "head": "standard", "epochs": "auto"},
        {"method": "logistic"},
    ],
)
def test_an_argument_that_changes_nothing_leaves_the_regression(tiny_bert, given):
    bare, plan = (CCLClassifier(encoder=tiny_bert, **more).resolve() for more in ({}, given))
    assert plan == bare and plan[0] == logistic.Logistic()


def test_the_regression_by_name_says_that_it_has_no_epochs(tiny_bert):
    with pytest.warns(UserWarning, match="Logistic does not use epochs"):
        assert CCLClassifier("logistic", tiny_bert, epochs=3).resolve([9, 9])[1].epochs == 1


def test_a_dev_set_no_dev_set_and_a_large_file(tiny_bert, reviews, monkeypatch):
    clf, dev = CCLClassifier(encoder=tiny_bert), (reviews[0][:40], reviews[1][:40])
    assert clf.fit(*reviews, dev=dev).dev_macro_f1_ == macro_f1(dev[1], clf.predict(dev[0]))
    assert clf.fit(TEXTS, [0, 1], dev=False).dev_macro_f1_ is None
    assert clf.fit(TEXTS * 5, [0, 1] * 5).predict(TEXTS).tolist() == [0, 1]
    monkeypatch.setattr(logistic, "MAX_ROWS_FOR_ALL_FOLDS", 50)
    monkeypatch.setattr(logistic, "MAX_ROWS_FOR_CHOOSING", 90)
    assert "held-out rows" in clf.fit(reviews[0], [2, 2, *reviews[1][2:]]).adapted_[0]


def test_folds_spread_a_rare_class_and_keep_copies_together():
    texts = [f"{spelling} {n}" for n in range(20) for spelling in ("soup", " SOUP")]
    folds = fold_numbers(texts, np.array([1] * 6 + [0] * 34), 0)
    assert (folds[::2] == folds[1::2]).all() and len(set(folds[:6])) == 3


@pytest.mark.corpora("sentences")
@pytest.mark.usefixtures("shared_cache")
@pytest.mark.parametrize("unit_length", [False, True])
def test_it_is_within_a_point_of_scikit_learns_regression(unit_length):
    """`unit_length` says which vectors scikit-learn's regression is given."""
    tables, gaps = load_tables("sentences"), {32: [], 200: []}
    train, test = tables["train"], tables["test"]
    with remembering_features():
        whole = CCLClassifier(unit_length=unit_length).fit(train["text"], train["label"])
        encoder = whole.encoder_
        for rows, seed in product(gaps, range(5)):
            some = train.sample(rows, random_state=seed)
            ours = CCLClassifier().fit(some["text"], some["label"]).predict(test["text"])
            plain = LogisticRegression(class_weight="balanced", max_iter=1000)
            plain.fit(encoder.features(list(some["text"])), some["label"])
            theirs = plain.predict(encoder.features(list(test["text"])))
            gaps[rows].append(macro_f1(test["label"], ours) - macro_f1(test["label"], theirs))
    assert min(map(np.mean, gaps.values())) > -1, gaps


@pytest.mark.parametrize(
    ("flags", "how"),
    [
        ("", "on 120 rows, by 5-fold cross-validation"),
        ("--method ce --epochs 1", "on 120 rows, by 5-fold cross-validation"),
        (
            "--method ccl --layers 1 --epochs 1",
            "on the 12 held-back rows(.*\n)+These rows hold no 'rare' to score",
        ),
    ],
)
def test_the_command_scores_a_rare_class_or_says_that_it_did_not(
    tiny_bert, reviews, tmp_path, capsys, flags, how
):
    labels = ["rare"] * 2 + ["usual"] * 118
    pd.DataFrame({"text": reviews[0], "label": labels}).to_csv(tmp_path / "a.csv")
    command = ["train", tmp_path / "a.csv", "--encoder", tiny_bert, "--out", tmp_path / "model"]
    assert main([*map(str, command), *flags.split()]) == 0
    said = capsys.readouterr()
    assert re.search(rf"Macro-F1 [\d.]+ \(95% interval [\d.]+ to [\d.]+\) {how}", said.out)
    assert bool(re.search(r"(?m)^rare +2 ", said.out)) == ("fold" in how)
    if not flags:
        python = CCLClassifier(encoder=tiny_bert).fit(reviews[0], labels)
        shell = CCLClassifier.load(tmp_path / "model")
        assert np.array_equal(shell.predict_proba(TEXTS), python.predict_proba(TEXTS))
        assert f"Used {python.adapted_[0]}." in said.err


def test_with_many_rows_one_fifth_is_scored(tiny_bert, reviews, monkeypatch):
    monkeypatch.setattr(scores, "MAX_ROWS_FOR_FOLDS", 100)
    found = scores.held_out_scores(CCLClassifier(encoder=tiny_bert).fit(*reviews), *reviews, {})
    assert found.classes["rows"].tolist() == [12, 12]


def test_the_interval_has_the_width_of_the_sampling_error_even_with_no_mistake():
    truth = np.arange(400) % 2
    mean, low, high = scores.Scores.of(truth, truth ^ (np.arange(400) < 80), [0, 1], "").macro_f1
    assert (mean, low, high) == pytest.approx((80, 76.1, 83.9), abs=0.4)
    assert scores.Scores.of(truth[:8], truth[:8], [0, 1], "").macro_f1.low < 60
