"""The tuned path must compute what the plain path computes."""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from transformers import AutoModel

from ccl_lib import CCLClassifier, contrastive_loss, hard_positives
from ccl_lib.engine.encoder.fast_path import Recomputed, SparseRowOptimiser, UnpaddedBody
from ccl_lib.engine.encoder.fast_path.dropout import dropout
from ccl_lib.engine.encoder.fast_path.recompute import bytes_per_token, tokens_that_fit
from ccl_lib.engine.encoder.middle_layer import middle_and_last
from ccl_lib.engine.hardware import pick_device, pick_precision
from ccl_lib.engine.optimiser import Optimiser
from ccl_lib.engine.settings import Settings
from ccl_lib.model import Classifier, TransformerBody, pooler_head
from tests.conftest import VOCABULARY_SIZE, save_tiny_encoder, tiny_config

ARCHITECTURES = ["bert", "roberta", "xlm-roberta", "distilbert", "mpnet"]
DEVICES = ["cpu", pytest.param(pick_device().type, marks=pytest.mark.gpu, id="gpu")]
LENGTHS = [9, 2, 61, 17, 17, 128, 5, 33, 3, 40]
LABELS = torch.tensor([0, 1, 1, 0, 1, 0, 0, 1, 1, 0])
PREDICTIONS = torch.tensor([0, 1, 0, 1, 1, 0, 1, 0, 1, 0])


def random_posts(seed=0):
    rng = torch.Generator().manual_seed(seed)
    return [torch.randint(5, VOCABULARY_SIZE, (n,), generator=rng) for n in LENGTHS]


def model_of(kind, architecture="bert", pooling="mean", layers="all"):
    torch.manual_seed(0)
    transformer = AutoModel.from_config(tiny_config(architecture), attn_implementation="eager")
    body = kind(transformer, pooling, layers)
    return Classifier(body, pooler_head(body, 2))


def loss_of(model, posts):
    logits, h = model(posts)
    labels = LABELS.to(h.device)
    positives = hard_positives(h, labels, PREDICTIONS, k=None)
    return 0.25 * F.cross_entropy(logits, labels) + 0.75 * contrastive_loss(h, positives), h


def outcome(model, posts):
    model.zero_grad()
    loss, h = loss_of(model, posts)
    loss.backward()
    gradients = [weight.grad for weight in model.parameters() if weight.grad is not None]
    return h, loss, gradients


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("pooling", ["cls", "mean"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_middle_layer_equals_the_plain_paths(architecture, pooling, device):
    plain, tuned = (
        model_of(kind, architecture, pooling, 0).body.to(device).eval()
        for kind in (TransformerBody, UnpaddedBody)
    )
    plain, tuned = (middle_and_last(body, random_posts()) for body in (plain, tuned))
    torch.testing.assert_close(tuned, plain, atol=1e-4, rtol=1e-4)
    assert not torch.allclose(*tuned.chunk(2, dim=1), atol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("layers", ["all", 2])
@pytest.mark.parametrize("pooling", ["cls", "mean"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_features_loss_and_gradients_equal_the_plain_path(architecture, pooling, layers, device):
    plain, tuned = (
        model_of(kind, architecture, pooling, layers).to(device).eval()
        for kind in (TransformerBody, UnpaddedBody)
    )
    posts = random_posts()
    posts[0][3] = plain.body.transformer.config.pad_token_id  # a post may spell the pad token
    expected = outcome(plain, posts)
    torch.testing.assert_close(outcome(tuned, posts), expected, atol=2e-5, rtol=1e-4)
    with torch.no_grad():
        torch.testing.assert_close(tuned(posts)[1], expected[0], atol=2e-5, rtol=1e-4)
        cached = tuned.body.lower_layers(posts)
    if layers != "all":
        torch.testing.assert_close(outcome(tuned, cached), expected, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("pooling", ["cls", "mean"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_bfloat16_stays_close_to_float32(architecture, pooling):
    plain, tuned = (
        model_of(kind, architecture, pooling).eval() for kind in (TransformerBody, UnpaddedBody)
    )
    expected_h, _, expected = outcome(plain, random_posts())
    with torch.autocast("cpu", torch.bfloat16):
        loss, h = loss_of(tuned, random_posts())
    loss.backward()
    found = [weight.grad for weight in tuned.parameters() if weight.grad is not None]
    assert torch.cosine_similarity(h, expected_h).min() > 0.999
    assert (
        torch.cosine_similarity(*map(nn.utils.parameters_to_vector, (found, expected)), dim=0)
        > 0.99
    )


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_dropout_perturbs_as_much_as_on_the_plain_path(architecture):
    posts, spreads = random_posts()[:1] * 600, []
    for kind in (TransformerBody, UnpaddedBody):
        with torch.no_grad():
            spreads.append(model_of(kind, architecture).train()(posts)[1].var(dim=0).mean().item())
    assert spreads[1] == pytest.approx(spreads[0], rel=0.08)


def test_dropout_has_the_right_rate_and_follows_the_seed():
    module, ones = nn.Dropout(0.1), torch.ones(1000, 201)
    torch.manual_seed(0)
    first, second = dropout(ones, module), dropout(ones, module)
    assert (first == 0).float().mean().item() == pytest.approx(0.1, abs=0.003)
    assert first.mean().item() == pytest.approx(1, abs=0.004)
    assert not torch.equal(first, second)
    torch.manual_seed(0)
    assert torch.equal(dropout(ones, module), first)
    assert torch.equal(dropout(ones, module.eval()), ones)


@pytest.mark.parametrize("weight_decay", [0.0, 0.1])
@pytest.mark.parametrize("loss_scale", [1e-3, 1e3], ids=["unclipped", "clipped"])
def test_sparse_rows_give_the_dense_update(weight_decay, loss_scale):
    weights = []
    for kind, tuned in [(Optimiser, False), (SparseRowOptimiser, True)]:
        model = model_of(TransformerBody).double().eval()
        settings = Settings(
            learning_rate=1e-3, adam_epsilon=1e-5, weight_decay=weight_decay, tuned=tuned
        )
        optimiser = kind(model, settings, steps=4, precision="float32")
        assert model.body.transformer.embeddings.word_embeddings.sparse == tuned
        for step in range(4):
            optimiser.update(loss_scale * loss_of(model, random_posts(step))[0], step)
        optimiser.finish()
        assert not model.body.transformer.embeddings.word_embeddings.sparse
        weights.append(model.state_dict())
    torch.testing.assert_close(*weights, atol=1e-7, rtol=1e-6)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", [TransformerBody, UnpaddedBody])
def test_recomputing_keeps_the_gradients_and_saves_memory(kind, device):
    whole = model_of(kind).to(device).eval()
    pieces = copy.deepcopy(whole)
    pieces.body = Recomputed(pieces.body, tokens_per_pass=130)
    kept = []
    for model in (whole, pieces):
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda tensor, sizes=sizes: sizes.append(tensor.nbytes) or tensor, lambda tensor: tensor
        ):
            model(random_posts())
        kept.append(sum(sizes))
    assert kept[1] < kept[0] / 20
    torch.testing.assert_close(
        outcome(pieces, random_posts()), outcome(whole, random_posts()), atol=2e-5, rtol=1e-4
    )


@pytest.mark.parametrize("device", DEVICES)
def test_recomputing_replays_the_same_dropout(device, monkeypatch):
    model = model_of(UnpaddedBody).to(device)
    model.body = Recomputed(model.body, tokens_per_pass=130)
    torch.manual_seed(1)
    recomputed = outcome(model.train(), random_posts())
    monkeypatch.setattr(
        "ccl_lib.engine.encoder.fast_path.recompute.checkpoint", lambda run, *args, **_: run(*args)
    )
    torch.manual_seed(1)
    torch.testing.assert_close(outcome(model, random_posts()), recomputed)


def test_padding_counts_for_less_where_the_dense_layers_skip_it():
    posts = random_posts()  # 315 tokens, and 1,280 with padding
    plain, fast = (Recomputed(model_of(kind).body, 600) for kind in (TransformerBody, UnpaddedBody))
    assert [len(piece) for piece in plain.pieces_of(posts)] == [5, 4, 1]
    assert [len(piece) for piece in fast.pieces_of(posts)] == [10]


def test_piece_size_follows_the_memory():
    body = model_of(UnpaddedBody).body
    assert tokens_that_fit(body, 0) == 1
    assert tokens_that_fit(body, 2**30) * bytes_per_token(body) == pytest.approx(2**29, rel=0.01)


@pytest.mark.parametrize("layers", [0, 1, "all"])
def test_whole_fits_agree_when_dropout_is_off(tmp_path, reviews, layers):
    folder = save_tiny_encoder(tmp_path, hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    options = {"epochs": 2, "learning_rate": 1e-3, "precision": "float32", "device": "cpu"}
    found = [
        CCLClassifier("scl", folder, layers, **options, **path)
        .fit(*reviews)
        .predict_proba(reviews[0])
        for path in ({"tuned": False}, {}, {"tokens_per_pass": 100})
    ]
    assert found[1] == pytest.approx(found[0], abs=1e-3)
    assert found[2] == pytest.approx(found[0], abs=1e-3)


@pytest.mark.parametrize(
    ("architecture", "kind"), [("bert", UnpaddedBody), ("electra", TransformerBody)]
)
def test_an_unknown_architecture_takes_the_plain_path(tmp_path, reviews, architecture, kind):
    folder = save_tiny_encoder(tmp_path, architecture)
    fitted = CCLClassifier("ccl", folder, 1, epochs=1, device="cpu").fit(*reviews)
    assert type(fitted.encoder_.fixed_body) is kind
    assert kind in map(type, fitted.model_.modules())


@pytest.mark.parametrize(
    ("generation", "expected"), [(6, "float32"), (7, "float16"), (8, "bfloat16")]
)
def test_precision_follows_the_gpu(monkeypatch, generation, expected):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (generation, 0))
    assert pick_precision(torch.device("cuda")) == expected


@pytest.mark.parametrize(("has_it", "expected"), [(True, "bfloat16"), (False, "float32")])
def test_precision_follows_the_cpu(monkeypatch, has_it, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_it})
    assert pick_precision(torch.device("cpu")) == expected


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu("cuda"))])
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_learns_and_repeats(tiny_bert, reviews, precision, device):
    options = {"epochs": 4, "learning_rate": 3e-3, "precision": precision, "device": device}
    first, second = (CCLClassifier("ccl", tiny_bert, "all", **options).fit(*reviews) for _ in "12")
    assert first.history_[-1]["ce_loss"] < first.history_[0]["ce_loss"]
    if device == "cpu":
        assert first.history_ == second.history_
    else:  # CUDA adds gradients up in no fixed order.
        losses = [[epoch["ce_loss"] for epoch in one.history_] for one in (first, second)]
        assert losses[0] == pytest.approx(losses[1], abs=0.05)
