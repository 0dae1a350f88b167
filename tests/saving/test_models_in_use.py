"""A saved model among threads, other users, other runs and other encoders."""

import io
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from safetensors import SafetensorError

from ccl_lib import CCLClassifier
from ccl_lib.cli import main
from ccl_lib.engine.encoder import pretrained
from ccl_lib.own_data import predict_file
from ccl_lib.support.storage import atomic_path, cache_dir, write_atomically
from tests.cli.test_train_and_predict import MODEL
from tests.conftest import save_tiny_encoder
from tests.saving.test_save_and_load import TEXTS, assert_round_trip


def test_threads_get_what_one_thread_gets_and_nothing_is_cached():
    model, texts = CCLClassifier.load(MODEL), ["great soup " * 200] * 8
    alone = model.predict_proba(texts)

    def same(turn):
        if turn % 2:
            return np.allclose(model.predict_proba(texts), alone, atol=1e-6)
        return model.count_truncated(texts) == 8

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(same, range(60)))
    assert not cache_dir().exists()


def test_a_loaded_model_does_not_change_with_its_files(tmp_path):
    model = CCLClassifier.load(shutil.copytree(MODEL, tmp_path / "model"))
    before, weights = model.predict_proba(TEXTS), tmp_path / "model/encoder/model.safetensors"
    with weights.open("r+b") as file:
        file.write(bytes(weights.stat().st_size))
    assert np.array_equal(model.predict_proba(TEXTS), before)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no umask")
def test_saved_files_follow_the_umask(tmp_path):
    earlier = os.umask(0o027)
    try:
        CCLClassifier.load(MODEL).save(tmp_path / "model")
    finally:
        os.umask(earlier)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("model/**/*.*")} == {0o640}


def test_an_output_that_appears_meanwhile_is_not_replaced(tmp_path, monkeypatch):
    model, save = CCLClassifier.load(MODEL), pretrained.save
    (tmp_path / "a.txt").write_text("soup")
    model.truncated = lambda texts: [] * (tmp_path / "b.csv").write_text("mine")
    with pytest.raises(FileExistsError, match="appeared"):
        predict_file(model, tmp_path / "a.txt", tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_text() == "mine"

    def another_run_ends_first(*arguments):
        shutil.copytree(MODEL, tmp_path / "model")
        save(*arguments)

    monkeypatch.setattr(pretrained, "save", another_run_ends_first)
    with pytest.raises(FileExistsError, match="already holds a model"):
        model.save(tmp_path / "model")


def test_a_full_disk_and_cut_weights_are_named(tiny_bert, tmp_path, monkeypatch):
    def full_disk(*_):
        raise SafetensorError("No space left on device")

    weights = shutil.copytree(tiny_bert, tmp_path / "encoder") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(OSError, match="damaged or cut short"):
        pretrained.load_transformer(str(weights.parent))
    monkeypatch.setattr("safetensors.torch.save_file", full_disk)
    with pytest.raises(OSError, match=r"could not be written .*No space"):
        CCLClassifier.load(MODEL).save(tmp_path / "model")


def test_half_an_emoji_is_named_with_its_row():
    with pytest.raises(ValueError, match=r"half of a character; .* rows \[1\]"):
        CCLClassifier.load(MODEL).predict(["fine", "so good \ud83d"])


def test_a_name_that_the_terminal_cannot_spell_is_no_failure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    Path("a.txt").write_text("soup")
    assert main(["predict", MODEL, "a.txt", "--out", "wyniki_ł.csv"]) == 0


@pytest.mark.parametrize("layers", [0, "all"])
@pytest.mark.parametrize("model_type", ["gpt2", "llama", "t5"])
def test_an_encoder_without_cls_reads_the_whole_text_and_is_saved(
    reviews, tmp_path, model_type, layers
):
    from transformers import AutoTokenizer, PreTrainedTokenizerFast

    sizes = {"t5": {"d_kv": 8, "d_ff": 32}, "llama": {"num_key_value_heads": 4}}
    folder = save_tiny_encoder(tmp_path / "encoder", model_type, **sizes.get(model_type, {}))
    words = AutoTokenizer.from_pretrained(MODEL + "/encoder").backend_tokenizer
    PreTrainedTokenizerFast(tokenizer_object=words, unk_token="[UNK]").save_pretrained(folder)
    fitted = CCLClassifier("ce", folder, layers, epochs=1).fit(*reviews)
    assert_round_trip(fitted, tmp_path / "model")
    first, second = fitted.transform(["the soup was great", "the soup was awful"])
    assert not np.allclose(first, second, atol=1e-3)


def test_the_next_writer_removes_a_killed_runs_drafts_and_no_others(tmp_path):
    script = """
import os, pathlib
from ccl_lib.saving.folder import replacing
from ccl_lib.support.storage import atomic_path
with atomic_path(pathlib.Path("a.csv")) as file, replacing(pathlib.Path("model")) as folder:
    file.write_text("rows"), (folder / "weights").write_text("numbers")
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert len(list(tmp_path.glob(".*.partial"))) == 2
    (tmp_path / ".mine.partial").write_text("mine")
    with atomic_path(tmp_path / "b.csv") as running:
        running.write_text("rows")
        write_atomically(tmp_path / "c.csv", b"rows")
    assert {path.name for path in tmp_path.iterdir()} == {".mine.partial", "b.csv", "c.csv"}
