"""A briefly trained first model, for methods that learn from its mistakes."""

from dataclasses import replace

import torch
from torch import Tensor

from ccl_lib.engine.checkpoint import in_saved_shards
from ccl_lib.engine.decision import match_shares
from ccl_lib.engine.task import EncodedExamples, Task
from ccl_lib.engine.training import fingerprint, infer, train
from ccl_lib.methods.ce import CrossEntropy
from ccl_lib.support.folds import first_copies, stratified_splits

MAX_ERROR = 0.95  # in any one class


def first_stage_predictions(task: Task, epochs: int) -> Tensor:
    """A class for each training post, from a cross-entropy model stopped while it still errs.

    Args:
        task: the one that a method's `prepare` is given.
        epochs: how long that first model trains.
    """
    return _decided(task, _train_and_predict(task, epochs, task.train, task.train))


def cross_fitted_predictions(task: Task, epochs: int, folds: int) -> Tensor:
    """The same, but each fold of the posts is predicted by a model trained on the others."""
    posts, logits = task.train, torch.empty(len(task.train), task.classes)
    firsts, seed = first_copies(posts.texts, reposts=task.settings.tidy), task.settings.random_state
    for others, fold in stratified_splits(firsts, posts.labels.numpy(), folds, seed):
        seen, unseen = posts.subset(others.tolist()), posts.subset(fold.tolist())
        logits[fold] = _train_and_predict(task, epochs, seen, unseen)
    return _decided(task, logits)


def _train_and_predict(
    task: Task, epochs: int, training: EncodedExamples, posts: EncodedExamples
) -> Tensor:
    """The logits of `posts`."""
    method = CrossEntropy()
    first = replace(task, settings=replace(task.settings, epochs=epochs), train=training, dev=None)
    model, _ = train(method, first)
    return in_saved_shards(
        task.checkpoints,
        fingerprint(method, first),
        posts.inputs,
        lambda inputs: infer(model, inputs, task.encoder)[0],
    )


def _decided(task: Task, logits: Tensor) -> Tensor:
    labels, predictions = task.train.labels, logits.argmax(dim=1)
    # A brief training often ignores a rare class, and its mistakes then only repeat the labels.
    # Its ranking still tells the easy posts from the hard ones.
    if max(_errors(labels, predictions)) > MAX_ERROR:
        offsets = match_shares(logits.numpy(), labels.bincount().numpy())
        predictions = (logits + torch.from_numpy(offsets)).argmax(dim=1)
        task.fallbacks.append(
            "a first stage that predicts each class as often as it occurs, as it had missed one"
        )
    task.notes["first_stage_error_by_class"] = _errors(labels, predictions)
    return predictions


def _errors(labels: Tensor, predictions: Tensor) -> list[float]:
    return [(predictions[labels == one] != one).float().mean().item() for one in labels.unique()]
