"""The cross-platform grid: train on each platform of a table, and test on all of them."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ccl_lib.analysis.evaluation import evaluate
from ccl_lib.corpora import PLATFORMS, load_tables
from ccl_lib.text.leaks import occurs_in

COLUMNS = ("text", "label", "platform", "split")
SPLITS = ("train", "dev", "test")
HOME, AWAY = "same platform", "other platforms"


def platform_table() -> pd.DataFrame:
    """The book's four platforms, with columns text, label, platform, split and target.

    Example:
        >>> platform_table()["platform"].unique().tolist()
        ['gab', 'reddit', 'twitter', 'youtube']
    """
    parts = [
        posts.assign(platform=platform, split=split)
        for platform in PLATFORMS
        for split, posts in load_tables(platform).items()
    ]
    return pd.concat(parts, ignore_index=True)[[*COLUMNS, "target"]]


def cross_platform(
    classifier: Any, posts: pd.DataFrame, seeds: Sequence[int] = (0,), **tags: Any
) -> pd.DataFrame:
    """A row of scores for each seed, training platform and test platform.

    A train or dev post that is also a test post is left out, and counted in `leaked`.

    Args:
        classifier: an unfitted one. It is cloned for each run.
        posts: columns text, label, platform, split ("train", "dev" or "test"), and
            optionally target.
        seeds: one run is made with each.
        tags: values to repeat in every row, such as method="CATCH".

    Example:
        >>> from ccl_lib import CCLClassifier
        >>> parts = load_tables("practice", size=40).items()
        >>> posts = pd.concat(table.assign(split=split) for split, table in parts)
        >>> posts["platform"] = ["shop", "forum"] * (len(posts) // 2)
        >>> len(cross_platform(CCLClassifier("ccl", epochs=10), posts))
        4
    """
    if missing := [name for name in COLUMNS if name not in posts]:
        raise ValueError(f"the table lacks {missing}; it has {list(posts.columns)}")
    if blank := [name for name in COLUMNS if posts[name].isna().any()]:
        raise ValueError(f"the column {blank[0]!r} has {posts[blank[0]].isna().sum()} empty cells")
    split = posts["split"].astype(str).str.strip().str.lower()
    if unknown := sorted(set(split) - set(SPLITS)):
        raise ValueError(f"split must be train, dev or test, got {unknown[:5]}")
    if absent := [name for name in ("train", "test") if name not in set(split)]:
        raise ValueError(f"the table has no {absent[0]} rows")

    posts = posts.assign(split=split)
    tested, rest = posts[split == "test"], posts[split != "test"]
    tests = dict(list(tested.groupby("platform", sort=False)))
    results = []
    for platform, own in rest.groupby("platform", sort=False):
        leaked = occurs_in(own["text"], tested["text"])
        train, dev = (own[~leaked & (own["split"] == name)] for name in ("train", "dev"))
        extras: dict[str, Any] = {"dev": (dev["text"], dev["label"])} if len(dev) else {}
        if "target" in train and _takes_targets(classifier):
            extras["targets"] = train["target"]
        for seed in seeds:
            fitted = clone(classifier)
            if "random_state" in fitted.get_params():
                fitted.set_params(random_state=seed)
            fitted.fit(train["text"], train["label"], **extras)
            about = {"train": platform, "seed": seed, "leaked": int(leaked.sum())}
            results.append(evaluate(fitted, tests, **tags | about))
    return pd.concat(results, ignore_index=True)


def home_and_away(results: pd.DataFrame, by: Sequence[str] = ("method",)) -> pd.DataFrame:
    """For each seed, the mean of a grid's diagonal and the mean of its other cells.

    Args:
        results: what `cross_platform` returns.
        by: the columns that tell one grid from another.

    Example:
        >>> grid = pd.DataFrame({"train": list("aabb"), "test": list("abab"), "seed": 0})
        >>> home_and_away(grid.assign(macro_f1=[80, 60, 50, 70]), by=[])["macro_f1"].tolist()
        [75.0, 55.0]
    """
    where = (results["train"] == results["test"]).map({True: HOME, False: AWAY}).rename("test")
    keys = [results[name] for name in (*by, "seed")]
    scores = [name for name in ("macro_f1", "auroc", "flagged") if name in results]
    return results.groupby([*keys, where], sort=False)[scores].mean().reset_index()


def _takes_targets(classifier: Any) -> bool:
    if hasattr(classifier, "columns_used"):
        return "targets" in classifier.columns_used()
    return bool(has_fit_parameter(classifier, "targets"))
