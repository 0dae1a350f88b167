"""Tiny encoders with random weights, so that the unit tests need no network and little time."""

import re
from pathlib import Path

import pytest
import torch

from ccl_lib.corpora import load_tables
from ccl_lib.methods import find_method, method_names

# A logistic regression has no epochs and no steps.
LOOP_METHODS = [name for name in method_names() if find_method(name).uses_loop]
VOCABULARY_SIZE = 1200  # enough for the word table to take the sparse update


def tiny_config(model_type, **overrides):
    from transformers import AutoConfig

    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}
    feed_forward = {"hidden_dim" if model_type == "distilbert" else "intermediate_size": 64}
    # Weights ten times the usual size, or attention would be uniform and hide a wrong mask.
    rest = {"vocab_size": VOCABULARY_SIZE, "max_position_embeddings": 140, "initializer_range": 0.2}
    return AutoConfig.for_model(model_type, **sizes | feed_forward | rest | overrides)


def save_tiny_encoder(folder, model_type="bert", seed=0, kind="AutoModel", **overrides):
    import transformers
    from transformers import BertTokenizer

    texts = " ".join(load_tables("practice")["train"]["text"]).lower()
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(set(re.findall(r"\w+|\S", texts))),
    ]
    BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(seed)
    config = tiny_config(model_type, **overrides)
    getattr(transformers, kind).from_config(config).save_pretrained(folder)
    return str(folder)


def offline_options(method, encoder):
    small_catch = {"decoder": "bag_of_words", "causal_size": 16, "encoder_learning_rate": 3e-3}
    return {
        "sharedcon": {"embedder": encoder},
        "peace": {"sentiment_model": encoder},
        "catch": small_catch,
        "catch_ccl": small_catch,
    }.get(method, {})


def method_case(method, tiny_bert, texts):
    """The encoder, options and columns with which any method can run offline."""
    encoder = tiny_bert
    if method == "domain_adapted":
        encoder = Path(tiny_bert).with_name("tiny-masked")
        if not encoder.exists():
            save_tiny_encoder(encoder, kind="AutoModelForMaskedLM")
    last_word = [[0] * (len(text.split()) - 1) + [1] for text in texts]
    columns = {"rationales": last_word} if method == "hatexplain" else {}
    return str(encoder), offline_options(method, tiny_bert), columns


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("tiny-bert"))


@pytest.fixture(scope="session")
def reviews():
    """(texts, labels) of 120 harmless reviews."""
    train = load_tables("practice", size=120)["train"]
    return list(train["text"]), train["label"].tolist()


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    from ccl_lib.support.storage import data_dir

    monkeypatch.setenv("CCL_DATA_DIR", str(data_dir()))
    monkeypatch.setenv("CCL_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def shared_cache(private_cache, tmp_path_factory, monkeypatch):
    """As in the chapters: for tests that read the same public texts with a real encoder."""
    monkeypatch.setenv("CCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "shared-cache"))
