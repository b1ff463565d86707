"""One selection, kept in the address."""

import re

from browsing import SELECTED, expect_tab, open_tab, search
from playwright.sync_api import expect


def expect_place(page, zoom):
    expect(page.locator("h1")).to_have_text("scatter(float*)")
    expect(page.locator(SELECTED)).to_contain_text("v_mfma")
    expect(page.locator(".timeline select")).to_have_js_property("selectedIndex", 1)
    expect(page.locator(".timeline .range")).to_have_text(zoom)


def test_a_reload_a_pasted_link_and_back_keep_dispatch_tab_instruction_and_zoom(report, runs):
    page = report(runs / "after")
    page.focus("#chooser select")
    page.keyboard.press("ArrowDown")
    expect(page.locator("h1")).to_have_text("scatter(float*)")
    search(page, "v_mfma")
    page.select_option(".timeline select", index=1)
    page.click("[aria-label='Zoom in']")
    expect(page).to_have_url(re.compile("from="))
    zoom = page.locator(".timeline .range").inner_text()
    open_tab(page, "breakdown")
    link = page.url

    page.reload()
    expect_tab(page, "breakdown")
    page.go_back()
    expect_place(page, zoom)
    for _ in range(3):
        page.go_back()
    expect(page.locator("h1")).to_have_text("gather(float*)")
    expect(page.locator(SELECTED)).not_to_contain_text("v_mfma")

    page.goto("about:blank")
    page.goto(link)
    expect_tab(page, "breakdown")
    open_tab(page, "analysis")
    expect_place(page, zoom)


def test_an_address_that_fits_nothing_shows_the_first_view(demo):
    whole = demo.locator(".timeline .range").inner_text()
    demo.goto(demo.url.partition("#")[0] + "#nothing?dispatch=length&at=%&engine=9&from=x&to=-1&kernel=-1&line=0:x")
    demo.reload()
    expect_tab(demo, "analysis")
    expect(demo.locator(SELECTED)).to_be_visible()
    expect(demo.locator(".timeline .range")).to_have_text(whole)
