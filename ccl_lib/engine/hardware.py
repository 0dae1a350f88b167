"""Choosing the device and the number format, and measuring what the machine can do."""

import os
import platform
import time
from collections.abc import Sequence
from typing import Any

import torch


def pick_device(requested: str = "auto") -> torch.device:
    """The device to train on: `$CCL_DEVICE` if it is set, else the machine's GPU, else the CPU.

    Args:
        requested: "auto" for that rule, or a device such as "cpu" or "cuda:1".
    """
    gpu = torch.accelerator.current_accelerator(check_available=True)
    usable = [gpu.type, "cpu"] if gpu else ["cpu"]
    origin = "device"
    if requested == "auto":
        origin, requested = "CCL_DEVICE", os.environ.get("CCL_DEVICE", "").strip().lower()
        if requested in ("", "auto"):
            return torch.device(usable[0])
    kind, colon, number = requested.partition(":")
    count = 1 if kind == "cpu" else torch.accelerator.device_count()
    if kind not in usable or (colon and number not in map(str, range(count))):
        raise ValueError(
            f"{origin} {requested!r} is not available here; found: {', '.join(usable)}"
        )
    return torch.device(requested)


def pick_precision(device: torch.device, requested: str = "auto") -> str:
    """The fastest format that the hardware has. An emulated one is slower than float32."""
    if requested != "auto":
        return requested
    if device.type == "cuda":
        generation, _ = torch.cuda.get_device_capability(device)
        # A T4 or V100 is generation 7: it has float16 units, but none for bfloat16.
        return "bfloat16" if generation >= 8 else "float16" if generation == 7 else "float32"
    if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        return "bfloat16"
    return "float32"


def autocast(device: torch.device, precision: str) -> torch.autocast:
    """Run matrix products in `precision`, while the weights stay in float32."""
    if precision in ("float32", "int8"):
        return torch.autocast(device.type, enabled=False)
    return torch.autocast(device.type, getattr(torch, precision))


def synchronise(device: torch.device) -> None:
    """Wait for queued work, so that a clock reads true."""
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def matmul_rate(
    device: torch.device,
    precision: str,
    repeats: int = 3,
    shapes: Sequence[tuple[int, int, int]] = (),
) -> float:
    """The best FLOP/s of a product [rows, inner] @ [inner, columns], by default a large one."""
    size = 2048 if device.type == "cpu" else 4096
    queued = 1 if device.type == "cpu" else 20  # or the wait for a GPU would be all that is timed
    rates = []
    for rows, inner, columns in shapes or [(size, size, size)]:
        left, right = (
            torch.full((height, inner), 0.01, device=device, dtype=getattr(torch, precision))
            for height in (rows, columns)
        )
        for _ in range(repeats + 1):
            start = time.perf_counter()
            for _ in range(queued):
                left @ right.T
            synchronise(device)
            rates.append(2 * queued * rows * inner * columns / (time.perf_counter() - start))
    return max(rates)


def describe(device: torch.device) -> dict[str, Any]:
    """The hardware, as run records and benchmarks name it."""
    return {
        "device": device.type,
        "cpu": torch.cpu.get_capabilities().get("cpu_name", platform.machine()),
        "threads": torch.get_num_threads(),
        "gpu": torch.cuda.get_device_name(device) if device.type == "cuda" else None,
    }
