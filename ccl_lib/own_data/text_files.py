"""The lines of a text file, which may be gzipped."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ccl_lib.own_data import guesses
from ccl_lib.own_data.table import MAX_CHARACTERS, Rows, Table

MAX_LINE = 10 * MAX_CHARACTERS


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        if encoding == "utf-8":
            with opener(path, "rb") as file:
                encoding = json.detect_encoding(file.read(4))  # It reads a byte-order mark.
        with opener(path, "rt", encoding=encoding, newline="") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or is not a gzip file ({error})") from error
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or name its "
            "encoding with --encoding (in Python, encoding=), such as cp1252."
        ) from error


def read_head(path: Path, encoding: str) -> str:
    with open_text(path, encoding) as file:
        head = file.read(guesses.HEAD_CHARACTERS)
    if not head.strip():
        raise ValueError(f"{path} is empty")
    return head


def lines_of(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    with open_text(path, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise ValueError(
                    f"{path}: line {number} is over the limit of 10 million characters"
                )
            yield number, line


def open_lines(path: Path, column: str, encoding: str) -> Table:
    """One text a line. No character in it is a separator or a quote."""

    def read() -> Rows:
        return ((number, [line.rstrip("\r\n")]) for number, line in lines_of(path, encoding))

    return Table(str(path), [column], read, ["Read as one text a line, with no header."])
