"""The CCL paper's six claims, each judged from recorded runs by one rule."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ccl_lib.analysis.evaluation import Interval, interval

AWAY = ("SBIC", "DynaHate")
CONTRASTIVE = ("SCL", "ImpCon", "LAHN")


class Claim(NamedTuple):
    """That `winner` beats each of `rivals` by more than `margin`, on the mean of `tests`."""

    column: str
    winner: str
    rivals: Sequence[str]
    metric: str = "macro_f1"
    tests: Sequence[str] = AWAY
    margin: float = 0
    sign: int = 1  # -1 where less is better


TABLE_2_CLAIMS = {
    "cross-dataset lead": Claim("method", "CCL, augmented", ("CE", *CONTRASTIVE)),
    "no in-dataset loss": Claim("method", "CCL, augmented", ["CE"], tests=["IHC"], margin=-1),
    "more overlap": Claim(
        "method", "CCL, augmented", CONTRASTIVE, "corpus_probe", ["SBIC"], sign=-1
    ),
    "wider margin": Claim("method", "CCL, augmented", CONTRASTIVE, "label_probe", ["SBIC"]),
}
TABLE_4_CLAIMS = {
    "guided beats same-label": Claim("method", "CCL", ["SCL"]),
    "least-similar beats random": Claim("cap", "least_similar", ["random"]),
}
PLAIN_WORDS = {
    "cross-dataset lead": "beats four rivals on new corpora",
    "no in-dataset loss": "loses nothing to CE on IHC",
    "more overlap": "hides the corpus from a probe better",
    "wider margin": "shows the label to a probe better",
    "guided beats same-label": "picks better positives than SCL",
    "least-similar beats random": "gains by keeping the least similar",
}


def leads(runs: pd.DataFrame, claim: Claim) -> dict[str, Interval]:
    """The winner's lead over each rival that shares a seed with it, paired by seed."""
    if claim.metric not in runs:
        return {}
    scored = runs[runs["test"].isin(claim.tests)]
    if claim.column == "cap":  # Without a cap, the two rules for capping are one.
        scored = scored.dropna(subset="k")
    scores = claim.sign * scored.groupby(["seed", claim.column])[claim.metric].mean().unstack()
    scores = scores.reindex(columns=[claim.winner, *claim.rivals])
    gaps = {rival: (scores[claim.winner] - scores[rival]).dropna() for rival in claim.rivals}
    return {rival: interval(gap) for rival, gap in gaps.items() if len(gap)}


def verdict(runs: pd.DataFrame, claim: Claim) -> str:
    """Held if every interval clears the margin, not held if one falls wholly short of it.

    The figure is the lead over the rival that settles the matter, or that comes closest.
    """
    gaps = list(leads(runs, claim).values())
    if not gaps:
        return "not run"
    if short := [gap for gap in gaps if gap.high < claim.margin]:
        return f"not held: {min(short)}"
    if len(gaps) == len(claim.rivals) and all(gap.low > claim.margin for gap in gaps):
        return f"held: {min(gaps)}"
    return f"undecided: {min([gap for gap in gaps if not gap.low > claim.margin] or gaps)}"


def at_largest_scale(*scales: pd.DataFrame, least_seeds: int = 3) -> pd.DataFrame:
    """Each claim, judged on the first of `scales` in which all its runs have enough seeds."""
    rows = {}
    for name, claim in (TABLE_2_CLAIMS | TABLE_4_CLAIMS).items():
        for runs in (one[one["whose"] == "ours"] for one in scales):
            if _fewest_seeds(runs, claim) >= least_seeds:
                word, _, lead = verdict(runs, claim).partition(": ")
                rows[PLAIN_WORDS[name]] = runs["scale"].iloc[0], lead, word
                break
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["scale", "lead", "verdict"])
    return table.rename_axis(columns="the paper says that CCL")


def _fewest_seeds(runs: pd.DataFrame, claim: Claim) -> int:
    if claim.metric not in runs:
        return 0
    seeds = runs.dropna(subset=claim.metric).groupby(claim.column)["seed"].nunique()
    return int(seeds.reindex([claim.winner, *claim.rivals], fill_value=0).min())
