import zipfile

import nbformat

from tools.chapters import CHAPTERS, tagged
from tools.handouts import write_handouts


def test_a_handout_is_its_chapter_without_solutions_or_outputs(tmp_path):
    folder = write_handouts(tmp_path)
    for path in CHAPTERS:
        chapter, handout = (nbformat.read(at, 4) for at in (path, folder / path.name))
        nbformat.validate(handout)
        kept = [cell.source for cell in chapter.cells if not tagged(cell, "solution")]
        assert [cell.source for cell in handout.cells] == [*kept, "*Your answer:*"]
        assert not any("<summary>Solution" in source for source in kept)
        assert not any(cell.get("outputs") for cell in handout.cells)
    with zipfile.ZipFile(tmp_path / "handouts.zip") as archive:
        assert {f"handouts/{path.name}" for path in CHAPTERS} <= set(archive.namelist())
