import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
expect.set_options(timeout=15_000)


@pytest.fixture
def wavelens(tmp_path):
    """Runs the command in the test's own folder."""
    program = os.environ.get("WAVELENS", ROOT / "target/release/wavelens")
    return lambda *arguments: subprocess.run([program, *arguments], cwd=tmp_path, check=True, capture_output=True)


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """The folder of the simulated runs that the example `browser_runs` describes."""
    folder = tmp_path_factory.mktemp("runs")
    # Built with the Rust tests, so that it shares their dependencies.
    subprocess.run(["cargo", "test", "--quiet", "--locked", "--workspace", "--no-run"], cwd=ROOT, check=True)
    subprocess.run([ROOT / "target/debug/examples/browser_runs", folder], check=True)
    return folder


@pytest.fixture
def marked_run(runs):
    """A simulated run whose kernel and one of whose markers have a hostile name."""
    return runs / "marked"


@pytest.fixture
def with_tables(runs, tmp_path):
    """The run `after`, with counters, times and ranges of its two kernels under their mangled names."""
    folder = shutil.copytree(runs / "after", tmp_path / "with_tables")
    tables = folder / "tables"
    tables.mkdir()
    (tables / "7_agent_info.csv").write_text(
        "Node_Id,Logical_Node_Id,Agent_Type,Name,Product_Name,Device_Id,Cu_Count,Num_Xcc,Num_Shader_Banks,"
        "Max_Waves_Per_Cu,Max_Engine_Clk_Ccompute,Max_Engine_Clk_Fcompute\n"
        "0,0,CPU,host,,0,0,1,0,0,3700,0\n1,1,GPU,gfx942,,29857,304,8,32,32,3700,2100\n"
    )
    calls = [("_Z6gatherPf.kd", 1_000_000, 1_100_000, 90), ("_Z7scatterPf.kd", 1_600_000, 1_650_000, 25)]
    times = "Kind,Dispatch_Id,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"
    counters = "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n"
    for number, (name, start, end, hits) in enumerate(calls, 1):
        times += f"KERNEL_DISPATCH,{number},Agent 1,{name},{start},{end}\n"
        values = {"TCC_HIT_sum": hits, "TCC_MISS_sum": 100 - hits, "FETCH_SIZE": 9e4, "WRITE_SIZE": 1e4}
        for counter, value in {**values, "SQ_INSTS_VALU_MFMA_MOPS_F16": 1e7}.items():
            counters += f"{number},Agent 1,{name},{counter},{value},{start},{end}\n"
    (tables / "7_kernel_trace.csv").write_text(times)
    (tables / "7_counter_collection.csv").write_text(counters)
    return folder


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH"
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        yield playwright.chromium.launch(executable_path=program, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def report(browser, wavelens, tmp_path):
    """Writes a report and opens it. The test also fails on a console message, a dialog or a request."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 720}), []
    address = (tmp_path / "report.html").as_uri()
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == address or faults.append(request.url))

    def show(*arguments):
        wavelens("report", *arguments, "-o", "report.html")
        page.goto("about:blank")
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


@pytest.fixture
def corpus():
    folder = ROOT.parent / "shared/corpus"
    if not folder.is_dir():
        pytest.skip("no real captures beside the checkout")
    return folder
