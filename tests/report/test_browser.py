"""The reports as a reader meets them, in headless Chromium."""

import json
import os
import shutil
from urllib.parse import urlsplit

import pytest
from selenium import webdriver
from selenium.webdriver import Keys

from argray.report.score import write_score_report

pytestmark = pytest.mark.slow

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not both on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in (*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    """Open a page. After the test, it must have logged nothing and asked for nothing but itself."""
    opened = set()

    def open_page(path, width=1200):
        chromium.set_window_size(width, 900)
        opened.add(path.as_uri())
        chromium.get(path.as_uri())
        return chromium

    chromium.get("about:blank")
    for log in ("browser", "performance"):
        chromium.get_log(log)
    yield open_page
    assert chromium.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in chromium.get_log("performance")]
    asked = {
        each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in asked if urlsplit(url).scheme not in ("data", "chrome")} == opened


@pytest.fixture
def score_page(scored):
    write_score_report(*scored)
    return scored[0] / "report.html"


def find(page, selector):
    return page.find_elements("css selector", selector)


def texts(page, selector):
    return [each.text for each in find(page, selector)]


@pytest.mark.parametrize("name", ["score", "evaluate", "tune", "robustness", "index"])
def test_markup_shows_as_text_and_the_page_fits_a_phone(visit, reports, score_page, markup, name):
    paths = {"score": score_page, "index": reports / "index.html"}
    page = visit(paths.get(name, reports / name / "report.html"), width=400)
    assert markup in texts(page, "body")[0]
    assert page.title.endswith("argray")
    assert page.execute_script("return [...document.images].every(image => image.naturalWidth > 0)")
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_a_click_on_a_reply_shows_its_sentence_in_the_parent(visit, score_page):
    page = visit(score_page)
    assert texts(page, ".reply")[:2] == ["Mine 😀 lost trade.", "So did others."]
    find(page, ".reply")[0].click()
    assert texts(page, ".parent mark") == ["=Shops gain trade."]  # three emoji come before it
    assert "Streets 🌳 get quiet." in texts(page, ".parent")[0]
    find(page, ".pair")[0].send_keys(Keys.ENTER)
    assert not find(page, ".parent")


def test_search_narrows_threads_and_messages(visit, score_page):
    page = visit(score_page)
    assert len(find(page, "#threads button")) == 2
    (search,) = find(page, "#search")
    search.send_keys("ghent TRADE")
    assert len(find(page, "#threads button")) == 1
    assert texts(page, "#messages .byline b") == ["by-t1_c"]
    search.send_keys(" (.*")
    assert texts(page, "#thread") == ["No message matches."]


def test_a_most_answered_sentence_leads_to_its_replies(visit, score_page):
    page = visit(score_page)
    find(page, "#threads button")[1].click()
    assert texts(page, "#thread h3") == ["Homework is useless"]
    find(page, ".more")[0].click()
    assert not find(page, ".folded") and texts(page, ".card")[0].endswith("The end.")
    find(page, "#answered button")[0].click()
    assert texts(page, "#messages .byline b") == ["by-t1_b", "by-t1_c"]
