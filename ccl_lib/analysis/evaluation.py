"""From scores to conclusions: intervals over seeds, and differences between methods.

The tables here are long: one row for each method, seed and test set, one column a score.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from ccl_lib.analysis.metrics import score
from ccl_lib.support import inputs


class Interval(NamedTuple):
    """A mean with its 95% interval. The ends are NaN for a single run."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        if np.isnan(self.mean):
            return "no score"
        if np.isnan(self.low):
            return f"{self.mean:z.1f} (one run)"
        return f"{self.mean:z.1f} ± {(self.high - self.low) / 2:.1f}"


def evaluate(classifier: Any, tests: Mapping[str, Any], **tags: Any) -> pd.DataFrame:
    """A row of scores for each test set.

    Args:
        classifier: any fitted one with `predict_proba` and `classes_`.
        tests: for each name, a table with columns `text` and `label`.
        tags: values to repeat in every row, such as method="CE" and seed=0.
    """
    rows = []
    for name, test in tests.items():
        texts = inputs.as_texts(test["text"])
        labels = inputs.as_labels(test["label"], len(texts))
        numbers = inputs.class_numbers(labels, classifier.classes_, name)
        rows.append(tags | {"test": name} | score(numbers, classifier.predict_proba(texts), texts))
    return pd.DataFrame(rows)


def interval(values: ArrayLike) -> Interval:
    """Student's t-interval for the mean of one value a seed.

    Args:
        values: one score for each seed.

    Example:
        >>> print(interval([70, 71, 72]))
        71.0 ± 2.5
    """
    values = np.asarray(values, dtype=float)
    mean = float(values.mean())
    if len(values) < 2:
        return Interval(mean, np.nan, np.nan)
    half = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return Interval(mean, mean - half, mean + half)


def summarise(
    results: pd.DataFrame, metric: str = "macro_f1", by: Sequence[str] = ("method", "test")
) -> pd.DataFrame:
    """Columns mean, low and high over the seeds of each group.

    Args:
        results: a table with a row for each method, seed and test set.
        metric: the column of scores.
        by: the columns that make a group.

    Example:
        >>> runs = pd.DataFrame({"method": list("aabb"), "seed": [0, 1, 0, 1], "test": "IHC"})
        >>> runs["macro_f1"] = [70.0, 70.2, 72.0, 72.4]
        >>> summarise(runs)["mean"].round(1).tolist()
        [70.1, 72.2]
    """
    _require_one_row_a_seed(results, by)
    groups = results.groupby(list(by), sort=False, dropna=False)[metric]
    intervals = [interval(values) for _, values in groups]
    return pd.DataFrame(intervals, index=groups.size().index)


def seed_table(
    results: pd.DataFrame,
    metric: str = "macro_f1",
    rows: str | Sequence[str] = "method",
    columns: str = "test",
) -> pd.DataFrame:
    """A table for reading, with cells such as "73.2 ± 0.8": the mean and its 95% interval.

    Args:
        results: a table with a row for each method, seed and test set.
        metric: the column of scores.
        rows, columns: the columns of `results` that become the table's rows and columns.

    Example:
        >>> runs = pd.DataFrame({"method": list("aabb"), "seed": [0, 1, 0, 1], "test": "IHC"})
        >>> runs["macro_f1"] = [70.0, 70.2, 72.0, 72.4]
        >>> seed_table(runs).loc["a", "IHC"]
        '70.1 ± 1.3'
    """
    index = [rows] if isinstance(rows, str) else list(rows)
    results = _by_recipe(results, [*index, columns])
    summary = summarise(results, metric, [*index, columns])
    cells = summary.apply(lambda row: str(Interval(*row)), axis=1).unstack(columns)
    first_seen = summary.index.droplevel(columns).unique()
    return cells.reindex(index=first_seen, columns=results[columns].unique()).fillna("not run")


def paired_differences(
    results: pd.DataFrame, baseline: str, metric: str = "macro_f1", by: Sequence[str] = ("test",)
) -> pd.DataFrame:
    """Each other method's score minus the baseline's at the same seed, ready to `summarise`.

    Runs that share a seed share their batches, so some of their luck cancels.

    Args:
        results: a table with a row for each method, seed and test set.
        baseline: the method to subtract, or if it has several settings, one of its recipes.
        metric: the column of scores.
        by: the other columns that a pair must share.

    Example:
        >>> runs = pd.DataFrame({"method": list("aabb"), "seed": [0, 1, 0, 1], "test": "IHC"})
        >>> runs["macro_f1"] = [70.0, 70.2, 72.0, 72.4]
        >>> paired_differences(runs, baseline="a")["macro_f1"].round(1).tolist()
        [2.0, 2.2]
    """
    keys = [*by, "seed"]
    results = _by_recipe(results, ["method", *by])
    _require_one_row_a_seed(results, ["method", *by])
    is_baseline = results["method"] == baseline
    reference = results.loc[is_baseline, [*keys, metric]].rename(columns={metric: "baseline"})
    pairs = results.loc[~is_baseline, ["method", *keys, metric]].merge(
        reference, on=keys, how="left", indicator=True
    )
    if (unpaired := pairs.pop("_merge") != "both").any():
        first = pairs.loc[unpaired, keys].iloc[0].to_dict()
        raise ValueError(f"{baseline!r} has no run to pair with at {first}")
    pairs[metric] -= pairs.pop("baseline")
    return pairs


def paired_bootstrap(
    labels: ArrayLike, first: ArrayLike, second: ArrayLike, resamples: int = 1000, seed: int = 0
) -> Interval:
    """Macro-F1 of `first` minus `second`, with the uncertainty that comes from the test posts.

    Args:
        labels: [N] true classes.
        first, second: predicted classes, [N] or [seeds, N]. Seeds are averaged in each
            resample.
        resamples: how many test sets to draw, with replacement.
        seed: fixes the draws.

    Example:
        >>> labels = np.arange(200) % 2
        >>> one_in_five_wrong = labels ^ (np.arange(200) < 40)
        >>> gain = paired_bootstrap(labels, labels, one_in_five_wrong)
        >>> round(gain.mean), gain.low > 10
        (20, True)
    """
    labels, first, second = np.asarray(labels), np.atleast_2d(first), np.atleast_2d(second)
    if not first.shape[1] == second.shape[1] == len(labels):
        raise ValueError(f"expected {len(labels)} predictions a run, one for each label")
    rng = np.random.default_rng(seed)
    draws = rng.multinomial(len(labels), np.full(len(labels), 1 / len(labels)), size=resamples)
    # Row 0 counts each post once, and so gives the observed difference.
    counts = np.vstack([np.ones(len(labels)), draws])
    gaps = _macro_f1s(labels, first, counts) - _macro_f1s(labels, second, counts)
    return Interval(float(gaps[0]), *np.percentile(gaps[1:], [2.5, 97.5]).tolist())


def _macro_f1s(labels: np.ndarray, runs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The runs' mean macro-F1 for each row of `counts`, which says how often a post is drawn."""
    means = []
    for predictions in runs:
        classes = np.union1d(labels, predictions)
        truly, predicted = labels[:, None] == classes, predictions[:, None] == classes
        hits, total = counts @ (truly & predicted), counts @ truly + counts @ predicted
        means.append((2 * hits / total.clip(min=1)).sum(axis=1) / (total > 0).sum(axis=1))
    return 100 * np.mean(means, axis=0)


def _by_recipe(results: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Where `results_table` has several settings of a method, each counts as a method."""
    pooled = {"recipe", "seed"} <= set(results) and results.duplicated([*by, "seed"]).any()
    return results.assign(method=results["recipe"]) if pooled else results


def _require_one_row_a_seed(results: pd.DataFrame, by: Sequence[str]) -> None:
    if "seed" in results and results.duplicated([*by, "seed"]).any():
        raise ValueError(
            f"several rows share {list(by)} and a seed, so different settings would be pooled: "
            "filter the table, or group by the column that tells them apart"
        )
