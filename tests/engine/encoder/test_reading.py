"""What the encoder is given of a text: a prefix, a hypothesis, and its case."""

from unittest.mock import Mock

import pytest

from ccl_lib.engine.encoder import Encoder
from ccl_lib.engine.encoder.reading import uncase
from ccl_lib.engine.settings import Settings
from tests.conftest import save_tiny_encoder


def test_a_prefix_and_a_hypothesis_reach_the_encoder_and_its_cache(tmp_path):
    folder = save_tiny_encoder(tmp_path)

    def read(text, **settings):
        encoder = Encoder(Settings(folder, **settings))
        encoder.tokenizer.model_input_names = ["input_ids"]  # as in RoBERTa
        return encoder.tokenizer.decode(encoder.tokenise([text])[0]), encoder.cache_key([text])

    changes = [{}, {"prefix": "the "}, {"hypothesis": "was great"}]
    texts, keys = zip(*(read("soup", **change) for change in changes), strict=True)
    assert texts == ("[CLS] soup [SEP]", "[CLS] the soup [SEP]", "[CLS] soup [SEP] was great [SEP]")
    assert len(set(keys)) == 3
    assert read("soup " * 500, hypothesis="was great")[0].endswith("[SEP] was great [SEP]")


def test_uncased_hides_how_a_text_was_typed_from_the_encoder_and_its_cache(tiny_bert):
    typings = ["Great  soup, isn't it?", "great soup , isn ' t it ?", " GREAT\nsoup ,isn't it ?"]
    assert {uncase(text) for text in typings} == {typings[1]}
    assert uncase("नमस्ते, Café") == "नमस्ते , café"
    for uncased, different in ((True, 1), (False, 3)):
        encoder = Encoder(Settings(tiny_bert, uncased=uncased))
        assert len({encoder.cache_key([text]) for text in typings}) == different

        tokenizer = encoder.tokenizer = Mock(wraps=encoder.tokenizer, model_max_length=64)
        encoder.tokenise(typings)
        assert len(set(tokenizer.call_args.args[0])) == different


def test_a_hypothesis_is_refused_where_it_would_be_misread(tiny_bert):
    with pytest.raises(ValueError, match="segment ids"):
        Encoder(Settings(tiny_bert, hypothesis="was great")).tokenise(["soup"])
