"""Naming a mistake by what it does. We never read the answer's code, so any style will pass.

Each exercise has a version that can make known *slips* on request. An answer that gives the same
results as some slip, or some two together, is told of them.
"""

import traceback
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import torch

RIGHT = "✓ Right, on every case that we tried."
NOT_ATTEMPTED = "○ Not attempted."
DETACHED = (
    "The value is right, but it is detached: no gradient flows back from it, so nothing would "
    "learn. Look for .detach(), .item(), .numpy() or a new torch.tensor(...)."
)
PARTLY_DETACHED = (
    "The value is right, but its gradient is not. Some part of the sum is detached from its input."
)
FRACTION = "That is a fraction, and the book's scores are percentages. Multiply by 100."

Slips = Collection[str]


@dataclass(frozen=True)
class Exercise:
    version: Callable[..., Any]  # takes the slips to make, and then the answer's arguments
    cases: Callable[[], dict[str, tuple[Any, ...]]]  # made anew each time: an answer may spoil them
    slips: dict[str, str]  # what to tell someone who makes each
    traps: dict[str, str] = field(default_factory=dict)  # the likely cause of NaN in a case
    # A slip with no one result is known by a test of the answer's result and the right one.
    symptoms: dict[str, Callable[[Any, Any], bool]] = field(default_factory=dict)
    summary: Callable[[Any], Any] | None = None  # what to compare, if not the result itself
    tolerance: float = 1e-3


def first_of(slips: Slips, others: dict[str, Any], right: Any) -> Any:
    """What the first of `slips` that is among `others` leads to, or else the right thing."""
    return next((others[slip] for slip in slips if slip in others), right)


def diagnose(exercise: Exercise, answer: Callable[..., Any]) -> list[str]:
    """The lines of feedback for `answer`."""
    if not callable(answer):
        return ["✗ Hand over the function itself, with no brackets after its name."]
    # The reader's own random numbers and warnings should not change because they were checked.
    with torch.random.fork_rng(devices=[]), torch.enable_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.default_generator.manual_seed(0)
        results = _results(exercise, answer)
        if all(result is None for result in results.values()):
            return [f"{NOT_ATTEMPTED} The function returns nothing yet."]
        faults = _wrong_values(exercise, results) or _wrong_gradient(exercise, answer)
    return [f"✗ {fault}" for fault in faults] or [RIGHT]


def _results(exercise: Exercise, function: Callable[..., Any]) -> dict[str, Any]:
    """For each case: an array, None, or the exception that it raised."""
    results: dict[str, Any] = {}
    for case, arguments in exercise.cases().items():
        try:
            value = function(*arguments)
            if value is None or value is ...:
                results[case] = None
                continue
            value = value.detach().cpu().numpy() if torch.is_tensor(value) else value
            results[case] = np.asarray(value, dtype=float)
        except NotImplementedError:
            results[case] = None
        except Exception as error:
            results[case] = error
    return results


def _wrong_values(exercise: Exercise, results: dict[str, Any]) -> list[str]:
    right = _results(exercise, partial(exercise.version, ()))
    faults = {case: _unusable(exercise, case, results[case], right[case]) for case in results}
    usable = {case: results[case] for case, fault in faults.items() if not fault}
    first_fault = [fault for fault in faults.values() if fault][:1]
    summary = exercise.summary or np.asarray

    def differing(other: dict[str, Any]) -> list[str]:
        close = partial(np.allclose, rtol=1e-4, atol=exercise.tolerance)
        return [case for case in usable if not close(summary(usable[case]), summary(other[case]))]

    if not (wrong := differing(right)):
        return first_fault
    for slip, shows in exercise.symptoms.items():
        if all(shows(usable[case], right[case]) for case in wrong):
            return [exercise.slips[slip], *first_fault]
    for count in (1, 2):
        for slips in combinations(exercise.slips, count):
            if not differing(_results(exercise, partial(exercise.version, slips))):
                return [exercise.slips[slip] for slip in slips] + first_fault
    if not differing({case: value / 100 for case, value in right.items()}):
        return [FRACTION, *first_fault]
    gave, expected = (summary(values[wrong[0]]) for values in (usable, right))
    return [f"We know no name for this mistake. On {wrong[0]}, {_contrast(gave, expected)}."]


def _unusable(exercise: Exercise, case: str, result: Any, right: np.ndarray) -> str:
    """Why a result cannot even be compared, or "" if it can."""
    cause = exercise.traps.get(case, "")
    if result is None:
        return f"On {case}, it returns nothing. {cause}".strip()
    if isinstance(result, Exception):
        # The first frame is ours, and the second is the answer's.
        frames = traceback.extract_tb(result.__traceback__)[1:2]
        where = "".join(f" at `{frame.line}`" for frame in frames if frame.line)
        return f"On {case}, it raised {type(result).__name__}{where}: {result}"
    if result.shape != right.shape:
        wanted = f"shape {list(right.shape)}" if right.shape else "one number"
        return f"On {case}, it returns shape {list(result.shape)}. It should return {wanted}."
    if not np.isfinite(result).all():
        return f"On {case}, it gives NaN or infinity. {cause}".strip()
    return ""


def _contrast(gave: np.ndarray, expected: np.ndarray) -> str:
    if expected.ndim == 2:
        row = (gave != expected).any(axis=1).argmax()
        marked, wanted = (np.flatnonzero(table[row]).tolist() for table in (gave, expected))
        return f"row {row} marks {marked}, and should mark {wanted}"
    return f"it gives {gave.round(3)}, and should give {expected.round(3)}"


def _wrong_gradient(exercise: Exercise, answer: Callable[..., Any]) -> list[str]:
    for case in exercise.cases():
        right = _gradient(exercise, partial(exercise.version, ()), case)
        if right is None or not right.any():
            continue
        try:
            found = _gradient(exercise, answer, case)
        except RuntimeError as error:
            return [f"The value is right, but backward() fails: {error}"]
        if found is None:
            return [DETACHED]
        if not found.isfinite().all():
            return [f"On {case}, the gradient is NaN. Masking a NaN afterwards does not undo it."]
        if exercise.summary is None and not torch.allclose(found, right, atol=1e-3):
            return [PARTLY_DETACHED]
    return []


def _gradient(exercise: Exercise, function: Callable[..., Any], case: str) -> torch.Tensor | None:
    arguments = exercise.cases()[case]
    inputs = [one for one in arguments if getattr(one, "requires_grad", False)]
    if not inputs or not getattr(value := function(*arguments), "requires_grad", False):
        return None
    parts = torch.autograd.grad(value.flatten()[0], inputs, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])
