import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from ccl_lib import CCLClassifier
from ccl_lib.engine import training
from ccl_lib.engine.encoder import Encoder
from ccl_lib.engine.settings import Settings
from ccl_lib.methods import find_method
from ccl_lib.support.storage import cache_dir, write_atomically
from tests.conftest import LOOP_METHODS, method_case, save_tiny_encoder

TEXTS = ["the soup was awful", "the hotel was great"]


def features(folder, texts=TEXTS):
    """The features, and whether the encoder had to be loaded for them."""
    encoder = Encoder(Settings(folder), progress=False, cache=True)
    return encoder.features(texts), "fixed_body" in vars(encoder)


def test_the_key_covers_all_that_changes_the_features(tmp_path):
    base = Settings(save_tiny_encoder(tmp_path / "encoder"), precision="float32")
    changes = [{}, {"pooling": "cls"}, {"max_length": 4}, {"precision": "bfloat16"}]
    keys = [Encoder(replace(base, **change)).cache_key(TEXTS) for change in changes]
    keys += [Encoder(base).cache_key(texts) for texts in (TEXTS[::-1], ["".join(TEXTS)])]
    assert Encoder(replace(base, random_state=1, epochs=2)).cache_key(TEXTS) == keys[0]
    save_tiny_encoder(tmp_path / "encoder", seed=1)  # new weights in the same folder
    keys.append(Encoder(base).cache_key(TEXTS))
    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize(
    "damage",
    [lambda old: b"", lambda old: old[:-9], lambda old: old[:-1] + bytes([old[-1] ^ 1])],
    ids=["emptied", "cut short", "one bit"],
)
def test_a_damaged_entry_is_rebuilt(tiny_bert, damage):
    expected, _ = features(tiny_bert)
    [entry] = (cache_dir() / "features").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    for must_compute in (True, False):
        found, computed = features(tiny_bert)
        assert torch.equal(found, expected) and computed == must_compute


def test_two_processes_share_an_entry():
    script = """
from ccl_lib.support.storage import SealedFolder, cache_dir
store = SealedFolder(cache_dir())
for turn in range(150):
    store.write("entry", bytes([turn]) * 200_000)
    assert len(store.read("entry")) == 200_000
"""
    writers = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert [path.name for path in cache_dir().iterdir()] == ["entry"]


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    write_atomically(tmp_path / "file", b"old")

    def full_disk(descriptor):
        raise OSError("no space left")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        write_atomically(tmp_path / "file", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}


@pytest.fixture
def steps(monkeypatch):
    """Counts training steps, and interrupts the one that `steps["stop_at"]` names."""
    counter, real_step = {"done": 0, "stop_at": None}, training.train_step

    def counted(*arguments):
        if counter["done"] == counter["stop_at"]:
            counter["stop_at"] = None
            raise KeyboardInterrupt
        counter["done"] += 1
        return real_step(*arguments)

    monkeypatch.setattr(training, "train_step", counted)
    monkeypatch.setenv("CCL_CHECKPOINT_SECONDS", "0")
    return counter


@pytest.mark.parametrize("device", ["cpu", pytest.param("auto", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("stop_at", [2, 3, 7], ids=["first stage", "between", "second epoch"])
@pytest.mark.parametrize("layers", [0, 1, "all"])
def test_a_resumed_fit_is_the_uninterrupted_one(
    tiny_bert, reviews, tmp_path, steps, layers, stop_at, device
):
    options = {"epochs": 3, "k": 1, "cap": "random", "augmentation": "dropout", "device": device}
    classifier = CCLClassifier("ccl_two_stage", tiny_bert, layers, learning_rate=1e-3, **options)
    expected = classifier.fit(*reviews).predict_proba(TEXTS)
    expected_log, total = classifier.history_, steps["done"]

    steps.update(done=0, stop_at=stop_at)
    with pytest.raises(KeyboardInterrupt):
        classifier.fit(*reviews, checkpoints=tmp_path / "work")
    classifier.fit(*reviews, checkpoints=tmp_path / "work")
    assert steps["done"] == total
    if classifier.encoder_.device.type == "cuda":  # It adds gradients up in no fixed order.
        assert classifier.predict_proba(TEXTS) == pytest.approx(expected, abs=0.02)
    else:
        assert classifier.history_ == expected_log
        assert np.array_equal(classifier.predict_proba(TEXTS), expected)


@pytest.mark.parametrize("method", LOOP_METHODS)
def test_every_method_resumes_with_all_its_state(tiny_bert, reviews, tmp_path, steps, method):
    own = {"lahn": {"queue_size": 64, "momentum": 0.5}, "groupdro": {"step_size": 1}}
    encoder, options, columns = method_case(method, tiny_bert, reviews[0])
    layers = "all" if find_method(method).needs_all_layers else 0
    classifier = CCLClassifier(method, encoder, layers, epochs=2, batch_size=32)
    classifier.set_params(method_options=own.get(method, options)).fit(*reviews, **columns)
    expected, expected_log = classifier.predict_proba(TEXTS), classifier.steps_

    steps.update(done=0, stop_at=steps["done"] - 2)
    with pytest.raises(KeyboardInterrupt):
        classifier.fit(*reviews, checkpoints=tmp_path / "work", **columns)
    assert classifier.fit(*reviews, checkpoints=tmp_path / "work", **columns).steps_ == expected_log
    assert np.array_equal(classifier.predict_proba(TEXTS), expected)


def test_another_run_does_not_take_over_a_checkpoint(tiny_bert, reviews, tmp_path, steps):
    texts, labels = reviews
    for options, some_labels in [({}, labels), ({"k": 2}, labels), ({}, labels[::-1])]:
        steps["done"] = 0
        CCLClassifier(encoder=tiny_bert, epochs=1, **{"method": "ccl"} | options).fit(
            texts, some_labels, checkpoints=tmp_path
        )
        assert steps["done"] == 3
