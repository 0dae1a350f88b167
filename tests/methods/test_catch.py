"""CATCH: its two latents, its decoders, and the objective that joins them."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.distributions import Categorical, Normal, kl_divergence

from ccl_lib import CCLClassifier
from ccl_lib.corpora import load_tables
from ccl_lib.methods.catch import T5, latents_of
from ccl_lib.methods.parts.decoders import BagOfWordsDecoder, LanguageModelDecoder
from ccl_lib.methods.parts.latents import (
    categorical_kl,
    gaussian_kl,
    gaussian_sample,
    gumbel_sample,
)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_both_kl_terms_agree_with_torch_distributions():
    mu, log_sigma, log_pi = torch.randn(7, 5), torch.randn(7, 5), torch.randn(7, 3).log_softmax(1)
    gaussian = kl_divergence(Normal(mu, log_sigma.exp()), Normal(0, 1)).sum(dim=1).mean()
    discrete = kl_divergence(Categorical(logits=log_pi), Categorical(torch.ones(7, 3))).mean()
    torch.testing.assert_close(gaussian_kl(mu, log_sigma), gaussian)
    torch.testing.assert_close(categorical_kl(log_pi), discrete)


def test_a_gaussian_sample_has_its_moments_and_passes_gradients():
    mu, log_sigma = torch.tensor(2.0, requires_grad=True), torch.tensor(-1.0, requires_grad=True)
    mean_square = gaussian_sample(mu.expand(50_000), log_sigma).square().mean()
    mean_square.backward()
    variance = np.exp(-2)
    found = [mean_square.item(), mu.grad.item(), log_sigma.grad.item()]
    assert found == pytest.approx([4 + variance, 4, 2 * variance], abs=0.02)


def test_gumbel_samples_fall_on_each_class_as_pi_says_and_harden_as_they_cool():
    pi = torch.tensor([0.6, 0.3, 0.1])
    cold, warm = (gumbel_sample(pi.log().expand(20_000, 3), heat) for heat in (0.05, 5))
    for draws in (cold, warm):
        torch.testing.assert_close(draws.argmax(1).bincount() / 20_000, pi, atol=0.015, rtol=0)
    assert cold.max(1).values.mean() > 0.95 and warm.max(1).values.mean() < 0.5


@pytest.mark.parametrize("name", ["bag of words", T5])
@pytest.mark.slow
def test_a_decoder_learns_to_need_the_right_latents(name):
    texts, rows, latents = ["soup", "train", "garden", "piano"], [0, 1, 2, 3], 5 * torch.eye(4)
    decoder = (
        LanguageModelDecoder(T5, texts, 4, 8, 1e-4) if name == T5 else BagOfWordsDecoder(texts, 4)
    )
    # Only the way in from the latents learns, so nothing else can bring the loss down.
    decoder.eval().requires_grad_(False)
    optimiser = torch.optim.Adam(decoder.to_memory.requires_grad_().parameters(), lr=0.02)
    before = decoder(latents, rows).item()
    for _ in range(15):
        optimiser.zero_grad()
        decoder(latents, rows).backward()
        optimiser.step()
    assert decoder(latents, rows) < before - 1
    assert decoder(latents, rows) < decoder(latents.roll(1, dims=0), rows) - 1


def test_the_latents_do_not_disturb_a_pretrained_decoder_until_it_has_learned():
    decoder = LanguageModelDecoder(T5, ["The soup was wonderful."], 4, 16, 1e-4).eval()
    assert decoder(10 * torch.randn(1, 4), [0]) == decoder(torch.zeros(1, 4), [0])


def test_t5_scores_a_post_alike_alone_and_in_a_padded_batch():
    decoder = LanguageModelDecoder(
        T5, ["soup", "a long wait for the night train"], 4, 16, 1e-4
    ).eval()
    decoder.to_memory.reset_parameters()  # Or the latents would count for nothing.
    latents, lengths = torch.randn(2, 4), [len(post) for post in decoder.posts]
    alone = [decoder(latents[[row]], [row]).item() for row in (0, 1)]
    assert decoder(latents, [0, 1]).item() == pytest.approx(
        np.average(alone, weights=lengths), 1e-4
    )


@pytest.fixture(scope="module")
def practice():
    """Reviews whose "target" is the weekday that they name."""
    tables = load_tables("practice", size=600, strength=0.5)
    return [tables[split].assign(target=tables[split]["shortcut"]) for split in ("train", "test")]


@pytest.mark.slow
def test_the_target_latent_beats_the_majority_and_the_reconstruction_falls(practice):
    train, test = practice
    some_unknown = train["target"].astype("string").mask(train.index % 3 == 0)
    fitted = CCLClassifier("catch").fit(train["text"], train["label"], targets=some_unknown)
    assert fitted.notes_["targets"] == sorted(set(train["target"].astype(str)))
    guessed = np.array(fitted.notes_["targets"])[latents_of(fitted, test["text"]).log_pi.argmax(1)]
    majority = test["target"].value_counts(normalize=True).max()
    assert np.mean(guessed == test["target"].astype(str)) > majority + 0.25
    assert fitted.history_[-1]["reconstruction"] < fitted.history_[0]["reconstruction"] - 0.02
    assert fitted.score(test["text"], test["label"]) > 0.7
    assert np.array_equal(fitted.predict_proba(test["text"]), fitted.predict_proba(test["text"]))


def test_the_total_is_the_repaired_objective_with_a_warm_up(tiny_bert, reviews):
    options = {"vae_weight": 0.5, "causal_kl_weight": 0.1, "target_kl_weight": 0.3}
    fitted = CCLClassifier("catch", tiny_bert, epochs=10, batch_size=60, method_options=options)
    steps = pd.DataFrame(fitted.fit(*reviews, dev=False, targets=["a", "b", None] * 40).steps_)
    warmth = np.minimum(np.arange(20) / 4, 1)
    kl = 0.1 * steps["causal_kl"] + 0.3 * steps["target_kl"]
    vae = steps["reconstruction"] + warmth * kl + steps["target_loss"]
    np.testing.assert_allclose(steps["loss"], steps["ce_loss"] + 0.5 * vae, rtol=1e-4)
    assert (steps["target_loss"] > 0).all()


def test_the_reconstruction_can_be_summed_over_a_posts_tokens(tiny_bert):
    texts, labels = ["the soup was awful", "the soup was very very good"] * 4, [0, 1] * 4
    options = {"reconstruction": "sum", "causal_kl_weight": 0, "target_kl_weight": 0}
    fitted = CCLClassifier("catch", tiny_bert, epochs=1, method_options=options)
    [step] = fitted.fit(texts, labels, dev=False).steps_
    assert step["loss"] == pytest.approx(step["ce_loss"] + 5 * step["reconstruction"])


def test_the_kl_term_can_be_its_distance_from_a_learned_number(tiny_bert, reviews, tmp_path):
    options = {"kl_form": "distance", "causal_kl_weight": 1, "target_kl_weight": 0}
    fitted = CCLClassifier("catch", tiny_bert, epochs=5, batch_size=120, method_options=options)
    steps = pd.DataFrame(fitted.fit(*reviews, dev=False).steps_)[1:]  # after the warm-up
    goal = steps["causal_kl"] - (steps["loss"] - steps["ce_loss"] - steps["reconstruction"])
    assert goal.iloc[-1] == pytest.approx(fitted.model_.kl_goal[0].item(), abs=1e-3)
    assert goal.is_monotonic_increasing and goal.iloc[-1] > goal.iloc[0] + 1e-3
    fitted.save(tmp_path / "model")
    loaded = CCLClassifier.load(tmp_path / "model")
    assert loaded.predict_proba(reviews[0]) == pytest.approx(fitted.predict_proba(reviews[0]))


def test_with_no_targets_there_is_no_target_loss_and_the_user_is_told(tiny_bert, reviews):
    fitted = CCLClassifier("catch", tiny_bert, epochs=1).fit(*reviews)
    assert fitted.history_[0]["target_loss"] == 0 and "no targets" in fitted.fallbacks_[0]


def test_the_hate_head_cannot_see_the_target_latent(tiny_bert, reviews):
    fitted = CCLClassifier("catch", tiny_bert, epochs=1).fit(*reviews)
    before = fitted.predict_proba(reviews[0])
    torch.nn.init.normal_(fitted.model_.to_target[0].weight)
    assert np.array_equal(fitted.predict_proba(reviews[0]), before)


def test_a_fine_tuned_encoder_is_the_controls_and_stays_so_under_t5(tiny_bert, reviews):
    few = [column[:8] for column in reviews]
    shared = {"encoder": tiny_bert, "trainable_layers": "all", "epochs": 1, "max_length": 8}
    control = CCLClassifier("ce_balanced", **shared).fit(*few, dev=False)
    catch = CCLClassifier("catch", method_options={"encoder_epochs": 1}, **shared)
    assert catch.fit(*few, dev=False).notes_["decoder"] == T5
    torch.testing.assert_close(catch.model_.body.state_dict(), control.model_.body.state_dict())


def test_a_pretrained_decoder_learns_at_a_rate_of_its_own(tiny_bert, reviews):
    options = {"decoder": T5, "decoder_learning_rate": 1e-5}
    catch = CCLClassifier("catch", tiny_bert, epochs=1, max_length=8, method_options=options)
    trained = catch.fit(*(column[:8] for column in reviews), dev=False).model_.decoder
    before = LanguageModelDecoder(T5, ["soup"], trained.to_memory.in_features, 8, 1e-4)
    pairs = zip(trained.parameters(), before.parameters(), strict=True)
    # Adam's first step moves a weight by its rate, at most.
    moved = max((now.cpu() - then).abs().max().item() for now, then in pairs)
    assert len(catch.steps_) == 1 and moved == pytest.approx(1e-5, rel=0.6)


def test_catch_with_ccl_adds_the_contrast_and_is_catch_without_it(tiny_bert, reviews):
    def fit(method, **options):
        return CCLClassifier(method, tiny_bert, epochs=1, **options).fit(*reviews)

    plain, idle, both = fit("catch"), fit("catch_ccl", ce_weight=1), fit("catch_ccl")
    expected = plain.predict_proba(reviews[0])
    np.testing.assert_allclose(idle.predict_proba(reviews[0]), expected, atol=1e-5)
    assert np.abs(both.predict_proba(reviews[0]) - expected).max() > 1e-3
    assert both.history_[0]["contrastive_loss"] > 0
