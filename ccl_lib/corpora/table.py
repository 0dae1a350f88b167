"""Reading one of a corpus's tables, also after a trip through a spreadsheet."""

from pathlib import Path
from typing import Any

import pandas as pd

from ccl_lib.corpora.source import CorpusError
from ccl_lib.own_data.guesses import HEAD_CHARACTERS, guess_layout
from ccl_lib.own_data.table import MissingColumnsError


def read_table(path: Path, columns: list[str], **options: Any) -> pd.DataFrame:
    """The named columns, as strings: a post that reads "NA" or "007" stays as it is.

    `options` go to `pandas.read_csv`. A file with no header needs `names` and `sep`.
    """
    try:
        layout = {} if "names" in options else _layout(path, columns)
        table = pd.read_csv(path, dtype=str, keep_default_na=False, **layout | options)
        if _ends_in_mid_row(path, table):
            raise ValueError("it ends in mid-row")
        table = table.rename(columns=_plain)[[_plain(name) for name in columns]]
        table.columns = columns
        if options.get("skip_blank_lines", True):
            table = table[(table != "").any(axis=1)]
        if (table[columns[0]] == "").all():
            raise ValueError(f"it has no rows with a {columns[0]}")
    except ValueError as error:
        raise CorpusError(
            f"{path} cannot be read: {str(error).strip()}. "
            "Put the publisher's file there unchanged, or delete it to have it downloaded."
        ) from error
    return table.copy()


def _ends_in_mid_row(path: Path, table: pd.DataFrame) -> bool:
    """pandas pads a short row, so its last cell is empty though the file does not end as if so."""
    is_padded = (table.iloc[-1:, -1].fillna("") == "").any()
    return is_padded and not path.read_bytes().endswith((b"\n", b"\r", b",", b";", b"\t", b'""'))


def _layout(path: Path, columns: list[str]) -> dict[str, Any]:
    """Where the header is and how its cells are separated, as `pandas.read_csv` wants it."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        head = file.read(HEAD_CHARACTERS)
    try:
        layout = guess_layout(path.name, head, columns)
    except MissingColumnsError as error:
        # Its own message shows a row, which in a file that has lost its header is a post.
        raise ValueError(f"it lacks the columns {error.absent}") from None
    return {"skiprows": layout.header_row - 1, **layout.dialect}


def _plain(name: str) -> str:
    return name.strip().strip('"').lower()
