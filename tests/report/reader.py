"""What a reader does with a page in the browser, and sees there."""

from urllib.parse import urlsplit

from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait


def settled(page):
    """Wait until the page has loaded the pieces of its view."""
    WebDriverWait(page, 60, 0.05).until(lambda _: not find(page, "[aria-busy]"))
    return page


def find(page, selector):
    return page.find_elements("css selector", selector)


def each(page, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map(node => {expression})"
    return page.execute_script(script, selector)


def texts(page, selector):
    return each(page, selector, "node.innerText")


def ids(page, selector=".message"):
    return each(page, selector, "node.dataset.id")


def place(page):
    return "#" + urlsplit(page.current_url).fragment


def move(page, address):
    page.execute_async_script(
        "addEventListener('hashchange', () => arguments[1](), {once: true}); location.hash = arguments[0]",
        address,
    )
    settled(page)


def press(page, *keys):
    ActionChains(page, duration=0).send_keys(*keys).perform()


def fits(page):
    return page.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def in_sight(page, selector):
    (top,) = each(page, selector, "node.getBoundingClientRect().top")
    return each(page, "#top", "node.getBoundingClientRect().bottom")[0] <= top < 800
