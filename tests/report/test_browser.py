"""The reports as a reader meets them, in headless Chromium."""

import pandas as pd
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

from argray.report.score import write_score_report
from tests.report.reader import each, find, fits, ids, in_sight, move, place, press, texts

pytestmark = pytest.mark.slow

PHONE = 360
SHOPS = "#thread=t3_a&message=t3_a&sentence=49"


@pytest.fixture
def score_page(scored):
    write_score_report(*scored)
    return scored[0] / "report.html"


@pytest.mark.parametrize("name", ["evaluate", "tune", "robustness"])
def test_markup_shows_as_text_and_the_page_fits_a_phone(visit, reports, markup, name):
    page = visit(reports / name / "report.html", PHONE)
    assert markup in texts(page, "body")[0]
    assert page.title.endswith("argray")
    assert all(each(page, "img", "node.naturalWidth > 0")) and fits(page)
    assert min(each(page, "img", "node.width / node.naturalWidth")) > 0.8  # its letters are still 10 pixels


def test_each_view_of_a_corpus_fits_a_phone_and_shows_markup_as_text(visit, score_page, markup):
    page = visit(score_page, PHONE)
    assert fits(page) and in_sight(page, "#what")
    for address in ("#thread=t3_a", "#thread=t3_a&message=t3_a&sentence=68", "#q=onerror"):
        move(page, address)
        assert fits(page) and markup in texts(page, "#view")[0] and page.title.endswith("argray")
    move(page, "#threads")
    assert fits(page) and texts(page, "#thread-list a") == ["Cars 🚗🚗 should go", "Homework is useless"]


def test_a_thread_reads_as_an_argument(visit, score_page):
    page = visit(score_page, place="#thread=t3_a")
    assert each(page, ".message .shaded", "[node.innerText, node.className, node.title]") == [
        ["Context", "shaded neutral", "2 replies"],  # emoji come before each of these
        ["=Shops gain trade.", "shaded mixed", "2 replies: 1 agrees, 1 disagrees"],
        ["Air clears.", "shaded agree doubtful", "1 reply: 1 agrees"],
        ["Would buses carry the commuters?", "shaded disagree", "1 reply: 1 disagrees"],
        ["Mine 😀 lost trade.", "shaded disagree", "1 reply: 1 disagrees"],
    ]
    assert texts(page, ".map .row:has(.mixed) .link .prose") == [
        "Mine 😀 lost trade.",
        "Trade rose in Ghent.",
    ]
    assert ids(page) == ["t3_a", "t1_b", "t1_d", "t1_c"]
    post, first, deep, late = each(page, ".message", "node.getBoundingClientRect().left")
    assert post < first == late < deep
    assert texts(page, "[data-id=t1_c] .target") == [
        "=Shops gain trade. Air clears.",
        "No link: answers nothing that the parent says",
        "The post as a whole",
        "Context",
    ]
    assert "12 votes · Δ 1 delta" in texts(page, "[data-id=t1_c] > .byline")[0]
    assert "quoted from by-t3_a, not from the parent" in texts(page, "[data-id=t1_d] .target")[1]

    def line(selector):
        return each(page, f".pair {selector}", "getComputedStyle(node).borderLeft")[0]

    assert line(".quote").startswith("5px solid") and line(".link.model").startswith("2px solid")
    assert line(".link.doubtful").startswith("2px dashed") and line(".none").endswith("rgba(0, 0, 0, 0)")
    assert texts(page, ".pair .doubtful .label") == ["+ Agrees 80% · doubtful link 44%"]
    assert "doubtful" in texts(page, ".legend")[0]


def test_a_most_answered_sentence_leads_to_its_replies_and_reload_and_back_keep_the_place(visit, score_page):
    page = visit(score_page)
    find(page, "#answered a")[0].click()
    assert place(page) == SHOPS
    page.refresh()
    assert texts(page, "#view h1") == ["“=Shops gain trade.”"]
    assert texts(page, ".source [aria-current]") == ["=Shops gain trade."]
    assert (texts(page, "#answers h2"), ids(page)) == (["Attack", "Support"], ["t1_b", "t1_c"])

    find(page, "[data-id=t1_c] .way")[0].click()
    assert ids(page, ":focus") == ["t1_c"] and in_sight(page, ":focus")
    top = page.execute_script("scrollBy(0, -90); return scrollY")
    WebDriverWait(page, 10, 0.05).until(lambda _: page.execute_script("return history.state?.top") == top)
    page.refresh()
    assert page.execute_script("return scrollY") == top > 0

    find(page, "[data-id=t1_c] .up")[0].click()
    assert ids(page, ":focus") == ["t3_a"] and in_sight(page, ":focus")
    page.back()
    assert page.execute_script("return scrollY") == top and texts(page, ":focus") == ["↑ replies to by-t3_a"]
    page.forward()
    find(page, ".back")[0].click()
    assert ids(page, ":focus") == ["t1_c"]


def test_search_finds_phrases_and_whole_words_however_they_are_typed(visit, score_page):
    page = visit(score_page)
    hits = {
        '"free will"': ["free\nwill"],
        "“FREE will”": ["free\nwill"],
        "freedom will": ["Freedom", "will"],
        "free": ["free", "free"],
        "free* charge": ["Freedom", "free", "charge"],
        "wouldn't cafe": ["café", "wouldn’t"],
        "汽车": ["汽车"],
        "lost mine": ["Mine", "lost"],
        "ree": [],
        '(.* \\ [ "': [],
    }
    script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
    (search,) = find(page, "#search")
    for query, expected in hits.items():
        page.execute_script(script, search, query)
        assert each(page, "mark", "node.textContent") == expected, query
    assert texts(page, "#view h1") == ["No message matches"]
    page.back()
    assert place(page) == "#" and in_sight(page, "#what")  # all that typing was one step

    move(page, "#q=by-t1_b")
    assert texts(page, "#view h1") == ["2 messages in 2 threads"]
    move(page, "#q=ghent")
    find(page, ".message .way")[0].click()
    assert texts(page, ".message:focus mark") == ["Ghent"] and search.get_attribute("value") == "ghent"


def test_the_keyboard_reaches_a_reply_in_a_few_presses_and_never_loses_the_focus(visit, score_page):
    page = visit(score_page)
    press(page, Keys.TAB, Keys.TAB, Keys.ENTER)
    assert texts(page, ":focus") == ["2 threads"]
    press(page, *[Keys.TAB] * 5, Keys.ENTER)  # past the four orders
    assert texts(page, ":focus") == ["Cars 🚗🚗 should go"]
    press(page, Keys.TAB, Keys.ENTER)
    assert ids(page, ":focus") == ["t1_b"]
    for keys, message in (("j", "t1_d"), ("p", "t1_b"), ("jjk", "t1_d")):
        press(page, keys)
        assert ids(page, ":focus") == [message] and in_sight(page, ":focus")
    press(page, "/", "trams j")
    assert place(page) == "#q=trams+j" and each(page, ":focus", "node.id") == ["search"]
    press(page, Keys.BACKSPACE, Keys.ENTER)
    assert texts(page, ":focus") == ["1 message in 1 thread"]


def test_an_address_that_names_nothing_says_so(visit, score_page):
    page = visit(score_page, place="#thread=t3_a&message=c999")
    assert texts(page, "#view .warning") == ["This thread has no message c999."] and len(ids(page)) == 4
    move(page, "#thread=T3_A")
    assert texts(page, "#view h1") == ["That thread is not in this corpus"]


def test_a_very_long_message_and_a_loop_of_replies_with_no_author_date_or_title_are_shown(visit, scored):
    file, long = scored[0] / "messages" / "r000-00001.parquet", "Start. " + "No. " * 20_000 + "End."
    looped = {"kind": "comment", "parent_id": ["t1_b", "t3_z"], "text": ["Short.", long]}
    pd.read_parquet(file).assign(author=None, created=None, title="", **looped).to_parquet(file)
    write_score_report(*scored)
    page = visit(scored[0] / "report.html", place="#thread=t3_z")
    assert texts(page, ".message > .prose") == [long, "Short."]
    assert texts(page, "#view h1")[0].startswith("Start. No.")


def test_a_long_thread_comes_in_pages_and_an_address_finds_its_page(visit, corpus):
    out, summary = corpus(1, lambda n: 160, "No.")
    write_score_report(out, summary)
    page = visit(out / "report.html", place="#thread=p0&message=c99")
    assert len(ids(page)) == 11 and ids(page, ":focus") == ["c99"]
    press(page, "p")
    assert len(ids(page)) == 150 and ids(page, ":focus") == ["p0"]


def test_a_name_written_from_right_to_left_leaves_the_figures_beside_it_in_order(visit, scored):
    for file in (scored[0] / "messages").iterdir():
        pd.read_parquet(file).assign(author="سارة", community="نقاش", score=12).to_parquet(file)
    write_score_report(*scored)
    page = visit(scored[0] / "report.html", place="#thread=t3_a")
    is_first = "node.getBoundingClientRect().left - node.parentNode.getBoundingClientRect().left < 1"
    assert each(page, "#view .byline > b, #view .note > bdi", is_first) == [True] * 5
