"""Table 4's shape: a row for each sampling rule and batch size, and a column for each cap."""

from collections.abc import Mapping
from itertools import cycle

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

from ccl_lib.course.plots import MARKERS, METHOD_COLOURS

CAPS = {"random": "random", "least_similar": "least similar"}
FACTOR_TITLES = {"method": "positives", "cap": "cap", "batch_size": "batch size", "k": "k"}


def as_table4(runs: pd.DataFrame, metric: str = "macro_f1") -> pd.DataFrame:
    """Each cell's mean. An uncapped run fills both of its cells, as it does in the paper."""
    uncapped = runs[runs["k"].isna()]
    cells = pd.concat([runs.dropna(subset="k"), *(uncapped.assign(cap=cap) for cap in CAPS)])
    cells["k"] = cells["k"].astype(float).fillna(float("inf"))
    table = cells.pivot_table(metric, ["method", "cap", "batch_size"], "k")
    table = table.sort_index(ascending=[False, False, True]).rename(index=CAPS)
    return table.rename(columns=lambda k: "no cap" if k == float("inf") else f"{k:.0f}")


def plot_table4(tables: Mapping[str, pd.DataFrame], spread: float = 3) -> None:
    """A dot for each cell, at its distance from its table's mean. `spread` is the least shown."""
    centred = {name: (table - table.mean(axis=None)).stack() for name, table in tables.items()}
    cells = pd.concat(centred, names=["table"]).rename("distance").reset_index()
    figure, ax = plt.subplots(figsize=(6.6, 1.1 + 0.95 * len(tables)))
    look = {"hue": "method", "palette": METHOD_COLOURS, "dodge": True, "size": 3.5}
    sns.swarmplot(cells, x="distance", y="table", ax=ax, warn_thresh=1, **look)
    ax.axvline(0, color="0.3", linewidth=1, linestyle="--")
    reach = max(spread, 1.05 * cells["distance"].abs().max())
    ax.set(xlabel="macro-F1, less the table's mean", ylabel="", xlim=(-reach, reach))
    handles, methods = ax.get_legend_handles_labels()
    ax.legend().remove()
    names = [f"cells with {method}'s positives" for method in methods]
    figure.legend(handles, names, loc="outside upper center", ncols=2, markerscale=2)
    plt.show()


def main_effects(table: pd.DataFrame) -> dict[str, pd.Series]:
    """For each factor, the mean of the cells at each of its levels, less the mean of all."""
    cells = table.stack() - table.mean(axis=None)
    return {factor: cells.groupby(level=factor, sort=False).mean() for factor in FACTOR_TITLES}


def plot_effects(tables: Mapping[str, pd.DataFrame]) -> None:
    """A panel for each factor, with a line for each table's `main_effects`."""
    figure, axes = plt.subplots(1, 4, figsize=(7.5, 3.2), sharey=True, width_ratios=(3, 4, 4, 5))
    for (name, table), marker in zip(tables.items(), cycle(MARKERS)):
        for ax, (factor, effect) in zip(axes, main_effects(table).items(), strict=True):
            levels = [str(level).replace(" ", "\n") for level in effect.index]
            ax.plot(levels, effect.to_numpy(), marker=marker, label=name)
            ax.set(title=FACTOR_TITLES[factor], xlim=(-0.5, len(levels) - 0.5))
    axes[0].set_ylabel("macro-F1, less\nthe table's mean")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    plt.show()
