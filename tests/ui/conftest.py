import pytest
from playwright.sync_api import expect, sync_playwright

from installing import chromium
from ui.application import eventful


@pytest.fixture
def running(ferro, tmp_path):
    with eventful(ferro, tmp_path) as application:
        yield application


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(), args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.set_default_timeout(120_000)
    yield page
    page.close()


@pytest.fixture
def errors(page):
    """What the page logs as an error, which includes failed requests and breaches of its content security policy."""
    found = []
    page.on("console", lambda message: message.type == "error" and found.append(message.text))
    page.on("pageerror", lambda error: found.append(str(error)))
    return found
