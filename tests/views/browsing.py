"""Fixtures that open a report in real Chromium, and fail on a script error or a request for anything else."""

import csv
import os
import shutil

import pytest

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if os.environ.get("CI") != "true":
        pytest.importorskip("playwright")
        if path is None:
            pytest.skip("There is no Chromium on PATH.")
    from playwright.sync_api import sync_playwright

    assert path, "CI needs Chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    faults, pages, path = [], [], tmp_path / "report.html"

    def open_report(fit, page_options=(), address="", **options):
        fit.report(path, **options)
        page = browser.new_page(**dict(page_options))
        pages.append(page)
        page.set_default_timeout(15_000)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request))
        page.goto(path.as_uri() + address)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not faults


def texts(page, selector):
    page.locator(selector).first.wait_for()
    return page.locator(selector).all_text_contents()


def tabs(page):
    for tab in page.locator("#tabs a").all():
        tab.click()
        page.locator(f'#tabs a[aria-current][href^="{tab.get_attribute("href")}"]').wait_for()
        yield


def shows(page, topic):
    page.wait_for_selector(f"#row-{topic}[aria-current]")


def saved(page, button):
    """The file that a button downloads, under the name that the page gives it."""
    with page.expect_download() as started:
        button.click()
    path = started.value.path()
    return path.rename(path.with_name(started.value.suggested_filename))


def saved_rows(page, within):
    with saved(page, page.locator(f"{within} button:text-is('CSV')").first).open(
        encoding="utf-8-sig", newline=""
    ) as file:
        return list(csv.DictReader(file))
