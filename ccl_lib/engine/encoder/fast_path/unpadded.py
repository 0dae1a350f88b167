"""A forward pass with no padding.

All of a batch's tokens lie in one [T, D] matrix, so the linear layers, which are nearly all of
the work, see real tokens only.
"""

import warnings
from typing import Any

import torch
from torch import Tensor

from ccl_lib.engine.encoder.fast_path.architectures import ARCHITECTURES, Layer, layers_of
from ccl_lib.engine.encoder.fast_path.attention import Layout, attend_on_cpu, attend_on_gpu
from ccl_lib.engine.encoder.fast_path.dropout import dropout
from ccl_lib.model import TransformerBody
from ccl_lib.support.batching import batches_by_length

# In bfloat16 a CPU compiles a kernel for each new matrix shape, so token counts are rounded up.
TOKEN_MULTIPLE = 32


class UnpaddedBody(TransformerBody):
    """`TransformerBody`, for the architectures in `ARCHITECTURES`.

    A post is its token ids [L], or what `lower_layers` made of them [L, D].
    """

    @staticmethod
    def fits(transformer: Any) -> bool:
        """Whether it is of a known architecture, and both paths read a trial batch alike."""
        config = transformer.config
        if (
            config.model_type not in ARCHITECTURES
            or getattr(config, "is_decoder", False)
            or getattr(config, "position_embedding_type", "absolute") != "absolute"
        ):
            return False
        posts, was_training = [torch.tensor([2, 4, 3]), torch.tensor([2, 3])], transformer.training
        try:
            with torch.no_grad(), torch.autocast(transformer.device.type, enabled=False):
                fast, plain = (
                    kind(transformer, "mean").eval()(posts)
                    for kind in (UnpaddedBody, TransformerBody)
                )
            torch.testing.assert_close(fast, plain, atol=1e-3, rtol=1e-3)
        except Exception as error:  # A change inside transformers can fail in any way.
            warnings.warn(
                f"this version of transformers builds {config.model_type} otherwise than the fast "
                f"path expects ({type(error).__name__}), so the plain, slower path is taken",
                stacklevel=2,
            )
            return False
        finally:
            transformer.train(was_training)
        return True

    def __init__(self, transformer: Any, pooling: str, trainable_layers: int | str = "all") -> None:
        super().__init__(transformer, pooling, trainable_layers)
        self.layers = layers_of(transformer)
        # With no trainable layer nothing is worth keeping halfway, so all layers count as upper.
        partly_frozen = isinstance(trainable_layers, int) and trainable_layers > 0
        self.lower_count = len(self.layers) - len(self.learning) if partly_frozen else 0

    def forward(self, posts: list[Tensor], also_at: int | None = None) -> Tensor:
        """[N, D]. With `also_at`, the output of so many layers is pooled too, and comes first."""
        if self.transformer.device.type != "cpu":
            return self._pooled(posts, also_at)
        count = len(posts)
        if torch.is_autocast_enabled("cpu"):
            posts = posts + _fillers(posts)
        [order] = batches_by_length(posts, len(posts))
        pooled = self._pooled([posts[row] for row in order], also_at)
        return pooled[torch.tensor(order).argsort()[:count]]

    def _pooled(self, posts: list[Tensor], also_at: int | None) -> Tensor:
        layout = Layout([len(post) for post in posts], self.transformer)
        if all(post.ndim == 1 for post in posts):
            x = self._lower(posts, layout)
        else:
            states = [post if post.ndim == 2 else self.lower_layers([post])[0] for post in posts]
            x = torch.cat(states).to(self.transformer.device)

        middle = None
        for depth, layer in enumerate(self.layers[self.lower_count :], self.lower_count):
            if depth == also_at:
                middle = layout.means(x) if self.pooling == "mean" else layout.first_tokens(x)
            only_cls = self.pooling == "cls" and layer is self.layers[-1]
            x = self._layer(layer, x, layout, only_cls)
        last = layout.means(x) if self.pooling == "mean" else x
        return last if middle is None else torch.cat([middle, last], dim=1)

    def lower_layers(self, posts: list[Tensor]) -> list[Tensor]:
        """Each post's [L, D] output of the frozen layers, which no training step can change."""
        lengths = [len(post) for post in posts]
        states = self._lower(posts, Layout(lengths, self.transformer))
        return list(states.float().cpu().split(lengths))

    def _lower(self, posts: list[Tensor], layout: Layout) -> Tensor:
        x = self._embed(posts)
        for layer in self.layers[: self.lower_count]:
            x = self._layer(layer, x, layout)
        return x

    def _embed(self, posts: list[Tensor]) -> Tensor:
        tables, device = self.transformer.embeddings, self.transformer.device
        padding = tables.position_embeddings.padding_idx
        if padding is None:
            positions = [torch.arange(len(post)) for post in posts]
        else:  # RoBERTa and MPNet count from the padding id, and skip a literal "<pad>".
            counted = [post != padding for post in posts]
            positions = [counts.cumsum(dim=0) * counts + padding for counts in counted]
        ids, places = torch.cat(posts + positions).to(device).chunk(2)  # one copy, so one wait
        x = tables.word_embeddings(ids)
        if hasattr(tables, "token_type_embeddings"):
            x = x + tables.token_type_embeddings.weight[0]
        x = x + tables.position_embeddings(places)
        return dropout(tables.LayerNorm(x), tables.dropout)

    def _layer(self, layer: Layer, x: Tensor, layout: Layout, only_cls: bool = False) -> Tensor:
        """One layer. With `only_cls`, other tokens give keys and values and go no further."""
        attend = attend_on_cpu if x.device.type == "cpu" else attend_on_gpu
        x, mixed = attend(layer, x, layout, only_cls)
        attended = dropout(layer.attention_out(mixed), layer.attention_out_dropout)
        x = layer.attention_norm(x + attended)
        fed = dropout(layer.down(layer.activation(layer.up(x))), layer.down_dropout)
        return layer.output_norm(x + fed)


def _fillers(posts: list[Tensor]) -> list[Tensor]:
    """Posts whose vectors nobody reads, which bring the token count to a round number."""
    missing = -sum(map(len, posts)) % TOKEN_MULTIPLE
    longest = max(posts, key=len)
    return [longest[: missing - start] for start in range(0, missing, len(longest))]
