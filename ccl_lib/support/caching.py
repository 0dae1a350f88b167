"""Whose frozen features go to disk. Much of a text can be recovered from its features.

So unless the user asks, only those of a public corpus do.
"""

from collections.abc import Iterable

_public_texts: set[str] = set()


def note_public(texts: Iterable[str]) -> None:
    _public_texts.update(texts)


def is_on(cache: bool | str, texts: Iterable[str]) -> bool:
    """For "auto": whether every one of the texts is from a corpus that has been loaded."""
    return _public_texts.issuperset(texts) if cache == "auto" else bool(cache)
