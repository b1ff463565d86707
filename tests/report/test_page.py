"""The first view of a dispatch, as a browser shows it."""

import json
import re

import pytest
from browsing import HOSTILE, PIXELS, SELECTED, each_tab, open_tab, search, sheet
from playwright.sync_api import expect

# The rows of the timeline's canvas that have the colour of the critical path.
ROWS_OF_THE_PATH = """(canvas) => {
  const { data, width } = (PIXELS)(canvas);
  const rows = new Set();
  for (let at = 0; at < data.length; at += 4) {
    if (data[at] === 0xb0 && data[at + 1] === 0 && data[at + 2] === 0x9a) rows.add(Math.floor(at / 4 / width));
  }
  return rows.size;
}""".replace("PIXELS", PIXELS)


def test_it_opens_on_the_path_and_the_findings_by_gain(demo, wavelens):
    explained = json.loads(wavelens("explain", "demo", "--json").stdout)
    expect(demo.locator(".answer .verdict")).to_have_text(explained["verdict"])
    first = explained["findings"][0]
    expect(demo.locator(".finding").first).to_contain_text(f"{first['gain']:.1%} to gain{first['message']}")
    top = explained["critical_path"]["instructions"][0]
    search(demo, hex(top["address"]))
    expect(demo.locator(f"{SELECTED} .path")).to_have_text(f"{top['share']:.1%}")
    expect(demo.locator(".source .row.selected .path")).to_contain_text("%")


def test_the_path_is_drawn_through_the_waves_until_it_is_turned_off(demo):
    canvas = demo.locator(".timeline canvas")
    demo.wait_for_function(f"({ROWS_OF_THE_PATH})(document.querySelector('.timeline canvas')) > 6")
    canvas.hover(position={"x": 600, "y": 25})
    expect(demo.locator("#tip")).to_contain_text("The critical path is in SIMD")
    demo.click(".timeline input[type=checkbox]")
    demo.wait_for_function(f"({ROWS_OF_THE_PATH})(document.querySelector('.timeline canvas')) === 0")


def lane_tips(page):
    canvas, tips = page.locator(".timeline canvas"), {}
    for y in range(20, int(canvas.bounding_box()["height"]), 5):
        canvas.hover(position={"x": 600, "y": y})
        lines = page.locator("#tip").inner_text().splitlines() if page.locator("#tip").is_visible() else []
        if len(lines) == 3 and lines[2].startswith("in view"):
            tips[lines[0]] = lines[2]
    return tips


def test_the_pipes_under_the_waves_agree_with_the_ceilings(demo, wavelens):
    ceilings = json.loads(
        wavelens(
            "explain",
            "demo/simulated/demo_1_shader_engine_0_1.att",
            "demo/stats_ui_output_agent_1_dispatch_1.csv",
            "--json",
        ).stdout
    )["ceilings"]
    tips = lane_tips(demo)
    assert {"Matrix", "Vector", "LDS", "Memory"} <= tips.keys()
    for ceiling in ceilings:
        if ceiling["pipe"] in ("matrix", "lds"):
            tip = tips[{"matrix": "Matrix", "lds": "LDS"}[ceiling["pipe"]]]
            assert float(re.search(r"([\d.]+)% of the peak", tip)[1]) == pytest.approx(100 * ceiling["busy"], abs=0.5)


def test_traced_counters_have_lanes_on_every_engine(report, corpus):
    page = report(corpus / "traces/gfx950_wave_gemm_32se", "--counter-names", "FIRST,SECOND")
    assert page.locator(".timeline option").count() > 1
    page.select_option(".timeline select", index=1)
    assert "events a cycle" in "".join(tip for name, tip in lane_tips(page).items() if name in ("FIRST", "SECOND"))


def test_show_in_time_finds_an_execution_among_joined_instructions(report, runs):
    page = report(runs / "long")
    search(page, "v_mul_f32")
    page.click("text=Show in time")
    expect(page.locator(".timeline .range")).to_contain_text(re.compile(r"^416 cycles, in steps of"))
    whole = json.loads(page.evaluate("document.getElementById('data').textContent"))["details"][0]["span"]
    start = int(re.search(r"from=(\d+)", page.url)[1])
    assert start / whole == pytest.approx(0.5, abs=0.001)


def test_a_barrier_runs_as_often_in_every_place(report, runs):
    page = report(runs / "after")
    page.set_viewport_size({"width": 1920, "height": 1080})
    search(page, "s_barrier")
    expect(page.locator(f"{SELECTED} .executions")).to_have_text("80")
    expect(page.locator(".inspector")).to_contain_text("run 80 times")
    open_tab(page, "breakdown")
    expect(sheet(page, "Instructions").locator("tr", has_text="s_barrier").locator("td").last).to_have_text("80")


def test_a_loop_whose_head_leaves_no_token_keeps_its_place_and_figures(report, runs):
    finding = report(runs / "tokenless").locator(".finding", has_text="The hot loop")
    expect(finding.locator(".place")).to_contain_text("s_delay_alu")
    expect(finding).to_contain_text("50 iterations; median")


def test_a_finding_leads_to_its_instruction_with_an_arrow_from_its_wait(demo):
    link = demo.locator(".finding a:visible", has_text="global_load").first
    address = link.inner_text().split()[0]
    search(demo, "s_endpgm")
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
    search(demo, "s_barrier")
    expect(demo.locator(".source .row.selected")).to_contain_text("__syncthreads")
    demo.locator(".source .row.linked", has_text="tile_b.upper").first.click()
    expect(demo.locator(".source .row.selected")).to_contain_text("tile_b.upper")
    expect(demo.locator(SELECTED)).not_to_contain_text("s_barrier")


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
    canvas.hover(position={"x": 700, "y": 38})
    pointed = demo.locator("#tip").inner_text().split()[0]
    canvas.click(position={"x": 700, "y": 38})
    expect(demo.locator(SELECTED)).to_contain_text(pointed)
    demo.click("text=Fit")
    expect(label).to_have_text(whole)


def test_kernel_names_markers_and_source_stay_text(report, marked_run, tmp_path):
    (tmp_path / "kernel.hip").write_text(f"one\n{HOSTILE}\n<img src=x onerror=alert(2)>\n")
    page = report(marked_run, "--source-map", "/build/src=.", "--baseline", marked_run)
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator(".source")).to_contain_text(HOSTILE)
    page.locator(".timeline canvas").hover(position={"x": 200, "y": 50})
    expect(page.locator("#tip")).to_contain_text(HOSTILE)
    for _ in each_tab(page):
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
    expect(page.locator("nav a[aria-current]")).to_have_text("Diff")
    expect(page.locator(".verdict")).to_contain_text("Faster: −50.0%")
    open_tab(page, "tables")
    expect(page.locator("tbody tr")).to_contain_text(f"{HOSTILE}diff100.0%100 ns")


def test_a_long_listing_is_whole_but_only_a_screen_of_it_is_in_the_document(report, tmp_path):
    rows = (f"1,{4 * n},v_mov_b32 v{n % 256} {n},1,{900 if n == 99_000 else 4},0,0\n" for n in range(100_000))
    (tmp_path / "stats.csv").write_text("CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle\n" + "".join(rows))
    page = report("stats.csv")
    expect(page.locator(SELECTED)).to_contain_text(hex(4 * 99_000))
    expect(page.locator(SELECTED)).to_be_in_viewport()
    assert page.locator(".listing .row").count() < 50
    search(page, "0x10")
    expect(page.locator(SELECTED)).to_contain_text("v_mov_b32 v4 4")


def test_the_first_screen_of_a_real_gemm(report, corpus):
    page = report(corpus / "traces/gfx950_aiter_skinny_M128_hack0")
    for text in ("The limit is vector memory", "17.7% to gain", "0x210c buffer_load_dwordx4", "spread them"):
        expect(page.locator("main").get_by_text(text).first).to_be_in_viewport()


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
        "tables/v3_sys_trace",
        "metrics/lds_conflict",
        "pytorch/bert",
    ],
)
def test_every_tab_of_real_captures_has_content(report, corpus, case):
    page = report(corpus / case)
    for index in range(max(1, page.locator("#chooser option").count())):
        if index:
            page.select_option("#chooser select", index=index)
            expect(page.locator("#chooser option").nth(index)).to_have_js_property("selected", True)
            expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")
        for _ in each_tab(page):
            expect(page.locator("main .panel").first).to_be_visible()
            expect(page.locator("main")).not_to_contain_text(re.compile(r"\bundefined\b|NaN|\[object"))
