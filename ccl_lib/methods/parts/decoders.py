"""CATCH's decoders. Each scores how well one vector a post, made of its latents, rebuilds it.

A decoder is given the training texts, and is then called with latents and their row numbers.
It returns the mean of -log Pr(token) over the tokens of those rows.
"""

from contextlib import AbstractContextManager, nullcontext

import torch
from sklearn.feature_extraction.text import CountVectorizer
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from ccl_lib.engine.encoder import pretrained
from ccl_lib.engine.encoder.tokens import of_like_length


class BagOfWordsDecoder(nn.Module):
    """One softmax over the commonest words. It ignores their order, and costs almost nothing."""

    def __init__(self, texts: list[str], latent_size: int, words: int = 2000) -> None:
        super().__init__()
        counter = CountVectorizer(max_features=words, token_pattern=r"\w+|[^\w\s]")
        self.counts = counter.fit_transform(texts).astype("float32")
        self.to_memory = nn.Linear(latent_size, 128)
        self.to_words = nn.Linear(128, self.counts.shape[1])
        # It starts at the words' frequencies, so whatever it gains comes from the latents.
        self.to_words.bias.data = torch.tensor(self.counts.sum(axis=0).A1).log()

    def forward(self, latents: Tensor, rows: list[int]) -> Tensor:
        counts = torch.from_numpy(self.counts[rows].toarray()).to(latents.device)
        log_probabilities = self.to_words(self.to_memory(latents)).float().log_softmax(dim=1)
        return -(counts * log_probabilities).sum() / counts.sum().clamp(min=1)

    def mean_length(self, rows: list[int]) -> float:
        return float(self.counts[rows].sum()) / len(rows)


class LanguageModelDecoder(nn.Module):
    """The decoder of a pretrained T5 or BART, which attends to one vector in place of a text."""

    def __init__(
        self, name: str, texts: list[str], latent_size: int, max_length: int, learning_rate: float
    ) -> None:
        super().__init__()
        self.own_learning_rate = learning_rate  # The optimiser looks for this.
        self.writer = pretrained.load_whole(name, "AutoModelForSeq2SeqLM")
        self.writer.base_model.encoder = None
        # Most of its words never occur in a corpus, so their vectors stay as they were learned.
        self.writer.get_input_embeddings().requires_grad_(False)
        self.writer.get_output_embeddings().requires_grad_(False)
        self.to_memory = nn.Linear(latent_size, self.writer.config.d_model)
        # From zero, since a random vector would wreck what the decoder knows of language.
        for weights in self.to_memory.parameters():
            nn.init.zeros_(weights)
        tokens = pretrained.load_tokenizer(name)(texts, truncation=True, max_length=max_length)
        self.posts = [torch.tensor(ids) for ids in tokens["input_ids"]]

    def forward(self, latents: Tensor, rows: list[int]) -> Tensor:
        memory, posts = self.to_memory(latents)[:, None], [self.posts[row] for row in rows]
        total = latents.new_zeros(())
        for group in of_like_length(posts):
            wanted = pad_sequence([posts[i] for i in group], batch_first=True, padding_value=-100)
            wanted = wanted.to(latents.device)
            # Shifted by one. Unshifted, the decoder could copy its input and ignore the latents.
            so_far = self.writer.prepare_decoder_input_ids_from_labels(wanted)
            with _no_float16(latents.device.type):
                logits = self.writer(
                    encoder_outputs=(memory[group].float(),),
                    decoder_input_ids=so_far,
                    use_cache=False,
                ).logits
            total = total + F.cross_entropy(logits.flatten(0, 1), wanted.flatten(), reduction="sum")
        return total / sum(map(len, posts))

    def mean_length(self, rows: list[int]) -> float:
        return sum(len(self.posts[row]) for row in rows) / len(rows)


def _no_float16(device: str) -> AbstractContextManager[object]:
    """T5's activations overflow in float16, so under that it runs in float32."""
    half = torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device) == torch.float16
    return torch.autocast(device, enabled=False) if half else nullcontext()
