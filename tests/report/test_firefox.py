"""The page in Firefox. `FIREFOX_BIN` is a folder with it and geckodriver, as `.ci/install debian` makes one."""

import os
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

FOLDER = Path(os.environ.get("FIREFOX_BIN", Path(__file__).parents[2] / "target/firefox/bin"))


@pytest.fixture
def firefox():
    if not (FOLDER / "geckodriver").exists():
        pytest.skip("no Firefox with geckodriver")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = str(FOLDER / "FirefoxApp/firefox")
    options.enable_bidi = True
    service = webdriver.FirefoxService(executable_path=str(FOLDER / "geckodriver"))
    with webdriver.Firefox(options=options, service=service) as driver:
        yield driver


def test_every_view_opens_without_errors(firefox, wavelens, runs, with_tables, tmp_path):
    def wait_for(selector):
        return WebDriverWait(firefox, 30).until(lambda _: firefox.find_element(By.CSS_SELECTOR, selector))

    errors = []
    firefox.script.add_javascript_error_handler(lambda entry: errors.append(entry.text))
    firefox.script.add_console_message_handler(lambda entry: errors.append(entry.text))
    wavelens("report", with_tables, runs / "before", "--rank", "--baseline", runs / "before")
    firefox.get((tmp_path / "report.html").as_uri() + "#analysis")
    wait_for(".listing input").send_keys("v_mfma", Keys.ENTER)
    assert "v_mfma" in wait_for(".listing .row.selected").text
    links = firefox.find_elements(By.CSS_SELECTOR, "nav a")
    assert len(links) == 10
    for link in links:
        link.click()
        wait_for(f"nav a[href='{link.get_dom_attribute('href')}'][aria-current]")
        assert wait_for("main .panel").is_displayed()

    firefox.execute_script("console.log('the last message')")
    WebDriverWait(firefox, 30).until(lambda _: errors)
    assert errors == ["the last message"]
