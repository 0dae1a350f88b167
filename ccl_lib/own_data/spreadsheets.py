"""Writing rows that a spreadsheet shows as they are, and never runs as formulas."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

SHEET_ROWS, SHEET_CELL_CHARACTERS = 1_048_576, 32_767  # Excel's limits
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_INNER_FORMULA = re.compile(r"[;\t\r\n](?=[=+\-@])")
_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?")
# What XML cannot hold is written as _x000D_, so an underscore that looks like that is too.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")

Row = Sequence[str | float]
WriteRow = Callable[[Row], bool]  # says whether it had to change a cell


@contextmanager
def csv_writer(path: Path) -> Iterator[WriteRow]:
    # Without a byte-order mark, Excel takes UTF-8 for the machine's own encoding.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)

        def write(row: Row) -> bool:
            cells = [cell if isinstance(cell, str) else f"{cell:.6f}" for cell in row]
            writer.writerow(written := _inert(cells))
            return written != cells

        yield write


@contextmanager
def workbook_writer(path: Path) -> Iterator[WriteRow]:
    """A workbook's cells have types, so a text stays as it is, and a long ID keeps its digits."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def typed(value: str | float) -> Any:
        if not isinstance(value, str):
            return round(value, 6)
        cell = WriteOnlyCell(sheet, _escaped(value))
        cell.data_type = "s"  # Left to itself, openpyxl takes "=1+1" for a formula.
        return cell if value else None

    def write(row: Row) -> bool:
        sheet.append(list(map(typed, row)))
        return False

    try:
        yield write
    finally:
        # Also after a failure, as only this removes openpyxl's temporary file.
        book.save(packed := io.BytesIO())
    path.write_bytes(packed.getbuffer())  # On a full disk, openpyxl would leave its file open.


def fits_a_workbook(count: int, cells: Sequence[str]) -> bool:
    """Whether a sheet can hold these cells as its row number `count`."""
    longest = max(len(_escaped(cell)) for cell in cells)
    return count <= SHEET_ROWS and longest <= SHEET_CELL_CHARACTERS


def _escaped(text: str) -> str:
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _inert(cells: list[str]) -> list[str]:
    first, *rest = (
        f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
        for cell in cells
    )
    # A spreadsheet that splits at semicolons or tabs honours the quotes of the first cell only.
    return [first, *(_INNER_FORMULA.sub(r"\g<0>'", cell) for cell in rest)]
