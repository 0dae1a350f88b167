"""The scores in the slides on CATCH (Sheth et al. 2024). Quotations, never test thresholds."""

import pandas as pd

_PLATFORMS = ("Gab", "Reddit", "Twitter", "YouTube")
_METHODS = ("EasyMix", "HateBERT", "HateXplain", "POS+EMO", "PEACE", "CATCH")

# For each training platform, a row for each test platform, in the order above.
_GRID = {
    "Gab": (
        (70, 89, 87, 77, 76, 82),
        (62, 66, 66, 56, 69, 72),
        (64, 63, 65, 44, 64, 69),
        (62, 60, 62, 50, 64, 66),
    ),
    "Reddit": (
        (51, 52, 56, 45, 55, 58),
        (95, 98, 94, 91, 90, 86),
        (54, 51, 54, 43, 55, 60),
        (64, 69, 60, 57, 70, 76),
    ),
    "Twitter": (
        (62, 63, 62, 56, 65, 67),
        (64, 62, 62, 48, 66, 69),
        (67, 86, 83, 68, 63, 78),
        (65, 59, 63, 53, 64, 68),
    ),
    "YouTube": (
        (44, 62, 47, 43, 48, 56),
        (67, 65, 62, 56, 69, 72),
        (45, 59, 56, 49, 58, 64),
        (86, 84, 88, 64, 86, 79),
    ),
}
_TABLE_3 = {"GPT-4": (64, 66, 67, 63), "Falcon": (42, 58, 54, 55), "CATCH": (61, 71, 64, 70)}


def published_grid() -> pd.DataFrame:
    """Columns train, test, method and macro_f1. The slides name no metric; their code uses this."""
    return pd.DataFrame(
        {"train": train, "test": test, "method": method, "macro_f1": score}
        for train, rows in _GRID.items()
        for test, scores in zip(_PLATFORMS, rows, strict=True)
        for method, score in zip(_METHODS, scores, strict=True)
    )


def published_zero_shot() -> pd.DataFrame:
    """Table 3: a row for each model, and a column for each test platform."""
    return pd.DataFrame.from_dict(_TABLE_3, "index", columns=_PLATFORMS)
