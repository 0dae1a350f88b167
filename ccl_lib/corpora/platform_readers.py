"""The four platforms of the CATCH study, read from three publishers, with one list of targets."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ccl_lib.corpora.readers import SPLITS, Tables, numbered
from ccl_lib.corpora.source import CorpusError
from ccl_lib.corpora.table import read_table

# Each shared target, with HateXplain's names for it and then ISHate's. Any other name is "other".
TARGETS = {
    "race": (
        "African", "Arab", "Asian", "Caucasian", "Hispanic", "Indian", "Indigenous",
        "Ethnic/Racial Minorities", "Nationalities/Regions",
    ),
    "religion": (
        "Buddhism", "Christian", "Hindu", "Islam", "Jewish", "Nonreligious",
        "Religious Groups",
    ),
    "gender": (
        "Men", "Women", "Asexual", "Bisexual", "Heterosexual", "Homosexual",
        "LGBTQ+",
    ),
    "minority": (
        "Disability", "Minority", "Refugee",
        "Immigrants and Refugees", "People with Disabilities",
    ),
}  # fmt: skip
_ABUSE = {"identitydirectedabuse", "affiliationdirectedabuse", "persondirectedabuse"}
_NOT_ABUSE = {"neutral", "counterspeech"}


def shared_target(names: list[str]) -> str | None:
    """The one target that `names` point to. None if there are no names, or several targets."""
    found = [target for target, known in TARGETS.items() if set(names) & set(known)]
    if len(found) > 1 or not any(names):
        return None
    return found[0] if found else "other"


def read_gab(posts: Path, divisions: Path) -> Tables:
    return _read_hatexplain(posts, divisions, gab=True)


def read_twitter(posts: Path, divisions: Path) -> Tables:
    """Every post that is not Gab's, including the 28 whose ID names no platform."""
    return _read_hatexplain(posts, divisions, gab=False)


def read_reddit(*paths: Path) -> Tables:
    """Label 1 is any of the three kinds of abuse. The split files name no targets."""
    tables = {}
    for split, path in zip(SPLITS, paths, strict=True):
        posts = read_table(path, ["text", "labels"], quoting=csv.QUOTE_NONE)
        labels = [set(cell.lower().replace(" ", "").split(",")) for cell in posts["labels"]]
        if unknown := [row for row, one in enumerate(labels, 1) if one - _ABUSE - _NOT_ABUSE]:
            raise CorpusError(
                f"{path}: {len(unknown)} rows have unknown labels, first data row {unknown[0]}"
            )
        tables[split] = pd.DataFrame(
            {
                "text": posts["text"].str.replace("[linebreak]", "\n"),
                "label": [int(bool(one & _ABUSE)) for one in labels],
                "target": None,
            }
        )
    return tables


def read_youtube(*paths: Path) -> Tables:
    """The rows of ISHate that come from YouTube. A harmless one names the group it mentions."""
    tables = {}
    for split, path in zip(SPLITS, paths, strict=True):
        try:
            posts = pd.read_parquet(path, columns=["text", "source", "hateful_layer", "target"])
        except ValueError as error:
            raise CorpusError(f"{path} is not ISHate's Parquet file: delete it") from error
        posts = posts[posts["source"] == "youtube"]
        tables[split] = pd.DataFrame(
            {
                "text": posts["text"],
                "label": numbered(posts["hateful_layer"], ("non-hs", "hs"), path),
                "target": [shared_target([name]) for name in posts["target"].fillna("")],
            }
        )
    return tables


def _read_hatexplain(posts: Path, divisions: Path, gab: bool) -> Tables:
    try:
        entries, ids = json.loads(posts.read_bytes()), json.loads(divisions.read_bytes())
        return {
            split: pd.DataFrame(
                _hatexplain_row(entries[one]) for one in ids[key] if one.endswith("_gab") == gab
            )
            for split, key in zip(SPLITS, ("train", "val", "test"), strict=True)
        }
    except (ValueError, KeyError, TypeError) as error:
        raise CorpusError(
            f"{posts} and {divisions.name} are not HateXplain's pair of files "
            f"({type(error).__name__}). Delete them to have them downloaded."
        ) from error


def _hatexplain_row(entry: dict[str, Any]) -> dict[str, Any]:
    """Label 1 is hateful or offensive. A rationale is the share of annotators marking each word."""
    words, votes = entry["post_tokens"], entry["annotators"]
    label = int(sum(vote["label"] != "normal" for vote in votes) > len(votes) / 2)
    text = " ".join(words)
    marks = [one for one in entry["rationales"] if len(one) == len(words) == len(text.split())]
    if label == 0:
        marks = [[0] * len(text.split())]  # No word makes a harmless post harmless.
    return {
        "text": text,
        "label": label,
        "target": shared_target([name for vote in votes for name in vote["target"]]),
        "rationale": np.mean(marks, axis=0).tolist() if marks else None,
    }
