"""Keeping slurs and obscenities off the page. The list is kept as hashes, and is not complete."""

import hashlib
import re
from functools import cache
from importlib.resources import files

_WORD = re.compile(r"[^\W\d_]+")


def word_hash(word: str) -> str:
    """The form in which `masked_words.txt` lists a word."""
    return hashlib.sha256(word.lower().encode()).hexdigest()[:16]


def mask(text: str) -> str:
    """The text, with every listed slur replaced by "[masked]".

    Args:
        text: a word or a sentence that is about to be shown.
    """
    return _WORD.sub(lambda word: "[masked]" if word_hash(word[0]) in _hashes() else word[0], text)


@cache
def _hashes() -> frozenset[str]:
    return frozenset(files("ccl_lib.text").joinpath("masked_words.txt").read_text("ascii").split())
