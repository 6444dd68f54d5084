"""An audit's two pages, in headless Chromium."""

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import argray
from tests.audit.corpus import MARKUP, filled, read_sheet, write_scored, write_sheet

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_scored(tmp_path_factory.mktemp("scored"))


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def one(page, selector):
    return page.find_element("css selector", selector)


def fits(page):
    return page.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_a_sample_is_labelled_by_keyboard_across_a_reload_and_saved(visit, corpus, tmp_path):
    argray.audit(corpus, sample=6, out=tmp_path)
    page = visit(tmp_path / "audit.html")
    assert one(page, "#comment .reply").text.startswith(MARKUP)
    press(page, "11,2d", "wa", "x", "35")
    page.refresh()
    assert one(page, "#place").text == "Row 4 of 6 · 3 labelled"
    assert one(page, "#parent [aria-pressed=true] b").text == "5"
    press(page, Keys.DOWN, "m1N", "1a", Keys.LEFT, Keys.BACKSPACE, Keys.LEFT * 3, "d", "u")
    assert one(page, "#place").text == "Row 5 of 6 · 4 labelled"

    page.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    press(page, "s")
    WebDriverWait(page, 20).until(lambda _: (tmp_path / "labels.csv").exists())
    given = [
        ("11 2", "disagree", ""),
        ("whole", "disagree", ""),
        ("none", "neutral", ""),
        ("6", "neutral", "1"),
    ]
    expected = read_sheet(tmp_path / "sample.csv")
    for row, label in zip(expected, given, strict=False):
        row.update(zip(("target", "stance", "main"), label, strict=True))
    saved = read_sheet(tmp_path / "labels.csv")
    assert saved[0]["labeller"] and saved == [row | {"labeller": saved[0]["labeller"]} for row in expected]


def test_a_phone_labels_by_touch_and_a_second_person_starts_afresh(visit, corpus, tmp_path):
    argray.audit(corpus, sample=1, seed=1, out=tmp_path)
    page = visit(tmp_path / "audit.html", width=400)
    for selector in ("#parent :nth-child(3)", "#parent :nth-child(1)", "#parent :nth-child(3)", "#agree"):
        one(page, selector).click()
    assert one(page, "#label").text == "Target: 1 · Stance: agree"
    assert one(page, "#finished").is_displayed() and fits(page)
    page.execute_script("arguments[0].scrollIntoView()", clear := one(page, "#clear"))
    clear.click()
    page.switch_to.alert.accept()
    page.refresh()
    assert one(page, "#place").text == "Row 1 of 1 · 0 labelled"


def test_the_report_shows_the_figures_and_fits_a_phone(visit, corpus, tmp_path):
    argray.audit(corpus, sample=60, out=tmp_path)
    sheet = write_sheet(tmp_path / "filled.csv", filled(read_sheet(tmp_path / "sample.csv")))
    result = argray.audit(corpus, labels=sheet, by="created:year", out=tmp_path)
    page = visit(tmp_path / "report.html", width=400)
    assert (
        f"{100 * result['metrics']['share_agree']['value']:.1f}" in one(page, "#table-shares tbody tr").text
    )
    assert "2021" in one(page, "#table-by-created-year").text and fits(page)
    assert page.execute_script("return [...document.images].filter(image => image.naturalWidth).length") == 3
