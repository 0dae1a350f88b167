"""The interactive figures in a browser: the numbers they show, and the ways to work them."""

import numpy as np
import pytest
import torch

from ccl_lib import contrastive_loss, hard_positives
from ccl_lib.analysis.metrics import auroc, macro_f1, share_flagged
from ccl_lib.course.interactive import batch_figure, neighbours_figure, threshold_figure
from tests.site.visit import PHONE

pytestmark = pytest.mark.site

ANGLES = torch.tensor([10.0, 45.0, 80.0, 165.0, 200.0, 235.0, 270.0, 330.0]).deg2rad()
Z = torch.stack([ANGLES.cos(), ANGLES.sin()], dim=1)
LABELS, PREDICTIONS = torch.tensor([1, 1, 1, 1, 0, 0, 0, 0]), torch.tensor([1, 1, 1, 0, 0, 0, 0, 1])
SEEDED = torch.Generator().manual_seed(0)
BATCHES = {
    "chapter 9, with near ties": (Z, LABELS),
    "exact ties": (torch.tensor([[1.0, 0], [0, 1], [-1, 0], [0, -1]] * 2), torch.ones(8).long()),
    "not normalised": (5 * torch.randn(16, 2, generator=SEEDED), (torch.arange(16) < 5).long()),
    "one pair": (Z[:2], LABELS[:2]),
    "one post a class": (Z[3:5], LABELS[3:5]),
}
NEIGHBOURS = {
    "Good.": {"before": [("Bad.", 0.9)], "after": [("Fine.", 0.8)]},
    "<i>Odd</i>": {"before": [("</script><b>it's</b>", 0.456)], "after": [("A", 1), ("B", -0.2)]},
}

# One call for many states, since a round trip for each click would take minutes.
WORK_BATCH = """(figure, states) => states.map(({ predictions, k, tau }) => {
  const all = (selector) => [...figure.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((one) => one.textContent);
  all(".ccl-flip").forEach((one, post) => one.textContent[0] != predictions[post] && one.click());
  const [cap, temperature] = all("input");
  [cap.value, temperature.value] = [k ?? cap.max, tau];
  cap.dispatchEvent(new Event("input", { bubbles: true }));
  return {
    positives: texts(".ccl-positives"),
    losses: texts(".ccl-anchor-loss"),
    readout: texts("[aria-live] b"),
    hollow: all(".ccl-post > :last-child").map((one) => one.matches(".ccl-hollow")),
  };
})"""
SWEEP_THRESHOLD = """(slider, thresholds) => thresholds.map((threshold) => {
  slider.value = threshold;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  return [...document.querySelectorAll("[aria-live] b")].map((one) => Number(one.textContent));
})"""


@pytest.fixture
def show(visit, serve, tmp_path):
    def open_figures(*figures, **options):
        html = "<!doctype html>" + "".join(figure._repr_html_() for figure in figures)
        (tmp_path / "index.html").write_text(html, encoding="utf-8")
        return visit(serve(tmp_path), **options)

    return open_figures


def readout(within):
    return within.locator("[aria-live] b").all_inner_texts()


def random_states(labels, count):
    random = np.random.default_rng(0)
    choices = [labels.tolist(), (1 - labels).tolist()]  # Neither leaves any positives.
    choices += random.integers(2, size=(count, len(labels))).tolist()
    caps = [None, *range(1, int(labels.bincount().max()))]
    return [
        {"predictions": one, "k": random.choice(caps), "tau": int(random.integers(1, 21)) / 20}
        for one in choices
    ]


@pytest.mark.parametrize("name", BATCHES)
def test_the_batch_shows_the_positives_and_loss_of_the_library(show, name):
    z, labels = BATCHES[name]
    states = random_states(labels, 200)
    figure = show(batch_figure(z, labels, labels)).locator(".ccl-batch")
    for state, shown in zip(states, figure.evaluate(WORK_BATCH, states), strict=True):
        predictions = torch.tensor(state["predictions"])
        positives = hard_positives(z, labels, predictions, state["k"])
        lists = [", ".join(map(str, row.nonzero().flatten().tolist())) for row in positives]
        assert shown["positives"] == [one or "none" for one in lists], state
        assert shown["hollow"] == (predictions != labels).tolist()

        each = contrastive_loss(z, positives, state["tau"], reduction="none")
        losses = [0 if one == "\N{EN DASH}" else float(one) for one in shown["losses"]]
        assert losses == pytest.approx(each.tolist(), abs=5.2e-4), state
        loss, anchors, pairs = shown["readout"]
        expected = contrastive_loss(z, positives, state["tau"]).item()
        assert float(loss) == pytest.approx(expected, abs=5.2e-4), state
        assert anchors == f"{positives.any(dim=1).sum()} of {len(z)}"
        assert int(pairs) == positives.sum()


def test_the_batch_works_by_keyboard_alone(show):
    page = show(batch_figure(Z, LABELS, PREDICTIONS))
    at_first = readout(page)
    seen = [at_first]
    # The cap, the temperature, then past Reset to posts 0 and 1.
    for tabs, key in [(1, "Home"), (1, "ArrowRight"), (2, "Space"), (1, "Enter")]:
        for _ in range(tabs):
            page.keyboard.press("Tab")
        page.keyboard.press(key)
        assert page.evaluate("getComputedStyle(document.activeElement).outlineWidth") == "3px"
        assert readout(page) not in seen
        seen.append(readout(page))
    assert page.get_by_role("button", name="Flip text 1, now predicted 0, wrong").count() == 1
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    assert readout(page) == at_first
    assert page.get_by_role("slider", name="Cap k").get_attribute("aria-valuetext") == "no cap"


def test_the_mouse_works_one_figure_and_leaves_its_twin_alone(show):
    page = show(*[batch_figure(Z, LABELS, PREDICTIONS)] * 2)
    twin, figure = page.locator(".ccl-batch").all()
    at_first = readout(twin)
    figure.get_by_role("slider", name="Cap k").click(position={"x": 2, "y": 14})
    assert figure.locator(".ccl-arrow").count() == 8
    for post in (3, 7):
        figure.locator(".ccl-post > :last-child").nth(post).click()
    assert readout(figure) == ["0.000", "0 of 8", "0"]
    assert figure.locator(".ccl-arrow").count() == 0
    assert readout(twin) == at_first and twin.locator(".ccl-arrow").count() == 12
    figure.get_by_role("button", name="Reset").click()
    assert readout(figure) == at_first


@pytest.mark.parametrize(("decimals", "kind"), [(8, float), (1, float), (2, np.float32)])
def test_every_threshold_shows_the_scores_of_the_library(show, decimals, kind):
    random = np.random.default_rng(0)
    labels = (random.random(4700) < 0.6).astype(int)
    # Rounding puts scores on the thresholds themselves, and at 0 and 1.
    scores = random.beta(1 + labels, 2 - labels).round(decimals).astype(kind)
    thresholds = [step / 100 for step in range(101)]
    slider = show(threshold_figure(labels, scores)).get_by_role("slider")
    area = auroc(labels, scores)
    for cut, shown in zip(thresholds, slider.evaluate(SWEEP_THRESHOLD, thresholds), strict=True):
        flagged = (scores > cut).astype(int)
        expected = [macro_f1(labels, flagged), share_flagged(flagged), area]
        assert shown == pytest.approx(expected, abs=0.0501), cut


def test_the_threshold_works_by_keyboard_and_mouse(show):
    page = show(threshold_figure([0, 0, 1, 1], [0.1, 0.505, 0.7, 0.9]))
    assert readout(page) == ["73.3", "75.0", "100.0"]
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert readout(page) == ["100.0", "50.0", "100.0"]
    page.get_by_role("slider", name="Threshold").click(position={"x": 2, "y": 14})
    assert readout(page) == ["33.3", "100.0", "100.0"]
    assert page.get_by_text("label 0: 2 of 2 flagged").is_visible()
    page.get_by_role("button", name="Reset").click()
    assert readout(page) == ["73.3", "75.0", "100.0"]


def test_without_scripts_a_figure_says_what_it_needs(show):
    page = show(batch_figure(Z, LABELS, PREDICTIONS), java_script_enabled=False)
    assert page.locator("body").inner_text().startswith("This figure needs JavaScript")
    assert page.get_by_role("button").count() == 0


def test_picking_a_sentence_shows_its_neighbours_as_text(show):
    page = show(neighbours_figure(NEIGHBOURS))
    assert page.locator("li span").all_inner_texts() == ["Bad.", "Fine."]
    page.get_by_label("Pick a sentence").press("ArrowDown")
    assert page.locator(".ccl-query").inner_text() == "Nearest to: <i>Odd</i>"
    assert page.locator("li span").all_inner_texts() == ["</script><b>it's</b>", "A", "B"]
    assert page.locator("li b").all_inner_texts() == ["0.46", "1.00", "-0.20"]


def test_the_neighbours_stand_side_by_side_and_on_a_phone_are_stacked(show):
    page = show(neighbours_figure(NEIGHBOURS))
    before, after = page.locator(".ccl-stage").all()
    assert before.bounding_box()["y"] == after.bounding_box()["y"]
    page.set_viewport_size(PHONE)
    assert before.bounding_box()["x"] == after.bounding_box()["x"]


def test_after_back_the_figures_agree_with_their_controls(show):
    figures = batch_figure(Z, LABELS, PREDICTIONS), threshold_figure([0, 1], [0.2, 0.7])
    page = show(*figures, neighbours_figure(NEIGHBOURS))
    for control in page.locator("input, select").all():
        control.press("Home" if control.get_attribute("name") == "k" else "End")
    page.goto(page.url + "?another-page")
    page.go_back()
    shown = page.locator("body").inner_text()
    for control in page.locator("input, select").all():
        control.dispatch_event("input")  # draws the figure from where its controls stand
    assert page.locator("body").inner_text() == shown
