"""Which way to train the audit advises, and the command that applies it."""

import os
import shlex
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from ccl_lib.analysis.metrics import wilson_interval
from ccl_lib.auditing.contest import DEFAULT, HELD_OUT, OTHER, Runs
from ccl_lib.auditing.ties import MIN_ROWS
from ccl_lib.own_data.labelled import as_flags

REMEDIES = ["test", "method", "rows", "misleading", "low", "high", "elsewhere", "surely_better"]


class Advice(NamedTuple):
    method: str
    trade_off: str | None  # a way that is surely better on some rows, and is not advised


def where_it_misleads(runs: Runs, cue: str, label: Any) -> pd.DataFrame:
    """Each method's accuracy on the rows where a cue misleads, with its interval, and elsewhere.

    It misleads where it comes without its label, or the label without it. In a file that never
    has the cue, or always, those rows are just one class, so that file is no test of it. The
    other file is tried first. If neither can be the test, the table is empty.
    """
    home = runs.tests[HELD_OUT]
    for test in filter(runs.tests.__contains__, (OTHER, HELD_OUT)):
        sample = runs.tests[test]
        once = sample.first_copies
        has_cue, truth = sample.has(cue, home)[once], sample.numbers[once]
        misleads = has_cue != (truth == home.classes.index(label))
        if min(map(np.sum, (has_cue, ~has_cue, misleads, ~misleads))) >= MIN_ROWS:
            right = {
                method: (predictions[:, once] == truth).mean(axis=0)
                for (method, tested_on), predictions in runs.predictions.items()
                if tested_on == test
            }
            rows = [(test, one, *_row(right[one], right[DEFAULT], misleads)) for one in right]
            return pd.DataFrame(rows, columns=REMEDIES)
    return pd.DataFrame(columns=REMEDIES)


def _row(right: NDArray[Any], default: NDArray[Any], misleads: NDArray[Any]) -> tuple[Any, ...]:
    """`right` and `default` are, for each row, the share of a method's models that were right."""
    count, there = int(misleads.sum()), right[misleads]
    _, low, high = wilson_interval(np.arange(count) < round(there.sum()))
    wins, losses = (there > default[misleads]).sum(), (there < default[misleads]).sum()
    surely_better = bool(stats.binom.sf(wins - 1, wins + losses, 0.5) < 0.025)  # a sign test
    return count, 100 * there.mean(), low, high, 100 * right[~misleads].mean(), surely_better


def choose(comparison: pd.DataFrame, remedies: pd.DataFrame) -> Advice:
    """The default model, unless another beats it beyond noise: on the other file, if there is one.

    Held-out rows reward a shortcut. So a sure loss on them is forgiven if the other file has the
    shortcut too, and so could show what it costs, or if the gain there is surely the greater.
    """
    tests = {test: rows.set_index("method") for test, rows in comparison.groupby("test")}
    judge, held_out = tests.get(OTHER, tests[HELD_OUT]), tests[HELD_OUT]
    winners = list(judge[judge["low"] > 0].sort_values("gain", ascending=False).index)
    forgiven = (remedies["test"] == OTHER).any()
    for method in winners:
        outweighs = judge.loc[method, "low"] > -held_out.loc[method, "low"]
        if forgiven or outweighs or held_out.loc[method, "high"] >= 0:
            return Advice(method, None)
    # By the worse of the two accuracies, or a model that merely reversed the cue would win.
    table = remedies.set_index("method")
    worst = table[["misleading", "elsewhere"]].min(axis=1).sort_values(ascending=False)
    helpers = [
        one for one in worst.index if table.surely_better[one] and worst[one] > worst[DEFAULT]
    ]
    return Advice(DEFAULT, next(iter(winners + helpers), None))


def keywords(arguments: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in arguments.items())


def how_to_train(as_read: list[str], arguments: dict[str, Any]) -> str:
    """A line of the verdict. A table has no file for a command to read, so it gets Python."""
    if as_read[0] == "FILE":
        return f"In Python: CCLClassifier({keywords(arguments)})"
    return f"Run: {command(as_read, arguments)}"


def command(as_read: list[str], arguments: dict[str, Any]) -> str:
    """`ccl train` for the file as it was read. It saves to a folder that is not there yet."""
    names = ("model" if number == 1 else f"model_{number}" for number in count(1))
    out = next(name for name in names if not os.path.lexists(name))
    flags = {name.replace("random_state", "seed"): value for name, value in arguments.items()}
    return shlex.join(["ccl", "train", *as_read, *as_flags(**flags, out=out)])
