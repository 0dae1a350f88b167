"""Labels that are renamed, or made from scores, while a file is read."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from ccl_lib import read_labelled
from ccl_lib.own_data.reversal import on_reversal


def read(cells, **options):
    return read_labelled(pd.DataFrame({"text": "soup", "label": cells}), **options)


@pytest.mark.parametrize(
    ("cells", "options", "labels"),
    [
        ([0, 1, 2], {"label_map": {0: "bad", "1": "bad", 2.0: "good"}}, ["bad", "bad", "good"]),
        ([0, 1, 2], {"label_map": {2: 1}}, [0, 1, 1]),
        ([0, 1], {"label_map": {0: 1, 1: 0}}, [1, 0]),
        (["POS", "neg"], {"label_map": {"pos": True, " Neg": False, "no": False}}, [True, False]),
        (["0.2", "0,5", "49%", "1", "7e-1"], {"cutoff": 0.5}, [0, 1, 0, 1, 1]),
        (np.float32([0.7, 0.6999]), {"cutoff": 0.7}, [1, 0]),
        ([-1, 0], {"cutoff": 0, "label_map": {0: "bad", 1: "good"}}, ["bad", "good"]),
        ([0.2, "NA", 0.9], {"cutoff": 0.5, "drop_empty": True}, [0, 1]),
        (["0.5", "1"], {"label_map": {0.5: "0.5"}}, ["0.5", "1"]),
        (["1.1", "1.10", "1.2"] * 2, {}, ["1.1", "1.10", "1.2"] * 2),
    ],
)
def test_the_labels_that_are_read(cells, options, labels):
    assert list(map(repr, read(cells, **options).labels)) == list(map(repr, labels))


def test_a_label_that_is_mapped_to_nothing_is_left_out_and_named():
    data = read([1, 3, 5], label_map={1: "bad", 3: None, 5: "good"})
    assert (data.labels, data.rows) == (["bad", "good"], [0, 2])
    assert data.notes == ["Left out by the label map: row 1."]


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["rude", "fine"], {"label_map": {"rdue": "bad"}}, "no label 'rdue' to map.*'rude'"),
        ([0, 1], {"label_map": {1: "a", "1.0": "b"}}, "two new names"),
        ([0, 1], {"label_map": "0=bad"}, "must map old labels"),
        ([0.2, "high"], {"cutoff": 0.5}, "no number to compare with the cut-off in row 1"),
        ([0, 1], {"cutoff": float("nan")}, "must be a number"),
        ([0.1, 0.2] * 9, {}, "holds scores.*--cutoff"),
        ([1.5, 2, 4.5] * 9, {}, "holds scores.*--cutoff"),
    ],
)
def test_what_is_unclear_is_refused(cells, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(cells, **options)


def trained(classes, label_map=None, cutoff=None):
    return SimpleNamespace(classes_=np.array(classes), label_map_=label_map, cutoff_=cutoff)


SWAPPED = trained([0, 1], {"0": "1", "1": "0"})
MOODS = trained(["bad", "good"], {"0": "bad", "1": "good"}, cutoff=4)


@pytest.mark.parametrize(
    ("model", "cells", "options", "labels"),
    [
        (SWAPPED, [0, 1], {}, [1, 0]),
        (SWAPPED, [0, 1], {"label_map": {0: 0}}, [0, 1]),
        (SWAPPED, [0.2, 0.9], {"cutoff": 0.5}, [0, 1]),
        (MOODS, [2, 5], {}, ["bad", "good"]),
        (MOODS, ["good", "bad"], {}, ["good", "bad"]),
        (MOODS, ["pos", "neg"], {"label_map": {"pos": "good", "neg": "bad"}}, ["good", "bad"]),
        (trained([0, 1], cutoff=4), [1, 0], {}, [1, 0]),
        (trained([0, 1], {"2": "1"}), [0, 1], {}, [0, 1]),
        (trained([0, 1], {"2": ""}), [0, 2, 1], {}, [0, 1]),
        (trained(["EU", "NA"]), ["NA", "EU"], {}, ["NA", "EU"]),
    ],
)
def test_labels_are_read_as_a_model_was_trained_unless_told_otherwise(
    model, cells, options, labels
):
    assert read(cells, model=model, **options).labels == labels


@pytest.mark.parametrize("model", [MOODS, trained([0, 1], {"1": "0", "2": "1"})])
def test_labels_that_may_have_been_mapped_already_are_not_merged(model):
    with pytest.raises(ValueError, match=r"would lose a class to --.*pass --label-map 0=0"):
        read([0, 1], model=model)


@pytest.mark.parametrize("count", [2, 5])
def test_only_a_ranking_that_is_surely_backwards_is_called_reversed(count):
    random, classes = np.random.default_rng(0), list(range(count))
    labels = classes * 40
    noise = random.normal(size=(len(labels), count))
    informed = softmax(noise + 2 * np.eye(count)[labels], axis=1)
    swapped = [{0: 1, 1: 0}.get(label, label) for label in labels]
    assert "ranks 0 and 1 the wrong way round" in on_reversal(swapped, informed, classes)
    assert on_reversal(labels, informed, classes) is None
    assert on_reversal(labels, informed * np.logspace(0, 2, count), classes) is None
    assert on_reversal(labels, softmax(noise, axis=1), classes) is None
    assert on_reversal(swapped[:4], informed[:4], classes) is None
