"""Where an encoder cannot read the texts."""

import warnings
from collections.abc import Iterator, Sequence
from functools import cache

from ccl_lib.engine.encoder import Encoder
from ccl_lib.engine.encoder.reading import shards

MAX_TEXTS = 200
MAX_UNKNOWN_SHARE = 0.2
MIN_NON_ASCII_SHARE = 0.05
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class ReadingWarning(UserWarning):
    """Some texts are not read whole."""


class UnknownTokensWarning(ReadingWarning):
    """The encoder's vocabulary lacks much of some texts."""


def unreadable(encoder: Encoder, texts: Sequence[str]) -> list[int]:
    """The positions of the texts in which most tokens are unknown to the encoder."""
    counts = _unknown_and_known(encoder, texts)
    rows = [row for row, (unknown, known) in enumerate(counts) if unknown > known]
    if encoder.second is None:
        return rows
    return [rows[at] for at in unreadable(encoder.second, [texts[row] for row in rows])]


def warn_of_unreadable(rows: list[int]) -> None:
    if rows:
        warnings.warn(
            f"{len(rows):,} of the texts are mostly tokens unknown to the encoder, so their "
            f"labels mean little; the first are at rows {rows[:5]}",
            UnknownTokensWarning,
            stacklevel=3,
        )


def warn_of_truncated(rows: list[int], limit: int) -> None:
    if rows:
        warnings.warn(
            f"{len(rows):,} of the texts are judged by their first {limit} tokens alone; the first "
            f"are at rows {rows[:5]}. A model trained with read_whole=True reads all of a text",
            ReadingWarning,
            stacklevel=3,
        )


def unknown_tokens(encoder: Encoder, texts: list[str]) -> list[str]:
    """A warning if much of the texts is outside the encoder's vocabulary."""
    sample = texts[:: -(-len(texts) // MAX_TEXTS)]
    characters = "".join(sample)
    # Every vocabulary covers ASCII, and a run on cached features need not load a tokenizer.
    if sum(not one.isascii() for one in characters) <= MIN_NON_ASCII_SHARE * len(characters):
        return []
    unknown, known = map(sum, zip(*_unknown_and_known(encoder, sample), strict=True))
    share = unknown / max(unknown + known, 1)
    if share <= MAX_UNKNOWN_SHARE:
        return []
    return [
        f"{share:.0%} of the texts' tokens are unknown to {encoder.name}, which reads them all "
        f"alike. Choose an encoder for their language, such as {MULTILINGUAL}"
    ]


def _unknown_and_known(encoder: Encoder, texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Counts of each text's own tokens. Punctuation is not counted, as it says so little."""
    tokenizer = encoder.tokenizer
    unknown = tokenizer.unk_token_id

    @cache
    def is_word(token: int) -> bool:
        return token != unknown and any(map(str.isalnum, tokenizer.decode([token])))

    for shard in shards(texts):
        for tokens in encoder.bare_tokens(shard):
            yield tokens.count(unknown), sum(map(is_word, tokens))
