"""What the browser's tests do again and again, with real keys and clicks."""

from playwright.sync_api import expect

HOSTILE = "</script><script>alert(1)</script><!--"
SELECTED = ".listing .row.selected"
# Reads a copy, since Chromium warns of reading the canvas itself again and again.
PIXELS = """(canvas) => {
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  return copy.getImageData(0, 0, canvas.width, canvas.height);
}"""


def open_tab(page, name):
    page.click(f"nav a[href='#{name}']")
    expect_tab(page, name)


def expect_tab(page, name):
    expect(page.locator(f"nav a[href='#{name}'][aria-current]")).to_be_visible()


def tabs(page):
    return [link.get_attribute("href")[1:] for link in page.locator("nav a").all()]


def each_tab(page):
    for name in tabs(page):
        open_tab(page, name)
        yield name


def search(page, text):
    page.click(".listing input", click_count=3)
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def tab_to(page, selector):
    """Presses Tab until what `selector` matches has the focus."""
    for _ in range(200):
        page.keyboard.press("Tab")
        if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
            return
    raise AssertionError(f"Tab never reaches {selector}")


def sheet(page, title):
    return page.locator(".sheet", has=page.get_by_role("heading", name=title, exact=True))
