"""The exercises on the loss, the sampler, its cap, views, CCL's whole loss and LAHN's negatives."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ccl_lib.course.exercises.diagnosis import Exercise, Slips, first_of
from ccl_lib.loss import contrastive_loss
from ccl_lib.sampler import hard_positives, keep_lowest, similarities

LABELS = (0, 1, 0, 2, 1, 0, 0, 1, 0, 1, 0, 1)
PREDICTIONS = (0, 1, 1, 2, 0, 0, 2, 1, 0, 1, 1, 1)


def _random(*shape: int) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def _batch() -> tuple[Tensor, Tensor, Tensor]:
    """Vectors of very different lengths, so that a missing normalisation shows."""
    z = _random(12, 4) * torch.linspace(0.2, 1.4, 12)[:, None]
    return z, torch.tensor(LABELS), torch.tensor(PREDICTIONS)


def loss(slips: Slips, z: Tensor, positives: Tensor, temperature: float, k: int) -> Tensor:
    wrong_lengths = {
        "not normalised": 1,
        "normalised over dim 0": z.norm(dim=0),
        "one norm for all": z.norm(),
    }
    z = z / first_of(slips, wrong_lengths, z.norm(dim=1, keepdim=True))
    logits = z @ z.T
    if "fixed temperature" in slips:
        temperature = 0.3
    if "times temperature" in slips:
        logits = logits * temperature
    elif "no temperature" not in slips:
        logits = logits / temperature
    if "columns" in slips:
        positives = positives.T

    itself = torch.eye(len(z), dtype=torch.bool)
    denominator = logits.masked_fill(itself, 0.0 if "zeroed diagonal" in slips else -torch.inf)
    if "anchor in denominator" in slips:
        denominator = logits
    if "only negatives below" in slips:
        denominator = denominator.masked_fill(positives, -torch.inf)
    dim = 0 if "softmax over dim 0" in slips else 1
    terms = logits - denominator.logsumexp(dim=dim, keepdim=True)
    if "no log" in slips:
        terms = terms.exp()

    if "every positive" not in slips:
        positives = keep_lowest(terms.detach() * (-1 if "easiest" in slips else 1), positives, k)
    if "all pairs" in slips:
        return -terms[positives].sum() / positives.sum().clamp(min=1)

    losses = []
    for row, marked in zip(terms, positives, strict=True):
        if not marked.any():
            losses += [row[0] * 0] * ("empty anchors count" in slips)
        elif "log of the mean" in slips:
            losses.append(-row[marked].exp().mean().log())
        else:
            count = first_of(slips, {"sum of positives": 1, "divided by k": k}, marked.sum())
            losses.append(-row[marked].sum() / count)
    total = sum(losses, start=z.sum() * 0) * (-1 if "sign" in slips else 1)
    return total if "sum of anchors" in slips else total / max(len(losses), 1)


def loss_cases() -> dict[str, tuple[Any, ...]]:
    z, labels, predictions = _batch()
    z.requires_grad_()
    same_parity = (labels[:, None] % 2 == labels % 2).fill_diagonal_(False)
    return {
        "an ordinary batch": (z, same_parity, 0.3, 4),
        "a batch in which some anchors have no positive": (
            z,
            hard_positives(z, labels, predictions, k=3),
            0.5,
            2,
        ),
        "a batch with no positives at all": (z, torch.zeros(12, 12, dtype=torch.bool), 0.3, 2),
    }


def sampler(slips: Slips, labels: Tensor, predictions: Tensor) -> Tensor:
    if "predictions as labels" in slips:
        labels, predictions = predictions, labels
    by_label, by_prediction = labels[:, None] == labels, predictions[:, None] != predictions
    wrong = labels != predictions
    if "other label" in slips:
        by_label = ~by_label
    if "same prediction" in slips:
        by_prediction = ~by_prediction
    if "only mistakes" in slips:
        by_prediction = wrong.expand(len(labels), -1)
    if "no predictions" in slips:
        marked = by_label
    elif "no labels" in slips:
        marked = by_prediction
    else:
        marked = by_label | by_prediction if "or" in slips else by_label & by_prediction
    return marked.clone().fill_diagonal_(False)


def sampler_ignoring_diagonal(marked: Any) -> Any:
    """The loss ignores the diagonal, and so a slip is named whatever it left there."""
    return marked * (1 - torch.eye(len(marked)).numpy())


def _keep(slips: Slips, score: Tensor, allowed: Tensor, k: int) -> Tensor:
    k += "one too many" in slips
    if "wrong infinity" in slips:
        everyone = torch.ones_like(allowed)
        return keep_lowest(score.masked_fill(~allowed, -torch.inf), everyone, k) & allowed
    return keep_lowest(score, allowed, k)


def cap(slips: Slips, z: Tensor, candidates: Tensor, k: int) -> Tensor:
    score = z @ z.T if "not normalised" in slips else similarities(z, z)
    if "most similar" in slips:
        score = -score
    if "first k" in slips:
        score = torch.zeros_like(score)
    if "no cap" in slips:
        return candidates
    everyone = torch.ones_like(candidates)
    if "cap before filter" in slips:
        return keep_lowest(score, everyone, k) & candidates
    kept = _keep(slips, score, candidates, k)
    return kept | kept.T if "symmetric" in slips else kept


def cap_cases() -> dict[str, tuple[Any, ...]]:
    z, labels, predictions = _batch()
    return {
        f"a batch of 12 with k = {k}": (z, hard_positives(z, labels, predictions, None), k)
        for k in (2, 1, 3)
    }


def whole_loss(
    slips: Slips,
    logits: Tensor,
    h: Tensor,
    labels: Tensor,
    ce_weight: float,
    temperature: float,
    k: int,
) -> Tensor:
    predictions = logits.argmax(dim=1)
    positives = hard_positives(
        h,
        predictions if "swapped" in slips else labels,
        labels if "swapped" in slips or "labels as predictions" in slips else predictions,
        5 if "default k" in slips else k,
    )
    contrast = contrastive_loss(
        logits if "contrast on logits" in slips else h,
        positives,
        0.3 if "default temperature" in slips else temperature,
    )
    ce = F.cross_entropy(
        logits.softmax(dim=1) if "softmax twice" in slips else logits,
        predictions if "predictions as labels" in slips else labels,
    )
    if "lambda on the contrast" in slips:
        ce, contrast = contrast, ce
    if "no weights" in slips:
        return ce + contrast
    return ce_weight * ce + (1 if "no complement" in slips else 1 - ce_weight) * contrast


def whole_loss_cases() -> dict[str, tuple[Any, ...]]:
    h, labels, predictions = _batch()
    logits = 2 * F.one_hot(predictions) + 0.3 * _random(12, 3)
    tensors = logits.requires_grad_(), h.requires_grad_(), labels
    return {
        "a batch with lambda = 0.25": (*tensors, 0.25, 0.5, 2),
        "a batch with lambda = 0.9": (*tensors, 0.9, 0.1, 1),
    }


def view_positives(slips: Slips, h: Tensor, labels: Tensor, predictions: Tensor, k: int) -> Tensor:
    posts = len(labels)
    post = torch.arange(posts)
    post = post.repeat_interleave(2) if "interleaved" in slips else post.repeat(2)
    own = (post[:, None] == post).fill_diagonal_(False)
    k = first_of(slips, {"default k": 5, "view counts towards k": k - 1}, k)
    mined = hard_positives(h, labels[post], predictions[post], k)
    if "views are no anchors" in slips:
        mined[posts:] = False
    if "one direction" in slips:
        own = own.triu()
    return mined if "no own view" in slips else mined | own


def view_positives_cases() -> dict[str, tuple[Any, ...]]:
    _, labels, predictions = _batch()
    return {
        f"12 posts and their views, with k = {k}": (_random(24, 4), labels, predictions, k)
        for k in (2, 3)
    }


def negatives(
    slips: Slips,
    similarity: Tensor,
    labels: Tensor,
    queue_labels: Tensor,
    queue_probabilities: Tensor,
    k: int,
) -> Tensor:
    confusion = queue_probabilities[:, labels].T
    if "own class" in slips:
        confusion = queue_probabilities.gather(1, queue_labels[:, None]).T.expand_as(similarity)
    hardness = similarity + confusion if "added" in slips else similarity * confusion
    if "similarity alone" in slips:
        hardness = similarity
    if "probability alone" in slips:
        hardness = confusion
    if "predictions as labels" in slips:
        queue_labels = queue_probabilities.argmax(dim=1)
    allowed = (labels[:, None] != queue_labels) | ("any label" in slips)
    if "same label" in slips:
        allowed = ~allowed
    return _keep(slips, hardness if "easiest" in slips else -hardness, allowed, k)


def negatives_cases() -> dict[str, tuple[Any, ...]]:
    z, labels, _ = _batch()
    similarity, probabilities = similarities(z, _random(30, 4)), _random(30, 3).softmax(dim=1)
    mostly_one_label = (torch.arange(30) < 2).long()
    return {
        "a queue of 30": (similarity, labels, torch.arange(30) % 3, probabilities, 4),
        "a queue with too few negatives": (similarity, labels, mostly_one_label, probabilities, 3),
    }


def is_padded(marked: Any, right: Any) -> bool:
    return (marked >= right).all() and (marked.sum(axis=1) == right.sum(axis=1).max()).all()


NOT_NORMALISED = "The vectors are not normalised, so their lengths count as well as their angles."
RANKING_SLIPS = {
    "padded": "A row with fewer than k to choose from is filled up. It should stay short.",
    "one too many": "A row keeps k + 1. Ranks start at 0.",
    "wrong infinity": "Next to nothing is kept. Do the posts that you ruled out sort first, and "
    "use up the k places?",
}

EXERCISES = {
    "hardest positives": Exercise(
        loss,
        loss_cases,
        {
            "every positive": "Every positive still counts. Keep each anchor's k hardest.",
            "easiest": "You keep the easiest positives. The hard ones have the lowest log q.",
            "divided by k": "An anchor with fewer than k positives is still divided by k. Take "
            "the mean of those that it has.",
            "anchor in denominator": "The anchor is left in its own denominator. It is always "
            "its own nearest text, so it gets the largest softmax probability.",
            "zeroed diagonal": "The anchor's similarity to itself is set to 0, but exp(0) = 1 "
            "stays in the denominator. Set it to minus infinity.",
            "no temperature": "The temperature is missing. Divide the similarities by it.",
            "times temperature": "The similarities are multiplied by the temperature. Divide.",
            "fixed temperature": "The temperature is fixed at 0.3. Use the argument.",
            "all pairs": "You average over all pairs at once, so an anchor with many positives "
            "counts for more. Average within each anchor first.",
            "not normalised": NOT_NORMALISED,
            "normalised over dim 0": "Each column of z is scaled to length 1. A text is a row, so "
            "normalise over dim=1.",
            "one norm for all": "z.norm() is one number for the whole batch, so the rows keep "
            "their different lengths. Use z.norm(dim=1, keepdim=True).",
            "no log": "The log is missing, so you average the probabilities themselves. Use "
            "log_softmax.",
            "softmax over dim 0": "The softmax runs down the columns. Row i holds the "
            "probabilities of anchor i, so use dim=1.",
            "only negatives below": "The denominator holds only the negatives. It should hold "
            "every text but the anchor.",
            "columns": "Rows and columns are swapped. Row i marks the positives of anchor i, and "
            "the table need not be symmetric.",
            "sum of positives": "An anchor's terms are summed, so one with many positives counts "
            "for more. Take their mean.",
            "log of the mean": "You take the log of the mean probability, so one easy positive "
            "is enough. Take the mean of the logs.",
            "empty anchors count": "Anchors with no positive count as zeros in the mean. Leave "
            "them out.",
            "sum of anchors": "The anchors' losses are summed. Take their mean.",
            "sign": "The sign is wrong, so this would push the positives apart.",
        },
        traps={
            "an ordinary batch": "Is a masked -inf, or the log of a zero, multiplied by 0? Pick "
            "out the positives instead of multiplying by them.",
            "a batch in which some anchors have no positive": "Such an anchor divides 0 by 0. "
            "Leave it out before you divide.",
            "a batch with no positives at all": "The mean of nothing is NaN, and one NaN ruins "
            "every weight. Return 0.",
        },
    ),
    "sampler": Exercise(
        sampler,
        lambda: {"a batch of 12, with three classes": _batch()[1:]},
        {
            "predictions as labels": "The predictions are used as labels, and the labels as "
            "predictions. This pairs texts that share the shortcut.",
            "no predictions": "The predictions play no part, so these are SCL's positives.",
            "no labels": "The labels play no part, so texts of different classes are paired.",
            "same prediction": "These pairs have the same prediction. CCL wants different ones.",
            "other label": "These pairs have different labels. A positive shares the anchor's.",
            "or": "A pair needs only one of the two conditions here. It must meet both.",
            "only mistakes": "Only wrongly predicted texts are candidates here. But a mistake's "
            "candidates are the texts that were predicted rightly: compare with the anchor.",
        },
        summary=sampler_ignoring_diagonal,
    ),
    "cap": Exercise(
        cap,
        cap_cases,
        {
            "most similar": "You keep the most similar candidates. The hard ones are the least.",
            "not normalised": NOT_NORMALISED,
            "no cap": "Every candidate is kept. Keep at most k in a row.",
            "first k": "You keep the first k candidates, whatever their similarity.",
            "cap before filter": "You take the k least similar of all the texts, and then drop "
            "those that are no candidates. Rule them out first.",
            **RANKING_SLIPS,
            "symmetric": "The table is made symmetric, which lets a row exceed k. Each anchor "
            "chooses for itself.",
        },
        symptoms={"padded": is_padded},
    ),
    "whole loss": Exercise(
        whole_loss,
        whole_loss_cases,
        {
            "lambda on the contrast": "Lambda is on the wrong term. It weighs cross-entropy.",
            "no complement": "The contrast has weight 1. It should have 1 - lambda.",
            "no weights": "The two terms are simply added. Lambda plays no part.",
            "predictions as labels": "Cross-entropy is given the predictions as labels, so the "
            "model is praised for whatever it already says.",
            "labels as predictions": "The contrast is zero. If the sampler is given the labels "
            "as predictions, it finds no mistake.",
            "swapped": "The sampler gets the labels and the predictions in the wrong order.",
            "softmax twice": "F.cross_entropy takes logits. It applies the softmax itself.",
            "contrast on logits": "The contrast is computed on the logits. It belongs on h.",
            "default temperature": "The temperature is not passed on, so the default is used.",
            "default k": "k is not passed on, so the default cap is used.",
        },
    ),
    "view positives": Exercise(
        view_positives,
        view_positives_cases,
        {
            "no own view": "A post and its view are not paired. They share a prediction, so the "
            "sampler never finds that pair. Add it yourself.",
            "one direction": "A post has its view as a positive, but the view lacks its post.",
            "interleaved": "You take rows 0 and 1 for a post and its view. All the posts come "
            "first, so the view of row i is row N + i.",
            "views are no anchors": "Only the posts get mined positives. A view is an anchor too.",
            "view counts towards k": "Only k - 1 positives are mined. The view comes on top of k.",
            "default k": "k is not passed on, so the default cap is used.",
        },
        summary=sampler_ignoring_diagonal,
    ),
    "negatives": Exercise(
        negatives,
        negatives_cases,
        {
            "easiest": "You keep the lowest scores, which are the easiest negatives.",
            "any label": "Posts of the anchor's own label are allowed, and would be pushed away.",
            "same label": "Only posts of the anchor's label are chosen. Negatives have another.",
            "predictions as labels": "The queue's predictions are used as its labels. That rules "
            "out the very posts that the model confuses.",
            "similarity alone": "Only the similarity counts here. Multiply by the probability.",
            "probability alone": "Only the probability counts here. Multiply by the similarity.",
            "own class": "You use the probability of the queued post's own class. LAHN asks how "
            "much it is taken for the anchor's.",
            "added": "The similarity and the probability are added. LAHN multiplies them.",
            **RANKING_SLIPS,
        },
        symptoms={"padded": is_padded},
    ),
}
