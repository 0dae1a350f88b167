"""From each publisher's files to train, dev and test tables. Texts are never cleaned."""

import csv
import json
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd

from ccl_lib.corpora.source import CorpusError
from ccl_lib.corpora.table import read_table

SPLITS = ("train", "dev", "test")
Tables = dict[str, pd.DataFrame]


def read_ihc(stage1: Path, posts1: Path, stage2: Path, stage3: Path, posts3: Path) -> Tables:
    """The 60/20/20 split of Kim et al. (2022). Row order decides it, so each step matters."""
    first = _side_by_side(stage1, posts1, ["post", "class"])
    second = read_table(stage2, ["ID", "implicit_class"])
    third = _side_by_side(stage3, posts3, ["post", "target", "implied_statement"])
    # One release of stage 3 has several annotations a post, which would leak across the splits.
    third = third[(third != "").all(axis=1)].drop_duplicates("ID")

    implicit = first.loc[first["class"] == "implicit_hate", ["ID"]]
    hate = implicit.merge(second.drop_duplicates("ID"), on="ID").merge(third, on="ID")
    annotated = first["ID"].isin(second["ID"]) | first["ID"].isin(third["ID"])
    benign = first[(first["class"] == "not_hate") & ~annotated]

    posts = pd.concat([hate.assign(label=1), benign.assign(label=0)])
    posts = posts.rename(columns={"ID": "id", "post": "text", "implied_statement": "implication"})
    posts = posts[["text", "label", "implication", "target", "implicit_class", "id"]]
    return _shuffle_and_cut(posts, int(0.6 * len(posts)), int(0.8 * len(posts)))


def read_sbic(*paths: Path) -> Tables:
    """Label 1 when the mean offensiveness rating is at least 0.5. Unrated posts are dropped."""
    tables = {}
    for split, path in zip(SPLITS, paths, strict=True):
        posts = read_table(path, ["post", "offensiveYN", "targetStereotype"])
        posts = posts[posts["offensiveYN"] != ""]
        try:
            offensive = pd.to_numeric(posts["offensiveYN"]) >= 0.5
            stereotypes = [json.loads(cell or "[]") for cell in posts["targetStereotype"]]
        except ValueError as error:
            raise CorpusError(
                f"{path} has a rating or stereotype list that cannot be read"
            ) from error
        rng = random.Random(0)
        implications = [
            f"this post implies that {rng.choice(choices)}" if label and choices else None
            for label, choices in zip(offensive, stereotypes, strict=True)
        ]
        tables[split] = pd.DataFrame(
            {"text": posts["post"], "label": offensive.astype(int), "implication": implications}
        )
    return tables


def read_dynahate(path: Path) -> Tables:
    posts = read_table(path, ["text", "label", "split", "type", "target", "round"])
    posts["label"] = numbered(posts["label"], ("nothate", "hate"), path)
    split = numbered(posts.pop("split"), SPLITS, path)
    return {name: posts[split == number] for number, name in enumerate(SPLITS)}


def read_hatecheck(path: Path) -> Tables:
    cases = read_table(
        path, ["test_case", "label_gold", "functionality", "target_ident", "templ_id"]
    )
    cases.columns = ["text", "label", "functionality", "target", "template"]
    cases["label"] = numbered(cases["label"], ("non-hateful", "hateful"), path)
    return {"test": cases}


def read_sentences(*paths: Path) -> Tables:
    """There is no official split. Ours drops repeats, then takes 2,000, 400 and the rest."""
    sites = []
    for path in paths:
        columns = ["text", "label"]
        site = read_table(path, columns, sep="\t", names=columns, quoting=csv.QUOTE_NONE)
        site["label"] = numbered(site["label"], ("0", "1"), path)
        sites.append(site.assign(site=path.name.partition("_")[0]))
    return _shuffle_and_cut(pd.concat(sites).drop_duplicates("text"), 2000, 2400)


def read_imdb_pairs(*paths: Path) -> Tables:
    """Each review is followed by its edit, which shares its `pair` and has the other label."""
    tables = {}
    for split, path in zip(SPLITS, paths, strict=True):
        reviews = read_table(path, ["Text", "Sentiment", "batch_id"])
        reviews.columns = ["text", "label", "pair"]
        reviews["label"] = numbered(reviews["label"], ("negative", "positive"), path)
        tables[split] = reviews.assign(edited=reviews["pair"].duplicated())
    return tables


def read_stsb(*paths: Path) -> Tables:
    """Pairs of sentences with their mean rating, from 0 (unrelated) to 5 (the same meaning)."""
    tables, columns = {}, ["text", "text_pair", "score"]
    for split, path in zip(SPLITS, paths, strict=True):
        pairs = read_table(path, columns, sep=",", names=columns)
        pairs["score"] = pd.to_numeric(pairs["score"], errors="coerce")
        if not (rated := pairs["score"].between(0, 5)).all():
            raise CorpusError(f"{path}: row {rated.idxmin() + 1} has no score from 0 to 5")
        tables[split] = pairs
    return tables


def read_stsb_en_de(*paths: Path) -> Tables:
    """Each English sentence, and its German as `text_pair`. Neither occurs twice, in any split."""
    english, german = read_stsb(*paths[:3]), read_stsb(*paths[3:])
    parts = []
    for split, path in reversed(list(zip(SPLITS, paths[3:], strict=True))):  # Test loses least.
        if not english[split]["score"].equals(german[split]["score"]):
            raise CorpusError(f"{path} does not match the English file row for row")
        for side in ("text", "text_pair"):
            columns = {"text": english[split][side], "text_pair": german[split][side]}
            parts.append(pd.DataFrame(columns).assign(split=split))
    pairs = pd.concat(parts).drop_duplicates("text").drop_duplicates("text_pair")
    return {split: pairs[pairs["split"] == split].drop(columns="split") for split in SPLITS}


def read_cranfield(documents: Path, questions: Path, judgements: Path) -> Tables:
    """A judgement gives the rows of a question and a document, and a gain from 1 to 4, the best.

    A question's `excluded` is the row of the one document that the file grades -1 for it.
    """
    tables = {"documents": _records(documents), "questions": _records(questions)[["text"]]}
    columns = ["question", "document", "gain"]
    judged = read_table(judgements, columns, sep=r"\s+", names=columns)
    # The file counts from 1, by position. Its best grade is 1.
    for column, table in zip(columns, (tables["questions"], tables["documents"]), strict=False):
        numbers = tuple(str(row + 1) for row in range(len(table)))
        if not judged[column].isin(numbers).all():
            raise CorpusError(f"{judgements} judges a {column} that the other files lack")
        judged[column] = judged[column].astype(int) - 1
    judged["gain"] = numbered(judged["gain"], ("-1", "4", "3", "2", "1"), judgements)
    excluded = judged[judged["gain"] == 0].groupby("question")["document"].first()
    tables["questions"] = tables["questions"].assign(excluded=excluded)
    return tables | {"judgements": judged[judged["gain"] > 0]}


def _records(path: Path) -> pd.DataFrame:
    """Cranfield's titles (.T) and texts (.W), each on one line. A few texts hold stray markers."""
    rows = []
    for record in re.split(r"(?m)^\.I .*", path.read_text(encoding="utf-8"))[1:]:
        head, _, text = record.partition("\n.W\n")
        fields = head.partition("\n.A\n")[0], text
        rows.append([" ".join(re.sub(r"(?m)^\.[TABW]$", "", field).split()) for field in fields])
    return pd.DataFrame(rows, columns=["title", "text"])


def read_banking77(*paths: Path) -> Tables:
    """There is no official dev split. Ours is a tenth of the training file, drawn at random."""
    train, test = (read_table(path, ["text", "category"]) for path in paths)
    intents = tuple(sorted(set(train["category"].str.strip().str.lower())))
    for questions, path in zip((train, test), paths, strict=True):
        questions["label"] = numbered(questions.pop("category"), intents, path)
        questions["intent"] = [intents[label] for label in questions["label"]]
    return _shuffle_and_cut(train, len(train) - len(train) // 10, len(train)) | {"test": test}


def _side_by_side(ids: Path, posts: Path, columns: list[str]) -> pd.DataFrame:
    """IHC keeps IDs and texts in two files that match only by row, so empty rows must stay."""
    left = read_table(ids, ["ID"], skip_blank_lines=False)
    right = read_table(posts, columns, skip_blank_lines=False)
    if len(left) != len(right):
        raise CorpusError(f"{ids} has {len(left)} rows but {posts.name} has {len(right)}")
    return left.join(right)


def numbered(column: pd.Series, names: tuple[str, ...], path: Path) -> pd.Series:
    numbers = column.str.strip().str.lower().map({name: i for i, name in enumerate(names)})
    if numbers.isna().any():
        raise CorpusError(
            f"{path}: {numbers.isna().sum()} rows have a {column.name} other than {names}, "
            f"first data row {numbers.isna().idxmax() + 1}"
        )
    return numbers.astype(int)


def _shuffle_and_cut(posts: pd.DataFrame, first_cut: int, second_cut: int) -> Tables:
    posts = posts.iloc[np.random.RandomState(42).permutation(len(posts))]
    parts = (posts.iloc[:first_cut], posts.iloc[first_cut:second_cut], posts.iloc[second_cut:])
    return dict(zip(SPLITS, parts, strict=True))
