import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone

from ccl_lib import CCLClassifier, load_corpus
from ccl_lib.analysis.metrics import macro_f1
from ccl_lib.corpora import load_tables
from ccl_lib.methods import find_method
from ccl_lib.methods.ce import CrossEntropy
from tests.conftest import LOOP_METHODS, method_case

# These defaults assume a pretrained encoder. A random one needs more cross-entropy, and a first
# stage long enough to predict both classes. CATCH's KL term is meant to stop it memorising.
FROM_SCRATCH = {
    "impcon": {"ce_weight": 0.95},
    "lahn": {"ce_weight": 0.9, "temperature": 0.3, "momentum": 0.9, "queue_size": 64},
    "cnc": {"temperature": 0.1, "first_stage_epochs": 5},
    "catch": {"encoder_epochs": 8, "causal_kl_weight": 0.005, "causal_size": 64},
    "catch_ccl": {"encoder_epochs": 8, "causal_kl_weight": 0.005, "causal_size": 64},
}


@pytest.mark.slow
@pytest.mark.parametrize("layers", [0, 1, "all"])
@pytest.mark.parametrize("method", LOOP_METHODS)
def test_every_method_learns_at_every_scale(tiny_bert, method, layers):
    # Random frozen features show little but the weekday, so that agrees in all three splits.
    splits = load_tables("practice", size=200, strength=0.95, test_strength=0.95).values()
    reviews, dev, unseen = ((list(one["text"]), list(one["label"])) for one in splits)
    encoder, options, columns = method_case(method, tiny_bert, reviews[0])
    # CATCH's head sees random features through noise, and is slow to fit them.
    epochs = 48 if method.startswith("catch") and layers == 0 else 12
    fitted = CCLClassifier(
        method, encoder, layers, epochs=epochs, batch_size=16, precision="float32"
    )
    fitted.set_params(learning_rate=3e-3, method_options=options | FROM_SCRATCH.get(method, {}))
    if layers == "all" and method in ("cnc", "lahn"):  # A whole random encoder is unstable there.
        fitted.set_params(learning_rate=1e-3)
    if layers == "all" and method == "cnc":  # A longer first stage would leave no mistakes.
        fitted.method_options["first_stage_epochs"] = 2
    if find_method(method).needs_all_layers and layers != "all":
        with pytest.raises(ValueError, match="needs trainable_layers='all'"):
            fitted.fit(*reviews, **columns)
        return
    fitted.fit(*reviews, dev=dev, **columns)
    assert fitted.score(*unseen) > 0.65  # On 80 texts, guessing passes this once in 400 runs.
    assert fitted.predict_proba(reviews[0]).sum(axis=1) == pytest.approx(1)
    wanted = {"ce_loss", "contrastive_loss", "train_error", "anchors_with_positive"}
    assert len(fitted.history_) == epochs and wanted <= set(fitted.history_[0])


@pytest.mark.parametrize("layers", [0, "all"])
def test_a_seed_fixes_the_result_and_leaves_the_callers_alone(tiny_bert, reviews, layers):
    def probabilities(seed):
        options = {"epochs": 2, "cap": "random", "augmentation": "dropout", "random_state": seed}
        fitted = CCLClassifier("ccl", tiny_bert, layers, **options).fit(*reviews)
        return fitted.predict_proba(reviews[0])

    before = torch.get_rng_state()
    cold = probabilities(0)
    assert torch.equal(torch.get_rng_state(), before)
    torch.manual_seed(123)
    assert np.array_equal(probabilities(0), cold)
    assert not np.array_equal(probabilities(1), cold)


@pytest.mark.parametrize(
    ("layers", "expected"), [(1, {"2"}), ("all", {"embeddings", "0", "1", "2"})]
)
def test_only_the_chosen_layers_change(tiny_bert, reviews, layers, expected):
    fitted = CCLClassifier("ce", tiny_bert, layers, epochs=1, device="cpu").fit(*reviews)
    before = fitted.encoder_.fixed_body.transformer.state_dict()
    after = fitted.model_.body.transformer.state_dict()
    changed = [name for name in before if not torch.equal(before[name], after[name])]
    assert {name.removeprefix("encoder.layer.").split(".")[0] for name in changed} == expected


def test_three_classes_with_string_labels(tiny_bert):
    texts = ["the soup was awful", "the hotel was great", "and then we went home"] * 20
    labels = ["bad", "good", "aside"] * 20
    fitted = CCLClassifier("ccl", encoder=tiny_bert, epochs=20, batch_size=12).fit(
        pd.Series(texts), labels
    )
    assert fitted.classes_.tolist() == ["aside", "bad", "good"]
    assert fitted.predict(texts).tolist() == labels


def test_the_best_epoch_on_dev_is_the_one_kept(tiny_bert, reviews):
    texts, labels = reviews
    flipped = [1 - label for label in labels]  # so that dev gets worse as training goes on
    fitted = CCLClassifier("ce", tiny_bert, epochs=8).fit(texts, labels, dev=(texts, flipped))
    scores = [epoch["dev_macro_f1"] for epoch in fitted.history_]
    assert fitted.best_epoch_ == 1 + np.argmax(scores) < 8
    assert macro_f1(flipped, fitted.predict(texts)) == max(scores)


def test_a_new_method_needs_only_the_hooks(tiny_bert, reviews):
    calls = []

    @dataclass
    class Watched(CrossEntropy):
        def prepare(self, task):
            calls.append(
                ("prepare", len(task.train), len(task.dev), task.train.column("groups")[:1])
            )

        def after_step(self, model):
            calls.append("step")

        def after_training(self, model, task):
            calls.append("done")

    CCLClassifier(Watched, tiny_bert, epochs=2).fit(*reviews, groups=["a"] * 120)
    assert calls == [("prepare", 108, 12, ["a"]), *["step"] * 6, "done"]
    with pytest.raises(ValueError, match="needs groups"):
        CCLClassifier(Watched, tiny_bert).fit(*reviews)


def test_it_clones_and_takes_a_dataset(tiny_bert):
    train = load_corpus("practice", size=40)["train"]
    fitted = clone(CCLClassifier("ccl", encoder=tiny_bert, k=None)).fit(
        train["text"], train["label"]
    )
    assert fitted.method_.k is None
    assert np.linalg.norm(fitted.transform(["", "word " * 900]), axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "texts", "labels", "message"),
    [
        ({}, "one text", [0], "must be a list"),
        ({}, [], [], "empty"),
        ({}, ["a", None], [0, 1], r"not strings; the first are at rows \[1\]"),
        ({}, ["a", "b"], [0], "2 texts but 1 labels"),
        ({}, ["a", "b"], [1, 1], "two classes"),
        ({}, ["a", "b"], [0.2, 0.9], "scores"),
        ({}, ["a", "b"], [0, "1"], "mix strings and numbers"),
        ({}, ["a", "b", "c"], [0, 0, 1], "single example"),
        ({"method": "cll"}, ["a", "b"], [0, 1], "choose from catch, catch_ccl, ccl"),
        ({"batch_size": 64}, ["a", "b"], [0, 1], "batch_size is for a network.*name a method"),
        ({"method": "ccl", "ce_weight": 25}, ["a", "b"], [0, 1], "from 0 to 1"),
        ({"method": "ccl", "trainable_layers": "top"}, ["a", "b"], [0, 1], "trainable_layers"),
        ({"method": "ccl", "trainable_layers": 4}, list("abcd"), [0, 0, 1, 1], "has 3 layers"),
        ({"device": "tpu"}, list("abcd"), [0, 0, 1, 1], "not available"),
    ],
)
def test_bad_input_is_named(tiny_bert, options, texts, labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        CCLClassifier(encoder=tiny_bert, **options).fit(texts, labels)


def test_import_loads_nothing_heavy_and_training_needs_no_data_packages(tiny_bert):
    script = f"""
import sys
import ccl_lib, ccl_lib.cli
assert not {{"torch", "pandas", "sklearn"}} & set(sys.modules)
from importlib.machinery import PathFinder
absent = "datasets pooch pandas pydantic matplotlib seaborn ray sentence_transformers".split()
assert not set(absent) & set(sys.modules)
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *where: None if name in absent else find(name, *where)
ccl_lib.CCLClassifier(encoder={tiny_bert!r}).fit(["good", "dull"] * 4, [1, 0] * 4)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
