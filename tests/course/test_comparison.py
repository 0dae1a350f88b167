"""The runs that stand beside the paper's table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from ccl_lib.course import recorded
from ccl_lib.course.comparison import (
    IMPLICATIONS,
    TESTS,
    at_published_recipes,
    beside_the_paper,
    chosen_runs,
    gains_over_ce,
)
from ccl_lib.studies.records import SHIPPED, pack_scores


def test_every_bert_run_is_shown_with_the_controls_first():
    runs = chosen_runs("bert_table2")
    assert len(runs) == len(recorded("bert_table2"))
    assert list(runs["method"].unique()[:4]) == ["CE", "CE, re-weighted", IMPLICATIONS, "SCL"]


def test_a_readers_settings_are_chosen_on_dev_and_leave_ours_alone(tmp_path):
    [shipped] = (SHIPPED / "bert_table2").glob("ihc-scl-seed0-*.json")
    (tmp_path / "bert_table2").mkdir()
    for temperature, dev, test in [(0.1, 99, 11), (0.2, 98, 22)]:
        record = json.loads(shipped.read_text())
        record["options"]["temperature"] = temperature
        record["log"][record["best_epoch"] - 1]["dev_macro_f1"] = dev
        record["metrics"]["sbic"]["macro_f1"] = test
        (tmp_path / "bert_table2" / f"{temperature}.json").write_text(json.dumps(record))
    alone, both = (
        beside_the_paper(chosen_runs("bert_table2", yours=folder), "BERT", "IHC")
        for folder in (None, tmp_path)
    )
    assert both["yours: BERT, 2 epochs"].loc["SCL", "SBIC"] == "11.0 (one run)"
    assert both[alone.columns].equals(alone)


def test_every_run_at_the_published_recipes_is_shown_and_ce_has_two_rows():
    runs = at_published_recipes("bert_published")
    methods = ["CE, batches of 32", "CE, batches of 8", "ImpCon", "LAHN", "CCL, augmented"]
    seeds = runs.groupby("method")["seed"].agg(set).to_dict()
    assert seeds == {method: {0, 1, 2} for method in methods}


def made_up_runs(*rows):
    """Rows of (title, batch size, dev's macro-F1, macro-F1, share flagged), all ranking alike."""
    scores = pack_scores(softmax(np.c_[np.zeros(4), [1.0, 2, 3, 4]], axis=1))
    runs = pd.DataFrame(rows, columns=["method", "batch_size", "dev", "macro_f1", "flagged"])
    runs["record"] = [
        {"method": run.method.partition(",")[0].lower(), "settings": {"batch_size": run.batch_size}}
        | {"options": {}, "best_epoch": 1, "log": [{"dev_macro_f1": run.dev}]}
        | {"scores": {"sbic": scores}, "posts": {"test": {"sbic": 4}}}
        for run in runs.itertuples()
    ]
    return runs.assign(train="IHC", seed=0, test="SBIC", auroc=100)


LABELS = {"SBIC": np.array([0, 0, 1, 1])}


def test_a_gain_that_is_only_a_threshold_vanishes_at_an_equal_share():
    runs = made_up_runs(("CE", 8, 70, 100, 50), ("ImpCon", 8, 70, 33, 100))
    [gain] = gains_over_ce(runs, LABELS).to_dict("records")
    assert (gain["macro_f1"], gain["equal_share"]) == (-67, pytest.approx(0))


def test_the_control_shares_the_batch_size_or_else_is_best_on_dev():
    runs = made_up_runs(
        ("CE, a", 8, 70, 60, 50),
        ("CE, b", 32, 71, 50, 50),
        ("ImpCon", 8, 70, 65, 50),
        ("LAHN", 16, 70, 65, 50),
    )
    gains = gains_over_ce(runs, LABELS)[["method", "control", "macro_f1"]]
    assert gains.to_numpy().tolist() == [["ImpCon", "CE, a", 5], ["LAHN", "CE, b", 15]]


def test_a_shared_precision_never_outweighs_the_batch_size():
    runs = made_up_runs(
        ("CE, a", 8, 70, 60, 50),
        ("CE, b", 32, 71, 50, 50),
        ("ImpCon", 8, 70, 65, 50),
    )
    for record, precision in zip(runs["record"], ["float32", "bfloat16", "bfloat16"], strict=True):
        record["settings"]["precision"] = precision
    assert gains_over_ce(runs, LABELS)["control"].tolist() == ["CE, a"]


def test_the_readme_has_the_means_of_the_shipped_runs():
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    titles = {
        "CE, batches of 32": "cross-entropy (CCL's control)",
        "CE, batches of 8": "cross-entropy (ImpCon's)",
    }
    for method, runs in at_published_recipes("bert_published").groupby("method"):
        means = runs.groupby("test")[["macro_f1", "macro_f1_balanced"]].mean().loc[TESTS]
        cells = [" / ".join(f"{mean:.1f}" for mean in column) for _, column in means.items()]
        assert " | ".join(["", titles.get(method, method), *cells, ""]).strip() in readme
