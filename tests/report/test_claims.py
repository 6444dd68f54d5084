import csv

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from upath import UPath

import argray
from argray.claims.groups.tables import SCHEMAS
from argray.claims.reading.reader import ClaimReader
from argray.commands import index, score
from argray.files import write_table
from argray.report.claims import _way, write_claims_report
from tests.report.conftest import MARKUP

RENTS, PARKS = f"Rent control reduces housing supply {MARKUP}", "City parks improve children’s health."


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """Parks are claimed more often, and rents disputed. One date is astray."""
    root = tmp_path_factory.mktemp("claims") / "a #folder"
    rows = [[f"p{n}", "", text, f"2024-0{n + 1}-05"] for n, text in enumerate([RENTS] * 2 + [PARKS] * 3)]
    rows += [
        [
            "r",
            "p0",
            f"> Rent control reduces housing supply\n\nNo, you are wrong, that is false. {MARKUP}",
            "",
        ]
    ]
    rows += [[f"x{n}", "", "Hello.", "2024-02-01" if n else "1970-01-02"] for n in range(99)]
    root.mkdir()
    with (root / "forum.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "parent_id", "text", "created"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        for command in (score, index):
            patch.setattr(command, "has_cluster", lambda: False)
        # Markup makes a sentence no claim to the classifier.
        grades = {"Rent": [0, 0, 1], "City": [0, 0, 1]}
        patch.setattr(
            ClaimReader,
            "grades",
            lambda _, texts: np.array([grades.get(text[:4], [1, 0, 0]) for text in texts]),
        )
        argray.score(root / "forum.csv", out=root / "out", index=True, pairs="builtin-fast")
    return root / "out" / "index" / "report.html"


def listed(browser):
    return [
        each.text[:4] for each in browser.find_elements(By.CSS_SELECTOR, ".claim summary .prose") if each.text
    ]


def test_claims_are_sorted_filtered_and_counted_over_time(page, visit):
    browser = visit(page)
    assert listed(browser) == ["City", "Rent"]
    bars = browser.find_elements(By.CSS_SELECTOR, "#c1 .times i")
    assert [bar.get_attribute("title") for bar in bars] == ["", "", "2024-03: 1", "2024-04: 1", "2024-05: 1"]
    Select(browser.find_element(By.ID, "order")).select_by_value("contested")
    assert listed(browser) == ["Rent", "City"]
    browser.find_element(By.ID, "filter").send_keys("PARKS children's")
    assert listed(browser) == ["City"]


def test_a_claim_opens_to_its_counter_and_its_thread_and_text_stays_text(page, visit):
    browser = visit(page, width=360, place="#c2")
    counter = browser.find_element(By.CSS_SELECTOR, "#c2 .opened .disagree .answer")
    assert "you are wrong" in counter.text
    assert "{{7*7}}" in counter.text
    assert not browser.find_elements(By.CSS_SELECTOR, "main img")
    counter_text = counter.find_element(By.CLASS_NAME, "prose").text
    address = counter.find_element(By.TAG_NAME, "a").get_attribute("href")
    assert (
        address
        == (page.parent.parent / "report.html").as_uri()
        + f"#thread=p0&message=r&span=0-{len(counter_text)}&claims=index"
    )
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360


def test_the_two_pages_lead_to_each_other_and_back_keeps_the_order(page, visit):
    threads = page.parent.parent / "report.html"
    browser = visit(page)
    assert (
        browser.find_element(By.CSS_SELECTOR, ".lead a").get_attribute("href")
        == f"{threads.as_uri()}#threads&claims=index"
    )
    Select(browser.find_element(By.ID, "order")).select_by_value("contested")
    visit(threads)
    assert (
        browser.find_element(By.PARTIAL_LINK_TEXT, "claims that recur").get_attribute("href") == page.as_uri()
    )
    browser.back()
    assert listed(browser) == ["Rent", "City"]


def test_the_table_beside_the_page_has_every_claim_and_its_id(page):
    table, claims = (
        pd.read_csv(page.parent / "tables" / "claims.csv"),
        pd.read_parquet(page.parent / "claims"),
    )
    assert (
        table[["claim_id", "Claim", "Made"]].values.tolist()
        == claims[["id", "text", "sentences"]].values.tolist()
    )


@pytest.mark.parametrize(
    ("out", "link"),
    [
        ("/home/ann/study/score/index", ".."),
        ("/home/ann/study/index", "../score"),
        ("/home/ann/index", None),
        ("/mnt/index", None),
        ("/home", None),
    ],
)
def test_the_link_to_the_threads_names_no_folder_above_the_scored_one(out, link):
    assert _way(UPath(out), UPath("/home/ann/study/score")) == link


def test_an_index_with_no_claim_gets_a_page_and_an_empty_table(scored):
    out = scored[0] / "index"
    for name, schema in SCHEMAS.items():
        write_table(out / name / "all.parquet", schema.empty_table())
    write_claims_report(out, {"claims": 0, "members": 0, "sentences": 9, "exact": True}, scored[0])
    assert "No claim is made by more than one person" in (out / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(out / "tables" / "claims.csv").empty
