"""Everything can be worked by keyboard, and nothing is cut off on a small screen."""

import pytest
from browsing import SELECTED, each_tab, search, tab_to
from playwright.sync_api import expect

# The panels and controls that reach beyond the window or beyond their panel.
CUT_OFF = """() => [...document.querySelectorAll("nav a, .panel, :is(.toolbar, .legend, .heads) > *, .figure")].filter(
  (element) => {
    const box = element.getBoundingClientRect();
    const frame = element.parentElement.closest(".panel")?.getBoundingClientRect();
    const bottom = frame?.bottom ?? (element.closest(".sheets") ? Infinity : innerHeight);
    return box.width > 0 && (box.right > (frame?.right ?? innerWidth) + 1 || box.bottom > bottom + 1);
  },
).map((element) => element.textContent.slice(0, 40))"""


def address(page):
    return page.locator(f"{SELECTED} .address").inner_text()


def test_the_first_search_box_takes_keys_and_tab_leaves_it(demo):
    box = demo.locator("input").first
    box.click()
    demo.keyboard.type("s_barrierx")
    demo.keyboard.press("Backspace")
    expect(box).to_have_value("s_barrier")
    demo.keyboard.press("Enter")
    expect(demo.locator(SELECTED)).to_contain_text("s_barrier")
    first = address(demo)
    demo.keyboard.press("Enter")
    expect(demo.locator(SELECTED)).not_to_contain_text(first)
    demo.keyboard.press("Shift+Enter")
    expect(demo.locator(SELECTED)).to_contain_text(first)
    demo.keyboard.press("Tab")
    expect(box).not_to_be_focused()
    search(demo, "no such text")
    expect(demo.locator(".listing [role=status]")).to_have_text("No match")


def test_findings_listing_and_source_by_keyboard(demo):
    search(demo, "s_endpgm")
    demo.focus("nav a")
    tab_to(demo, ".finding a")
    wanted = demo.evaluate("document.activeElement.textContent").split()[0]
    demo.keyboard.press("Enter")
    expect(demo.locator(SELECTED)).to_contain_text(wanted)

    tab_to(demo, ".listing .rows")
    demo.keyboard.press("ArrowDown")
    assert int(address(demo), 16) - int(wanted, 16) in (4, 8)
    demo.keyboard.press("End")
    expect(demo.locator(SELECTED)).to_contain_text("s_endpgm")
    demo.keyboard.press("Home")
    expect(demo.locator(SELECTED)).to_contain_text("0x1900")
    demo.keyboard.press("PageDown")
    expect(demo.locator(SELECTED)).to_be_in_viewport()
    assert int(address(demo), 16) > 0x1920

    tab_to(demo, ".source .rows")
    before, line = address(demo), demo.locator(".source .row.selected .lineno").inner_text()
    demo.keyboard.press("ArrowDown")
    expect(demo.locator(".source .row.selected .lineno")).not_to_have_text(line)
    assert address(demo) != before


def test_the_timeline_by_keyboard(demo):
    tab_to(demo, ".splitter")
    height = demo.locator(".timeline").bounding_box()["height"]
    demo.keyboard.press("ArrowUp")
    assert demo.locator(".timeline").bounding_box()["height"] == pytest.approx(height + 40, abs=1)
    tab_to(demo, ".timeline canvas")
    label, tip = demo.locator(".timeline .range"), demo.locator("#tip")
    whole = label.inner_text()
    demo.keyboard.press("w")
    expect(label).not_to_have_text(whole)
    demo.keyboard.press("ArrowRight")
    first = address(demo)
    expect(tip).to_contain_text(first)
    expect(tip).to_contain_text("SIMD 0 slot 0")
    demo.keyboard.press("ArrowRight")
    expect(demo.locator(SELECTED)).not_to_contain_text(first)
    demo.keyboard.press("ArrowDown")
    expect(tip).to_contain_text("SIMD 0 slot 1")
    demo.keyboard.press("0")
    expect(label).to_have_text(whole)
    demo.keyboard.press("Shift+Tab")
    expect(demo.locator(".timeline canvas")).not_to_be_focused()


def test_nothing_is_cut_off_at_1280_by_720(demo, report, runs, with_tables):
    assert demo.evaluate(CUT_OFF) == []
    page = report(with_tables, runs / "before", "--rank", "--baseline", runs / "before")
    for name in each_tab(page):
        assert page.evaluate(CUT_OFF) == [], name
        assert page.evaluate("document.documentElement.scrollWidth") == 1280, name
