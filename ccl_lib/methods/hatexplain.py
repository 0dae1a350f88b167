"""HateXplain's classifier (Mathew et al. 2021): [CLS] is taught to attend to the rationale.

Use it when the words that justify each label are marked. Its nearest relative is `ce_balanced`.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from ccl_lib.engine.encoder import Encoder
from ccl_lib.engine.encoder.fast_path.architectures import layers_of
from ccl_lib.engine.encoder.tokens import read_tokens
from ccl_lib.engine.method import Losses
from ccl_lib.engine.settings import Settings
from ccl_lib.engine.task import Batch, Task
from ccl_lib.methods.ce_balanced import BalancedCrossEntropy
from ccl_lib.support.arguments import Count, NotNegative
from ccl_lib.support.inputs import as_marks


def wanted_attention(text: str, marks: Any, encoder: Encoder) -> Tensor | None:
    """Each word's mark is copied to its word pieces, and a softmax makes them sum to 1."""
    if (marks := as_marks(marks, text)) is None:
        return None
    words = encoder.as_tokenised(text.split())
    pieces = encoder.tokenizer(" ".join(words), truncation=True, max_length=encoder.token_limit)
    mark_at = [mark for word, mark in zip(words, marks, strict=True) for _ in f" {word}"]
    # A piece is placed by its last character. Special tokens have none, and no mark.
    spans = [pieces.token_to_chars(number) for number in range(len(pieces["input_ids"]))]
    return torch.tensor([mark_at[span.end] if span else 0.0 for span in spans]).softmax(0)


@dataclass
class HateXplain(BalancedCrossEntropy):
    attention_weight: NotNegative = 0.001  # gamma
    supervised_heads: Count = 6

    title: ClassVar[str] = "HateXplain"
    # It is the attention of [CLS] that is taught, so that is where the post must be read.
    defaults: ClassVar[dict[str, Any]] = {"pooling": "cls", "read_whole": False}
    needs_all_layers: ClassVar[bool] = True

    def validate(self, settings: Settings) -> None:
        super().validate(settings)
        if settings.prefix or settings.hypothesis or settings.uncased:
            raise ValueError("rationales mark words as given: drop prefix, hypothesis and uncased")

    def columns(self) -> tuple[str, ...]:
        return ("rationales",)

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        texts = task.train.texts
        pairs = zip(texts, task.train.column("rationales"), strict=True)
        self.wanted = [wanted_attention(text, marks, task.encoder) for text, marks in pairs]
        known = [one for one in self.wanted if one is not None]
        if not any(one.max() > one.min() for one in known):
            raise ValueError("this method needs rationales, and no training post has a marked word")
        if missing := len(texts) - len(known):
            task.fallbacks.append(f"cross-entropy alone for the {missing} posts with no rationale")
        # Marks were matched to singly spaced words, so training reads them that way too.
        self.posts = task.encoder.tokenise([" ".join(text.split()) for text in texts])
        self.pooling = task.encoder.pooling

    def loss(self, model: Any, batch: Batch) -> Losses:
        rows = batch.rows.tolist()
        posts = read_tokens(model.body.transformer, [self.posts[row] for row in rows])
        h = [post.states[0] if self.pooling == "cls" else post.states.mean(0) for post in posts]
        logits = model.head(torch.stack(h)).float()

        mismatches = []
        for row, post in zip(rows, posts, strict=True):
            if (wanted := self.wanted[row]) is not None:
                of_cls = post.attention[: self.supervised_heads, 0].clamp(min=1e-9)
                mismatches.append(-(wanted.to(of_cls) * of_cls.log()).sum())
        ce = self.cross_entropy(logits, batch)
        mismatch = torch.stack(mismatches).mean() if mismatches else ce.new_zeros(())
        total = ce + self.attention_weight * mismatch
        return Losses(total, logits, ce, extra={"attention_loss": mismatch})

    def build_model(self, task: Task) -> nn.Module:
        model: Any = super().build_model(task)
        # Dropout zeroes some attention weights, and the loss takes their logarithm.
        layers_of(model.body.transformer)[-1].attention_dropout.p = 0.0
        return model


METHOD = HateXplain
