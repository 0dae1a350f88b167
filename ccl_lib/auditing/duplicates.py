"""Texts that occur twice, within a file or across two. Every row is checked, not a sample."""

import pandas as pd

from ccl_lib.own_data import Labelled
from ccl_lib.text.leaks import comparable, occurs_in

REPEATS, CONFLICTS = "repeat an earlier text", "share a text with a row of another label"
LEAKS = "are also in the training file"
NEAR_COPIES = "share a passage that goes with a label, as near-copies of one message do"


def find(files: dict[str, Labelled], near_copies: list[int]) -> pd.DataFrame:
    """Columns file, problem and rows, the last a list of row numbers."""
    found, train = [], files["training file"]
    for role, file in files.items():
        texts = pd.Series(map(comparable, file.texts), index=file.rows)
        labels = pd.Series(file.labels, index=file.rows)
        problems = {
            REPEATS: texts.duplicated(),
            CONFLICTS: labels.groupby(texts).transform("nunique") > 1,
        }
        if role == "other file":
            problems[LEAKS] = occurs_in(file.texts, train.texts)
        found += [(role, name, texts.index[rows].tolist()) for name, rows in problems.items()]
    found.insert(2, ("training file", NEAR_COPIES, near_copies))
    return pd.DataFrame(found, columns=["file", "problem", "rows"])
