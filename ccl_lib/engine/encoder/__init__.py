"""From texts to what a model reads: token ids, or the cached features of a frozen encoder."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional as F

from ccl_lib.engine.encoder import pretrained
from ccl_lib.engine.encoder.declared import POOLINGS, declared_by, pooling_of, write_declared
from ccl_lib.engine.encoder.fast_path import Recomputed, UnpaddedBody
from ccl_lib.engine.encoder.int8 import quantised
from ccl_lib.engine.encoder.middle_layer import middle_and_last
from ccl_lib.engine.encoder.overflow import fits_float16
from ccl_lib.engine.encoder.reading import Reader, shards
from ccl_lib.engine.encoder.windows import Windowed, pool_windows, windows_of
from ccl_lib.engine.hardware import autocast, pick_device, pick_precision
from ccl_lib.engine.settings import Settings
from ccl_lib.model import TransformerBody
from ccl_lib.support import caching
from ccl_lib.support.arguments import require_choice
from ccl_lib.support.batching import batches_by_length
from ccl_lib.support.progress import progress_bar
from ccl_lib.support.storage import SealedFolder, cache_dir, digest

POSTS_PER_PASS = 64
TOKENS_PER_PASS = 8192  # Long texts go fewer at a time, so that they need no more memory.
SHORT_LIMIT = 256  # Up to this many tokens a text, a laptop can train on a whole batch at once.
LOWER_LAYER_BYTES = 2**30  # the most memory spent on keeping the frozen layers' output

_remembered: ContextVar[dict[tuple[str, str], Tensor] | None] = ContextVar("features", default=None)


@contextmanager
def remembering_features() -> Iterator[None]:
    """Within this block a text is encoded once, in whatever subsets it is met, such as folds."""
    token = _remembered.set({})
    try:
        yield
    finally:
        _remembered.reset(token)


class Encoder(Reader):
    """A pretrained encoder as one run uses it. Weights load only when something needs them.

    Args:
        settings: which encoder it is, and how it reads a text.
        progress: show progress bars.
        cache: whether frozen features are kept on disk. "auto" keeps those of public corpora.

    Example:
        >>> Encoder(Settings()).features(["A lovely meal."]).shape
        torch.Size([1, 384])
    """

    second: "Encoder | None" = None

    def __init__(
        self, settings: Settings, progress: bool = True, cache: bool | str = "auto"
    ) -> None:
        super().__init__(settings)
        require_choice("cache", cache, "auto", True, False)
        self.progress = progress
        self.cache = cache
        self.revision = pretrained.revision(self.name)
        self.device = pick_device("cpu" if settings.precision == "int8" else settings.device)
        self.precision = pick_precision(self.device, settings.precision)
        chose_float16 = settings.precision == "auto" and self.precision == "float16"
        if chose_float16 and not fits_float16(self.name, self.revision):
            self.precision = "float32"
        self.frozen = settings.trainable_layers == 0
        # The quick scale's network is so small that converting numbers would only slow it.
        self.training_precision = "float32" if self.frozen else self.precision
        self.pooling = pooling_of(settings)
        if settings.second_encoder:
            self.second = Encoder(_second_settings(settings), progress, cache)

    @cached_property
    def fixed_body(self) -> TransformerBody:
        """A copy that never trains."""
        with torch.random.fork_rng(devices=[]):  # A cache miss must not shift a run's seed.
            return self._body().eval()

    def new_body(self) -> TransformerBody | Recomputed | Windowed:
        """A fresh copy to train, on the device. It splits a batch that would not fit in memory."""
        tokens, whole = self.settings.tokens_per_pass, self.settings.read_whole
        may_be_long = whole or self.token_limit > SHORT_LIMIT
        if tokens is None and self.device.type != "cuda" and may_be_long:
            tokens = TOKENS_PER_PASS  # Only a CUDA device says how much memory it has.
        body = Recomputed.if_needed(self._body(), self.device, tokens)
        return Windowed(body, self.token_limit) if whole else body

    def save_reading(self, folder: Path) -> None:
        """Write, beside its weights, the tokenizer and how this run reads a text."""
        self.tokenizer.save_pretrained(folder)
        write_declared(folder, self.settings, self.pooling)

    def autocast(self) -> torch.autocast:
        """The number format for running the model that is being trained."""
        return autocast(self.device, self.training_precision)

    def prepare(self, texts: Sequence[str]) -> list[Tensor]:
        """One tensor a text, with all the work done that training would only repeat."""
        if self.frozen:
            return list(self.features(texts))
        posts = self.tokenise(texts)
        if self.settings.trainable_layers == "all" or not self.settings.tuned:
            return posts
        body = self.fixed_body
        if not isinstance(body, UnpaddedBody):
            return posts
        if 4 * body.width * sum(map(len, posts)) > LOWER_LAYER_BYTES:
            return posts
        windows = windows_of(posts, self.token_limit)
        batches = progress_bar(self.progress, iterable=by_length(windows), desc="lower layers")
        with torch.no_grad(), autocast(self.device, self.precision):
            for rows in batches:
                states = body.lower_layers([windows[row] for row in rows])
                for row, state in zip(rows, states, strict=True):
                    windows[row] = self._finite(state)
        return list(torch.cat(windows).split([len(post) for post in posts]))

    def truncated(self, texts: Sequence[str]) -> list[int]:
        """The positions of the texts that are read in part."""
        if self.settings.read_whole:
            return []
        return sorted(
            {*self.too_long(texts), *(self.second.too_long(texts) if self.second else ())}
        )

    def count_truncated(self, texts: Sequence[str]) -> int:
        return len(self.truncated(texts))

    def features(self, texts: Sequence[str]) -> Tensor:
        """[N, D] pooled features of the pretrained encoder. With `cache`, they are kept on disk."""
        features = self._own_features(texts)
        if self.settings.unit_length:
            layers = features.chunk(2 if self.settings.middle_layer else 1, dim=1)
            features = torch.cat([F.normalize(layer, dim=1) for layer in layers], dim=1)
        if self.second is None:
            return features
        self.second.progress, self.second.cache = self.progress, self.cache
        return torch.cat([features, self.second.features(texts)], dim=1)

    def _own_features(self, texts: Sequence[str]) -> Tensor:
        if (known := _remembered.get()) is None:
            return self._features(texts)
        how = self.cache_key([])
        keys = [(how, text) for text in self.as_tokenised(list(texts))]
        if not all(key in known for key in keys):
            known.update(zip(keys, self._features(texts), strict=True))
        return torch.stack([known[key] for key in keys])

    def _features(self, texts: Sequence[str]) -> Tensor:
        parts = []
        with progress_bar(self.progress, total=len(texts), desc="encoding", unit="text") as bar:
            for shard in shards(texts):
                parts.append(self._shard_features(shard, bar))
        return torch.cat(parts)

    def cache_key(self, texts: list[str]) -> str:
        """Covers everything that changes the features, down to their rounding."""
        how = [self.pooling, self.settings.max_length, self.precision, self.settings.tuned]
        how += [self.settings.hypothesis] if self.settings.hypothesis else []
        how += ["middle layer"] if self.settings.middle_layer else []
        how += ["whole"] if self.settings.read_whole else []
        return digest([self.revision, *how, self.device.type, self.as_tokenised(texts)])

    def _shard_features(self, texts: list[str], bar: Any) -> Tensor:
        if not caching.is_on(self.cache, texts):
            return self._encode(texts, bar)
        store, key = SealedFolder(cache_dir() / "features"), self.cache_key(texts)
        with suppress(OSError):  # A cache that cannot be read only costs time.
            if (stored := store.read(key)) is not None:
                bar.update(len(texts))
                return self._finite(safetensors.torch.load(stored)["features"])
        features = self._encode(texts, bar)
        try:
            store.write(key, safetensors.torch.save({"features": features}))
        except OSError as error:
            warnings.warn(
                f"features are not being cached, as {cache_dir()} cannot be written "
                f"({error.strerror}): set CCL_CACHE_DIR to another folder",
                stacklevel=1,
            )
        return features

    def _encode(self, texts: list[str], bar: Any) -> Tensor:
        posts = self.tokenise(texts)
        windows = windows_of(posts, self.token_limit)
        body, middle = self.fixed_body, self.settings.middle_layer
        features = torch.empty(len(windows), body.width * (2 if middle else 1))
        bar.total += len(windows) - len(posts)
        with torch.no_grad(), autocast(self.device, self.precision):
            for rows in by_length(windows):
                batch = [windows[row] for row in rows]
                pooled = middle_and_last(body, batch) if middle else body(batch)
                features[rows] = self._finite(pooled.float().cpu())
                bar.update(len(rows))
        return pool_windows(features, posts, self.token_limit)

    def _finite(self, values: Tensor) -> Tensor:
        if values.isfinite().all():
            return values
        advice = (
            "its weights may be damaged"
            if self.precision == "float32"
            else "use precision='float32'"
        )
        raise FloatingPointError(
            f"{self.name} gave numbers that are not finite at precision {self.precision}: {advice}"
        )

    def _body(self) -> TransformerBody:
        transformer = pretrained.load_transformer(self.name)
        width = pretrained.trial_width(self.name, transformer, self.tokenizer.vocab_size)
        tuned = self.settings.tuned and UnpaddedBody.fits(transformer)
        kind = UnpaddedBody if tuned else TransformerBody
        if self.precision == "int8":
            transformer = quantised(transformer)
        body = kind(transformer, self.pooling, self.settings.trainable_layers)
        body.width = width
        return body.to(self.device)


def _second_settings(first: Settings) -> Settings:
    """A second encoder is read as it declares, and otherwise as the first is, less the prefix."""
    declared = declared_by(first.second_encoder)
    follows = declared.pooling in POOLINGS and declared.pools_prefix and not declared.other_modules
    return replace(
        first,
        encoder=first.second_encoder,
        second_encoder="",
        pooling=declared.pooling if follows else first.pooling,
        prefix=declared.prefix,
        uncased=first.uncased is True or declared.uncased,
        max_length=min(first.max_length, declared.max_length or first.max_length),
    )


def by_length(posts: list[Tensor]) -> list[list[int]]:
    """Row numbers in batches of like length. For inference only, where posts do not interact."""
    batches = []
    for rows in batches_by_length(posts, POSTS_PER_PASS):
        longest = posts[rows[-1]]
        is_features = longest.ndim == 1 and longest.is_floating_point()
        size = len(rows) if is_features else max(TOKENS_PER_PASS // len(longest), 1)
        batches += [rows[start : start + size] for start in range(0, len(rows), size)]
    return batches
