"""The diff, the ranking, the metrics, the application and the tables, and the ways between them."""

import json
import os
import re
import select
import shutil

from browsing import SELECTED, expect_tab, open_tab, sheet
from playwright.sync_api import expect


def test_the_diff_follows_the_chooser_and_its_rows_lead_to_the_listing(report, runs):
    page = report(runs / "after", "--baseline", runs / "before")
    open_tab(page, "diff")
    expect(page.locator(".verdict")).to_contain_text("Faster")
    expect(sheet(page, "Critical path").locator("tbody tr").first).to_contain_text("vector memory")
    page.select_option("#chooser select", index=1)
    expect(page.locator(".verdict")).to_contain_text("Same code")
    page.locator(".aligned .rows .row", has_text="v_mfma").click()
    expect_tab(page, "analysis")
    expect(page.locator("h1")).to_have_text("scatter(float*)")
    expect(page.locator(SELECTED)).to_contain_text("v_mfma")

    page.go_back()
    sheet(page, "Kernels").get_by_text("gather").click()
    expect(page.locator("#chooser select")).to_have_js_property("selectedIndex", 0)
    sheet(page, "By instruction").locator("a").first.click()
    expect(page.locator(SELECTED)).to_contain_text("s_waitcnt")


def test_a_cut_baseline_gets_a_banner(report, runs, tmp_path):
    before = shutil.copytree(runs / "before", tmp_path / "before")
    trace = before / "host/7_1_shader_engine_0_1.att"
    trace.write_bytes(trace.read_bytes()[: trace.stat().st_size // 16 * 8])
    page = report(runs / "after", "--baseline", before)
    expect(page.locator("#trust")).to_be_hidden()
    open_tab(page, "diff")
    expect(page.locator("#trust .alarm").first).to_contain_text(re.compile("before.*cut", re.IGNORECASE))


def test_the_ranking_leads_to_each_variants_trace(report, runs):
    page = report(runs / "before", runs / "after", "--rank")
    expect(page.locator(".verdict")).to_have_text(f"Best: {runs / 'after'}")
    sheet(page, "Variants").locator("a").first.click()
    expect_tab(page, "analysis")
    expect(page.locator("#chooser option:checked")).to_contain_text(re.compile("after.*gather"))


def test_a_kernel_leads_to_itself_in_every_view_whatever_its_spelling(report, with_tables, wavelens):
    page = report(with_tables)
    open_tab(page, "tables")
    sheet(page, "Kernels").locator("tr", has_text="scatter").get_by_text("metrics").click()
    expect_tab(page, "metrics")
    expect(page.locator("tr", has_text=re.compile("hits in L2|L2 hit", re.IGNORECASE))).to_contain_text("25.0%")
    kernels = json.loads(wavelens("metrics", with_tables, "--json").stdout)["runs"][0]["kernels"]
    assert kernels[1]["limit_reason"].lower() in page.locator(".verdict").inner_text().lower()

    page.locator(".roofline a[aria-label*=gather]").click()
    expect(page.locator("tr", has_text=re.compile("hits in L2|L2 hit", re.IGNORECASE))).to_contain_text("90.0%")
    open_tab(page, "application")
    sheet(page, "Longest gaps").get_by_text("scatter").click()
    expect_tab(page, "analysis")
    expect(page.locator("h1")).to_have_text("scatter(float*)")


def test_the_application_has_its_gaps_in_time(report, with_tables):
    page = report(with_tables)
    open_tab(page, "application")
    expect(sheet(page, "GPUs").locator("tbody tr")).to_contain_text("650 µs23.1%0.0%0.0%76.9%")
    page.locator(".activity canvas").hover(position={"x": 700, "y": 40})
    expect(page.locator("#tip")).to_contain_text("a gap of 500 µs")
    page.focus(".activity canvas")
    page.keyboard.press("w")
    expect(page.locator(".activity .range")).to_have_text("325 µs")
    expect(page).to_have_url(re.compile("since="))


def test_ranks_and_ranges(report, tmp_path):
    for rank, start in enumerate([100, 400]):
        events = [
            {"ph": "X", "cat": "user_annotation", "name": "step", "pid": 1, "tid": 1, "ts": 0, "dur": 90},
            {"ph": "X", "cat": "cuda_runtime", "name": "hipLaunchKernel", "pid": 1, "tid": 1, "ts": 10, "dur": 5},
            {"ph": "X", "cat": "kernel", "name": "ncclDevKernel", "pid": 0, "tid": 0, "ts": start, "dur": 500 - start},
        ]
        for event in events[1:]:
            event["args"] = {"correlation": 1, "device": 0, "stream": 0}
        trace = {"schemaVersion": 1, "distributedInfo": {"rank": rank, "world_size": 2}, "traceEvents": events}
        (tmp_path / f"rank{rank}.json").write_text(json.dumps(trace))
    page = report("rank0.json", "rank1.json")
    expect(sheet(page, "Ranks")).to_contain_text("the straggler is rank 1")
    expect(sheet(page, "Ranges").locator("tbody tr")).to_contain_text("step100 µs")
    page.locator(".activity canvas").hover(position={"x": 1100, "y": 128})
    expect(page.locator("#tip")).to_contain_text("step")


def test_tables_filter_and_show_their_order(demo):
    open_tab(demo, "breakdown")
    table = sheet(demo, "Instructions")
    expect(table.locator("th[aria-sort=descending]")).to_have_text("Costcycles")
    table.locator("input").click()
    demo.keyboard.type("S_BARRIER")
    expect(table.locator("tbody tr")).to_have_count(2)
    first = table.locator("tbody tr").first.inner_text()
    table.get_by_role("button", name="Cost cycles").focus()
    demo.keyboard.press("Enter")
    expect(table.locator("th[aria-sort=ascending]")).to_have_text("Costcycles")
    assert table.locator("tbody tr").last.inner_text() == first
    assert "▲" in table.locator("th[aria-sort] button").evaluate("(b) => getComputedStyle(b, '::before').content")


def test_open_gives_the_page_to_the_browser(wavelens, tmp_path, monkeypatch):
    opened = tmp_path / "opened"
    os.mkfifo(opened)
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    wavelens("demo", "-o", "demo")
    reader = os.open(opened, os.O_RDWR)
    wavelens("report", "demo", "--open", "--output=-a page.html")
    assert select.select([reader], [], [], 30)[0]
    assert os.read(reader, 4096).decode() == f"{tmp_path / '-a page.html'}\n"
