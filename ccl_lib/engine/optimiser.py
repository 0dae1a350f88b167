"""One update of the published recipe: clip the gradient, take an AdamW step, lower the rate."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from ccl_lib.engine.settings import Settings


class Optimiser:
    """A part of the model that has an `own_learning_rate` starts from that rate instead."""

    def __init__(self, model: nn.Module, settings: Settings, steps: int, precision: str) -> None:
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        own_rates = {
            weight: rate
            for part in model.modules()
            if (rate := getattr(part, "own_learning_rate", None))
            for weight in part.parameters()
        }
        self.by_rate: dict[float, list[nn.Parameter]] = defaultdict(list)
        for weight in self.weights:
            self.by_rate[own_rates.get(weight, settings.learning_rate)].append(weight)
        self.steps = steps
        self.adam = torch.optim.AdamW(
            [{"params": weights} for weights in self.by_rate.values()],
            eps=settings.adam_epsilon,
            weight_decay=settings.weight_decay,
            fused=settings.tuned,
        )
        # Small gradients vanish in float16 unless the loss is scaled up first.
        device = self.weights[0].device
        self.scaler = torch.amp.GradScaler(device.type, enabled=precision == "float16")

    def update(self, loss: Tensor, step: int) -> None:
        for group, rate in zip(self.adam.param_groups, self.by_rate, strict=True):
            group["lr"] = rate * (1 - step / self.steps)
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.adam)
        self.clip(1.0)
        self.scaler.step(self.adam)
        self.scaler.update()
        self.adam.zero_grad()

    def clip(self, limit: float) -> None:
        nn.utils.clip_grad_norm_(self.weights, limit)

    def finish(self) -> None:
        """Undo whatever a subclass did to the model for the sake of speed."""

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self.adam.state_dict(), "scaler": self.scaler.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.adam.load_state_dict(state["adam"])
        self.scaler.load_state_dict(state["scaler"])
