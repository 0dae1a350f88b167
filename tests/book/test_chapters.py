"""What every page must be. nbval runs the chapters; this runs their other branches."""

import re
import shutil
import subprocess
import sys
import types
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pytest
import yaml

from tests.site.checks import anchors_in
from tools import run_chapters
from tools.chapters import BOOK, CHAPTERS, README_FIGURES, SITE, tagged
from tools.set_repository import set_repository

CHAPTERS_OF_RESULTS = (4, 11, 13, 16)  # They measure what earlier chapters have drawn.
every_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)


def cells(path, kind):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == kind]


def text_of(path):
    """All that a reader can see, but for the pictures."""
    parts = []
    for cell in nbformat.read(path, 4).cells:
        parts += [cell.source, str(cell.metadata)]
        for output in cell.get("outputs", []):
            shown = output.get("data", {})
            parts += [
                output.get("text", ""),
                shown.get("text/plain", ""),
                shown.get("text/html", ""),
            ]
    return "\n".join(parts)


@every_chapter
def test_a_chapter_has_its_shape_and_suits_colab(path):
    prose = [cell.source for cell in cells(path, "markdown") if not tagged(cell, "slides")]
    for part in (
        "?**",
        "**Objectives.**",
        "**Prerequisites.**",
        "**Running time.**",
        "empty caches",
    ):
        assert part in prose[0]
    headings = re.findall(r"(?m)^## (.*)", "\n".join(prose))
    assert headings[-4:] == ["What we learned", "Quiz", "Exercises", "Further reading"]
    assert prose[-1].count("](https://") >= 2
    assert not re.search(r"```\{|:::|\{\w+\}`|!\[", "\n".join(prose))
    assert cells(path, "code")[0].source == cells(CHAPTERS[0], "code")[0].source
    assert f"file: {path.stem}\n" in (BOOK / "_toc.yml").read_text()


@every_chapter
def test_prerequisites_are_linked_and_every_link_within_the_book_has_a_target(path):
    prose = [cell.source for cell in cells(path, "markdown")]
    assert re.search(r"\*\*Prerequisites.\*\*.*\]\(", prose[0])
    for page, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", "\n".join(prose)):
        target = BOOK / (page or path.name)
        headings = re.findall(r'(?m)(?:^|")## (.*?)(?:\\n",|")?$', target.read_text("utf-8"))
        slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
        assert not anchor or anchor in slugs, f"{page}#{anchor}"


@every_chapter
def test_checks_and_plotting_are_folded(path):
    for cell in cells(path, "code"):
        if re.search(r"\bcheck\(", cell.source):
            assert tagged(cell, "check") and tagged(cell, "hide-cell"), cell.source
        if any("image/png" in output.get("data", {}) for output in cell.outputs):
            assert tagged(cell, "hide-input"), cell.source
        if tagged(cell, "hide-cell"):
            assert cell.metadata.jupyter.source_hidden and cell.metadata.cellView == "form"


@pytest.mark.parametrize(
    "path",
    [path for path in CHAPTERS if int(path.stem[:2]) not in CHAPTERS_OF_RESULTS],
    ids=lambda path: path.stem,
)
def test_a_chapter_that_brings_an_idea_draws_it(path):
    diagrams = [cell for cell in cells(path, "code") if tagged(cell, "diagram")]
    assert diagrams
    for cell in diagrams:
        shown = {kind for output in cell.outputs for kind in output.get("data", {})}
        assert shown & {"image/png", "text/html"}, cell.source


@every_chapter
def test_outputs_are_stored_clean_and_every_figure_is_described(path):
    code, figures = cells(path, "code"), 0
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    for cell in code:
        for output in cell.outputs:
            assert output.output_type != "error" and output.get("name") != "stderr"
            assert "widget" not in str(list(output.get("data", {})))
            assert "✗" not in output.get("text", "")
            if "image/png" in output.get("data", {}):
                assert len(cell.metadata.mystnb.image.alt.split()) >= 12
                figures += 1
    assert figures
    assert not re.search(r"/(home|root|tmp|Users|work)/", text_of(path))


@pytest.mark.parametrize(("tag", "copy"), README_FIGURES.items())
def test_the_readme_shows_a_figure_of_the_book_as_it_is_now(tag, copy):
    notebooks = [nbformat.read(path, 4) for path in CHAPTERS]
    figures = [figure for one in notebooks for figure in run_chapters.readme_figures(one, tag)]
    assert figures == [copy.read_bytes()]


def run_with(stem, tmp_path, changes, strict=True):
    notebook = nbformat.read(BOOK / f"{stem}.ipynb", 4)
    for old, new in changes.items():
        [cell] = [one for one in notebook.cells if one.cell_type == "code" and old in one.source]
        cell.source = cell.source.replace(old, new)
    run_chapters.run(notebook, tmp_path, strict)
    return "".join(
        out.get("text", "") for cell in notebook.cells for out in cell.get("outputs", [])
    )


@pytest.fixture
def harmless_data_only(tmp_path, monkeypatch):
    from ccl_lib.support.storage import data_dir

    for name in ("sentiment_sentences", "sentiment_cad"):
        shutil.copytree(data_dir() / name, tmp_path / "data" / name)
    monkeypatch.setenv("CCL_DATA_DIR", str(tmp_path / "data"))


@pytest.mark.corpora("sentences", "imdb_pairs")
@pytest.mark.usefixtures("harmless_data_only")
@pytest.mark.parametrize("stem", ["02_erm_baselines", "10_training_ccl"])
def test_the_harmless_switch_needs_no_hateful_corpus(stem, tmp_path):
    assert run_with(stem, tmp_path, {"HARMLESS = False": "HARMLESS = True"}).count("✓") >= 5


@pytest.mark.parametrize(
    "failing", ["1 / 0", "from ccl_lib.course import check\ncheck('No.', 0, 1)"]
)
@pytest.mark.slow
def test_a_failing_cell_fails_make_chapters_and_changes_nothing(tmp_path, failing):
    path = tmp_path / "chapter.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(failing)]), path)
    before = path.read_bytes()
    assert run_chapters.main([str(path)]) == 1
    assert path.read_bytes() == before


@pytest.fixture
def book(tmp_path):
    for path in (BOOK / "_config.yml", CHAPTERS[0]):
        shutil.copy(path, tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "typed", ["https://github.com/OWNER/NAME/", "git@github.com:OWNER/NAME.git"]
)
def test_one_command_sets_the_address_and_can_change_it(book, typed):
    set_repository("github.com/EARLIER/ONE", "draft", book)
    set_repository(typed, book=book)
    config = yaml.safe_load((book / "_config.yml").read_text())
    url = "https://github.com/OWNER/NAME"
    assert config["repository"] == {"url": url, "branch": "main", "path_to_book": "book"}
    assert "colab" in config["launch_buttons"]["colab_url"]
    first, *rest = cells(book / CHAPTERS[0].name, "code")
    assert f'REPOSITORY = "{url}@main"' in first.source
    assert rest == cells(CHAPTERS[0], "code")[1:]


def links_in(folder):
    prose = [cell.source for path in folder.glob("*.ipynb") for cell in cells(path, "markdown")]
    return re.findall(r"\]\(([^)#][^)]*)\)", "\n".join(prose))


@pytest.mark.parametrize(
    ("address", "site", "expected"),
    [
        ("github.com/Owner/Name", "", "https://owner.github.io/Name/"),
        ("github.com/Owner/owner.github.io", "", "https://owner.github.io/"),
        ("github.com/Owner/Name", "https://example.org/ccl", "https://example.org/ccl/"),
    ],
)
def test_with_an_address_every_link_leads_to_the_published_page(book, address, site, expected):
    before = links_in(book)
    set_repository("github.com/EARLIER/ONE", book=book)
    set_repository(address, book=book, site=site)
    assert "glossary.md#" in str(before)
    for old, new in zip(before, links_in(book), strict=True):
        page = re.sub(r"\.(md|ipynb)", ".html", old)
        assert new == (old if old.startswith("https://") else expected + page)


@pytest.mark.site
def test_every_published_link_has_its_page_and_section(book):
    for path in CHAPTERS:
        shutil.copy(path, book)
    set_repository("github.com/OWNER/NAME", book=book, site="https://example.org")
    assert all(link.startswith("https://") for link in links_in(book))
    ours = {urlsplit(link) for link in links_in(book) if link.startswith("https://example.org/")}
    anchors = {path: anchors_in(SITE / path[1:]) for path in {link.path for link in ours}}
    assert len(ours) > 100
    assert not [one for one in ours if one.fragment and one.fragment not in anchors[one.path]]


@pytest.mark.slow
def test_with_an_address_a_built_chapter_has_its_colab_button(book):
    pytest.importorskip("jupyter_book")
    set_repository("https://github.com/OWNER/NAME", book=book)
    for folder in ("_static", "_extensions"):
        shutil.copytree(BOOK / folder, book / folder)
    (book / "_toc.yml").write_text(f"format: jb-book\nroot: {CHAPTERS[0].stem}\n")
    build = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", book]
    subprocess.run(build, check=True, capture_output=True)
    page = (book / "_build/html" / f"{CHAPTERS[0].stem}.html").read_text(encoding="utf-8")
    assert f"google.com/github/OWNER/NAME/blob/main/book/{CHAPTERS[0].name}" in page


@pytest.mark.parametrize("typed", ["", "ccl_lib", 'https://github.com/OWNER/NAME"; print("'])
def test_a_bad_address_changes_nothing(book, typed):
    with pytest.raises(ValueError, match="OWNER/REPOSITORY"):
        set_repository(typed, book=book)
    assert (book / "_config.yml").read_bytes() == (BOOK / "_config.yml").read_bytes()


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    """Runs the set-up cell as if the library were absent, and returns what it would install."""
    installed = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ccl_lib.course.plots.use_style", lambda: None)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    monkeypatch.setattr("subprocess.run", lambda command, check: installed.append(command[-1]))

    def run(**settings):
        source = cells(CHAPTERS[0], "code")[0].source
        for name, value in settings.items():
            source = re.sub(rf"(?m)^{name} = \S+", f"{name} = {value!r}", source)
        exec(source, {})
        return installed.pop()

    return run


def test_the_set_up_cell_installs_from_the_address_or_a_wheel_and_never_by_name(set_up):
    with pytest.raises(RuntimeError, match="make wheel"):
        set_up(REPOSITORY="")
    assert set_up(REPOSITORY="ADDRESS") == "git+ADDRESS"
    wheel = Path("ccl_lib-0.1.0-py3-none-any.whl").resolve()
    wheel.touch()
    assert set_up(REPOSITORY="") == wheel


def test_the_set_up_cell_can_move_the_caches_to_drive(set_up, monkeypatch):
    from ccl_lib.support.storage import cache_dir, data_dir

    mounted = []
    colab = types.SimpleNamespace(drive=types.SimpleNamespace(mount=mounted.append))
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    monkeypatch.delenv("CCL_DATA_DIR")
    set_up(REPOSITORY="ADDRESS", KEEP_ON_DRIVE=True)
    assert cache_dir().is_relative_to(mounted[0]) and data_dir().is_relative_to(mounted[0])


@pytest.mark.parametrize(("address", "is_told"), [("", True), ("ADDRESS", False)])
def test_in_colab_the_set_up_names_the_device_and_dead_links(
    set_up, monkeypatch, capsys, address, is_told
):
    monkeypatch.setitem(sys.modules, "google.colab", types.SimpleNamespace())
    monkeypatch.setenv("CCL_DEVICE", "cpu")
    Path("ccl_lib-0.1.0-py3-none-any.whl").touch()
    set_up(REPOSITORY=address)
    printed = capsys.readouterr().out
    assert "Device: the CPU" in printed and "runtime type" in printed
    assert ("links" in printed) == is_told
