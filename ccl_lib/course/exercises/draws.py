"""The exercise on the Gumbel sample. Answers may draw their noise in any way, so we compare
the statistics of many draws, and never the draws themselves."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ccl_lib.course.exercises.diagnosis import Exercise, Slips, first_of

CASES = {f"many draws at T = {t} (each class's mean, then its spread)": t for t in (0.3, 2.0)}
NEGATIVE_LOG = (
    "Did you take the log of a negative number? log u needs its minus before the second log, and "
    "log_pi is a log already."
)
DRAWS = 40_000  # Enough that luck moves a statistic by a small part of the tolerance.


def gumbel(slips: Slips, log_pi: Tensor, temperature: float) -> Tensor:
    uniform = torch.rand_like(log_pi).clamp(min=1e-20)
    noises = {
        "no noise": torch.zeros_like(log_pi),
        "uniform noise": uniform,
        "gaussian noise": torch.randn_like(log_pi),
        "one log": -uniform.log(),
        "sign": (-uniform.log()).log(),
    }
    noise = first_of(slips, noises, -noises["sign"])
    scores = log_pi.exp() if "probabilities" in slips else log_pi
    temperatures = {"no temperature": 1, "times temperature": 1 / temperature}
    temperature = first_of(slips, temperatures, temperature)
    if "brackets" in slips:
        return (scores + noise / temperature).softmax(dim=1)
    soft = ((scores + noise) / temperature).softmax(dim=0 if "wrong axis" in slips else 1)
    return (soft == soft.amax(dim=1, keepdim=True)).float() if "hard" in slips else soft


def statistics(draws: np.ndarray) -> np.ndarray:
    return np.concatenate([draws.mean(axis=0), draws.std(axis=0)])


def cases() -> dict[str, tuple[Any, ...]]:
    log_pi = torch.tensor([0.7, 0.25, 0.05]).log().repeat(DRAWS, 1).requires_grad_()
    return {case: (log_pi, temperature) for case, temperature in CASES.items()}


EXERCISES = {
    "gumbel": Exercise(
        gumbel,
        cases,
        {
            "no noise": "Every draw is the same. Each class of each row needs its own noise.",
            "uniform noise": "The noise is uniform. Turn it into Gumbel noise: -log(-log u).",
            "gaussian noise": "The noise is Gaussian, so the classes win with the wrong odds.",
            "one log": "The noise is -log u. Gumbel noise takes the log twice.",
            "sign": "The noise has the wrong sign, so the rare class wins too seldom.",
            "probabilities": "The noise is added to the probabilities. Add it to their logs.",
            "no temperature": "The temperature is missing. Divide by it before the softmax.",
            "times temperature": "You multiply by the temperature, so cold draws come out soft.",
            "brackets": "Only the noise is divided by the temperature. Divide the whole sum.",
            "wrong axis": "The softmax runs down the batch. It should run along the classes.",
            "hard": "The draws are exactly one-hot. An argmax has no gradient: keep them soft.",
        },
        traps=dict.fromkeys(CASES, NEGATIVE_LOG),
        summary=statistics,
        tolerance=0.012,
    )
}
