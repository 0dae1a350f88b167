"""Macro-F1 as printed in Jiang (2025), Tables 2 to 4. Quotations, never test thresholds."""

import pandas as pd

_METHODS = ("CE", "SCL", "ImpCon", "LAHN", "CCL", "CCL, augmented")

# Table 2 is printed with Table 3's column heads. Read as SBIC, DynaHate, IHC, its in-dataset
# column is the highest and agrees with other papers' scores on IHC.
_SCORES = {
    ("BERT", "ihc", "sbic"): (61.5, 63.1, 63.6, 64.0, 63.3, 65.3),
    ("BERT", "ihc", "dynahate"): (58.2, 58.3, 59.9, 60.0, 60.5, 62.7),
    ("BERT", "ihc", "ihc"): (78.6, 77.3, 77.6, 78.9, 77.4, 78.4),
    ("HateBERT", "ihc", "sbic"): (60.8, 63.6, 64.9, 64.4, 65.1, 66.4),
    ("HateBERT", "ihc", "dynahate"): (57.6, 60.5, 61.8, 62.2, 61.5, 63.1),
    ("HateBERT", "ihc", "ihc"): (76.4, 77.3, 77.5, 77.9, 76.7, 77.6),
    ("BERT", "sbic", "ihc"): (59.9, 59.4, 60.7, 60.5, 60.3, 61.3),
    ("BERT", "sbic", "dynahate"): (60.6, 61.0, 60.7, 61.1, 61.0, 62.1),
    ("BERT", "sbic", "sbic"): (84.1, 83.9, 84.3, 84.8, 83.3, 84.3),
    ("HateBERT", "sbic", "ihc"): (61.0, 58.6, 61.0, 61.3, 61.1, 61.5),
    ("HateBERT", "sbic", "dynahate"): (60.0, 60.1, 61.0, 61.2, 61.0, 61.9),
    ("HateBERT", "sbic", "sbic"): (85.0, 84.6, 85.1, 84.9, 84.1, 84.8),
}

# BERT trained on IHC in Kim et al. (2022), at second hand: from a reader's notes on that paper.
IMPCON_PAPER = pd.DataFrame({"SBIC": [56.8, 60.7], "DynaHate": [53.1, 57.9]}, ["CE", "ImpCon"])

_K = (1, 3, 5, 7, 9, None)
_TABLE_4 = {
    ("SCL", "random", 8): (60.2, 60.8, 60.5, 59.6, 60.0, 60.5),
    ("SCL", "random", 16): (62.1, 62.5, 60.7, 61.2, 61.4, 60.4),
    ("SCL", "random", 32): (62.3, 62.7, 62.5, 62.1, 63.1, 62.6),
    ("SCL", "random", 64): (62.0, 61.3, 61.7, 61.0, 61.9, 61.3),
    ("SCL", "least_similar", 8): (60.3, 60.9, 60.7, 59.8, 59.7, 60.5),
    ("SCL", "least_similar", 16): (61.4, 63.3, 62.2, 61.2, 61.7, 60.4),
    ("SCL", "least_similar", 32): (62.8, 63.1, 62.6, 63.6, 62.0, 62.6),
    ("SCL", "least_similar", 64): (61.1, 61.3, 62.3, 61.5, 61.1, 61.3),
    ("CCL", "random", 8): (61.1, 61.9, 62.7, 61.3, 60.0, 60.8),
    ("CCL", "random", 16): (61.3, 64.0, 63.2, 62.2, 61.7, 61.9),
    ("CCL", "random", 32): (63.7, 64.3, 63.1, 63.4, 62.4, 63.6),
    ("CCL", "random", 64): (62.4, 62.1, 61.7, 62.2, 63.5, 62.6),
    ("CCL", "least_similar", 8): (61.3, 62.2, 63.0, 62.9, 61.7, 60.8),
    ("CCL", "least_similar", 16): (62.5, 64.7, 64.4, 65.0, 64.6, 61.9),
    ("CCL", "least_similar", 32): (64.9, 64.4, 65.7, 65.4, 65.9, 63.6),
    ("CCL", "least_similar", 64): (63.0, 62.5, 63.0, 66.4, 65.1, 62.6),
}


def published_scores(encoder: str = "BERT") -> pd.DataFrame:
    """Columns train, test, method and macro_f1, for "BERT" or "HateBERT", fully fine-tuned."""
    rows = [
        {"train": train, "test": test, "method": method, "macro_f1": score}
        for (name, train, test), scores in _SCORES.items()
        for method, score in zip(_METHODS, scores, strict=True)
        if name == encoder
    ]
    if not rows:
        raise ValueError(f"the paper reports 'BERT' and 'HateBERT', not {encoder!r}")
    return pd.DataFrame(rows)


def published_ablation() -> pd.DataFrame:
    """Table 4, with columns method, cap, batch_size, k and macro_f1. It names no test set."""
    return pd.DataFrame(
        {"method": method, "cap": cap, "batch_size": batch_size, "k": k, "macro_f1": score}
        for (method, cap, batch_size), scores in _TABLE_4.items()
        for k, score in zip(_K, scores, strict=True)
    )
