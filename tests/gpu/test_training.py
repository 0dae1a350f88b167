"""Everything that trains, on a real GPU or on the simulated one."""

from functools import partial

import numpy as np
import pytest
import torch
from torch.nn import functional as F
from transformers import AutoModel

from benchmarks.contenders import Job, our_training
from benchmarks.launches import Launches, count_a_step
from ccl_lib import CCLClassifier
from ccl_lib.engine.encoder import Encoder
from ccl_lib.engine.encoder.fast_path import UnpaddedBody
from ccl_lib.engine.hardware import autocast, pick_device, pick_precision
from ccl_lib.engine.settings import Settings
from ccl_lib.methods import find_method, method_names
from tests.conftest import LOOP_METHODS, method_case, save_tiny_encoder, tiny_config

pytestmark = pytest.mark.gpu


def test_the_device_keeps_its_tensors_apart():
    there = torch.ones(3, device=pick_device())
    with pytest.raises(RuntimeError, match="device"):
        there + torch.ones(3)
    with pytest.raises(RuntimeError, match="device"):
        torch.ones(3)[there.long()]
    with pytest.raises(TypeError, match="numpy"):
        np.asarray(there)
    assert (there[torch.tensor([0, 1])] * torch.tensor(2)).cpu().numpy().tolist() == [2, 2]


@pytest.mark.parametrize("options", [{}, {"tuned": False}, {"tokens_per_pass": 8}], ids=str)
def test_a_new_body_trains_on_the_device(tiny_bert, options):
    encoder = Encoder(Settings(tiny_bert, 1, **options), progress=False)
    h = encoder.new_body()(encoder.prepare(["the soup was awful", "the soup"]))
    assert (h @ torch.ones(32, device=encoder.device)).requires_grad


CASES = [(name, 0) for name in method_names() if not find_method(name).needs_all_layers]
CASES += [(name, "all") for name in LOOP_METHODS] + [("ccl", 1), ("lahn", 1), ("catch", 1)]


@pytest.mark.parametrize(("method", "layers"), CASES)
def test_a_method_fits_predicts_saves_and_loads(tiny_bert, reviews, tmp_path, method, layers):
    texts, labels = reviews
    encoder, options, columns = method_case(method, tiny_bert, texts)
    schedule = {"epochs": 1, "batch_size": 48, "learning_rate": 3e-3}
    schedule = schedule if method in LOOP_METHODS else {}
    fitted = CCLClassifier(method, encoder, layers, method_options=options, **schedule)
    fitted.set_params(precision="float32").fit(texts, labels, **columns)
    assert fitted.encoder_.device.type != "cpu"
    if layers != 0:
        assert not any(weight.is_cpu for weight in fitted.model_.parameters())
    expected = fitted.predict_proba(texts[:8])
    assert len(fitted.transform(texts[:8])) == 8
    fitted.save(tmp_path / "model")
    for device in ("auto", "cpu"):
        loaded = CCLClassifier.load(tmp_path / "model", device=device)
        assert loaded.predict_proba(texts[:8]) == pytest.approx(expected, abs=1e-3)


def test_operations_and_waits_are_counted():
    there = torch.ones(4, device=pick_device())
    with Launches() as launches:
        (there.view(2, 2) * 2).sum().item()
        torch.ones(2).exp().to(there.device)
    assert (launches.operations, launches.waits) == (4, 2)
    with Launches():  # as some versions of transformers make their masks
        assert torch.tensor(1.0, device=there.device).item() == 1


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert", "mpnet"])
def test_the_fast_path_launches_and_waits_no_more(tmp_path, reviews, architecture, monkeypatch):
    # The plain path's optimiser launches far more, which would hide a slow encoder.
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda self: None)
    folder = save_tiny_encoder(tmp_path, architecture)
    job = Job(folder, "float32", reviews[0][:96], reviews[1][:96])
    fast, plain = (
        count_a_step(partial(our_training, job, "ccl", tuned=tuned)) for tuned in (True, False)
    )
    assert 0 < fast[0] <= plain[0] and 0 < fast[1] <= plain[1], (fast, plain)


@pytest.mark.parametrize("length", [9, 130])
@pytest.mark.parametrize(
    "precision", ["float32", pytest.param("auto", marks=pytest.mark.gpu("cuda"))]
)
def test_training_uses_fused_attention(length, precision, monkeypatch):
    device, calls, attend = pick_device(), [], F.scaled_dot_product_attention
    if device.type == "mps":
        pytest.skip("Apple's kernel has no dropout")

    def watched(*given):
        mixed = attend(*given)
        # Where torch falls back to many small operations, the last is a product or a view.
        calls.append((given[4], "Attention" in mixed.grad_fn.name()))
        return mixed

    monkeypatch.setattr(F, "scaled_dot_product_attention", watched)
    body = UnpaddedBody(AutoModel.from_config(tiny_config("bert")), "cls").to(device)
    with autocast(device, pick_precision(device, precision)):
        h = body([torch.randint(5, 99, (length,)), torch.tensor([2, 3])])
    h.sum().backward()
    assert calls == [(0.1, True)] * 3
