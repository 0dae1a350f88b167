"""The route that passes over the chapters with hateful material."""

from itertools import pairwise
from urllib.parse import urljoin

import pytest
import yaml
from playwright.sync_api import expect

from tests.site.pages import BOOK, CHAPTER_PAGES, SITE

pytestmark = pytest.mark.site

ROUTE = yaml.safe_load((BOOK / "_config.yml").read_bytes())["sphinx"]["config"]["harmless_route"]
ON_ROUTE = "?route=harmless"


def target_of(link):
    return urljoin(link.page.url, link.get_attribute("href"))


def test_from_any_page_the_route_leads_to_its_next_chapter():
    for name in ["index.html", *CHAPTER_PAGES]:
        later = [one for one in ROUTE if name == "index.html" or f"{one}.html" > name]
        html = (SITE / name).read_text(encoding="utf-8")
        assert not later or f'<a rel="next" href="{later[0]}.html{ON_ROUTE}">' in html


def test_each_deck_on_the_route_leads_to_its_next_deck():
    for name, following in pairwise(ROUTE):
        html = (SITE / f"slides/{name}.html").read_text(encoding="utf-8")
        assert f'href="{following}.html">Next' in html


def test_the_route_survives_a_new_tab_and_ends_when_another_is_chosen(visit, site):
    front = visit(site)
    # Another browser has nothing but the address.
    page = visit(target_of(front.locator("tr:has(#harmless-route) a[href*='/03_']")))
    following = page.locator(".right-next:visible")
    assert target_of(following) == f"{site}05_causes_and_shortcuts.html{ON_ROUTE}"
    page.locator(".bd-links a[href*='index.html']").click()
    page.wait_for_url(f"{site}index.html{ON_ROUTE}")
    assert target_of(following) == f"{site}{ROUTE[0]}.html{ON_ROUTE}"
    page.locator(".bd-article tr:not(:has(#harmless-route)) a[href^='03_']").first.click()
    page.wait_for_url(f"{site}03_planted_shortcut.html")
    assert target_of(following) == f"{site}04_real_shortcuts.html"


def test_a_search_keeps_the_route_and_a_chapter_off_it_says_so(visit, site):
    page = visit(f"{site}notation.html{ON_ROUTE}")
    page.keyboard.press("Control+k")
    page.keyboard.type("GroupDRO")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href*='12_rivals']").first.click()
    expect(page.locator(".found")).to_be_in_viewport()
    warning = page.get_by_text("This chapter is not on the harmless route")
    expect(warning).to_be_in_viewport()
    assert ON_ROUTE in page.url
    page.get_by_label("Keep me on this route").click()
    expect(warning).to_be_hidden()
    assert ON_ROUTE not in page.url
    assert target_of(page.locator(".right-next:visible")) == f"{site}13_ablations.html"
