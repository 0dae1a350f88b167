"""Our runs beside the papers' figures, and beside their controls."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ccl_lib.analysis.evaluation import seed_table
from ccl_lib.analysis.metrics import macro_f1
from ccl_lib.course.published import published_scores
from ccl_lib.course.results import CORPORA, recorded
from ccl_lib.studies.records import Record, best_on_dev, recipes, scores_of
from ccl_lib.studies.summary import Row, Seeds, control_of

TESTS = ["IHC", "SBIC", "DynaHate"]
IMPLICATIONS = "CE, with implications"


def chosen_runs(*studies: str, yours: str | Path | None = None) -> pd.DataFrame:
    """Rows of `recorded`: each method at the setting that its dev set prefers, controls first.

    The choice is made at each scale, and among a reader's runs apart from ours.
    """
    return _best_of_each(recorded(*studies, yours=yours))


def at_published_recipes(*studies: str, yours: str | Path | None = None) -> pd.DataFrame:
    """`chosen_runs` for Table 2, where each method has its own schedule, and CE has several."""
    runs = recorded(*studies, yours=yours)
    runs.loc[runs["study"] == "bert_published", "scale"] = "BERT, published recipes"
    is_ce = runs["method"] == "CE"
    runs.loc[is_ce, "method"] = [f"CE, batches of {size:.0f}" for size in runs["batch_size"][is_ce]]
    return _best_of_each(runs)


def _best_of_each(runs: pd.DataFrame) -> pd.DataFrame:
    by = ["whose", "scale", "method"]
    runs["method"] = runs["method"].replace("CE, statements", IMPLICATIONS)
    runs["recipe"] = runs.groupby(by)["record"].transform(lambda records: recipes(list(records)))
    runs = best_on_dev(runs, ["study", "recipe"], by)
    return runs.sort_values("method", key=lambda names: ~names.str.startswith("CE"), kind="stable")


def published_table(encoder: str = "BERT", trained_on: str = "IHC") -> pd.DataFrame:
    """The paper's macro-F1, with a row for each method and a column for each test set."""
    paper = published_scores(encoder).replace({"train": CORPORA, "test": CORPORA})
    paper = paper[paper["train"] == trained_on]
    return paper.pivot_table("macro_f1", "method", "test", sort=False)[TESTS]


def beside_the_paper(runs: pd.DataFrame, encoder: str, trained_on: str) -> pd.DataFrame:
    """A row for each method among `runs`. A cell is empty where there is nothing to show."""
    runs = runs[runs["train"] == trained_on]
    blocks = {
        f"{whose}: {scale}": seed_table(own).reindex(columns=TESTS)
        for (whose, scale), own in runs.groupby(["whose", "scale"])
    }
    methods = list(runs["method"].unique())
    blocks[f"the CCL paper: {encoder}"] = rows_for(methods, published_table(encoder, trained_on))
    return pd.concat(blocks, axis=1).reindex(methods).astype(object).fillna("")


def rows_for(methods: list[str], published: pd.DataFrame) -> pd.DataFrame:
    """A paper has one row of CE, which stands beside each of ours."""
    theirs = [method.partition(", batches of")[0] for method in methods]
    return published.reindex(theirs).set_axis(methods)


def gains_over_ce(runs: pd.DataFrame, labels: Mapping[str, Any]) -> pd.DataFrame:
    """Each other run less its `control` at the same seed: the CE that `ccl study` would pick.

    `equal_share` is the gain in macro-F1 when it flags as many posts as that CE run does. It is
    missing where `labels` come from another release of the corpus.
    """
    records: dict[Row, Seeds] = defaultdict(dict)
    for run in runs.to_dict("records"):
        records[run["train"], run["method"]][run["seed"]] = run["record"]
    controls = {row[1]: ce[1] for row in records if (ce := control_of(row, records, "ce"))}
    scored = runs[runs["test"].isin(labels)]
    pairs = scored.assign(control=scored["method"].map(controls)).merge(
        scored.rename(columns={"method": "control"}),
        on=["control", "seed", "test"],
        suffixes=("", "_ce"),
    )
    matched = [
        _macro_f1_flagging(run["record"], run["test"], labels[run["test"]], run["flagged_ce"])
        for run in pairs.to_dict("records")
    ]
    gains = {name: pairs[name] - pairs[f"{name}_ce"] for name in ("macro_f1", "auroc")}
    gains["equal_share"] = np.array(matched) - pairs["macro_f1_ce"]
    return pairs[["method", "control", "seed", "test"]].assign(**gains)


def _macro_f1_flagging(record: Record, test: str, labels: Any, percent: float) -> float:
    logits = scores_of(record, test.lower())
    if len(logits) != len(labels):  # The reader has another release of this corpus.
        return np.nan
    ranks = (logits[:, 0] - logits[:, 1]).argsort(kind="stable").argsort()
    return macro_f1(labels, ranks < round(percent / 100 * len(ranks)))
