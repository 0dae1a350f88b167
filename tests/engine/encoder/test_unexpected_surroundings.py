"""When transformers, the hub or the hardware is not as expected."""

import shutil
from unittest.mock import Mock

import pytest
import torch
from huggingface_hub import _CACHED_NO_EXIST
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, LocalEntryNotFoundError

from ccl_lib import CCLClassifier
from ccl_lib.engine.encoder import Encoder, pretrained
from ccl_lib.engine.encoder.fast_path import UnpaddedBody
from ccl_lib.engine.encoder.fast_path.architectures import ARCHITECTURES
from ccl_lib.engine.settings import Settings
from tests.conftest import VOCABULARY_SIZE


@pytest.mark.parametrize("change", [{"query": "attention.gone"}, {"query": "attention.self.key"}])
def test_the_fast_path_gives_way_if_a_layer_is_built_otherwise(tiny_bert, monkeypatch, change):
    texts = ["the soup was great", "awful"]
    fast = Encoder(Settings(tiny_bert, precision="float32"), cache=False)
    assert isinstance(fast.fixed_body, UnpaddedBody)
    stack, layer = ARCHITECTURES["bert"]
    monkeypatch.setitem(ARCHITECTURES, "bert", (stack, layer._replace(**change)))
    plain = Encoder(fast.settings, cache=False)
    with pytest.warns(UserWarning, match="plain, slower path"):
        torch.testing.assert_close(plain.features(texts), fast.features(texts), atol=1e-4, rtol=0)


def test_an_unreachable_hub_is_not_taken_for_a_missing_pooling_file(monkeypatch):
    def unreachable(*_, **__):
        raise LocalEntryNotFoundError("offline")

    monkeypatch.setattr(pretrained, "hf_hub_download", unreachable)
    monkeypatch.setattr(pretrained, "revision", lambda name: "0" * 40)
    with pytest.raises(OSError, match="connect once"):
        pretrained.optional_file("nobody/never-asked", "modules.json")
    monkeypatch.setattr(pretrained, "try_to_load_from_cache", lambda *_, **__: _CACHED_NO_EXIST)
    assert pretrained.optional_file("nobody/asked-before", "modules.json") is None


def test_a_mirrors_404_means_no_pooling_file_and_its_503_does_not(monkeypatch):
    def answer(name, *_, **__):
        response = Mock(status_code=int(name[-3:]), headers={})
        raise LocalEntryNotFoundError("no file") from HfHubHTTPError("no", response=response)

    monkeypatch.setattr(pretrained, "hf_hub_download", answer)
    monkeypatch.setattr(pretrained, "revision", lambda name: "0" * 40)
    assert pretrained.optional_file("nobody/answers-404", "modules.json") is None
    with pytest.raises(OSError, match="connect once"):
        pretrained.optional_file("nobody/answers-503", "modules.json")


def test_no_kernel_is_fetched_from_the_hub(tiny_bert, monkeypatch):
    from transformers import AutoModel

    real, asked = AutoModel.from_pretrained, {}

    def watched(**options):
        asked.update(options)
        return real(**options)

    monkeypatch.setattr(AutoModel, "from_pretrained", watched)
    pretrained.load_transformer(tiny_bert)
    assert asked["use_kernels"] is False


def hub_that_fails(monkeypatch, error, cause=None):
    error.__cause__ = cause
    monkeypatch.setattr(pretrained, "_unanswered", {})
    monkeypatch.setattr(pretrained, "hf_hub_download", hub := Mock(side_effect=error))
    return hub


def test_an_unreachable_hub_is_waited_for_once_a_minute(monkeypatch):
    hub = hub_that_fails(monkeypatch, LocalEntryNotFoundError("offline"))
    for seconds, asked in [(60, 1), (60, 1), (0, 2)]:
        monkeypatch.setattr(pretrained, "SECONDS_BEFORE_ASKING_AGAIN", seconds)
        with pytest.raises(OSError, match="Check the name and the connection"):
            pretrained.revision("nobody/far-away")
        assert hub.call_count == asked


def test_a_gated_model_is_named_so_and_asked_for_again_at_once(monkeypatch):
    refusal = GatedRepoError("no", response=Mock(status_code=403, headers={}))
    hub = hub_that_fails(monkeypatch, refusal)
    for asked in (1, 2):
        with pytest.raises(OSError, match="is gated: ask for access"):
            pretrained.revision("nobody/gated")
        assert hub.call_count == asked


def test_too_many_requests_are_named_so(monkeypatch):
    answer = HfHubHTTPError("no", response=Mock(status_code=429, headers={}))
    hub_that_fails(monkeypatch, LocalEntryNotFoundError("no file"), answer)
    with pytest.raises(OSError, match="too many requests"):
        pretrained.revision("nobody/busy")


def test_a_folder_may_start_with_a_tilde(tiny_bert, reviews, tmp_path, monkeypatch):
    shutil.copytree(tiny_bert, tmp_path / "encoder")
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    short, whole = (
        CCLClassifier(encoder=name).fit(*reviews).predict_proba(reviews[0])
        for name in ("~/encoder", tiny_bert)
    )
    assert short == pytest.approx(whole)


def add_one_token_too_many(tokenizer):
    tokenizer.add_tokens([f"ramen{n}" for n in range(VOCABULARY_SIZE + 1 - len(tokenizer))])
    return tokenizer


def test_a_tokenizer_with_a_token_too_many_is_refused(tiny_bert, reviews, tmp_path):
    shutil.copytree(tiny_bert, tmp_path / "encoder")
    tokenizer = add_one_token_too_many(pretrained.load_tokenizer(tiny_bert))
    tokenizer.save_pretrained(tmp_path / "encoder")
    with pytest.raises(ValueError, match="has 1,200 tokens, but its tokenizer has 1,201"):
        CCLClassifier(encoder=str(tmp_path / "encoder")).fit(*reviews)


def test_a_model_that_was_saved_with_such_a_tokenizer_still_opens(tiny_bert, reviews, tmp_path):
    fitted = CCLClassifier(encoder=tiny_bert).fit(*reviews)
    add_one_token_too_many(fitted.encoder_.tokenizer)
    fitted.save(tmp_path / "model")
    found = CCLClassifier.load(tmp_path / "model").predict_proba(reviews[0])
    assert found == pytest.approx(fitted.predict_proba(reviews[0]), abs=1e-3)
