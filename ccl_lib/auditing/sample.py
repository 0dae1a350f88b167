"""The rows of a file that an audit's models see."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ccl_lib.own_data import Labelled
from ccl_lib.own_data.cues import cues_in
from ccl_lib.text.leaks import comparable

MAX_ROWS = 20_000  # Dozens of models are trained, and a larger sample changes little.
KEPT_OF_A_RARE_CLASS = 50
SHORT, LONG = "[short]", "[long]"  # the outer thirds of the training file, in characters


def drawn(numbers: NDArray[Any], usable: NDArray[np.bool_], most: int, seed: int) -> NDArray[Any]:
    """The `most` of the usable rows at random, and more where a class would have few."""
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(usable))
    rare = [shuffled[numbers[shuffled] == n][:KEPT_OF_A_RARE_CLASS] for n in np.unique(numbers)]
    return np.union1d(shuffled[:most], np.concatenate(rare))


@dataclass
class AuditSample:
    texts: list[str]
    numbers: NDArray[np.int64]  # each text's place in `classes`
    classes: list[Any]
    groups: list[str] | None
    rows: list[int] = field(default_factory=list)  # as the file numbers them

    @classmethod
    def of(
        cls, data: Labelled, classes: list[Any], usable: NDArray[np.bool_], seed: int
    ) -> "AuditSample":
        numbers = np.array([classes.index(label) for label in data.labels])
        rows = drawn(numbers, usable, MAX_ROWS, seed)
        groups = [data.groups[row] for row in rows] if data.groups else None
        texts, in_file = [data.texts[row] for row in rows], [data.rows[row] for row in rows]
        return cls(texts, numbers[rows], classes, groups, in_file)

    @cached_property
    def first_copies(self) -> NDArray[np.bool_]:
        """False where a row repeats an earlier text and its label, and so is no new evidence."""
        keys = pd.DataFrame({"text": map(comparable, self.texts), "label": self.numbers})
        return (~keys.duplicated()).to_numpy()

    @cached_property
    def cues(self) -> list[set[str]]:
        return list(map(cues_in, self.texts))

    def has(self, cue: str, home: "AuditSample | None" = None) -> NDArray[np.bool_]:
        """Which rows hold a cue. `home` is the sample by which a text is short or long."""
        if cue not in (SHORT, LONG):
            return np.array([cue in cues for cues in self.cues])
        short, long = np.quantile(list(map(len, (home or self).texts)), [1 / 3, 2 / 3])
        lengths = np.array(list(map(len, self.texts)))
        return lengths <= short if cue == SHORT else lengths >= long
