"""Where synonyms come from: WordNet, or failing that the encoder's own word embeddings."""

import json
import os
import re
import sys
import zipfile
from collections import defaultdict
from functools import cache
from pathlib import Path

import torch
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from torch.nn import functional as F

from ccl_lib.engine.encoder import Encoder

WORD = re.compile(r"[^\W\d_]+(?:['\u2019][^\W\d_]+)*")
EXTRACT = "synonyms.json"  # WordNet's entries for some words only, as `make gpu-kit` writes them


def wordnet_synonyms() -> dict[str, list[str]] | None:
    """Each word's synonyms, or None if WordNet is not installed.

    `$WNSEARCHDIR` names its folder. Otherwise it is sought where Debian's `wordnet-base`,
    conda-forge's `nltk_data` and `python -m nltk.downloader wordnet` put it.
    """
    if "WNSEARCHDIR" in os.environ:
        places = [Path(os.environ["WNSEARCHDIR"]).expanduser()]
    else:
        roots = [Path.home(), Path(sys.prefix), Path(os.environ.get("APPDATA", Path.home()))]
        places = [Path("/usr/share/wordnet")] + [
            root / "nltk_data" / "corpora" / name
            for root in roots
            for name in ("wordnet", "wordnet.zip")
        ]
    for place in places:
        if (place / EXTRACT).exists():
            return dict(json.loads((place / EXTRACT).read_bytes()))
        if (place / "data.noun").exists() or zipfile.is_zipfile(place):
            return _read_wordnet(place)
    return None


@cache
def _read_wordnet(place: Path) -> dict[str, list[str]]:
    # Read directly, because NLTK's reader needs a file that Debian's package leaves out.
    folder = place if place.is_dir() else zipfile.Path(place, "wordnet/")
    synonyms: defaultdict[str, set[str]] = defaultdict(set)
    for part in ("noun", "verb", "adj", "adv"):
        for line in (folder / f"data.{part}").read_text(encoding="utf-8").splitlines():
            if line.startswith(" "):  # the licence
                continue
            # offset, file number, part of speech, word count in hex, then (word, sense) pairs
            fields = line.split()
            lemmas = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            words = {lemma.partition("(")[0].replace("_", " ").lower() for lemma in lemmas}
            for word in words:
                synonyms[word] |= words - {word}
    # WordNet knows "a" as a vitamin and "in" as a metal, so function words are left alone.
    return {
        word: sorted(others)
        for word, others in synonyms.items()
        if others and word not in ENGLISH_STOP_WORDS
    }


@torch.no_grad()
def embedding_neighbours(texts: list[str], encoder: Encoder) -> dict[str, list[str]]:
    """For each word of the texts, the five nearest whole words in the encoder's input table."""
    tokenizer = encoder.tokenizer
    ids = {}
    for token, index in sorted(tokenizer.get_vocab().items()):
        word = tokenizer.convert_tokens_to_string([token]).strip()
        is_word = word.isalpha() and word.islower() and word not in ENGLISH_STOP_WORDS
        if is_word and len(word) > 1 and tokenizer.tokenize(f" {word}") == [token]:
            ids[word] = index
    vocabulary = list(ids)
    table = encoder.fixed_body.transformer.get_input_embeddings().weight
    vectors = F.normalize(table[list(ids.values())], dim=1)

    used = {word.lower() for text in texts for word in WORD.findall(text)}
    rows = torch.tensor(
        [row for row, word in enumerate(vocabulary) if word in used], dtype=torch.long
    )
    neighbours = {}
    for chunk in rows.split(1024):
        nearest = (vectors[chunk] @ vectors.T).topk(min(6, len(vocabulary))).indices.tolist()
        for row, others in zip(chunk.tolist(), nearest, strict=True):
            neighbours[vocabulary[row]] = [vocabulary[other] for other in others if other != row]
    return neighbours
