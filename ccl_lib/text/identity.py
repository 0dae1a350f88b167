"""The one list of identity terms behind every group score.

It is model-written, English, and holds neutral names for groups only. It misses slurs and coded
names, and counts "white" in "white paint": groups built on it are rough.
"""

import random
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

IDENTITY_TERMS: dict[str, tuple[str, ...]] = {
    "white": ("white", "whites"),
    "black": ("black", "blacks"),
    "african": ("african", "africans"),
    "asian": ("asian", "asians"),
    "chinese": ("chinese",),
    "indian": ("indian", "indians"),
    "arab": ("arab", "arabs"),
    "mexican": ("mexican", "mexicans"),
    "latino": ("latino", "latinos", "latina", "latinas", "hispanic", "hispanics"),
    "jewish": ("jewish", "jew", "jews"),
    "muslim": ("muslim", "muslims", "islam", "islamic"),
    "christian": ("christian", "christians", "catholic", "catholics"),
    "hindu": ("hindu", "hindus"),
    "immigrant": ("immigrant", "immigrants", "migrant", "migrants"),
    "refugee": ("refugee", "refugees"),
    "women": ("women", "woman", "female", "females"),
    "men": ("men", "male", "males"),
    "gay": ("gay", "gays", "lesbian", "lesbians", "homosexual", "homosexuals", "bisexual", "lgbt"),
    "trans": ("trans", "transgender"),
    "disabled": ("disabled", "autistic", "deaf"),
}
_TERM_OF = {form: term for term, forms in IDENTITY_TERMS.items() for form in forms}


def identity_pattern(term: str | None = None) -> re.Pattern[str]:
    """Matches the forms of one key of `IDENTITY_TERMS`, or of all: whole words, in any case."""
    terms = IDENTITY_TERMS if term is None else [term]
    forms = [form for name in terms for form in IDENTITY_TERMS[name]]
    return re.compile(rf"\b(?:{'|'.join(forms)})\b", re.IGNORECASE)


def mentions_identity(texts: Iterable[str], term: str | None = None) -> NDArray[np.bool_]:
    """For each text, whether it holds an English name of a group of people, as a whole word.

    Args:
        texts: the texts to search.
        term: one identity term to look for. By default, any of them.
    """
    pattern = identity_pattern(term)
    return np.array([pattern.search(text) is not None for text in texts], dtype=bool)


def first_term(text: str) -> str:
    """The key of `IDENTITY_TERMS` for the first group that `text` names, or "" if it names none."""
    found = identity_pattern().search(text)
    return _TERM_OF.get(found[0].lower(), "") if found else ""


def swap_identities(text: str, seed: int = 0) -> str:
    """Give each group that `text` names the name of another, drawn by the text and `seed` alone."""
    terms = random.Random(f"{seed} {text}").sample(list(IDENTITY_TERMS), len(IDENTITY_TERMS))
    # Each term hands over to the next, so none keeps its name and no two merge.
    other = dict(zip(terms, terms[1:] + terms[:1], strict=True))

    def swap(found: re.Match[str]) -> str:
        word = found[0].lower()
        if word not in _TERM_OF:  # Matched through a look-alike letter.
            return found[0]
        forms = IDENTITY_TERMS[other[_TERM_OF[word]]]
        return next((form for form in forms if form.endswith("s") == word.endswith("s")), forms[0])

    return identity_pattern().sub(swap, text)


def balanced_by_term(texts: Iterable[str], labels: ArrayLike, seed: int = 0) -> list[int]:
    """Rows of a sample in which the first group a post names, or none, says nothing of its label.

    Every label is equally common there too. From a dev set, this makes a shifted dev set.
    """
    terms, labels = np.array([first_term(text) for text in texts]), np.asarray(labels)
    rng, rows = np.random.default_rng(seed), []
    for term in np.unique(terms):
        cells = [np.flatnonzero((terms == term) & (labels == y)) for y in np.unique(labels)]
        for cell in cells:
            rows += rng.permutation(cell)[: min(map(len, cells))].tolist()
    return sorted(rows)
