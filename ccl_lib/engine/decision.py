"""From a network's logits to a decision, and how that is moved to suit a new domain."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

from ccl_lib.analysis.metrics import wilson_interval
from ccl_lib.support import inputs
from ccl_lib.support.arguments import require_share

TIE = 1e-4  # Closer logits are not told apart: copies of a text differ by their rounding.
MAX_SWEEPS = 20
MIN_FLAGGED = 20  # texts on which a precision may rest


@dataclass(frozen=True)
class DecisionRule:
    """The likeliest class wins, once `shift` is added to the logits."""

    log_prior: list[float]  # taken off, by Bayes' rule, for the "balanced" threshold
    offsets: list[float]  # found by `adapted`
    description: str = ""  # of the offsets

    @classmethod
    def at_threshold(cls, threshold: str, class_counts: ArrayLike) -> Self:
        zeros = [0.0] * np.size(class_counts)
        return cls(np.log(class_counts).tolist() if threshold == "balanced" else zeros, zeros)

    @property
    def shift(self) -> NDArray[np.float64]:
        return np.subtract(self.offsets, self.log_prior)

    def probabilities(self, logits: NDArray[Any]) -> NDArray[np.float64]:
        return special.softmax(logits + self.shift, axis=1)

    def adapted(self, logits: NDArray[Any], goal: "Shares | OperatingPoint") -> Self:
        """The rule that meets the goal on these logits. Earlier offsets are forgotten."""
        offsets, description = goal.fit(logits - self.log_prior)
        return replace(self, offsets=offsets.tolist(), description=description)


@dataclass
class Shares:
    """Predict each class as often as it occurs."""

    classes: list[Any]
    shares: NDArray[Any]
    source: str

    def fit(self, logits: NDArray[Any]) -> tuple[NDArray[np.float64], str]:
        offsets, rows = match_shares(logits, self.shares), len(logits)
        reached = np.bincount((logits + offsets).argmax(axis=1), minlength=len(self.classes))
        misses = np.abs(reached - rows * self.shares)
        listed = np.sort(np.argsort(-misses.round(), kind="stable")[:5])  # The worst are shown.
        counts = [
            f"{self.classes[one]!r} {reached[one]:,} ({reached[one] / rows:.1%})" for one in listed
        ]
        aims = [f"{self.shares[one]:.1%}" for one in listed]
        more = ", ..." if len(self.classes) > len(listed) else ""
        verdict = f"as often as {self.source}"
        if misses.max() > 1:
            verdict = (
                f"which misses the shares of {', '.join(aims)}{more}, as texts with equal scores "
                "cannot be parted"
            )
        return offsets, (
            f"a decision fitted to {rows:,} texts, among which it predicts {', '.join(counts)}"
            f"{more}, {verdict}. It assumes that the texts to come have these shares too"
        )


@dataclass
class OperatingPoint:
    """The most recall at a given precision, or else the most precision at a given recall."""

    name: Any
    number: int
    is_positive: NDArray[np.bool_]
    min_precision: float
    min_recall: float

    def fit(self, logits: NDArray[Any]) -> tuple[NDArray[np.float64], str]:
        margins = _margins(logits, self.number)
        flagged, cuts = (values[1:] for values in _cuts(margins))
        hits = self.is_positive[np.argsort(-margins)].cumsum()[flagged - 1]
        precision, recall = hits / flagged, hits / hits[-1]
        fine = np.flatnonzero((precision >= self.min_precision) & (recall >= self.min_recall))
        if not len(fine):
            at_recall = f" with a recall of {self.min_recall:g} or more" if self.min_recall else ""
            raise ValueError(
                f"no threshold gives {self.name!r} a precision of {self.min_precision:g}{at_recall}"
                f" on these texts: the most is {precision[recall >= self.min_recall].max():.3f}"
            )
        ranks = (precision, recall) if self.min_precision else (recall, precision)
        best_first = fine[np.lexsort([rank[fine] for rank in ranks])[::-1]]
        best = next((at for at in best_first if self.supports(hits[at], flagged[at])), None)
        if best is None:
            at = best_first[0]
            raise ValueError(
                f"a precision of {self.min_precision:g} for {self.name!r} rests on too few texts: "
                f"it is {_in_words(hits[at], flagged[at])}. It needs {MIN_FLAGGED} flagged, and an "
                f"interval above the {self.is_positive.mean():.0%} of a guess. Label more texts, "
                "or ask for less"
            )
        offsets = np.zeros(logits.shape[1])
        offsets[self.number] = -cuts[best]
        return offsets, (
            f"a decision fitted to {len(logits):,} labelled texts, on which {self.name!r} has a "
            f"precision of {_in_words(hits[best], flagged[best])} and a recall of "
            f"{_in_words(hits[best], hits[-1])}. They chose the threshold, so expect somewhat "
            "less on new texts"
        )

    def supports(self, hits: int, flagged: int) -> bool:
        """Among so many thresholds, luck alone gives some a high precision on a few texts."""
        by_guessing = self.is_positive.mean()
        if self.min_precision <= by_guessing:
            return True
        return bool(flagged >= MIN_FLAGGED and _wilson(hits, flagged)[1] > 100 * by_guessing)


def _wilson(hits: int, total: int) -> tuple[float, float, float]:
    return wilson_interval(np.arange(total) < hits)


def _in_words(hits: int, total: int) -> str:
    share, low, high = _wilson(hits, total)
    return f"{share:.1f}% ({hits:,} of {total:,}; 95% interval {low:.0f} to {high:.0f})"


def goal_of(
    classes: NDArray[Any],
    rows: int,
    labels: Any,
    shares: Any,
    min_precision: float | None,
    min_recall: float | None,
    positive: Any,
) -> Shares | OperatingPoint:
    """What the arguments of `adapt` ask for. Raises ValueError if they are unclear."""
    names = classes.tolist()
    least = {"min_precision": min_precision, "min_recall": min_recall}
    least = {name: value for name, value in least.items() if value is not None}
    if least and labels is None:
        raise ValueError(f"{min(least)} needs labels, to measure it on")
    if positive is not None and not least:
        raise ValueError("positive names the class for min_precision or min_recall: give one")
    if (labels is None) == (shares is None):
        raise ValueError(
            "adapting needs to know how common each class is: give either the texts' labels, or "
            f"their shares, such as shares={dict.fromkeys(names[:2], 0.5)}"
        )
    if labels is None:
        return Shares(names, inputs.as_shares(shares, names, rows), "was stated")

    numbers = np.array(inputs.class_numbers(inputs.as_labels(labels, rows), classes, "the sample"))
    if len(set(numbers)) < 2:
        raise ValueError("adapting with labels needs texts of two classes or more")
    if not least:
        return Shares(names, np.bincount(numbers, minlength=len(names)) / rows, "their labels do")
    for name, value in least.items():
        require_share(name, value)
    number = inputs.positive_class(positive, names)
    if number not in numbers:
        raise ValueError(f"none of these texts has the label {names[number]!r}")
    is_positive = numbers == number
    return OperatingPoint(names[number], number, is_positive, min_precision or 0, min_recall or 0)


def match_shares(logits: ArrayLike, shares: ArrayLike) -> NDArray[np.float64]:
    """An offset for each class, with which it wins its share of the rows, as nearly as ties allow.

    `logits` is [N, classes], and `shares` may be counts.
    """
    logits, shares = np.asarray(logits, dtype=float), np.asarray(shares, dtype=float)
    wanted = np.diff(np.round(len(logits) * shares.cumsum() / shares.sum()), prepend=0)
    offsets, present = np.zeros(len(wanted)), wanted > 0

    def met(number: int) -> bool:
        return bool(((logits + offsets).argmax(axis=1) == number).sum() == wanted[number])

    if all(map(met, range(len(wanted)))):
        return offsets
    if present.sum() > 2:  # Moving one class at a time would then be slow, and could stall.
        offsets[present] = _match_softly(logits[:, present], wanted[present])
    for _ in range(MAX_SWEEPS):
        before = offsets.copy()
        for number in np.argsort(wanted, kind="stable"):
            if not met(number):
                won, cuts = _cuts(_margins(logits + offsets, number))
                offsets[number] -= cuts[np.abs(won - wanted[number]).argmin()]
        if np.allclose(before, offsets):
            break
    return offsets


def _match_softly(logits: NDArray[Any], wanted: NDArray[Any]) -> NDArray[np.float64]:
    """Offsets with which the probabilities sum to `wanted`, as the softmax is made ever harder."""

    def loss(offsets: NDArray[Any], temperature: float) -> tuple[float, NDArray[Any]]:
        moved = logits + offsets
        top = moved.max(axis=1, keepdims=True)
        odds = np.exp(((moved - top) / temperature).clip(min=-30))  # Underflow is slow.
        total = odds.sum(axis=1, keepdims=True)
        value = (top + temperature * np.log(total)).sum() - wanted @ offsets
        return value, (odds / total).sum(axis=0) - wanted

    offsets, spread = -logits.mean(axis=0), logits.std(axis=0).mean() + TIE
    for temperature in spread * np.logspace(0, -4, 5):
        offsets = optimize.minimize(loss, offsets, (temperature,), "L-BFGS-B", jac=True).x
    return offsets - offsets.mean()


def _margins(logits: NDArray[Any], number: int) -> NDArray[Any]:
    """How far a class leads its best rival in each row."""
    return logits[:, number] - np.delete(logits, number, axis=1).max(axis=1)


def _cuts(margins: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each number of rows that a threshold can let through, from none to all, and the threshold."""
    falling = np.sort(margins)[::-1]
    edges = np.r_[falling[0] + 1, falling, falling[-1] - 1]
    counts = np.flatnonzero(-np.diff(edges) > TIE)
    return counts, (edges[counts] + edges[counts + 1]) / 2
