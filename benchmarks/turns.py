"""Timing contenders in turn, each in a process of its own.

Taking turns at every step spreads a machine's slow moments evenly, and separate processes give
each contender its own peak memory.
"""

import multiprocessing
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch

from ccl_lib.engine.hardware import pick_device, synchronise

# A contender sets itself up, then calls its argument after each piece of work.
Contender = Callable[[Callable[[], None]], None]


@dataclass
class Timing:
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0


class Pace(NamedTuple):
    """`turns` are timed, after `warm_up` that are not. Each is so many `pieces` of work."""

    turns: int
    warm_up: int = 1
    pieces: int = 1


def take_turns(contenders: Mapping[str, Contender], pace: Pace) -> dict[str, Timing]:
    context = multiprocessing.get_context("spawn")
    pipes, processes = {}, []
    for name, contender in contenders.items():
        pipes[name], theirs = context.Pipe()
        given = contender, theirs, pace.pieces
        processes.append(context.Process(target=_play, args=given, daemon=True))
        processes[-1].start()
        theirs.close()

    timings, names = {name: Timing() for name in contenders}, list(contenders)
    for turn in range(pace.warm_up + pace.turns):
        first = turn % len(names)  # Nobody always follows the same rival.
        for name in names[first:] + names[:first]:
            if turn:  # All take their first turn, in which they set up, at once.
                pipes[name].send("go")
            seconds, timings[name].peak_bytes = pipes[name].recv()
            if turn >= pace.warm_up:
                timings[name].seconds.append(seconds)
    for pipe in pipes.values():
        pipe.send("stop")
    for process in processes:
        process.join()
    return timings


def _play(contender: Contender, pipe: Any, pieces: int) -> None:
    device = pick_device()
    started, done = time.perf_counter(), 0

    def end_piece() -> None:
        nonlocal started, done
        done += 1
        if done % pieces:
            return
        synchronise(device)
        pipe.send((time.perf_counter() - started, _peak_bytes(device)))
        if pipe.recv() == "stop":
            sys.exit()
        started = time.perf_counter()

    contender(end_piece)


def _peak_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    if sys.platform == "win32":
        return 0  # Windows has no `resource`, so its tables show no memory.
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
