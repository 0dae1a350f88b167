"""Baselines with no training loop. They share `fit`, `predict` and `predict_proba`."""

from ccl_lib.baselines.pos_emo import PosEmoClassifier
from ccl_lib.baselines.zero_shot import ZeroShotClassifier

__all__ = ["BASELINES", "Baseline", "PosEmoClassifier", "ZeroShotClassifier"]

Baseline = PosEmoClassifier | ZeroShotClassifier
# Their names as a study's `method`.
BASELINES: dict[str, type[Baseline]] = {
    "pos_emo": PosEmoClassifier,
    "zero_shot": ZeroShotClassifier,
}
