"""Doing one run: train, score once on each test set, and say exactly what was done."""

import math
import platform
import time
import warnings
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from sklearn.base import clone

from ccl_lib import __version__
from ccl_lib.analysis.metrics import macro_f1, score, share_flagged
from ccl_lib.analysis.representations import corpus_map, probes
from ccl_lib.baselines import Baseline
from ccl_lib.engine import hardware
from ccl_lib.engine.checkpoint import Store, in_saved_shards
from ccl_lib.engine.decision import match_shares
from ccl_lib.engine.encoder.suitability import ReadingWarning
from ccl_lib.engine.training import BEHAVIOUR_VERSION
from ccl_lib.studies.data import Columns, StudyData
from ccl_lib.studies.grid import Run
from ccl_lib.studies.records import FORMAT_VERSION, Record, pack, pack_scores
from ccl_lib.support.storage import digest

LABELLED_POSTS = 100  # of a test corpus's dev split, for adapting to it


class StopwatchStore:
    """A store that notes the time spent with each save, so that a resumed run counts it."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.earlier = float(store.read("seconds") or 0)
        self.started = time.monotonic()

    def seconds(self) -> float:
        return self.earlier + time.monotonic() - self.started

    def read(self, name: str) -> bytes | None:
        return self.store.read(name)

    def write(self, name: str, content: bytes) -> None:
        self.store.write(name, content)
        self.store.write("seconds", str(self.seconds()).encode())


def execute(run: Run, data: StudyData, store: Store, **overrides: Any) -> Record:
    """Work in progress goes to `store`. `overrides` are arguments that change no result."""
    timed = StopwatchStore(store)
    if isinstance(run.method, Baseline):
        fitted, training = _fit_baseline(run, data)
    else:
        fitted, training = _fit_method(run, data, timed, overrides)
        if run.study.files.keys() & data.tests.keys():
            fitted.encoder_.cache = False  # Nothing of a user's file is left behind.
    # Every run would give that warning for the same few test posts.
    with warnings.catch_warnings(action="ignore", category=ReadingWarning):
        results = _test(fitted, run, data, timed, training["log"])

    tested = {name: data.tests[name] for name in run.study.test}
    has_map = "maps" in run.study.extras_at(run.settings.random_state)
    extras: Record = {"map": _packed(corpus_map(fitted, tested))} if has_map else {}
    extras |= {"code": run.code} if run.code else {}
    packages = ("torch", "transformers", "scikit-learn", "numpy")
    return {
        "format_version": FORMAT_VERSION,
        "behaviour_version": BEHAVIOUR_VERSION,
        "study": run.study.name,
        "train": run.train,
        "method": run.method_name,
        "seed": run.settings.random_state,
        "options": asdict(run.method),
        **training,
        "data": data.provenance,
        "posts": {
            "train": len(data.train["text"]),
            "dev": len(data.dev["text"]),
            "test": {name: len(posts["text"]) for name, posts in data.tests.items()},
        },
        "versions": {"ccl_lib": __version__, "python": platform.python_version()}
        | {name: version(name) for name in packages},
        "seconds": round(timed.seconds(), 1),
        "resumed": timed.earlier > 0,
        "notes": fitted.notes_,
        **results,
        "split": "dev" if run.study.score_dev else "test",
        **extras,
    }


def _test(fitted: Any, run: Run, data: StudyData, store: Store, log: Any) -> Record:
    """For each test set: the metrics, and each post's packed prediction and logits."""
    metrics, predictions, logits = {}, {}, {}
    for name, posts in data.tests.items():
        probabilities = in_saved_shards(
            store,
            digest([log, posts["text"]]),  # The log tells one model from another.
            posts["text"],
            lambda texts: torch.from_numpy(fitted.predict_proba(texts)),
        ).numpy()
        scores = score(posts["label"], probabilities, posts["text"])
        if not isinstance(run.method, Baseline):
            scores |= _at_both_thresholds(fitted, posts["label"], probabilities)
        if run.study.probes and name != run.train and name in run.study.test:
            scores |= probes(fitted, home=data.tests.get(run.train, data.dev), away=posts)
        if name in data.to_adapt:
            sample, seed = data.to_adapt[name], run.settings.random_state
            scores |= _adapted(fitted, sample, posts["label"], probabilities, seed)
        metrics[name] = {key: None if math.isnan(at) else at for key, at in scores.items()}
        predictions[name] = pack(probabilities.argmax(axis=1))
        logits[name] = pack_scores(probabilities)
    return {"metrics": metrics, "predictions": predictions, "scores": logits}


def _at_both_thresholds(fitted: Any, labels: list[int], probabilities: Any) -> dict[str, float]:
    """The same ranking cut in two places, so that a moved threshold can be told from a gain."""
    counts = 1 if fitted.method_.balances_classes() else fitted.class_counts_
    usual = probabilities * counts if fitted.settings_.threshold == "balanced" else probabilities
    scores = {}
    for threshold, odds in (("usual", usual), ("balanced", usual / counts)):
        scores[f"macro_f1_{threshold}"] = macro_f1(labels, odds.argmax(axis=1))
        scores[f"flagged_{threshold}"] = share_flagged(odds.argmax(axis=1))
    return scores


def _adapted(
    fitted: Any, sample: Columns, labels: list[int], probabilities: Any, seed: int
) -> dict[str, float]:
    """`sample` is from the corpus's dev split; `labels` and `probabilities` from its test split."""
    logits, tested = (
        np.log(one.clip(min=1e-30)) for one in (fitted.predict_proba(sample["text"]), probabilities)
    )
    known, classes = np.array(sample["label"]), logits.shape[1]
    few = np.random.default_rng(seed).permutation(len(logits))[:LABELLED_POSTS]
    offsets = {
        "labelled": match_shares(logits[few], np.bincount(known[few], minlength=classes)),
        # The stated shares are the sample's true ones, as from a user who knows them exactly.
        "unlabelled": match_shares(logits, np.bincount(known, minlength=classes)),
        "equal_shares": match_shares(logits, np.ones(classes)),
    }
    return {
        f"macro_f1_{name}": macro_f1(labels, (tested + shift).argmax(axis=1))
        for name, shift in offsets.items()
    }


def _fit_method(
    run: Run, data: StudyData, store: Store, overrides: dict[str, Any]
) -> tuple[Any, Record]:
    classifier = run.classifier(**overrides)
    dev = ["text", "label", *{"groups"}.intersection(data.dev, run.columns())]
    fitted = classifier.fit(
        data.train["text"],
        data.train["label"],
        dev=tuple(data.dev[name] for name in dev),
        checkpoints=store,
        **{name: data.column(name) for name in run.columns()},
    )
    encoder = fitted.encoder_
    return fitted, {
        "settings": asdict(replace(fitted.settings_, encoder=run.settings.encoder))
        | {"pooling": encoder.pooling, "precision": encoder.precision},
        "encoder_revision": encoder.revision,
        "hardware": hardware.describe(encoder.device),
        "fallbacks": fitted.fallbacks_,
        "best_epoch": fitted.best_epoch_,
        "log": fitted.history_,
    }


def _fit_baseline(run: Run, data: StudyData) -> tuple[Any, Record]:
    """Recorded as a run of one epoch, so that every record reads the same way."""
    texts, labels = data.dev["text"], data.dev["label"]
    fitted = clone(run.method).fit(data.train["text"], data.train["label"], dev=(texts, labels))
    dev_score = macro_f1(labels, fitted.predict(texts)) if texts else None
    return fitted, {
        "settings": {"random_state": run.settings.random_state},
        "encoder_revision": None,
        "hardware": hardware.describe(hardware.pick_device(getattr(fitted, "device", "cpu"))),
        "fallbacks": [],
        "best_epoch": 1,
        "log": [{"epoch": 1, "dev_macro_f1": dev_score}],
    }


def _packed(found: dict[str, Any]) -> Record:
    """Positions go on a grid of 256 x 256, which is finer than a panel shows."""
    points = found.pop("points")
    on_grid = (255 * (points - points.min(axis=0)) / np.ptp(points, axis=0)).round()
    return found | {"x": pack(on_grid[:, 0]), "y": pack(on_grid[:, 1])}
