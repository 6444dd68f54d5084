"""An audit's two pages, in headless Chromium."""

import itertools
import time

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.wait import WebDriverWait

import argray
from tests.audit.corpus import CODEBOOK, MARKUP, filled, read_sheet, write_scored, write_sheet

pytestmark = pytest.mark.slow

NAMES = {Keys.LEFT: "ArrowLeft", Keys.RIGHT: "ArrowRight", Keys.DOWN: "ArrowDown", Keys.PAGE_UP: "PageUp"}
NAMES |= {Keys.BACKSPACE: "Backspace", Keys.ENTER: "Enter"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_scored(tmp_path_factory.mktemp("scored"))


def press(page, *keys):
    """The keys bear one time, so that a slow machine puts no pause between them."""
    now = time.time()
    for key in "".join(keys):
        event = {"type": "keyDown", "key": NAMES.get(key, key), "timestamp": now}
        page.execute_cdp_cmd("Input.dispatchKeyEvent", event)


def double_click(page, selector):
    box = one(page, selector).rect
    for count, kind in itertools.product((1, 2), ("mousePressed", "mouseReleased")):
        event = {"type": kind, "button": "left", "clickCount": count, "x": box["x"] + 9, "y": box["y"] + 9}
        page.execute_cdp_cmd("Input.dispatchMouseEvent", event)


def one(page, selector):
    return page.find_element("css selector", selector)


def fits(page):
    return page.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def tap(page, *selectors):
    for selector in selectors:
        one(page, selector).click()


def state(page):
    return one(page, "#place").text.partition(" of")[0] + ": " + one(page, "#label").text


def save(page, folder):
    page.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
    press(page, "s")
    WebDriverWait(page, 20).until(lambda _: (folder / "labels.csv").exists())
    return read_sheet(folder / "labels.csv")


def load(page, path, confirm=None):
    page.execute_script("document.getElementById('loaded').hidden = true")
    one(page, "#file").send_keys(str(path))
    if confirm is not None:
        alert = WebDriverWait(page, 20, 0.05).until(alert_is_present())
        alert.accept() if confirm else alert.dismiss()
    return WebDriverWait(page, 20, 0.05).until(lambda _: one(page, "#loaded").text)


@pytest.fixture
def labelling(visit, corpus, tmp_path):
    """Opens the page of a draw, with none of another test's labels."""

    def labelling(width=1200, **settings):
        argray.audit(corpus, **{"sample": 6, "out": tmp_path} | settings)
        visit(tmp_path / "audit.html", width).execute_script("localStorage.clear()")
        return visit(tmp_path / "audit.html", width)

    return labelling


def test_a_sample_is_labelled_by_keyboard_across_a_reload_and_saved(labelling, tmp_path):
    page = labelling()
    assert one(page, "#comment .reply").text.startswith(MARKUP)
    press(page, "11,2d", "wa", "x", "3 5")
    page.refresh()
    assert one(page, "#place").text == "Row 4 of 6 · 3 labelled"
    assert one(page, "#parent [aria-pressed=true] b").text == "5"
    press(page, Keys.DOWN, "m1N", "1a", Keys.LEFT, Keys.BACKSPACE, Keys.LEFT * 3, "d", "u")
    assert one(page, "#place").text == "Row 5 of 6 · 4 labelled"

    given = [
        ("11 2", "disagree", ""),
        ("whole", "disagree", ""),
        ("none", "neutral", ""),
        ("6", "neutral", "1"),
    ]
    expected = read_sheet(tmp_path / "sample.csv")
    for row, label in zip(expected, given, strict=False):
        row.update(zip(("target", "stance", "main"), label, strict=True))
    saved = save(page, tmp_path)
    assert saved[0]["labeller"] and saved == [row | {"labeller": saved[0]["labeller"]} for row in expected]


def test_keys_store_no_number_that_was_not_meant(labelling):
    page = labelling()
    press(page, "1")
    time.sleep(1.1)
    press(page, "2")
    assert state(page) == "Row 1: Target: 2 · Stance: ?"
    for keys, expected in {
        "15": "There is no sentence 15: the last is 12.",
        "15d" + Keys.PAGE_UP: "Target: ? · Stance: disagree",
        "m15": "Target: 5 · Stance: ? · Main: 1",
        "m1 2": "Target: 2 · Stance: ? · Main: 1",
        "3m12d": "Enter makes 12 the main sentence.",
        "m12" + Keys.PAGE_UP: "Target: ? · Stance: ?",
        "3m12" + Keys.ENTER: "Target: 3 · Stance: ? · Main: 12",
    }.items():
        press(page, Keys.BACKSPACE + keys)
        assert state(page).startswith(f"Row 1: {expected}") and ("Main" in state(page)) == (
            "Main" in expected
        )
    press(page, "ddxx" + Keys.PAGE_UP)
    assert state(page) == "Row 3: Target: ? · Stance: ?"


def test_a_double_tap_or_a_space_after_a_click_labels_no_unread_row(labelling):
    page = labelling()
    double_click(page, "#none")
    tap(page, "#whole", "#agree")
    time.sleep(0.7)
    ActionChains(page).send_keys(" ", Keys.ENTER).perform()
    assert state(page) == "Row 3: Target: ? · Stance: ?" and "2 labelled" in one(page, "#place").text


def test_a_saved_file_is_loaded_whole_or_not_at_all(labelling, tmp_path):
    page, path = labelling(), tmp_path / "saved.csv"
    rows = [row | {"labeller": "ann"} for row in read_sheet(tmp_path / "sample.csv")]
    rows[0] |= {"target": "11 2", "stance": "disagree", "main": "1"}
    rows[1] |= {"target": "whole", "stance": "agree"}
    for fault, cause in {
        ("target", "13"): "target cannot be “13”",
        ("check", "k0"): "its text is another",
        ("labeller", "model:some"): "a model's label",
    }.items():
        assert f"row 3, {cause}" in load(page, write_sheet(path, [rows[0], rows[1] | dict([fault])]))
    assert one(page, "#place").text == "Row 1 of 6 · 0 labelled"
    press(page, "5a")
    assert load(page, write_sheet(path, rows), confirm=False) == "Nothing was loaded."
    stranger = rows[0] | {"id": "of a larger sample"}
    write_sheet(path, [stranger, *reversed(rows)], "utf-16", delimiter=";")
    assert load(page, path, confirm=True).startswith("Loaded 2 row(s). 1 more are not on this page")
    assert one(page, "#place").text == "Row 3 of 6 · 2 labelled" and save(page, tmp_path) == rows


def test_codes_alone_are_filled_saved_loaded_and_audited(labelling, corpus, tmp_path):
    (book := tmp_path / "book.yaml").write_text(CODEBOOK)
    page = labelling(codebook=book)
    shown = " ".join(one(page, "#codes").text.split())
    assert "concession: Does it grant a point <b>at all</b>? A yes It accepts a part. B no" in shown
    press(page, "bacc" + "eb" + Keys.LEFT + "da" + Keys.RIGHT + "b")
    assert state(page) == "Row 3: 1 of 2 answered"
    saved = save(page, tmp_path)
    answers = [(row["concession"], row["Heat level"], row["target"]) for row in saved[:4]]
    assert answers == [("yes", "'-1", ""), ("yes", "0", ""), ("no", "", ""), ("", "", "")]
    assert list(saved[0]) == list(read_sheet(tmp_path / "sample.csv")[0])
    result = argray.audit(corpus, codebook=book, labels=tmp_path / "labels.csv", out=tmp_path / "audited")
    assert result["metrics"]["share_concession_yes"]["value"] == pytest.approx(2 / 3)

    page = labelling(360, codebook=book)
    assert load(page, tmp_path / "labels.csv") == "Loaded 3 row(s)." and fits(page)
    assert state(page) == "Row 3: 1 of 2 answered"


def test_a_phone_labels_by_touch_and_a_second_person_starts_afresh(labelling):
    page = labelling(360, sample=1, seed=1)
    text, buttons = (one(page, selector).rect for selector in ("#parent", "#choices"))
    assert text["y"] + text["height"] <= buttons["y"] <= 800 - buttons["height"] and text["height"] > 200
    assert one(page, ".lead").is_displayed()
    tap(
        page,
        "#parent > :nth-child(3)",
        "#parent > :nth-child(1)",
        "#add",
        "#parent > :nth-child(2)",
        "#agree",
    )
    assert one(page, "#label").text == "Target: 1, 2 · Stance: agree"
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
