"""Opening a table by the ending of its name."""

import codecs
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ccl_lib.own_data.delimited import open_delimited
from ccl_lib.own_data.guesses import is_table
from ccl_lib.own_data.json_files import open_json
from ccl_lib.own_data.table import Table, rows_of
from ccl_lib.own_data.text_files import open_lines, read_head
from ccl_lib.own_data.workbooks import damage_named, open_workbook
from ccl_lib.support.storage import user_path

CHUNK_ROWS = 1024
# How a binary format begins, the endings that its name may have, and what to say if it has another.
SIGNATURES = {
    b"PK\x03\x04": (".xlsx .xlsm", "a workbook or a zip archive: save it as .xlsx, or unpack it"),
    b"\xd0\xcf\x11\xe0": ("", "an old or locked workbook: save it as .xlsx, with no password"),
    b"PAR1\x15": (".parquet .pq", "a Parquet file: end its name in .parquet"),
    b"\x1f\x8b": (".gz", "gzipped: add .gz to its name"),
}


def open_table(
    source: Any,
    wanted: Sequence[str],
    encoding: str = "utf-8",
    sheet: str | None = None,
    header: bool = True,
) -> Table:
    """`source` is a path or a pandas table. `wanted` are columns that it must have, texts first.

    With `header` False, the columns of a sheet or a delimited file are named 1, 2, ...
    """
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index(drop=True)
        return Table("the table", list(map(str, frame.columns)), lambda: rows_of(frame))
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"expected a file's path or a pandas table, got {type(source).__name__}")
    path = user_path(source)
    if not path.is_file():
        raise FileNotFoundError(f"{path} is {'not a file' if path.exists() else 'not there'}")
    try:
        "".encode(encoding := codecs.lookup(encoding).name)
    except LookupError as error:
        raise ValueError(f"--encoding {encoding!r} is unknown: try cp1252 or utf-16") from error
    _require_true_ending(path)
    match Path(path.name.lower().removesuffix(".gz")).suffix, path.suffix.lower() == ".gz":
        case ".txt", _ if list(wanted) in (["text"], ["1"]) and not is_table(
            read_head(path, encoding), wanted[0], header
        ):
            return open_lines(path, wanted[0], encoding)
        case ".csv" | ".tsv" | ".tab" | ".txt", _:
            return open_delimited(path, wanted, encoding, header)
        case ".json" | ".jsonl" | ".ndjson", _:
            return open_json(path, wanted, encoding)
        case ".parquet" | ".pq", False:
            return _open_parquet(path)
        case ".xlsx" | ".xlsm", False:
            return open_workbook(path, wanted, sheet, header)
    raise ValueError(
        f"{path} must be a .csv, .tsv, .json, .jsonl, .parquet or .xlsx file: save it as one"
    )


def _require_true_ending(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(8)
    if not start:
        raise ValueError(f"{path} is empty")
    for signature, (endings, what) in SIGNATURES.items():
        if start.startswith(signature) and path.suffix.lower() not in endings.split():
            raise ValueError(f"{path} is {what}")


def _open_parquet(path: Path) -> Table:
    from pyarrow import parquet

    with damage_named(path):
        schema = parquet.read_schema(path)
        # `datasets` stores a class as a number, or -1 for none, and keeps the names here.
        about = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
        features = about.get("info", {}).get("features", {})
        classes = {
            at: dict(enumerate(features[column]["names"])) | {-1: None}
            for at, column in enumerate(schema.names)
            if all(key in features.get(column, ()) for key in ("_type", "names"))
        }

    def values() -> Iterator[Sequence[Any]]:  # `read_parquet` would read it whole.
        with damage_named(path), parquet.ParquetFile(path, buffer_size=2**20) as file:
            for batch in file.iter_batches(CHUNK_ROWS):
                columns = [column.to_pylist() for column in batch.columns]
                for at, names in classes.items():
                    columns[at] = [names.get(one, one) for one in columns[at]]
                yield from zip(*columns, strict=True)

    return Table(str(path), schema.names, lambda: enumerate(values(), 1))
