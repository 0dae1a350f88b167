"""A table of any format, as named columns and a stream of rows whose cells are all strings."""

import json
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any

MAX_CHARACTERS = 1_000_000  # in one cell
TOO_LONG = "has a cell of over a million characters"
OTHER_HEADER = (
    "is a second header, with other columns or in another order, as when two files are joined. "
    "Give both parts the same columns."
)

Rows = Iterator[tuple[int, Sequence[Any]]]  # each with the number by which a user knows it


@dataclass
class Table:
    """`read` starts a new pass over the rows, with their values as the file has them."""

    name: str
    columns: list[str]
    read: Callable[[], Rows]
    said: list[str] = field(default_factory=list)  # on how it was opened, for the user
    is_sheet: bool = False  # A blank row of a sheet or a CSV is layout; a blank record is data.
    marked: dict[str, tuple[list[int], int]] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """What the user should know, after a pass over the rows."""
        return self.said + [note.format(in_rows(*rows)) for note, rows in self.marked.items()]

    def mark(self, note: str, row: int) -> None:
        """Add a row to a note. Only the first ten are kept, so a file may be of any length."""
        first, count = self.marked.get(note, ([], 0))
        self.marked[note] = [*first, row][:10], count + 1

    def position(self, wanted: str) -> int:
        """Where a column is. Case and spaces count only if two names differ in nothing else."""
        alike = [at for at, name in enumerate(self.columns) if plain(name) == plain(wanted)]
        if not alike:
            raise missing_columns(self.name, [wanted], self.columns)
        exact = [at for at in alike if self.columns[at] == wanted]
        if len(alike) > 1 and len(exact) != 1:
            raise ValueError(f"{self.name} has {len(alike)} columns named {wanted!r}: rename one")
        return (exact or alike)[0]

    def rows(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Every row, with one cell a column. `text` names the column of texts."""
        place, name = self.position(text), as_name(text)
        self.marked.clear()
        for number, row in self.read():
            cells, found = list(map(as_cell, row)), row[place]
            if max(map(len, cells)) > MAX_CHARACTERS:
                raise MisfitError(f"{self.name}: row {number} {TOO_LONG}", number)
            if cells[place] and not isinstance(found, str):
                if hasattr(found, "__len__"):
                    what = f"holds a {type(found).__name__} in row {number}, not one text"
                    raise ValueError(f"{self.name}: {text!r} {what}")
                self.mark("Read a number, date or truth value as text in {}.", number)
            # In a table of one column, an empty cell is all that an empty text can look like.
            if self.is_sheet and not "".join(cells).strip() and (row[1:] or found is None):
                self.mark("Skipped as blank: {}.", number)
            elif not (_holds(cells, name) and is_header(cells, self.columns)):
                yield number, cells
            elif all(map(_is_same_name, cells, self.columns)):
                self.mark("Skipped a repeat of the header in {}.", number)
            else:
                raise MisfitError(f"{self.name}: row {number} {OTHER_HEADER}", number)


class MisfitError(ValueError):
    """A row that cannot be read as one of its table's."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


def is_header(cells: Sequence[str], columns: Sequence[str]) -> bool:
    """Whether two cells or more, and at least half of them, are the names of columns."""
    found = [name for name in map(as_name, cells) if name]
    names = {name for name in map(as_name, columns) if not name.isdecimal()}
    return len(names.intersection(found)) >= max(2, len(found) / 2)


def _holds(cells: Sequence[str], name: str) -> bool:
    """Texts are passed over by their length, which is quicker than to read them as names."""
    return any(len(name) <= len(cell) < len(name) + 9 and as_name(cell) == name for cell in cells)


def _is_same_name(cell: str, column: str) -> bool:
    return not cell.strip() or as_name(cell) == as_name(column)


def rows_of(frame: Any) -> Rows:
    """Those of a pandas table, numbered by its index. Any kind of missing value is None."""
    return zip(frame.index, frame.astype(object).to_numpy(na_value=None).tolist(), strict=True)


def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def as_name(cell: str) -> str:
    return plain(cell).strip('\ufeff"')  # A joined file brings its byte-order mark along.


def as_cell(value: Any) -> str:
    """A value as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=_in_json)
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        value = value.date()  # A workbook stores a day as its midnight.
    return "" if value is None or value != value else str(value)


def _in_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def in_rows(numbers: Sequence[int], count: int | None = None) -> str:
    """Such as "2 rows (4, 17)"."""
    count = len(numbers) if count is None else count
    first = ", ".join(map(str, numbers[:10])) + (", ..." if count > 10 else "")
    return f"row {first}" if count == 1 else f"{count:,} rows ({first})"


def numbered_columns(count: int) -> list[str]:
    """The names of a table that has no header."""
    return [str(number) for number in range(1, count + 1)]


class MissingColumnsError(ValueError):
    """`absent` names them, for a caller who must not show the file's first row."""

    def __init__(self, message: str, absent: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.absent = list(absent)


def missing_columns(
    name: str, wanted: Sequence[str], columns: list[str], advice: str = ""
) -> MissingColumnsError:
    if not any(map(str.strip, columns)):
        return MissingColumnsError(f"{name} is empty", wanted)
    absent = [one for one in wanted if plain(one) not in map(plain, columns)]
    if columns == numbered_columns(len(columns)):
        advice = " Give the columns by number, as in --text 2 --label 1."
    found = ", ".join(repr(cell[:40]) for cell in columns[:30])
    message = f"{name} has no column {' or '.join(map(repr, absent))}.{advice}"
    return MissingColumnsError(f"{message} Its columns seem to be: {found}", absent)
