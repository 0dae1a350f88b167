"""The decks that `make slides` wrote."""

import nbformat
import pytest

from tests.site.pages import SITE
from tools.chapters import CHAPTERS

pytestmark = pytest.mark.site
DECKS = {"the_problem": (1, 4), "the_method": (5, 8), "the_evidence": (9, 11), "further": (12, 14)}
FAULTY_SLIDES = """async () => {
  const faulty = [];
  for (const [at, slide] of Reveal.getSlides().entries()) {
    Reveal.slide(at);
    const content = slide.querySelector(".fitted"), box = content.getBoundingClientRect();
    const fits = box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth;
    const raw = /\\\\[([]|\\$/.test(content.innerText);
    const typeset = !raw && !content.querySelector("[data-mjx-error]");
    if (!fits || !typeset || content.style.zoom < 0.55) faulty.push([at, content.style.zoom]);
  }
  return faulty;
}"""


def open_deck(visit, site, name):
    page = visit(f"{site}slides/{name}.html")
    page.wait_for_function("Reveal.isReady()")
    return page


@pytest.mark.parametrize("name", DECKS)
def test_a_deck_shows_every_figure_of_its_part_and_each_slide_fits(visit, site, name):
    first, last = DECKS[name]
    figures = [
        "data:image/png;base64," + output.data["image/png"].strip()
        for path in CHAPTERS[first - 1 : last]
        for cell in nbformat.read(path, 4).cells
        for output in cell.get("outputs", [])
        if "image/png" in output.get("data", {})
    ]
    page = open_deck(visit, site, name)
    assert page.eval_on_selector_all("img", "all => all.map(image => image.src)") == figures
    assert page.locator("section.quiz").count() == 3 * (last - first + 1)
    assert page.evaluate(FAULTY_SLIDES) == []
    assert f'href="{name}.html"' in (SITE / "slides/index.html").read_text(encoding="utf-8")


def test_the_keys_turn_the_slides_and_formulas_are_typeset(visit, site):
    page = open_deck(visit, site, "the_method")
    page.keyboard.press("ArrowRight")
    assert page.locator(".present h2").inner_text().startswith("5. ")
    assert page.locator("section.formula mjx-container[display] svg").count() >= 6
