"""A harmless, generated corpus of reviews, with a shortcut whose strength you choose.

The real cue is the verdict. The shortcut is the weekday that opens the review. The phrases
are model-written.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ccl_lib.support.arguments import require_share, require_whole

OPENINGS = ("Monday: ", "Friday: ")  # the shortcut to label 0, and to label 1

_THINGS = (
    "the soup", "the hotel", "the concert", "the guided tour", "the new album", "the workshop",
    "the coffee", "the train ride", "the exhibition", "the picnic", "the novel", "the garden",
)  # fmt: skip
_VERDICTS = (
    (
        "was awful", "was dull", "was a letdown", "was a mess", "was dreadful", "fell flat",
        "was not worth it", "left me cold", "went on for ever", "was far from good",
        "is one to skip", "could have been better", "was hard to like", "tried my patience",
    ),
    (
        "was wonderful", "was great", "was a delight", "was a treat", "was superb", "won me over",
        "was well worth it", "made my day", "was over too soon", "was far from bad",
        "is one to remember", "could not have been better", "was hard to fault", "beat my hopes",
    ),
)  # fmt: skip
_ASIDES = (
    "", ", I thought", ", says my neighbour", ", all things considered", ", if you ask me",
    ", and then we went home", ", as I told my sister", ", and it rained later",
    ", to be honest", ", and we took the bus back",
)  # fmt: skip


def plant_shortcut(
    texts: Sequence[str], labels: ArrayLike, strength: float, seed: int = 0
) -> pd.DataFrame:
    """Open each text with a weekday that matches its 0/1 label in a share `strength` of each class.

    Returns columns `text`, `label`, `shortcut` (the label the weekday points to) and `agrees`.

    Args:
        texts: the texts to put a weekday before.
        labels: one a text, 0 or 1.
        strength: 0.5 makes the weekday useless, and 1 makes it give the label away.
        seed: fixes which texts get the matching weekday.
    """
    # Training shuffles by the same default seed. Drawn from the same numbers, the counterexamples
    # of sorted labels would come late in the first epoch.
    return plant_with(np.random.default_rng(seed).spawn(1)[0], texts, labels, strength)


def plant_with(
    rng: np.random.Generator, texts: Sequence[str], labels: ArrayLike, strength: float
) -> pd.DataFrame:
    """`plant_shortcut`, for a caller whose generator is already apart from training's."""
    require_share("strength", strength)
    labels = np.asarray(labels)
    if not np.isin(labels, (0, 1)).all():
        raise ValueError("plant_shortcut needs labels that are 0 or 1")
    agrees = np.zeros(len(labels), dtype=bool)
    for label in (0, 1):
        rows = rng.permutation(np.flatnonzero(labels == label))
        agrees[rows[: round(strength * len(rows))]] = True
    shortcut = np.where(agrees, labels, 1 - labels)
    planted = [OPENINGS[cue] + text for cue, text in zip(shortcut, texts, strict=True)]
    return pd.DataFrame({"text": planted, "label": labels, "shortcut": shortcut, "agrees": agrees})


def generate(
    strength: float = 0.95, test_strength: float = 0.5, size: int = 1000, seed: int = 0
) -> dict[str, pd.DataFrame]:
    """`size` training reviews (at most 2,000), a fifth as many for dev and two fifths for test.

    Args:
        strength: how often the weekday matches the label in train and dev.
        test_strength: the same for test. At 0.5 the weekday says nothing.
    """
    require_whole("size", size, least=10)
    if size > 2000:
        raise ValueError(f"size must be at most 2000, as no review is used twice; got {size}")
    rng = np.random.default_rng(seed)
    unused = []
    for verdicts in _VERDICTS:
        reviews = [f"{a} {b}{c}." for a in _THINGS for b in verdicts for c in _ASIDES]
        unused.append(rng.permutation(reviews).tolist())

    plan = {
        "train": (size, strength),
        "dev": (size // 5, strength),
        "test": (2 * size // 5, test_strength),
    }
    tables = {}
    for split, (count, agreement) in plan.items():
        labels = rng.permutation(np.arange(count) % 2)
        texts = [unused[label].pop() for label in labels]
        planting = np.random.default_rng(rng.integers(2**31))
        tables[split] = plant_with(planting, texts, labels, agreement)
    return tables
