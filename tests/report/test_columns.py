"""The bars that timelines are painted with, beside the plain way of giving each column its shares."""

import re
from pathlib import Path

import pytest

MODULE = Path(__file__).parents[2] / "crates/wavelens/src/report/page/columns.js"

# Stretches of three parts, some narrower than a column, some wide, with gaps. All their ends are exact in binary.
STRETCHES = """
  let state = seed;
  const below = (most) => (state = (state * 48271) % 2147483647) % most;
  const stretches = [];
  for (let left = -3; left < 260; left = stretches.at(-1).right + (below(4) ? 0 : below(40) / 8)) {
    const [first, second] = [below(4), below(4)];
    const right = left + (1 + below(below(2) ? 8 : 160)) / 8;
    stretches.push({ left, right, amounts: [first, second, 8 - first - second] });
  }
  function filled(width) {
    const columns = new Columns(width, 3);
    const scale = width / 256;
    for (const { left, right, amounts } of stretches) {
      columns.fill(left * scale, right * scale, [0, 1, 2], amounts, 0, 3, 8);
    }
    return columns;
  }
  const plain = new Columns(256, 3);
  for (const { left, right, amounts } of stretches) {
    amounts.forEach((amount, part) => plain.spread(left, right, part, amount / 8));
  }
  const pixelsOf = (columns) => [...new Int32Array(columns.image(8, [1, 2, 3]).data.buffer)];
"""


@pytest.fixture
def evaluate(browser):
    page = browser.new_page()
    source = re.sub(r"^import .*|^export ", "", MODULE.read_text(), flags=re.MULTILINE)
    yield lambda script, seed=1: page.evaluate(f"(seed) => {{ {source} {STRETCHES} {script} }}", seed)
    page.close()


def test_wide_stretches_and_overviews_give_the_plain_picture(evaluate):
    script = """
      const overview = new Columns(256, 3);
      overview.takeMeans(filled(1024).runningSums(), 0, 4);
      return [plain, filled(256), overview].map(pixelsOf);
    """
    for seed in range(1, 21):
        plain, filled, overview = evaluate(script, seed)
        assert set(plain) == {0, 1, 2, 3}
        assert filled == plain
        assert overview == plain


def test_a_stretch_that_overlaps_the_one_before_leaves_no_hole(evaluate):
    script = """
      const columns = new Columns(8, 2);
      columns.fill(0, 4, [0], [1], 0, 1, 1);
      columns.fill(2, 7, [1], [1], 0, 1, 1);
      return [...new Int32Array(columns.image(1, [1, 2]).data.buffer)];
    """
    assert evaluate(script) == [1, 1, 1, 1, 2, 2, 2, 0]
