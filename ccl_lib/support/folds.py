"""Splits that suit rare classes, and keep the copies of a text on one side.

A model that is scored on a copy of a text that it trained on is scored on its memory.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedKFold, train_test_split

from ccl_lib.text.leaks import comparable, verbatim

FOLDS = 5


def first_copies(texts: Sequence[str], reposts: bool = True) -> NDArray[np.int64]:
    """For each row, the first row that has a copy of its text. `reposts` count as copies."""
    first: dict[str, int] = {}
    keys = map(comparable if reposts else verbatim, texts)
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])


def fold_numbers(texts: Sequence[str], numbers: NDArray[Any], seed: int) -> NDArray[np.int64]:
    """A fold for each row. A class's texts are dealt out in turn.

    scikit-learn's `StratifiedGroupKFold` refuses classes that are all smaller than the folds are
    many, and takes minutes on a large file.
    """
    firsts = first_copies(texts)
    shuffled = np.random.default_rng(seed).permutation(len(firsts))
    fold_of: dict[int, int] = {}
    for row in shuffled[np.argsort(numbers[shuffled], kind="stable")]:
        fold_of.setdefault(firsts[row], len(fold_of) % FOLDS)
    return np.array([fold_of[first] for first in firsts])


def stratified_splits(
    firsts: NDArray[Any], classes: ArrayLike, folds: int, seed: int
) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """(rows to fit, rows to score): `StratifiedKFold`, where each row follows its first copy."""
    fold_of = np.empty(len(firsts), int)
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    for fold, (_, held) in enumerate(splitter.split(firsts, classes)):
        fold_of[held] = fold
    fold_of = fold_of[firsts]
    if len(used := np.unique(fold_of)) < 2:
        raise ValueError("nearly all the texts are copies, so they cannot be split into folds")
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in used]


def dev_rows(texts: Sequence[str], numbers: NDArray[Any], seed: int) -> list[int]:
    """A stratified tenth of the different texts, with their copies. Empty if there are too few."""
    firsts = first_copies(texts)
    rows = np.unique(firsts)
    rows = rows[np.bincount(numbers[rows])[numbers[rows]] > 1]  # A class's only text must train.
    if (classes := len(set(numbers[rows]))) < 2:
        return []
    size = max(len(rows) // 10, classes)
    _, chosen = train_test_split(rows, test_size=size, stratify=numbers[rows], random_state=seed)
    held = np.isin(firsts, chosen)
    # Copies can differ in their labels, and so take the last of a class with them.
    return np.flatnonzero(held).tolist() if set(numbers[~held]) == set(numbers) else []
