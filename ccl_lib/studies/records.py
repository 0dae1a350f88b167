"""The record of a run: one JSON file of settings and numbers, with no text of any post."""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ccl_lib.studies.staleness import current_scores
from ccl_lib.support.storage import read_versioned, user_path, write_atomically

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 2  # It only adds fields to format 1, so that is read as it is.
SHIPPED = Path(__file__).parents[1] / "results"
SCORE_TYPE = "<f2"  # little-endian float16, on any machine
_REQUIRED = ("train", "method", "seed", "options", "settings", "data", "metrics", "seconds")

Record = dict[str, Any]


def write_record(path: Path, record: Record) -> None:
    write_atomically(path, json.dumps(record, indent=1, allow_nan=False).encode() + b"\n")


def read_record(path: Path) -> Record:
    """Raises ValueError on a damaged file, or one from a later version of the library."""
    damaged = f"{path} is damaged or is not a run record: move it away"
    record = read_versioned(path, FORMAT_VERSION, str(path), damaged)
    if missing := [key for key in _REQUIRED if key not in record]:
        raise ValueError(f"{path} is damaged, as it lacks {', '.join(missing)}: move it away")
    return record


def load_records(study: str, folder: str | Path = SHIPPED) -> list[Record]:
    """A study's records: those shipped with the book, or those in your own `--out` folder.

    Args:
        study: its name.
        folder: the `--out` folder that it was run with.

    Example:
        >>> [record["seed"] for record in load_records("fine_tuning")]
        [0, 1, 2]
    """
    paths = sorted((user_path(folder) / study).glob("[!.]*.json"))
    if not paths:
        raise FileNotFoundError(
            f"no records in {Path(folder, study)}: `ccl study {study} --out FOLDER` makes them"
        )
    return [read_record(path) for path in paths]


def results_table(records: Iterable[Record]) -> "DataFrame":
    """A row for each run and test set, with its settings and scores, for `seed_table`.

    The column `recipe` is the method, with whatever settings differ among its runs.

    Args:
        records: what `load_records` returns.

    Example:
        >>> results_table(load_records("fine_tuning"))["test"].tolist()[:3]
        ['ihc', 'sbic', 'dynahate']
    """
    import pandas as pd

    records = list(records)
    return pd.DataFrame(
        {key: record[key] for key in ("train", "method", "seed")}
        | {"test": test, "recipe": recipe}
        | scores
        | {"dev_macro_f1": dev_macro_f1(record), "dev_worst_group": dev_worst_group(record)}
        | {"seconds": record["seconds"]}
        | record["options"]
        | record["settings"]
        | ({"code": record["code"][:10]} if "code" in record else {})
        for record, recipe in zip(records, recipes(records), strict=True)
        for test, scores in current_scores(record).items()
    )


def choices_of(record: Record) -> dict[str, str]:
    """A run's settings and options, as JSON, less the seed and the device."""
    chosen = record["settings"] | record["options"] | {"code": record.get("code", "")[:10]}
    left_out = ("random_state", "device")
    return {name: json.dumps(chosen[name]) for name in sorted(chosen) if name not in left_out}


def recipes(records: Sequence[Record]) -> list[str]:
    """Each run's method, with whatever differs among that method's runs on its training corpus.

    Two machines may choose two precisions, so it counts only between runs that are otherwise alike.
    """
    values, varied = defaultdict(set), defaultdict(set)
    for record in records:
        method = record["train"], record["method"]
        choices = choices_of(record)
        otherwise = record["seed"], *(choices | {"precision": ""}).items()
        for name, value in choices.items():
            key = (*method, name, otherwise if name == "precision" else None)
            values[key].add(value)
            if len(values[key]) > 1:
                varied[method].add(name)

    def recipe(record: Record) -> str:
        names = varied[record["train"], record["method"]]
        words = [f"{name}={value}" for name, value in choices_of(record).items() if name in names]
        return " ".join([record["method"], *words])

    return [recipe(record) for record in records]


def dev_macro_f1(record: Record) -> float | None:
    of_best_epoch = record["log"][record["best_epoch"] - 1]["dev_macro_f1"]
    return record.get("notes", {}).get("final_dev_macro_f1", of_best_epoch)


def dev_worst_group(record: Record) -> float | None:
    """None unless the run chose by it."""
    return record.get("notes", {}).get("final_dev_worst_group")


def best_on_dev(
    table: "DataFrame",
    settings: list[str],
    by: Sequence[str] = ("method",),
    score: str = "dev_macro_f1",
) -> "DataFrame":
    """For each group, the rows of the settings with the best source dev score, over the seeds.

    Args:
        table: what `results_table` returns.
        settings: the columns that were searched over.
        by: the columns that make a group.
        score: "dev_worst_group" chooses among runs with `select = "worst_group"`.

    Example:
        >>> table = results_table(load_records("table2_minilm"))
        >>> best = best_on_dev(table.query("method == 'ccl'"), ["temperature", "ce_weight"])
        >>> best["ce_weight"].unique().tolist()
        [0.75]
    """
    keys = ["train", *by]
    mean = table.groupby([*keys, *settings], dropna=False)[score].transform("mean")
    best = table.loc[mean.groupby([table[key] for key in keys], dropna=False).idxmax()]
    return table.merge(best[[*keys, *settings]])


def pack(values: ArrayLike, dtype: str = "u1") -> str:
    return base64.b64encode(zlib.compress(np.asarray(values, dtype).tobytes(), 9)).decode()


def pack_scores(probabilities: NDArray[Any]) -> str:
    """Each post's logits less its largest, so that rounding to 16 bits changes no prediction."""
    logits = np.log(probabilities.astype(float).clip(min=np.finfo(float).tiny))
    behind = logits - logits.max(axis=1, keepdims=True)
    least_gap = np.finfo(SCORE_TYPE).smallest_subnormal
    return pack(np.where(behind < 0, behind.clip(max=-least_gap), 0), SCORE_TYPE)


def predictions_of(record: Record, test: str) -> NDArray[np.uint8]:
    """The class that the run gave each post of a test set, in the corpus's order.

    Args:
        record: one of those that `load_records` returns.
        test: the name of one of its test corpora.

    Example:
        >>> len(predictions_of(load_records("fine_tuning")[0], "ihc"))
        3734
    """
    return _unpack(record["predictions"][test])


def scores_of(record: Record, test: str) -> NDArray[np.float64]:
    """[posts, classes] logits of a test set, in the corpus's order, to three significant digits.

    Their softmax is the run's probabilities, and each post's largest is 0. Raises ValueError for a
    record that kept only its predictions.

    Args:
        record: one of those that `load_records` returns.
        test: the name of one of its test corpora.

    Example:
        >>> scores_of(load_records("bert_published")[0], "sbic").shape
        (4691, 2)
    """
    if "scores" not in record:
        raise ValueError(
            f"this record of {record['method']} kept its predictions but not its scores: read "
            "them with predictions_of, or run its study again with another --out folder"
        )
    logits = _unpack(record["scores"][test], SCORE_TYPE)
    return logits.reshape(record["posts"]["test"][test], -1).astype(float)


def map_of(record: Record) -> "DataFrame":
    """Columns x, y, corpus and label: the t-SNE map of a run in a study with `maps = true`.

    Args:
        record: one of those that `load_records` returns.

    Example:
        >>> map_of(load_records("catch_roberta")[0]).columns.tolist()
        ['corpus', 'label', 'x', 'y']
    """
    import pandas as pd

    kept = record["map"]
    cells = [(name, label) for name in kept["corpora"] for label in kept["labels"]]
    posts = pd.DataFrame(cells, columns=["corpus", "label"])
    posts = posts.loc[posts.index.repeat(kept["posts_per_label"])].reset_index(drop=True)
    return posts.assign(x=_unpack(kept["x"]), y=_unpack(kept["y"]))


def _unpack(packed: str, dtype: str = "u1") -> NDArray[Any]:
    return np.frombuffer(zlib.decompress(base64.b64decode(packed)), dtype)
