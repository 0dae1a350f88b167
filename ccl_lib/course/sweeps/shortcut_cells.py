"""The texts of one cell of chapter 16's map: a task, a shortcut's strength, and label noise."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ccl_lib.corpora import load_tables
from ccl_lib.corpora.practice import OPENINGS, plant_with

POOLED = "reddit+gab"  # Its cue is the platform. In the other tasks it is a planted weekday.
# The most texts of each label that a corpus gives to train, dev and test.
PER_LABEL = {
    "sentences": {"train": 1000, "dev": 200, "test": 300},
    "ihc": {"train": 1000, "dev": 250, "test": 250},
    "reddit": {"train": 800, "dev": 200, "test": 300},
    "gab": {"train": 800, "dev": 200, "test": 300},
}


class Cell(NamedTuple):
    """Tables of `text`, `label` and `cue`, which is the label that the text's cue points to."""

    train: pd.DataFrame
    dev: pd.DataFrame  # with the shortcut and the noise, as anyone's dev set would have
    marked_dev: pd.DataFrame  # with neither
    test: pd.DataFrame  # with neither


def cell_of(task: str, strength: float, noise: float, seed: int) -> Cell:
    train, dev, test = (with_each_cue(task, split) for split in ("train", "dev", "test"))
    # Training shuffles by `seed` too. Planted from the same numbers, counterexamples would tend
    # to come last in the first epoch, which flatters a first model. pandas has another generator.
    random = np.random.default_rng(seed).spawn(1)[0]
    sample_seed = seed if task == POOLED else int(random.integers(2**31))

    def spoiled(texts: pd.DataFrame) -> pd.DataFrame:
        chosen = with_shortcut(task, texts, strength, sample_seed)
        return chosen.assign(label=chosen["label"] ^ (random.random(len(chosen)) < noise))

    return Cell(spoiled(train), spoiled(dev), dev, test)


@cache
def with_each_cue(task: str, split: str) -> pd.DataFrame:
    """Texts with cue 0, then texts with cue 1. If the cue is planted, they are the same texts."""
    sources = [("reddit", ""), ("gab", "")] if task == POOLED else [(task, day) for day in OPENINGS]
    parts = []
    for cue, (corpus, opening) in enumerate(sources):
        most, classes = PER_LABEL[corpus][split], load_tables(corpus)[split].groupby("label")
        table = pd.concat(one.sample(min(most, len(one)), random_state=0) for _, one in classes)
        parts.append(table[["label"]].assign(text=opening + table["text"], cue=cue))
    return pd.concat(parts, ignore_index=True)


def with_shortcut(task: str, texts: pd.DataFrame, strength: float, seed: int) -> pd.DataFrame:
    """Those of the texts whose cue then matches the label in a share `strength` of each class."""
    if task != POOLED:
        count, random = len(texts) // 2, np.random.default_rng(seed)
        cues = plant_with(random, [""] * count, texts["label"].iloc[:count], strength)["shortcut"]
        return texts.iloc[np.arange(count) + count * cues.to_numpy()]
    shuffled, parts = texts.sample(frac=1, random_state=seed), []
    for _, group in shuffled.groupby(["label", "cue"]):
        agrees = (group["label"] == group["cue"]).all()
        parts.append(group.head(round(len(group) * (1 if agrees else (1 - strength) / strength))))
    return pd.concat(parts)
