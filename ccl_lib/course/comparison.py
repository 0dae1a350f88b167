"""Our runs beside the paper's figures, as a table and as a plot."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from ccl_lib.analysis.evaluation import seed_table, summarise
from ccl_lib.course import plots
from ccl_lib.course.published import published_scores
from ccl_lib.course.results import CORPORA, recorded
from ccl_lib.studies.records import best_on_dev

TESTS = ["IHC", "SBIC", "DynaHate"]
SEARCHED = ["study", "temperature", "ce_weight", "batch_size", "k"]
IMPLICATIONS = "CE, with implications"


def chosen_runs(*studies: str, yours: str | Path | None = None) -> pd.DataFrame:
    """Rows of `recorded`: each method at the setting that its dev set prefers, controls first.

    The choice is made at each scale, and among a reader's runs apart from ours.
    """
    runs = best_on_dev(recorded(*studies, yours=yours), SEARCHED, ["whose", "scale", "method"])
    runs["method"] = runs["method"].replace("CE, statements", IMPLICATIONS)
    return runs.sort_values("method", key=lambda names: ~names.str.startswith("CE"), kind="stable")


def published_table(encoder: str = "BERT", trained_on: str = "IHC") -> pd.DataFrame:
    """The paper's macro-F1, with a row for each method and a column for each test set."""
    paper = published_scores(encoder).replace({"train": CORPORA, "test": CORPORA})
    paper = paper[paper["train"] == trained_on]
    return paper.pivot_table("macro_f1", "method", "test", sort=False)[TESTS]


def beside_the_paper(runs: pd.DataFrame, encoder: str, trained_on: str) -> pd.DataFrame:
    """A row for each method among `runs`. A cell is empty where there is nothing to show."""
    runs = runs[runs["train"] == trained_on]
    by_scale = runs.groupby(["whose", "scale"])
    blocks = {f"{whose}: {scale}": seed_table(own)[TESTS] for (whose, scale), own in by_scale}
    blocks[f"published: {encoder}"] = published_table(encoder, trained_on)
    return pd.concat(blocks, axis=1).reindex(runs["method"].unique()).astype(object).fillna("")


def plot_beside_the_paper(runs: pd.DataFrame, title: str) -> None:
    """A panel for each test set, with our mean and any interval, and the paper's BERT."""
    methods, paper = list(runs["method"].unique()), published_table()
    summary = summarise(runs)
    figure, axes = plt.subplots(1, 3, figsize=(7.5, 1.5 + 0.3 * len(methods)), sharey=True)
    rows = range(len(methods))
    for ax, test in zip(axes, TESTS, strict=True):
        ours = summary.xs(test, level="test").loc[methods]
        theirs = paper[test].reindex(methods)
        ax.hlines(rows, ours["mean"], theirs, color="0.7")
        ax.plot(theirs, rows, "D", color="0.2", fillstyle="none", label="published")
        spread = (ours["high"] - ours["mean"]).fillna(0)
        ax.errorbar(ours["mean"], rows, xerr=spread, fmt="o", color=plots.BLUE, label="ours")
        ax.set(title=test, xlabel="macro-F1")
        ax.set_yticks(rows, methods)
        ax.set_ylim(len(methods) - 0.5, -0.5)
    plots.same_scale(axes)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(title)
    plt.show()
