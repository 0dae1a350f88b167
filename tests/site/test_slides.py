"""The chapters' decks, and a made-up one for what every deck must do."""

from html import unescape
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_output
from playwright.sync_api import expect

from tests.site.checks import broken_links
from tests.site.made_up_chapter import OUTPUTS, chapter_with
from tests.site.pages import CHAPTER_PAGES, SITE
from tools.chapters import CHAPTERS
from tools.slides.content import SlideError, slides_of
from tools.slides.decks import read_deck, write_decks
from tools.slides.outputs import html_of, plain_table

PROJECTOR = {"width": 1024, "height": 768}
FAULTS = Path(__file__).with_name("slide_faults.js").read_text(encoding="utf-8")


@pytest.fixture
def open_deck(visit):
    def open_at(address):
        page = visit(address, viewport=PROJECTOR)
        page.wait_for_function("Reveal.isReady()")
        return page

    return open_at


@pytest.fixture
def deck_of(open_deck, serve, tmp_path):
    def open_slides(slides):
        nbformat.write(chapter_with(slides), tmp_path / "made_up.ipynb")
        write_decks(tmp_path, [tmp_path / "made_up.ipynb"])
        return open_deck(serve(tmp_path) + "made_up.html")

    return open_slides


@pytest.mark.site
@pytest.mark.parametrize("name", CHAPTER_PAGES)
def test_every_slide_fits_and_can_be_read_and_the_last_leads_on(open_deck, site, name):
    page = open_deck(f"{site}slides/{name}")
    assert page.evaluate(FAULTS) == []
    assert list(broken_links(page, site, SITE)) == []
    following = [*CHAPTER_PAGES, "index.html"][CHAPTER_PAGES.index(name) + 1]
    assert page.locator(".present footer a").first.get_attribute("href") == following
    assert f'href="{name}"' in (SITE / "slides/index.html").read_text(encoding="utf-8")


@pytest.mark.site
def test_each_fault_of_a_slide_is_named(deck_of):
    pixels = '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="300"/>'
    faulty = {
        "does not fit": "- line\n" * 30,
        "text below 18 px": '<span style="font-size: 17px">small</span>',
        "picture's text below 17 px": f"<img src='data:image/svg+xml,{pixels}'>",
        "row numbers": pd.DataFrame({"a": [5]}).to_html(),
        "raw markup": r"\frac",
        "bad formula": r"$\absent$",
    }
    page = deck_of("\n\n".join(f"## Slide\n{body}" for body in faulty.values()))
    assert page.evaluate(FAULTS) == [f"{name}: Slide" for name in faulty]


@pytest.mark.site
def test_the_keys_move_on_after_a_quiz_or_a_figure_and_leave_it_as_it_is(deck_of):
    shows = "".join(f"## Figure\n@show {name}\n" for name in ("batch", "threshold", "neighbours"))
    page = deck_of(f"## Quiz\n@quiz 1\n{shows}## End")
    assert page.evaluate(FAULTS) == []
    values = "[...document.querySelectorAll('input, select')].map((one) => one.value)"
    for at, control in [(1, "summary"), (2, "input"), (2, "button"), (3, "input"), (4, "select")]:
        for key, step in [("ArrowRight", 1), ("PageDown", 1), ("ArrowLeft", -1), ("PageUp", -1)]:
            page.evaluate("at => Reveal.slide(at)", at)
            page.locator(f".present {control}").first.focus()
            before = page.evaluate(values)
            page.keyboard.press(key)
            assert page.evaluate("Reveal.getIndices().h") == at + step, (control, key)
            assert page.evaluate(values) == before
    page.locator(".present input").press("Shift+ArrowRight")
    assert page.locator(".present .ccl-cut").inner_text() == "0.51"
    # Without the focus too, and Shift never moves to another slide.
    for at in (3, 4, 1):
        page.evaluate("at => (Reveal.slide(at), document.activeElement.blur())", at)
        page.keyboard.press("Shift+ArrowRight")
        assert page.evaluate("Reveal.getIndices().h") == at
    assert page.locator(".ccl-cut").text_content() == "0.52"
    assert page.locator(".ccl-query b").text_content() == "b"


@pytest.mark.site
def test_the_speaker_sees_a_formula_once_and_moves_on_from_their_own_window(deck_of):
    page = deck_of("## Slide\nText.\nNotes: Say $x^2$.")
    page.keyboard.press("PageDown")
    assert page.locator("section.present").inner_text().split()[:3] == ["Slide", "Text.", "All"]
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    notes = opened.value.locator(".speaker-controls-notes .value")
    notes.locator("svg").wait_for()
    assert notes.inner_text().split() == ["Say", "."]
    errors = []
    opened.value.on("pageerror", lambda error: errors.append(error))
    for key, title in [("ArrowLeft", "1. Title"), ("PageDown", "Slide")]:
        opened.value.keyboard.press(key)
        expect(page.locator("section.present h2")).to_have_text(title)
    assert errors == []


@pytest.mark.site
def test_a_slide_widens_to_fill_a_wide_screen_and_a_table_grows_as_far_as_it_fits(deck_of):
    page = deck_of("".join("## Slide\n| a |\n|---|\n" + "| 1 |\n" * rows for rows in (2, 11)))
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.wait_for_function("Reveal.getCurrentSlide().getBoundingClientRect().width > 1910")
    assert page.evaluate(FAULTS) == []
    size = "cell => parseFloat(getComputedStyle(cell).fontSize)"
    short, long = (table.evaluate(size) for table in page.locator("table").all())
    assert short == 34 > long > 22


def test_a_column_and_its_heading_share_one_side_and_zero_has_no_sign():
    frame = pd.DataFrame({"mixed": ["-0.0 ± 1", "one run"], "n": [-0.0, -0.05]}, ["a", "b"])
    table = BeautifulSoup(plain_table(frame.to_html()), "html.parser")
    assert [cell.text for cell in table.select("td")] == ["0.0 ± 1", "0.00", "one run", "-0.05"]
    sides = {
        tuple(cell.has_attr("data-words") for cell in row(["th", "td"])) for row in table("tr")
    }
    assert sides == {(True, True, False)}


def test_a_plot_that_is_stored_with_twice_the_dots_keeps_its_width():
    plot = new_output("display_data", {"image/png": "AA=="}, metadata={"image/png": {"width": 700}})
    assert 'width="700"' in html_of(new_code_cell(outputs=[plot]))


@pytest.mark.parametrize(
    ("index", "labels"),
    [
        (pd.RangeIndex(2), []),
        (pd.RangeIndex(2, name="post"), ["0", "1"]),
        (pd.Index([8, 16]), ["8", "16"]),
    ],
)
def test_a_table_loses_its_row_numbers_and_keeps_labels_that_mean_something(index, labels):
    table = BeautifulSoup(plain_table(pd.DataFrame({"a": [5, 6]}, index).to_html()), "html.parser")
    assert [cell.text for cell in table.select("tbody th")] == labels
    assert {len(row.select("th, td")) for row in table.select("tr")} == {2 if labels else 1}


@pytest.mark.parametrize(
    ("slides", "message"),
    [
        (None, "one cell tagged `slides`, found 0"),
        ("Text.\n## Title", "must begin with"),
        ("## Title\n@show absent", "slide 'Title': `@show absent` is unknown.*batch"),
        ("## Title\n@quiz 9", "`@quiz 9` is unknown.*1, 2"),
        ("## Title\n@show unrun", "no stored output"),
    ],
)
def test_a_mistake_in_the_slides_is_explained(slides, message):
    with pytest.raises(SlideError, match=message):
        slides_of(chapter_with(slides))


def test_the_notes_of_a_quiz_give_its_right_answer_only():
    notes = unescape(slides_of(chapter_with("## Quiz\n@quiz 1\nNotes: Vote."))[1].notes)
    choices = OUTPUTS["quiz"].questions[0]["choice"]
    assert "Vote." in notes
    assert [one["why"] in notes for one in choices] == ["right" in one for one in choices]


def test_a_comment_in_code_starts_no_slide():
    slides = slides_of(chapter_with("## One\n```\n## comment\n```\n## Two"))
    assert [slide.title for slide in slides] == ["1. Title", "One", "Two"]


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_every_slide_has_notes_and_the_deck_ends_on_a_summary(path):
    slides = read_deck(path)
    assert [slide.title for slide in slides if not slide.notes.strip()] == []
    # A summary is a list of points, and shows nothing new.
    last = BeautifulSoup(slides[-1].body, "html.parser")
    assert len(last.select("li")) >= 3 and not last.select("img, table, .quiz-question")
