"""What a study takes from outside the package: labelled files, and a method's class."""

import json
import runpy
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ccl_lib.engine.method import Method
from ccl_lib.support.folds import fold_numbers
from ccl_lib.support.storage import digest, file_digest, user_path

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_CLASSES = 256  # A record keeps one byte a prediction.
MIN_PER_CLASS = 5  # one for each fold


def file_tables(
    reading: dict[str, Any], split: bool, classes: list[Any] | None, columns: Sequence[str] = ()
) -> tuple[dict[str, "DataFrame"], dict[str, Any]]:
    """A file's splits, with labels numbered by `classes` (by default its own), and provenance.

    A file that is trained on is `split`: a fifth for test, a fifth for dev, and the rest.
    Those of the further `columns` that it has come along.
    """
    import pandas as pd

    from ccl_lib.own_data.labelled import read_labelled, with_classes
    from ccl_lib.own_data.labels import require_learnable
    from ccl_lib.own_data.table import MissingColumnsError

    options = dict(reading)
    path = Path(options.pop("path"))
    titles = options.pop("columns", {})
    data = read_labelled(path, columns=list(titles.values()), **options)
    further = {name: data.columns[title] for name, title in titles.items() if name in columns}
    for name in columns:
        for title in (name, name.removesuffix("s")):
            with suppress(MissingColumnsError):  # The method says whether it can do without.
                if name not in further:
                    further[name] = read_labelled(path, columns=[title], **options).columns[title]
    if split:
        require_learnable(data.labels, data.rows, f"{data.name}: the label", MIN_PER_CLASS)
    classes = classes or sorted(set(data.labels))
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"{data.name} has {len(classes)} classes; a study takes {MAX_CLASSES}")
    numbers = np.array([classes.index(label) for label in with_classes(data, classes).labels])
    table = pd.DataFrame({"text": data.texts, "label": numbers})
    for name, cells in further.items():
        table[name] = pd.Series(_as_values(cells), dtype=object)
    tables = {"test": table}
    if split:
        folds = fold_numbers(data.texts, numbers, seed=0)
        tables = {"train": table[folds > 1], "dev": table[folds == 1], "test": table[folds == 0]}
    return tables, {
        "tables": digest([data.texts, numbers.tolist(), split]),
        "checksums": {path.name: file_digest(path)},
        "note": " ".join(f"{data.name}: {note}" for note in data.notes) or None,
        "classes": classes,
        "columns": {name: digest(cells) for name, cells in further.items()},
    }


def _as_values(cells: list[str | None]) -> list[Any]:
    """Numbers, or lists of them, if every cell that is filled holds one. Otherwise text."""
    with suppress(ValueError):
        values = [None if cell is None else json.loads(cell) for cell in cells]
        if all(isinstance(value, int | float | list | None) for value in values):
            return values
    return cells


def own_method(name: str, folder: Path) -> tuple[type[Method], str]:
    """The class that "file.py:Class" names, and a digest of the file. This runs the file."""
    file, _, class_name = name.rpartition(":")
    path = folder / user_path(file)
    if not path.is_file():
        raise ValueError(f"the method {name!r} should be FILE.py:Class, and there is no {path}")
    code = file_digest(path)
    kind = _names_in(path, code).get(class_name)
    if not (isinstance(kind, type) and issubclass(kind, Method)):
        raise ValueError(f"{path} has no subclass of Method named {class_name!r}")
    return kind, code


@cache
def _names_in(path: Path, code: str) -> dict[str, Any]:
    return runpy.run_path(str(path))
