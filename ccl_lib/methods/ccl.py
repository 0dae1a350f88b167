"""Causality-guided contrastive learning (Jiang 2025): SCL, with mistakes choosing the positives.

Use it to test the paper, while the model still makes many mistakes on its training set. Its nearest
relative is `scl`.
"""

from dataclasses import dataclass
from typing import ClassVar

from ccl_lib.methods.scl import SCL


@dataclass
class CCL(SCL):
    """A positive shares the anchor's label but got another prediction. The k least similar stay.

    Args:
        temperature, ce_weight, k, cap, augmentation: as for `CCLClassifier`.
        reduction: as for `contrastive_loss`.
    """

    # The gentlest corner of the paper's search. A stronger contrast can stall: see chapter 10.
    temperature: float = 0.5
    ce_weight: float = 0.75
    k: int | None = 5

    title: ClassVar[str] = "CCL"
    guided: ClassVar[bool] = True


METHOD = CCL
