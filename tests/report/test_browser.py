"""The reports as a reader meets them, in headless Chromium."""

import pytest
from selenium.webdriver import Keys

from argray.report.score import write_score_report

pytestmark = pytest.mark.slow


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
