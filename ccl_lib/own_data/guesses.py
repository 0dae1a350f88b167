"""The two guesses about a table's layout: which character separates cells, and where the header is.

Both are made from the head of the file. `misfits.py` then checks the rows against them.
"""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from ccl_lib.own_data.table import (
    MAX_CHARACTERS,
    as_name,
    in_rows,
    missing_columns,
    numbered_columns,
    plain,
)

SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"  # for a file of one column, whose texts may hold any of the above
HEAD_CHARACTERS = 200_000
TITLE_ROWS = 50  # The header must be among these,
HEAD_ROWS = 200  # and these show whether it is one.

Row = Sequence[str]
Head = list[list[str]]


@dataclass
class Layout:
    header_row: int  # counted from 1; 0 if there is none
    columns: list[str]
    separator: str
    spaced: bool  # whether a space follows every separator
    first_rows: Head  # those under the header

    @property
    def dialect(self) -> dict[str, Any]:
        """For `csv.reader` or `pandas.read_csv`."""
        return {"delimiter": self.separator, "skipinitialspace": self.spaced}


def guess_layout(name: str, head: str, wanted: Sequence[str], header: bool = True) -> Layout:
    """The layout of a delimited file that begins with `head`."""
    if not header:
        return _without_header(head)
    readings = {separator: split(head, separator) for separator in SEPARATORS}
    headers = {
        separator: (at, rows[at - 1])
        for separator, rows in readings.items()
        if (at := header_row(rows, wanted))
    }
    if not headers:
        raise no_header(name, wanted, list(readings.values()))
    # The separator that finds the earliest header wins, and then the one that finds the widest.
    separator = min(headers, key=lambda one: (headers[one][0], -len(headers[one][1])))
    at, columns = headers[separator]
    if len(columns) == 1:
        return Layout(at, columns, NO_SEPARATOR, False, split(head, NO_SEPARATOR)[at:])
    spaced = _are_spaced(columns[1:])
    rows = split(head, separator, spaced)
    return Layout(at, rows[at - 1], separator, spaced, rows[at:])


def header_row(rows: Head, wanted: Sequence[str]) -> int:
    """The first row that names every wanted column, if only a title is above it; or else 0."""
    at = _naming_row(rows, wanted)
    if at <= 1:
        return at
    above = [row for row in rows[: at - 1] if not _is_comment(row)]
    header, below = rows[at - 1], rows[at:]
    data = [row for row in below if filled(row) and _names(row) != _names(header)]
    place = _names(header).index(plain(wanted[-1]))
    values = {plain(row[place]) for row in data if len(row) > place} - {""}

    # A title is narrower than its table. A row as wide may be data, or the real header.
    wide = [row for row in above if width(row) >= width(header) and len(filled(row)) > 1]
    if any(plain(row[place]) in values for row in wide):
        return 0
    if len(wanted) > 1:  # Two names side by side are no accident.
        return at

    # One name can be: it may be a value of its column, or a word between a text's commas.
    is_a_value = plain(header[place]) in values
    is_in_a_text = len(header) > 1 and sum(len(row) == 1 for row in data) >= len(data) / 2
    if is_a_value or is_in_a_text:
        return 0
    is_set_apart = not filled(rows[at - 2]) and all(map(filled, below[:3]))
    is_in_a_list = len(filled(header)) == 1 and sum(len(filled(row)) for row in above) > 1
    return at if is_set_apart or not (wide or is_in_a_list) else 0


def no_header(name: str, wanted: Sequence[str], readings: list[Head]) -> ValueError:
    """The error for a file in which `header_row` found none. It lists the likeliest row."""
    names, advice, last = set(map(plain, wanted)), "", TITLE_ROWS
    if doubtful := max((_naming_row(rows, wanted) for rows in readings), default=0):
        advice = (
            f" If row {doubtful} is the header, remove the rows above it, which look like data."
        )
        last = doubtful - 1

    def likeness(candidate: tuple[int, list[str]]) -> tuple[int, bool, int, int]:
        """Wanted names count most, then having several cells, being early, and being wide."""
        at, row = candidate
        return len(names.intersection(_names(row))), len(filled(row)) > 1, -at, len(row)

    candidates = [(at, row) for rows in readings for at, row in enumerate(rows[:last]) if any(row)]
    _, columns = max(candidates, key=likeness, default=(0, []))
    if not names.intersection(_names(columns)):
        advice += " If it has no header, pass --no-header (in Python, header=False)."
    return missing_columns(name, wanted, columns, advice)


def title_notes(header_row: int) -> list[str]:
    return [f"Skipped above the header: {in_rows(range(1, header_row))}."] if header_row > 1 else []


def is_table(head: str, text: str, header: bool) -> bool:
    """Whether a .txt file to predict for is a table, and not one text a line."""
    if "\t" in head.partition("\n")[0]:
        return True
    return header and any(_heads_a_table(split(head, one), text) for one in SEPARATORS)


def _heads_a_table(rows: Head, text: str) -> bool:
    """Whether the name `text` stands alone in the first row, or in a row as long as most."""
    if not (at := header_row(rows, [text])):
        return False
    if len(rows[at - 1]) == 1:
        return at == 1
    length, share = usual_length(rows)
    return length == len(rows[at - 1]) and share > 0.5


class _Reading(NamedTuple):
    """A way to split a file that has no header. The fields are in the order that they decide."""

    share_that_agrees: float
    is_tabbed: bool
    length: int
    separator: str
    spaced: bool


def _without_header(head: str) -> Layout:
    """The separator that splits the first rows most evenly. In a tie, a tab wins."""
    readings = [_Reading(0.5, False, 1, NO_SEPARATOR, False)]  # unless most rows agree on more
    for separator in SEPARATORS:
        is_tabbed = separator == "\t"
        last_cells = [row[-1] for row in split(head, separator) if len(row) > 1]
        spaced = not is_tabbed and _are_spaced(last_cells)
        # Many programs write tabs with no quoting at all, so there a quote must not join rows.
        rows = split(head.replace('"', "'") if is_tabbed else head, separator, spaced)
        length, share = usual_length(rows)
        if length > 1:
            readings.append(_Reading(share, is_tabbed, length, separator, spaced))
    best = max(readings)
    rows = split(head, best.separator, best.spaced)
    return Layout(0, numbered_columns(best.length), best.separator, best.spaced, rows)


def split(head: str, separator: str, spaced: bool = False) -> Head:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    records = csv.reader(
        io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=spaced
    )
    return list(islice(records, HEAD_ROWS))


def usual_length(rows: Head) -> tuple[int, float]:
    """The commonest number of cells in a row, and the share of the rows that have it."""
    lengths = Counter(len(row) for row in rows if row)
    if not lengths:
        return 0, 0.0
    [(length, count)] = lengths.most_common(1)
    return length, count / lengths.total()


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def width(row: Row) -> int:
    """Without the empty cells with which a spreadsheet pads it."""
    return max((at for at, cell in enumerate(row, 1) if cell.strip()), default=0)


def _are_spaced(cells: Row) -> bool:
    """A space after every separator is layout. After only some, it belongs to the text."""
    return all(cell.startswith(" ") for cell in cells if cell)


def _is_comment(row: Row) -> bool:
    """Such as "# Exported on Monday". A lone "#" names a column, and "#1" or "#tag" is data."""
    return bool(row) and row[0].startswith(("# ", "##", "// ", "-- "))


def _naming_row(rows: Head, wanted: Sequence[str]) -> int:
    names = set(map(plain, wanted))
    return next((at for at, row in enumerate(rows[:TITLE_ROWS], 1) if names <= set(_names(row))), 0)


def _names(row: Row) -> list[str]:
    return list(map(as_name, row))
