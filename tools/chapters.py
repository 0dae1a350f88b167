"""Where the chapters are, and what their cells are for."""

import re
from pathlib import Path
from typing import Any

BOOK = Path(__file__).parents[1] / "book"
SITE = BOOK / "_build/html"
# For each cell tag, where `make chapters` copies that cell's figure.
README_FIGURES = {"readme": BOOK.parent / "docs/readme_figure.png", "front-page": BOOK / "map.png"}
CHAPTERS = sorted(BOOK.glob("*.ipynb"))
# A Markdown link from a chapter to another page of the book.
PAGE_LINK = re.compile(
    r"\[(?P<text>[^][]+)\]\((?P<file>(?P<page>[\w./-]+)\.(?:md|ipynb))(?P<anchor>#[^)]*)?\)"
)


def tagged(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def is_folded(cell: Any) -> bool:
    return any(tagged(cell, tag) for tag in ("hide-input", "hide-cell", "remove-input"))
