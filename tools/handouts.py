"""Make the students' copies of the chapters: no solutions, and no outputs to spoil a prediction."""

import shutil
from pathlib import Path
from typing import Any

import nbformat

from tools.chapters import CHAPTERS, SITE, tagged


def handout(chapter: Path) -> Any:
    notebook = nbformat.read(chapter, as_version=4)
    cells: list[Any] = []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if not tagged(cell, "solution"):
            cells.append(cell)
        elif not tagged(cells[-1], "exercise"):  # An open question has no cell to answer in.
            cells.append(nbformat.v4.new_markdown_cell("*Your answer:*", id=cell.id))
    notebook.cells = cells
    return notebook


def write_handouts(site: Path = SITE) -> Path:
    """Write `handouts/` and `handouts.zip` into the site."""
    folder = site / "handouts"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for chapter in CHAPTERS:
        nbformat.write(handout(chapter), folder / chapter.name)
    shutil.make_archive(str(folder), "zip", root_dir=site, base_dir=folder.name)
    return folder


if __name__ == "__main__":
    print(f"The handouts are in {write_handouts()}, and zipped beside it.")
