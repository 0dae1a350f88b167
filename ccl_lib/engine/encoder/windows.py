"""Reading a text that is longer than the encoder's limit, one window of tokens at a time.

Such a post is its windows laid end to end. All but the last are `limit` tokens long, so
`post.split(limit)` gives them back. Its vector is the mean of theirs, weighted by length.
"""

import torch
from torch import Tensor, nn

from ccl_lib.engine.encoder.fast_path import Recomputed
from ccl_lib.model import TransformerBody


def in_windows(tokens: list[int], of_no_text: list[int], limit: int) -> list[int]:
    """Each window gets what stands round any text: special tokens, a prefix, a hypothesis."""
    if len(tokens) <= limit:
        return tokens
    start = _alike_at_start(tokens, of_no_text)
    end = len(tokens) - _alike_at_start(tokens[::-1], of_no_text[start:][::-1])
    opening, text, closing = tokens[:start], tokens[start:end], tokens[end:]
    if (room := limit - len(opening) - len(closing)) < 1:
        raise ValueError(f"a max_length of {limit} tokens leaves no room for the text itself")
    windows = (opening + text[at : at + room] + closing for at in range(0, len(text), room))
    return [token for window in windows for token in window]


def _alike_at_start(long: list[int], short: list[int]) -> int:
    return next((at for at, token in enumerate(short) if token != long[at]), len(short))


def windows_of(posts: list[Tensor], limit: int) -> list[Tensor]:
    return [window for post in posts for window in post.split(limit)]


def pool_windows(vectors: Tensor, posts: list[Tensor], limit: int) -> Tensor:
    """[N, D], from a vector for each of `windows_of(posts)`."""
    if len(vectors) == len(posts):
        return vectors
    shares = [len(window) / len(post) for post in posts for window in post.split(limit)]
    weighted = vectors * vectors.new_tensor(shares)[:, None]
    counts = [len(post.split(limit)) for post in posts]
    return torch.stack([part.sum(dim=0) for part in weighted.split(counts)])


class Windowed(nn.Module):
    """A body that reads posts of any length."""

    def __init__(self, body: TransformerBody | Recomputed, limit: int) -> None:
        super().__init__()
        self.body, self.limit = body, limit
        self.width: int = body.width

    @property
    def transformer(self) -> nn.Module:
        return self.body.transformer

    def forward(self, posts: list[Tensor]) -> Tensor:
        return pool_windows(self.body(windows_of(posts, self.limit)), posts, self.limit)
