"""The report as a browser shows it. Every test also fails on a console message, a dialog or a request."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

HOSTILE = "</script><script>alert(1)</script><!--"
SELECTED = ".listing .row.selected"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH"
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        yield playwright.chromium.launch(executable_path=program, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def report(browser, wavelens, tmp_path):
    page, faults = browser.new_page(viewport={"width": 1400, "height": 800}), []
    address = (tmp_path / "report.html").as_uri()
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == address or faults.append(request.url))

    def show(*arguments):
        wavelens("report", *arguments, "-o", "report.html")
        page.goto(address)
        expect(page.locator("nav a[aria-current]"), faults).to_be_visible()
        return page

    yield show
    page.close()
    assert faults == []


@pytest.fixture
def demo(report, wavelens):
    wavelens("demo", "-o", "demo")
    return report("demo", "--source-dir", "demo")


def open_tab(page, name):
    page.click(f"nav a[href='#{name}']")
    expect(page.locator(f"nav a[href='#{name}'][aria-current]")).to_be_visible()


def tabs(page):
    return [link.get_attribute("href")[1:] for link in page.locator("nav a").all()]


def test_a_finding_leads_to_its_instruction_with_an_arrow_from_its_wait(demo):
    link = demo.locator(".finding a:visible", has_text="global_load").first
    address = link.inner_text().split()[0]
    expect(demo.locator(SELECTED)).not_to_contain_text(address)
    link.click()
    expect(demo.locator(SELECTED)).to_contain_text(address)
    expect(demo.locator(SELECTED)).to_be_in_viewport()
    wait = demo.locator(".listing .row.related", has_text="s_waitcnt vmcnt").bounding_box()
    load = demo.locator(SELECTED).bounding_box()
    top, height = demo.locator(".arrow[stroke='var(--link)']").evaluate(
        "(arrow) => [arrow.ownerSVGElement.getBoundingClientRect().top + arrow.getBBox().y, arrow.getBBox().height]"
    )
    assert (top, top + height) == pytest.approx((load["y"] + 10, wait["y"] + 10), abs=1)


def test_listing_and_source_lead_to_each_other(demo):
    demo.fill(".listing input", "s_barrier")
    demo.press(".listing input", "Enter")
    expect(demo.locator(".source .row.selected")).to_contain_text("__syncthreads")
    demo.locator(".source .row.linked", has_text="tile_b.upper").first.click()
    expect(demo.locator(SELECTED)).to_contain_text("s_waitcnt vmcnt")


def test_the_timeline_zooms_and_leads_to_an_instruction(demo):
    canvas, label = demo.locator(".timeline canvas"), demo.locator(".timeline .range")
    whole, picture = label.inner_text(), canvas.screenshot()
    canvas.hover()
    demo.mouse.wheel(0, -300)
    expect(label).not_to_have_text(whole)
    shown, all_cycles = (int(re.sub(r"\D", "", text)) for text in (label.inner_text(), whole))
    assert shown < all_cycles / 2
    demo.mouse.move(0, 0)
    assert canvas.screenshot() != picture
    canvas.hover(position={"x": 700, "y": 45})
    pointed = demo.locator("#tip").inner_text().split()[0]
    canvas.click(position={"x": 700, "y": 45})
    expect(demo.locator(SELECTED)).to_contain_text(pointed)
    demo.click("text=Fit")
    expect(label).to_have_text(whole)


def test_kernel_names_markers_and_source_stay_text(report, marked_run, tmp_path):
    (tmp_path / "kernel.hip").write_text(f"one\n{HOSTILE}\n<img src=x onerror=alert(2)>\n")
    page = report(marked_run, "--source-map", "/build/src=.", "--baseline", marked_run)
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator(".source")).to_contain_text(HOSTILE)
    page.locator(".timeline canvas").hover(position={"x": 200, "y": 56})
    expect(page.locator("#tip")).to_contain_text(HOSTILE)
    for name in tabs(page):
        open_tab(page, name)
        assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none';")


def test_trust_comes_before_the_analysis(report, wavelens, tmp_path):
    wavelens("demo", "-o", "demo")
    trace = next(tmp_path.glob("demo/*/*.att"))
    trace.write_bytes(trace.read_bytes()[:20_000])
    page = report("demo")
    alarm = page.locator("#trust .alarm").first
    expect(alarm).to_be_visible()
    assert alarm.bounding_box()["y"] < page.locator(".figures").bounding_box()["y"]


def test_tables_alone_and_their_baseline(report, tmp_path):
    for name, end in (("before", 300), ("after", 200)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "1_kernel_trace.csv").write_text(
            f"Kind,Kernel_Name,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,{HOSTILE},100,{end}\n"
        )
    page = report("after", "--baseline", "before")
    expect(page.locator(".verdict")).to_contain_text("Faster: −50.0%")
    open_tab(page, "tables")
    expect(page.locator("tbody tr")).to_contain_text(f"{HOSTILE}100.0%100 ns")


def test_a_long_listing_is_whole_but_only_a_screen_of_it_is_in_the_document(report, tmp_path):
    rows = (f"1,{4 * n},v_mov_b32 v{n % 256} {n},1,{900 if n == 99_000 else 4},0,0\n" for n in range(100_000))
    (tmp_path / "stats.csv").write_text("CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle\n" + "".join(rows))
    page = report("stats.csv")
    expect(page.locator(SELECTED)).to_contain_text(hex(4 * 99_000))
    expect(page.locator(SELECTED)).to_be_in_viewport()
    assert page.locator(".listing .row").count() < 50
    page.fill(".listing input", "0x10")
    page.press(".listing input", "Enter")
    expect(page.locator(SELECTED)).to_contain_text("v_mov_b32 v4 4")


def test_the_first_screen_of_a_real_gemm(report, corpus):
    page = report(corpus / "traces/gfx950_aiter_skinny_M128_hack0")
    for text in ("hot loop is 0x1f40", "24.8%", "12.5%", "0x215c s_barrier", "buffer_load_dwordx4"):
        expect(page.locator(".findings").get_by_text(text).first).to_be_in_viewport()


@pytest.mark.parametrize(
    "case",
    [
        "traces/gfx950_hipkittens_torch",
        "traces/gfx950_wave_gemm_32se",
        "traces/gfx942_hipkittens_statsonly",
        "traces/gfx950_flydsl_ui_hgemm",
        "traces/gfx1200_tinygrad_custom_wmma_simple_5dea1dc",
        "traces/v2_aiter_mla_null",
        "tables/v3_pc_sampling",
        "tables/v3_pmc_12pass",
    ],
)
def test_every_tab_of_real_captures_has_content(report, corpus, case):
    page = report(corpus / case)
    for index in range(max(1, page.locator("#chooser option").count())):
        if index:
            page.select_option("#chooser select", index=index)
            expect(page.locator("#chooser option").nth(index)).to_have_js_property("selected", True)
            expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")
        for name in tabs(page):
            open_tab(page, name)
            expect(page.locator("main .panel").first).to_be_visible()
            expect(page.locator("main")).not_to_contain_text(re.compile(r"\bundefined\b|NaN|\[object"))
