"""JSON Lines, which are streamed, and JSON documents, which are read whole.

`pandas.read_json` is not used: it does not say where a fault is, and it guesses types.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ccl_lib.own_data.table import Table, plain
from ccl_lib.own_data.text_files import lines_of, open_text, read_head

MAX_KEYS = 1000
MAX_DOCUMENT_CHARACTERS = 200_000_000
Objects = Callable[[], Iterator[tuple[int, Any]]]


def open_json(path: Path, wanted: Sequence[str], encoding: str) -> Table:
    """People mix up .json and .jsonl, so a first line that is a whole object decides."""

    def lines() -> Iterator[tuple[int, Any]]:
        return (
            (at, _parsed(line, path, at)) for at, line in lines_of(path, encoding) if line.strip()
        )

    first, _, rest = read_head(path, encoding).strip().partition("\n")
    named_so = not path.name.lower().removesuffix(".gz").endswith(".json")
    if first.startswith("{") and (_is_whole(first) if rest else named_so):
        return _table(path, lines, "line")
    with open_text(path, encoding) as file:
        text = file.read(MAX_DOCUMENT_CHARACTERS + 1)
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise ValueError(f"{path} is over 200 MB, the limit for one JSON document: use JSON Lines")
    rows = _rows_of(_parsed(text, path), wanted, path)
    return _table(path, lambda: enumerate(rows, 1), "item")


def _is_whole(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _parsed(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{path} is not valid JSON at line {first_line + error.lineno - 1}, column "
            f"{error.colno}: {_fault(error)}"
        ) from error
    except RecursionError as error:
        raise ValueError(f"{path} is nested too deeply to be a table") from error


def _fault(error: json.JSONDecodeError) -> str:
    """What is wrong, in plain words if it is one of the usual slips."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith("```"):
        return "remove the code fence (```)"
    if after.startswith(("//", "/*", "#")):
        return "remove the comment, as JSON has none"
    if "trailing comma" in error.msg or (before.endswith(",") and after.startswith(("]", "}"))):
        return "remove the comma before the closing bracket"
    return error.msg if after else "it ends before its brackets are closed"


def _rows_of(document: Any, wanted: Sequence[str], path: Path) -> list[Any]:
    """Of an array of objects, alone or as in {"data": [...]}; or of an object of columns."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    nested = {key: one for key, one in document.items() if isinstance(one, list | dict) and one}
    arrays = [key for key, one in nested.items() if isinstance(one, list) and type(one[0]) is dict]
    if arrays and plain(wanted[0]) not in map(plain, document):
        if len(arrays) > 1:
            raise ValueError(f"{path} has several tables, {arrays}: save each in its own file")
        return list(document[arrays[0]])
    if len(nested) < len(document) or not document:
        return [document]
    first, *rest = (list(one if type(one) is dict else range(len(one))) for one in nested.values())
    is_by_row = plain(wanted[0]) in (plain(str(key)) for key in first)  # pandas' orient="index"
    if any(keys != first for keys in rest) or is_by_row or {"columns", "data"} <= document.keys():
        raise ValueError(
            f"{path} is neither an array of objects nor an object of equally long columns. "
            "From pandas, save it with orient='records'."
        )
    return [{name: column[key] for name, column in document.items()} for key in first]


def _table(path: Path, objects: Objects, unit: str) -> Table:
    keys: dict[str, Any] = {}
    for number, one in objects():
        if not isinstance(one, dict):
            raise ValueError(f"{path}: {unit} {number} is not a JSON object")
        try:
            json.dumps(one, ensure_ascii=False).encode()
        except UnicodeError as error:
            message = f"{path}: {unit} {number} holds half of a character, such as a cut emoji"
            raise ValueError(message) from error
        keys |= dict.fromkeys(one)
        if len(keys) > MAX_KEYS:
            raise ValueError(f"{path} has over {MAX_KEYS:,} different keys, so it is not a table")
    return Table(
        str(path), list(keys), lambda: ((at, [*map(one.get, keys)]) for at, one in objects())
    )
