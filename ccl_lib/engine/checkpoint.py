"""Saving a run as it goes, so that a killed one ends with the result it would have had."""

import io
import os
import time
from collections.abc import Callable
from typing import Any, Protocol

import safetensors.torch
import torch
from torch import Tensor

from ccl_lib.engine.encoder.reading import shards

SECONDS_BETWEEN_SAVES = 240.0  # unless $CCL_CHECKPOINT_SECONDS says otherwise


class Store(Protocol):
    """Somewhere to keep bytes: a `SealedFolder`, or another machine."""

    def write(self, name: str, content: bytes) -> None: ...

    def read(self, name: str) -> bytes | None: ...


class Checkpoint:
    """The random generators, and `parts`: objects with `state_dict` and `load_state_dict`."""

    def __init__(self, store: Store | None, name: str, device: torch.device, **parts: Any) -> None:
        self.store = store
        self.name = f"{name}.checkpoint"
        self.parts = parts
        self.generators: list[tuple[Any, dict[str, Any]]] = [(torch, {})]
        if device.type != "cpu":  # By name, as "cuda:1" need not be the current GPU.
            self.generators.append((torch.get_device_module(device), {"device": device}))
        self.interval = float(os.environ.get("CCL_CHECKPOINT_SECONDS", SECONDS_BETWEEN_SAVES))
        self.saved_at = time.monotonic()

    def restore(self) -> None:
        if self.store is None or (content := self.store.read(self.name)) is None:
            return
        state = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
        for name, part in self.parts.items():
            part.load_state_dict(state[name])
        for (generator, where), saved in zip(self.generators, state["random"], strict=True):
            generator.set_rng_state(saved, **where)

    def save(self, only_if_due: bool = False) -> None:
        due = time.monotonic() - self.saved_at >= self.interval
        if self.store is None or (only_if_due and not due):
            return
        state = {name: part.state_dict() for name, part in self.parts.items()}
        state["random"] = [generator.get_rng_state(**where) for generator, where in self.generators]
        buffer = io.BytesIO()
        torch.save(state, buffer)
        self.store.write(self.name, buffer.getvalue())
        self.saved_at = time.monotonic()


def in_saved_shards(
    store: Store | None, name: str, posts: list[Any], compute: Callable[[list[Any]], Tensor]
) -> Tensor:
    """`compute(posts)`, kept a shard at a time: a long pass of predictions can be cut off too."""
    parts = []
    for number, shard in enumerate(shards(posts)):
        key = f"{name}.{number}"
        if store is not None and (content := store.read(key)) is not None:
            parts.append(safetensors.torch.load(content)["rows"])
            continue
        parts.append(compute(shard))
        if store is not None:
            store.write(key, safetensors.torch.save({"rows": parts[-1]}))
    return torch.cat(parts)
