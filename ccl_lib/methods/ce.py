"""Plain empirical risk minimisation: cross-entropy and nothing else.

Use it as the baseline of any network. Its nearest relative is `ce_balanced`.
"""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor, nn
from torch.nn import functional as F

from ccl_lib.engine.method import Losses, Method
from ccl_lib.engine.task import Batch


@dataclass
class CrossEntropy(Method):
    """The method "ce". It has no options, and most other methods build on it."""

    title: ClassVar[str] = "CE"

    def loss(self, model: nn.Module, batch: Batch) -> Losses:
        logits, _ = model(batch.inputs)
        ce = self.cross_entropy(logits, batch)
        return Losses(total=ce, logits=logits, ce=ce)

    def cross_entropy(self, logits: Tensor, batch: Batch) -> Tensor:
        return F.cross_entropy(logits, batch.labels)


METHOD = CrossEntropy
