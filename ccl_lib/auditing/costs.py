"""What a cue would cost if it were spurious.

No count can prove that a word is spurious, but its cost can be measured. We deal the cue out among
the held-out rows at random, so that it says nothing of the label, and score the model again.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ccl_lib.analysis.evaluation import paired_bootstrap
from ccl_lib.auditing.sample import AuditSample, drawn
from ccl_lib.own_data.cues import cues_in, split

MAX_ROWS = 1000  # Up to half of them are encoded again for each cue.
MAX_COSTED = 5
COLUMNS = ["cost", "cost_low", "cost_high"]

Dealt = dict[int, str]  # for some rows of the sample, the text with the cue dealt out


def deal_strongest(cues: pd.DataFrame, home: AuditSample, seed: int) -> dict[str, Dealt]:
    """For each family of cues that the model may lean on most, and for each likely shortcut."""
    measured = cues.dropna(subset="pull")
    lean = (measured["pull"] * measured["gap"]).groupby(measured["family"]).sum()
    families = [*lean.nlargest(MAX_COSTED).index, *measured["family"][measured["finding"] != ""]]
    rows = drawn(home.numbers, home.first_copies, MAX_ROWS, seed)
    donors = np.random.default_rng(seed).permutation(rows)
    dealt = {}
    for family in dict.fromkeys(families):
        members = cues[cues["family"] == family]
        names = {name for one in members.itertuples() for name in (one.word, *one.along_with)}
        dealt[family] = {
            row: _with_cues_of(home, row, donor, names)
            for row, donor in zip(rows, donors, strict=True)
        }
    return dealt


def _with_cues_of(home: AuditSample, row: int, donor: int, names: set[str]) -> str:
    """The row's text with the donor's cues in place of its own, at the donor's end of it."""
    if home.cues[row] & names == home.cues[donor] & names:
        return home.texts[row]
    theirs = home.texts[donor]
    (given, _), (_, rest) = split(theirs, names), split(home.texts[row], names)
    comes_first = cues_in(theirs[: len(theirs) // 2]) & names
    return (f"{given} {rest}" if comes_first else f"{rest} {given}").strip()


def with_costs(
    cues: pd.DataFrame, truth: NDArray[Any], usual: NDArray[Any], dealt: dict[str, dict[int, int]]
) -> pd.DataFrame:
    """Add the points of macro-F1 by which the `dealt` predictions fall short of the `usual`."""
    costs = {}
    for family, predictions in dealt.items():
        rows, after = list(predictions), np.array(list(predictions.values()))
        costs[family] = paired_bootstrap(truth[rows], usual[None, rows], after[None])
    table = pd.DataFrame(list(costs.values()), list(costs), COLUMNS, dtype=float)
    return cues.assign(**{name: cues["family"].map(table[name]) for name in COLUMNS})
