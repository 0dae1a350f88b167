"""Chapter 19's training and gradient caching, as it prints them, with a tiny encoder."""

import json

import pytest
import torch
from torch.nn import functional as F

from ccl_lib.course.embeddings import top_of
from tools.chapters import BOOK

CELLS = json.loads((BOOK / "19_search.ipynb").read_bytes())["cells"]
ROWS = torch.arange(12)


@pytest.fixture(params=["cpu", pytest.param("auto", marks=pytest.mark.gpu)])
def chapter(request, tiny_bert, reviews, monkeypatch):
    """Its functions, with each review's last words as the title of the whole."""
    monkeypatch.setenv("CCL_DEVICE", request.param)
    encoder, texts = top_of(tiny_bert, "all"), reviews[0]
    assert (encoder.device.type == "cpu") == (request.param == "cpu")
    names = {"torch": torch, "F": F, "encoder": encoder, "pairs": texts}
    names["queries"] = encoder.tokenise([" ".join(text.split()[-4:]) for text in texts])
    names["abstracts"] = encoder.tokenise(texts)
    for name in ("info_nce", "train", "accumulated", "cached"):
        [cell] = [cell for cell in CELLS if f"def {name}(" in "".join(cell["source"])]
        exec("".join(cell["source"]), names)
    return names


def gradient(model, backward, **options):
    model.zero_grad()
    torch.manual_seed(0)
    backward(model, ROWS, **options)
    parts = [one.grad.flatten() for one in model.parameters() if one.grad is not None]
    return torch.cat(parts).cpu()


def error(found, exact):
    return (found - exact).norm() / exact.norm()


def test_training_lowers_the_loss(chapter):
    before, after = (
        chapter["info_nce"](model.eval()(chapter["batch_of"](range(120)))).item()
        for model in (chapter["encoder"].new_body(), chapter["train"](chapter["info_nce"], 0))
    )
    assert after < before - 0.1


@pytest.mark.parametrize("size", [5, 24])
def test_caching_gives_the_whole_batchs_gradient(chapter, size):
    model = chapter["encoder"].new_body().eval()
    exact = gradient(model, chapter["whole"])
    assert error(gradient(model, chapter["cached"], size=size), exact) < 1e-4


def test_accumulation_gives_it_only_in_one_piece(chapter):
    model = chapter["encoder"].new_body().eval()
    exact = gradient(model, chapter["whole"])
    assert error(gradient(model, chapter["accumulated"], size=12), exact) < 1e-4
    assert error(gradient(model, chapter["accumulated"], size=4), exact) > 0.1


def test_caching_is_exact_with_dropout_too(chapter):
    def in_one_pass(model, rows):
        texts, h = chapter["batch_of"](rows), []
        for number, seed in enumerate(torch.randint(2**31, [3]).tolist()):
            torch.manual_seed(seed)
            h.append(model(texts[8 * number : 8 * number + 8]))
        chapter["info_nce"](torch.cat(h)).backward()

    model = chapter["encoder"].new_body().train()
    found = gradient(model, chapter["cached"], size=8)
    assert error(found, gradient(model, in_one_pass)) < 1e-4
    assert error(found, gradient(model.eval(), in_one_pass)) > 0.01, "dropout was not on"
