"""The book's look, and the figures that more than one chapter draws."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ccl_lib.analysis.evaluation import summarise

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY = PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#7F7F7F",
)  # fmt: skip
METHOD_COLOURS = {
    "CE": BLUE,
    "CE, re-weighted": SKY,
    "SCL": GREEN,
    "CCL": RED,
    "CCL, augmented": RED,
    "CCL, two-stage": PINK,
    "CATCH": GREEN,
    "CATCH + CCL": ORANGE,
}
MARKERS = "osD^vPX"
WIDEST = 7.5  # inches; the text of a wider figure is too small on a slide


def use_style() -> None:
    look = {"figure.figsize": (7, 3.4), "figure.dpi": 100, "figure.constrained_layout.use": True}
    look |= {"axes.spines.top": False, "axes.spines.right": False, "grid.color": "0.92"}
    sns.set_theme("notebook", "whitegrid", list(PALETTE), "DejaVu Sans", 0.9, rc=look)


def plot_seeds(
    results: pd.DataFrame,
    metric: str = "macro_f1",
    *,
    panels: str = "test",
    xlabel: str = "macro-F1",
    title: str = "",
    reference: float | None = None,
    centred: bool = False,
) -> None:
    """A row for each method: a faint dot for each seed, and their mean with its 95% interval.

    The panels share one axis, or if `centred`, only its scale.
    """
    methods, names = list(results["method"].unique()), results[panels].unique()
    summary = summarise(results, metric, ["method", panels])
    unnamed = GREY if METHOD_COLOURS.keys() & set(methods) else BLUE
    size = (min(3.5 + 1.8 * len(names), WIDEST), 1.3 + 0.42 * len(methods))
    figure, axes = plt.subplots(
        1, len(names), figsize=size, sharex=not centred, sharey=True, squeeze=False
    )
    for ax, name in zip(axes[0], names, strict=True):
        for method, runs in results[results[panels] == name].groupby("method"):
            row, colour = methods.index(method), METHOD_COLOURS.get(method, unnamed)
            mean, low, high = summary.loc[(method, name)]
            ax.plot(runs[metric], np.full(len(runs), row + 0.22), ".", color=colour, alpha=0.45)
            ax.errorbar(mean, row, xerr=(high - low) / 2, fmt="o", color=colour, capsize=3)
        if reference is not None:
            ax.axvline(reference, color="0.3", linewidth=1, linestyle="--")
        ax.set(title=name, xlabel=xlabel, ylim=(len(methods) - 0.4, -0.6))
        ax.set_yticks(range(len(methods)), methods)
    if centred:
        same_scale(axes[0])
    figure.suptitle(title)
    plt.show()


def same_scale(axes: Sequence[Axes]) -> None:
    """Centre each panel on its own scores, with a point of score as long in all of them."""
    reach = 0.56 * max(ax.dataLim.width for ax in axes)
    for ax in axes:
        ax.set_xlim(ax.dataLim.intervalx.mean() + np.array([-reach, reach]))
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def plot_grids(results: pd.DataFrame, title: str = "", columns: int = 3) -> None:
    """A heat map of mean macro-F1 for each method: trained on the row, tested on the column."""
    methods, names = results["method"].unique(), results["test"].unique()
    rows, columns = -(-len(methods) // columns), min(columns, len(methods))
    size = (0.9 + 2.55 * columns, 1.1 + 2.15 * rows)
    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False)
    look = {"vmin": 30, "vmax": 95, "cmap": "viridis", "cbar": False, "annot": True, "fmt": ".0f"}
    for number, (ax, method) in enumerate(zip(axes.flat, methods, strict=False)):
        grid = results[results["method"] == method].pivot_table("macro_f1", "train", "test")
        labels = {"xticklabels": number >= len(methods) - columns}
        labels["yticklabels"] = number % columns == 0
        sns.heatmap(grid.reindex(index=names, columns=names), ax=ax, **look, **labels)
        for place in range(len(names)):
            ax.add_patch(plt.Rectangle((place, place), 1, 1, fill=False, color="white", lw=2))
        ax.set(title=method, xlabel="", ylabel="")
        ax.tick_params(labelsize="small", rotation=0, length=0)
        ax.grid(False)
    for ax in axes.flat[len(methods) :]:
        ax.set_axis_off()
    figure.supxlabel("tested on", fontsize="medium")
    figure.supylabel("trained on", fontsize="medium")
    figure.suptitle(title)
    plt.show()


def plot_maps(maps: Mapping[str, ArrayLike], classes: Sequence[Any], title: str = "") -> None:
    """Two-dimensional maps of the same posts side by side, coloured and shaped by `classes`."""
    rows = 2 if len(maps) == 4 else 1
    size = (WIDEST, 4.5 if rows == 2 else 3.4)
    figure, axes = plt.subplots(rows, len(maps) // rows, figsize=size, squeeze=False)
    # Shuffled, or the class drawn last would hide the other.
    order = np.random.default_rng(0).permutation(len(classes))
    shown, names = np.asarray(classes)[order], list(dict.fromkeys(classes))
    for ax, (name, points) in zip(axes.flat, maps.items(), strict=True):
        x, y = np.asarray(points)[order].T
        style = {"hue": shown, "style": shown, "hue_order": names, "style_order": names}
        sns.scatterplot(x=x, y=y, s=7, linewidth=0, alpha=0.7, ax=ax, **style)
        handles, labels = ax.get_legend_handles_labels()
        ax.legend().remove()
        ax.set(title=name, xticks=[], yticks=[])
        sns.despine(ax=ax, left=True, bottom=True)
    figure.legend(handles, labels, loc="outside lower center", ncols=len(names), markerscale=3)
    figure.suptitle(title)
    plt.show()


def plot_circle(
    ax: Axes,
    z: ArrayLike,
    labels: ArrayLike,
    predictions: ArrayLike | None = None,
    positives: ArrayLike | None = None,
    title: str = "",
    numbered: bool = True,
) -> None:
    """A batch of 2-D vectors on the unit circle, numbered by row or, for a crowd, drawn small.

    Label 0 is a blue disc and label 1 an orange square. A wrongly predicted post is hollow, and
    an arrow runs from each anchor to each of its positives.
    """
    points, labels = np.asarray(z, dtype=float), np.asarray(labels)
    points = points / np.linalg.norm(points, axis=1, keepdims=True)
    right = labels == (labels if predictions is None else np.asarray(predictions))
    ax.add_patch(plt.Circle((0, 0), 1, fill=False, color="0.8"))
    for anchor, positive in [] if positives is None else np.argwhere(np.asarray(positives)):
        arrow = {"arrowstyle": "-|>", "color": PALETTE[labels[anchor]], "shrinkA": 9, "shrinkB": 9}
        ax.annotate("", points[positive], points[anchor], arrowprops=arrow)
    for row, (point, label) in enumerate(zip(points, labels, strict=True)):
        colour = PALETTE[label]
        look: dict[str, Any] = {"marker": MARKERS[label], "edgecolors": colour, "lw": 2}
        look |= {"facecolors": colour if right[row] else "white", "zorder": 3}
        if numbered:
            ax.scatter(point[0], point[1], s=130, **look)
            ax.annotate(str(row), 1.22 * point, ha="center", va="center")
        else:  # Each class gets its own ring, or one would hide another.
            x, y = (0.93 + 0.12 * label) * point
            ax.scatter(x, y, s=25, alpha=0.6, **look)
    ax.set(title=title, xlim=(-1.35, 1.35), ylim=(-1.35, 1.35), aspect="equal")
    ax.set_axis_off()


def plot_roles(ax: Axes, pull: ArrayLike, push: ArrayLike, title: str = "") -> None:
    """A row for each anchor, with + on what it is pulled to and - on what it is pushed from.

    Both are bool [N, N], or [N, 2N] where each post has a second view, which is marked v.
    """
    pull, push = np.asarray(pull), np.asarray(push)
    posts, columns = pull.shape
    roles = np.where(pull, 2, push.astype(int))
    ticks = [f"{'v' * (column // posts)}{column % posts}" for column in range(columns)]
    look = {"cmap": ListedColormap(["white", "0.87", GREEN]), "vmin": 0, "vmax": 2, "cbar": False}
    look |= {"annot": np.array(["", "\N{MINUS SIGN}", "+"])[roles], "fmt": "", "linewidths": 1}
    sns.heatmap(roles, xticklabels=ticks, ax=ax, **look)
    ax.tick_params(rotation=0, labelsize="small")
    ax.set(title=title, ylabel="anchor")
