"""Holding a chapter's prose to its numbers."""

import math
import os
import sys
from functools import cache

import numpy as np
from numpy.typing import ArrayLike


def check(claim: str, found: ArrayLike, above: float = -math.inf, below: float = math.inf) -> None:
    """Say whether every value in `found` lies strictly between the bounds that `claim` needs.

    A reader who changed a setting is told what differs, and goes on. The book's own tests set
    `CCL_STRICT_CLAIMS=1`, which makes a miss an error.
    """
    print(_objection(claim, found, above, below) or f"✓ {claim}")


def quiet_check(
    claim: str, found: ArrayLike, above: float = -math.inf, below: float = math.inf
) -> None:
    """`check` for the chapters, where the prose has made the claim: a pass prints only a tick."""
    objection = _objection(claim, found, above, below)
    _introduce_the_ticks()
    print(f"\n{objection}\n" if objection else "✓ ", end="")


@cache  # until the next cell starts
def _introduce_the_ticks() -> None:
    if shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        print("Statements in the text that this run bears out: ", end="")
        shell.events.register("pre_run_cell", _start_of_cell)


def _start_of_cell(_: object) -> None:
    _introduce_the_ticks.cache_clear()


def _objection(claim: str, found: ArrayLike, above: float, below: float) -> str:
    bounds = {"above": above, "below": below}
    expected = " and ".join(f"{side} {at:g}" for side, at in bounds.items() if math.isfinite(at))
    values = np.asarray(found, dtype=float).ravel()
    if not expected or not values.size:
        raise ValueError("a check needs a value and a bound, or it could never fail")
    if ((values > above) & (values < below)).all():
        return ""
    gave = ", ".join(f"{value:.3g}" for value in values)
    if values.size > 6:
        gave = f"values from {values.min():.3g} to {values.max():.3g}"
    message = f"✗ The text says: {claim}\n  It expects {expected}; this run gave {gave}."
    if os.environ.get("CCL_STRICT_CLAIMS") == "1":
        raise AssertionError(message)
    return message
