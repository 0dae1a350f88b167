"""CATCH (Sheth et al. 2024): classify from one latent, and leave the target to another.

The objective is this book's repair of the published one; docs/library.md lists the changes.

Use it when you know whom each post targets, and want to study what a model keeps of that. Its
nearest relative is `ce_balanced`.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ccl_lib.engine.encoder import Encoder
from ccl_lib.engine.method import Losses
from ccl_lib.engine.task import Batch, Task
from ccl_lib.engine.training import infer, train
from ccl_lib.methods.ce_balanced import BalancedCrossEntropy
from ccl_lib.methods.parts.decoders import BagOfWordsDecoder, LanguageModelDecoder
from ccl_lib.methods.parts.latents import (
    CatchNetwork,
    Latents,
    categorical_kl,
    gaussian_kl,
    gaussian_sample,
    gumbel_sample,
)
from ccl_lib.support.arguments import Count, NotNegative, Positive, one_of

T5 = "google-t5/t5-small"
BAG_OF_WORDS = "bag_of_words"
MISSING = {"", "None", "nan", "<NA>"}  # how Python, NumPy and pandas print an empty cell
UNKNOWN = -100  # the target of a post that has none
UNNAMED_TARGETS = 8  # the size of the target latent when no targets are given
WARM_UP = 0.2  # the share of steps over which the KL terms come in


@dataclass
class CATCH(BalancedCrossEntropy):
    """With `trainable_layers` above 0, the encoder is first fine-tuned and then frozen.

    `epochs` and `learning_rate` are then the second stage's, and `encoder_...` the first's.
    """

    decoder: str = "auto"  # a bag of words on frozen features, else T5; or either by name
    vae_weight: NotNegative = 1.0  # mu_d
    causal_kl_weight: NotNegative = 0.05  # alpha_c
    target_kl_weight: NotNegative = 0.05  # alpha_t
    target_weight: NotNegative = 1.0  # alpha_t * alpha_tc
    gumbel_temperature: Positive = 1.0
    causal_size: Count = 760
    encoder_epochs: Count = 3
    encoder_learning_rate: Positive = 2e-5
    decoder_learning_rate: Positive = 1e-4  # for a pretrained decoder
    # The mean over tokens; or "sum" over each post's, as the slides have it
    reconstruction: Annotated[str, one_of("mean", "sum")] = "mean"
    # KL itself, or its "distance" from a learned number, as the authors' code has it
    kl_form: Annotated[str, one_of("plain", "distance")] = "plain"

    title: ClassVar[str] = "CATCH"
    defaults: ClassVar[dict[str, Any]] = {"epochs": 5, "learning_rate": 1e-3}
    network: ClassVar[type[nn.Module]] = CatchNetwork
    training_only: ClassVar[tuple[str, ...]] = ("decoder", "kl_goal")

    def full_title(self) -> str:
        return super().full_title() + ("" if self.vae_weight else ", no VAE loss")

    def columns(self) -> tuple[str, ...]:
        return ("targets",)

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        given = task.train.columns.get("targets", [None] * len(task.train))
        named = [None if str(one) in MISSING else str(one) for one in given]
        names = task.notes["targets"] = sorted({name for name in named if name})
        self.targets = torch.tensor([names.index(name) if name else UNKNOWN for name in named])
        if not names:
            task.fallbacks.append("no target loss, as no targets were given")

        self.body: Any = None
        if task.encoder.frozen:
            self.h = torch.stack(task.train.inputs)
        else:
            schedule = task.with_schedule(self.encoder_epochs, self.encoder_learning_rate)
            first, _ = train(BalancedCrossEntropy(), schedule)
            self.h = infer(first, task.train.inputs, task.encoder)[1]
            self.body = first.get_submodule("body").requires_grad_(False)
            if task.dev is not None:  # The body is now fixed, so dev too is read only once.
                dev_h = infer(first, task.dev.inputs, task.encoder)[1]
                task.dev = replace(task.dev, inputs=list(dev_h))
        batches = max(len(task.train) // task.settings.batch_size, 1)
        self.step, self.warm_up_steps = 0, WARM_UP * task.settings.epochs * batches

    def build_model(self, task: Task) -> nn.Module:
        targets = len(task.notes["targets"]) or UNNAMED_TARGETS
        model = CatchNetwork(self.body, self.h, self.causal_size, targets, task.classes)
        name = self.decoder
        if name == "auto":
            name = BAG_OF_WORDS if task.encoder.frozen else T5
        task.notes["decoder"] = name
        texts, size = task.train.texts, self.causal_size + targets
        if name == BAG_OF_WORDS:
            model.decoder = BagOfWordsDecoder(texts, size)
        else:
            length, rate = task.settings.max_length, self.decoder_learning_rate
            model.decoder = LanguageModelDecoder(name, texts, size, length, rate)
        if self.kl_form == "distance":
            model.kl_goal = nn.ParameterList([torch.rand(())])
        return model

    @classmethod
    def rebuild(
        cls, encoder: Encoder, extra_folders: list[str], weights: dict[str, Tensor], classes: int
    ) -> nn.Module:
        size, width = weights["to_mu.weight"].shape
        body = None if encoder.frozen else encoder.new_body()
        targets = len(weights["to_target.2.bias"])
        return CatchNetwork(body, torch.zeros(1, width), size, targets, classes)

    def loss(self, model: Any, batch: Batch) -> Losses:
        latents = model.split(self.h[batch.rows])
        causal = gaussian_sample(latents.mu, latents.log_sigma)
        target = self.draw_target(latents.log_pi)
        logits = model.head(causal).float()

        known = self.targets[batch.rows].to(logits.device)
        target_loss = F.nll_loss(latents.log_pi, known, reduction="sum")
        terms = {
            "reconstruction": model.decoder(torch.cat([causal, target], 1), batch.rows.tolist()),
            "causal_kl": gaussian_kl(latents.mu, latents.log_sigma),
            "target_kl": categorical_kl(latents.log_pi),
            "target_loss": target_loss / (known != UNKNOWN).sum().clamp(min=1),
        }
        reconstruction, causal_kl = terms["reconstruction"], terms["causal_kl"]
        if self.reconstruction == "sum":
            reconstruction = reconstruction * model.decoder.mean_length(batch.rows.tolist())
        if self.kl_form == "distance":
            causal_kl = (causal_kl - model.kl_goal[0]).abs()
        kl = self.causal_kl_weight * causal_kl + self.target_kl_weight * terms["target_kl"]
        kl_scale = min(self.step / self.warm_up_steps, 1)
        vae = reconstruction + kl_scale * kl + self.target_weight * terms["target_loss"]

        losses = self.hate_loss(logits, latents, batch)
        losses.total = losses.total + self.vae_weight * vae
        losses.extra = terms
        return losses

    def draw_target(self, log_pi: Tensor) -> Tensor:
        return gumbel_sample(log_pi, self.gumbel_temperature)

    def hate_loss(self, logits: Tensor, latents: Latents, batch: Batch) -> Losses:
        ce = self.cross_entropy(logits, batch)
        return Losses(total=ce, logits=logits, ce=ce)

    def after_step(self, model: nn.Module) -> None:
        self.step += 1

    def state_dict(self) -> dict[str, Any]:
        return {"step": self.step}


@torch.no_grad()
def latents_of(classifier: Any, texts: list[str]) -> Latents:
    """What a fitted CATCH classifier makes of each text. `notes_["targets"]` names pi's columns.

    Args:
        classifier: fitted with the method "catch" or "catch_ccl".
        texts: the posts.

    Example:
        >>> from ccl_lib import CCLClassifier
        >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
        >>> clf = CCLClassifier("catch", epochs=5).fit(texts, labels)
        >>> tuple(latents_of(clf, texts[:3]).mu.shape)
        (3, 760)
    """
    model, posts = classifier.model_.eval(), classifier.encoder_.prepare(classifier.as_read(texts))
    parts = [model.split(model.encode(posts[at : at + 64])) for at in range(0, len(posts), 64)]
    return Latents(*(torch.cat(part).cpu() for part in zip(*parts, strict=True)))


METHOD = CATCH
