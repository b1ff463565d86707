"""The report of the 265 MB trace in headless Chromium: how soon it can be used, and how long its frames take."""

import importlib.util
import os
import shutil
import time
from collections.abc import Iterator
from typing import Any

from harness import Bench, Row, Skipped, measure
from probe import repeat_capture

USABLE_TARGET_S = 2
FRAME_TARGET_MS = 33

# Does an action in each frame, and gives the milliseconds until that frame has been drawn.
FRAMES = """async ([selector, action, count]) => {
  const element = document.querySelector(selector);
  const box = element.getBoundingClientRect();
  const wheel = (deltas) => element.dispatchEvent(
    new WheelEvent("wheel", { clientX: box.left + box.width / 2, clientY: box.top + 60, cancelable: true, ...deltas }),
  );
  const act = {
    zoom: (frame) => wheel({ deltaY: frame < count / 2 ? -60 : 60 }),
    pan: (frame) => wheel(frame < 6 ? { deltaY: -150 } : { deltaX: 30 }),
    scroll: (frame) => (element.scrollTop = (frame * 130) % (element.scrollHeight - element.clientHeight)),
  }[action];
  const times = [];
  for (let frame = 0; frame < count; frame++) {
    act(frame);
    await null;
    await null;
    const start = performance.now();
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - start);
  }
  return times;
}"""
DRAWN = "() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))"


def seconds_until_usable(page: Any, address: str) -> float:
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector(".listing .row.selected")
    page.evaluate(DRAWN)
    return time.perf_counter() - started


def frame_row(page: Any, work: str, selector: str, action: str) -> Row:
    times = sorted(page.evaluate(FRAMES, [selector, action, 100]))
    slow = times[94]
    figures = (f"median {times[50]:.0f} ms, slowest {times[-1]:.0f} ms", "", f"{slow:.0f} ms")
    return Row(f"{work}, 95th percentile of a frame", *figures, f"under {FRAME_TARGET_MS} ms", slow < FRAME_TARGET_MS)


def run(bench: Bench) -> Iterator[Row]:
    chromium = shutil.which("chromium")
    if chromium is None or importlib.util.find_spec("playwright") is None:
        raise Skipped("needs chromium and pip install playwright")
    from playwright.sync_api import sync_playwright

    trace, _ = repeat_capture(bench, 100, bench.scratch / "repeated")
    report = bench.scratch / "report.html"
    measure([bench.wavelens, "report", trace.parent, "-o", report], rounds=1)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, chromium_sandbox=os.geteuid() != 0)
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        seconds = min(seconds_until_usable(page, report.as_uri()) for _ in range(3))
        work = f"The report of the 265 MB trace, {report.stat().st_size / 1e6:.1f} MB, until it is drawn"
        figure = f"{seconds:.2f} s"
        yield Row(work, figure, "", figure, f"under {USABLE_TARGET_S} s", seconds < USABLE_TARGET_S)
        yield frame_row(page, "Zooming its timeline", ".timeline canvas", "zoom")
        yield frame_row(page, "Panning its timeline", ".timeline canvas", "pan")
        yield frame_row(page, "Scrolling its listing", ".listing .rows", "scroll")
