"""Every term explains itself, and axe-core finds nothing serious, in light and in dark."""

from pathlib import Path

import pytest
from browsing import PIXELS, each_tab
from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
SERIOUS = """async () => (await axe.run({ preload: false })).violations
  .filter((violation) => ["serious", "critical"].includes(violation.impact))
  .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""


def pages(demo, report, runs, with_tables):
    yield demo
    yield report(with_tables, runs / "before", "--rank", "--baseline", runs / "before")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_serious_violation(demo, report, runs, with_tables, scheme):
    demo.emulate_media(color_scheme=scheme)
    for page in pages(demo, report, runs, with_tables):
        page.evaluate(AXE.read_text())
        for name in each_tab(page):
            assert page.evaluate(SERIOUS) == [], name


def test_every_column_and_figure_has_a_label_that_explains_itself(demo, report, runs, with_tables):
    unexplained = (
        "th:not(:has([data-about])), th button:empty, [data-about=undefined], .figure:not(:has(.term, .views))"
    )
    for page in pages(demo, report, runs, with_tables):
        for name in each_tab(page):
            assert page.locator(unexplained).all_inner_texts() == [], name


def test_a_term_explains_itself_on_hover_and_on_focus(demo):
    tip = demo.locator("#tip")
    demo.locator(".heads .term", has_text="Cost").first.hover()
    expect(tip).to_contain_text("Latency plus the idle time")
    demo.mouse.move(0, 0)
    expect(tip).to_be_hidden()
    demo.locator(".answer .term", has_text="Span").focus()
    expect(tip).to_contain_text("first wave start")
    demo.keyboard.press("Escape")
    expect(tip).to_be_hidden()


def test_the_canvas_follows_the_system_from_light_to_dark(demo):
    has_colour = """([red, green, blue]) => {
      const { data } = (PIXELS)(document.querySelector(".timeline canvas"));
      return data.some((value, at) => at % 4 === 0 && value === red && data[at + 1] === green && data[at + 2] === blue);
    }""".replace("PIXELS", PIXELS)
    demo.wait_for_function(has_colour, arg=[0x1F, 0x55, 0xB5])
    demo.emulate_media(color_scheme="dark")
    demo.wait_for_function(has_colour, arg=[0x4A, 0x82, 0xE8])
