"""The CCL paper's six claims, each judged from recorded runs by one rule."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ccl_lib.analysis.evaluation import Interval, interval

AWAY = ("SBIC", "DynaHate")
CONTRASTIVE = ("SCL", "ImpCon", "LAHN")
AUGMENTED = "CCL, augmented"


class Claim(NamedTuple):
    """That `winner` beats each of `rivals` by more than `margin`, on the mean of `tests`."""

    column: str
    winner: str
    rivals: Sequence[str]
    metric: str = "macro_f1"
    tests: Sequence[str] = AWAY
    margin: float = 0
    sign: int = 1  # -1 where less is better


class Lead(NamedTuple):
    """The winner's paired difference from one rival, and the scale at which it was measured."""

    gap: Interval
    rival: str
    scale: str


CLAIMS = {
    "beats four rivals on new corpora": Claim("method", AUGMENTED, ("CE", *CONTRASTIVE)),
    "loses nothing to CE on IHC": Claim("method", AUGMENTED, ["CE"], tests=["IHC"], margin=-1),
    "hides the corpus from a probe better": Claim(
        "method", AUGMENTED, CONTRASTIVE, "corpus_probe", ["SBIC"], sign=-1
    ),
    "shows the label to a probe better": Claim(
        "method", AUGMENTED, CONTRASTIVE, "label_probe", ["SBIC"]
    ),
    "picks better positives than SCL": Claim("method", "CCL", ["SCL"]),
    "gains by keeping the least similar": Claim("cap", "least_similar", ["random"]),
}


def leads(claim: Claim, *scales: pd.DataFrame, least_seeds: int = 3) -> list[Lead]:
    """The lead over each rival, at the first of `scales` where the two share enough seeds."""
    ours = [runs[runs["whose"] == "ours"] for runs in scales if claim.metric in runs]
    found = []
    for rival in claim.rivals:
        for runs in ours:
            gaps = _gap_at_each_seed(runs, claim, rival)
            if len(gaps) >= least_seeds:
                found.append(Lead(interval(gaps), rival, runs["scale"].iloc[0]))
                break
    return found


def _gap_at_each_seed(runs: pd.DataFrame, claim: Claim, rival: str) -> pd.Series:
    scored = runs[runs["test"].isin(claim.tests)]
    if claim.column == "cap":  # Without a cap, the two rules for capping are one.
        scored = scored.dropna(subset="k")
    winner, other = (
        scored[scored[claim.column] == name].groupby("seed")[claim.metric].mean()
        for name in (claim.winner, rival)
    )
    return claim.sign * (winner - other).dropna()


def verdict(claim: Claim, found: Sequence[Lead]) -> tuple[str, Lead]:
    """Held if every interval clears the margin, not held if one falls wholly short of it.

    With the word comes the lead that settles the matter, or else the smallest one in doubt.
    """
    if short := [lead for lead in found if lead.gap.high < claim.margin]:
        return "not held", min(short)
    in_doubt = [lead for lead in found if not lead.gap.low > claim.margin]
    is_held = not in_doubt and len(found) == len(claim.rivals)
    return "held" if is_held else "undecided", min(in_doubt or found)


def rival_by_rival(name: str, *scales: pd.DataFrame) -> pd.DataFrame:
    """The leads on which the claim of that name is judged."""
    rows = {lead.rival: (lead.scale, str(lead.gap)) for lead in leads(CLAIMS[name], *scales)}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["scale", "lead"])
    return table.rename_axis(columns="against")


def at_largest_scale(*scales: pd.DataFrame, least_seeds: int = 3) -> pd.DataFrame:
    """A row for each claim that these runs bear on. Give the largest of `scales` first."""
    rows = {}
    for name, claim in CLAIMS.items():
        if found := leads(claim, *scales, least_seeds=least_seeds):
            word, lead = verdict(claim, found)
            rows[name] = word, str(lead.gap), lead.rival, lead.scale
    columns = ["verdict", "lead", "against", "scale"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    return table.rename_axis(columns="the paper says that CCL")
