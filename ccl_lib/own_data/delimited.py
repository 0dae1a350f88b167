"""CSV and TSV files. Python's `csv` reads them, and every row must fit the header."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from ccl_lib.own_data import guesses, misfits
from ccl_lib.own_data.guesses import NO_SEPARATOR, Layout, filled, width
from ccl_lib.own_data.table import (
    OTHER_HEADER,
    TOO_LONG,
    MisfitError,
    Rows,
    Table,
    in_rows,
    is_header,
)
from ccl_lib.own_data.text_files import lines_of, read_head

# The three ways in which programs write a quote inside a text.
DOUBLED: dict[str, Any] = {}
BACKSLASHED: dict[str, Any] = {"escapechar": "\\"}
PLAIN: dict[str, Any] = {"quoting": csv.QUOTE_NONE}

_BACKSLASH = re.compile(r'\\(["\\])?')
_STRAY = "has a quote that is never closed, or that is inside a quoted text and is not doubled"
_SWALLOWS = (
    "has a quote that joins {:,} lines into one text, though they look like rows of their own. "
    'If they are, put that text in quotes and double its own: """Like this".'
)
_MAY_SWALLOW = (
    "Quotes join {:,} lines that could be rows of their own, in {}. "
    "If they are, remove the quote that opens the text."
)


def open_delimited(path: Path, wanted: Sequence[str], encoding: str, header: bool) -> Table:
    """The file is read with the first way of quoting in which all of its rows fit."""
    head = read_head(path, encoding)
    layout = guesses.guess_layout(str(path), head, wanted, header)
    start = layout.header_row
    misfits.check_first_rows(str(path), start, layout.columns, layout.first_rows, wanted[0])
    if layout.separator == NO_SEPARATOR:  # R's row names would pass for part of the text.
        for separator in guesses.SEPARATORS:
            rows = guesses.split(head, separator)[start:]
            misfits.check_first_rows(str(path), start, layout.columns, rows, wanted[0])

    notes = guesses.title_notes(start)
    errors: list[MisfitError] = []
    for quoting in (DOUBLED, BACKSLASHED, PLAIN):
        if quoting is PLAIN and not _may_be_unquoted(head, layout):
            continue
        reader = _Reader(path, encoding, layout, quoting)
        try:
            notes += reader.check()
        except MisfitError as error:
            errors.append(error)
            continue
        if quoting is BACKSLASHED:
            notes.append('Read \\" as a quote, and \\\\ as a backslash.')
        elif quoting is PLAIN:
            notes.append(
                f"Read quotes as plain characters, as row {errors[0].row} has a stray one."
            )
        return Table(str(path), layout.columns, reader.rows, notes, is_sheet=True)
    raise max(errors, key=lambda error: error.row)  # The way that got furthest is the file's own.


def _may_be_unquoted(head: str, layout: Layout) -> bool:
    """Tabs are often written with no quoting at all, but not if the file shows that it quotes."""
    lines = head.splitlines()[: guesses.HEAD_ROWS]
    title, rows = lines[: layout.header_row], lines[layout.header_row :]
    if layout.separator not in ("\t", NO_SEPARATOR) or '"' in "".join(title[-1:]):
        return False
    cells = [cell for row in rows for cell in row.split(layout.separator)]
    quoted = [cell[1:-1] for cell in cells if len(cell) > 1 and cell[0] == cell[-1] == '"']
    return len(quoted) <= len(rows) / 2 and not any('""' in cell for cell in quoted)


@dataclass
class _Reader:
    path: Path
    encoding: str
    layout: Layout
    quoting: dict[str, Any]
    lines: list[str] = field(default_factory=list)  # of the row that is being read

    def rows(self) -> Rows:
        count = len(self.layout.columns)
        for number, cells in self._records():
            yield number, cells[:count] + [None] * (count - len(cells))

    def check(self) -> list[str]:
        """Refuse the first row that does not fit. Returns notes on those that are in doubt."""
        columns, first_rows = self.layout.columns, self.layout.first_rows
        named = width(columns)
        # The header, or all rows alike, may end in empty cells. In one row, they show a shift.
        lengths = {named, len(columns), max(named, guesses.usual_length(first_rows)[0])}
        known = [set(cells) - {""} for cells in zip_longest(*first_rows, fillvalue="")]
        last, doubtful, spanned = None, [], 0
        for number, cells in self._records():
            if not any(map(str.strip, cells)):
                continue
            if len(cells) not in lengths or filled(cells[len(columns) :]):
                raise self._misfit(number, _on_length(cells, columns))
            if len(self.lines) > 1 and len(hidden := self._rows_within(named)) > 1:
                all_fit = len(hidden) == len(filled(self.lines))
                # Most surely, each of them has one of the file's labels in the right place.
                is_known = any(map(set.issuperset, known, zip(*hidden, strict=False)))
                if named > 1 and (is_known or (all_fit and len(hidden) > 2)):
                    raise self._misfit(number, _SWALLOWS.format(len(self.lines)))
                if all_fit:
                    doubtful.append(number)
                    spanned += len(self.lines)
            last = number, cells
        if last:
            misfits.check_last_row(str(self.path), *last)
        return [_MAY_SWALLOW.format(spanned, in_rows(doubtful))] if doubtful else []

    def _rows_within(self, named: int) -> list[list[str]]:
        """Those lines of the current row that would fit the header, if its quotes were stray."""
        separator = self.layout.separator + " " * self.layout.spaced
        rows = [line.rstrip("\r\n").split(separator) for line in self.lines]
        if separator != "\t":  # Prose has a space after its commas.
            rows = [row for row in rows if not any(cell.startswith(" ") for cell in row[1:])]
        return [row for row in rows if len(row) >= named >= width(row) >= min(named, 2)]

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        lines, number = self._lines(), self.layout.header_row
        try:
            # A title need not keep to the rules of quoting.
            list(islice(csv.reader(lines, **self.layout.dialect), number))
            self.lines.clear()
            for cells in csv.reader(lines, strict=True, **self.layout.dialect, **self.quoting):
                number += 1
                yield number, cells
                self.lines.clear()
        except csv.Error as error:
            is_long = "field limit" in str(error) and len(self.lines) == 1
            raise self._misfit(number + 1, TOO_LONG if is_long else _STRAY) from error

    def _lines(self) -> Iterator[str]:
        for _, line in lines_of(self.path, self.encoding):
            self.lines.append(line)
            if self.quoting is BACKSLASHED:  # `csv` would drop the backslash of C:\data.
                line = _BACKSLASH.sub(lambda found: found[0] if found[1] else "\\\\", line)
            yield line

    def _misfit(self, number: int, cause: str) -> MisfitError:
        return MisfitError(f"{self.path}: row {number} {cause}", number)


def _on_length(cells: list[str], columns: list[str]) -> str:
    """Why a row may have this many cells."""
    if is_header(cells, columns):
        return OTHER_HEADER
    counts = f"has {len(cells)} cell{'s' * (len(cells) > 1)} under {width(columns)} column names."
    if len(cells) < width(columns):
        return (
            f"{counts} Remove it if it is a footer or a comment, or complete it if it was cut "
            "off. A text that holds a line break must be in double quotes."
        )
    if not filled(cells[len(columns) :]):
        counts += " Unlike the other rows, it ends in empty ones: remove them if they are spare."
    return f"{counts} A text that holds the separator must be in double quotes."
