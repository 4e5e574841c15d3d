"""The address says all that is shown, and Back returns to where the reader was."""

from tests.views.browsing import PHONE, shows, texts
from tests.views.made import themed


def test_back_returns_to_the_topic_that_a_bare_address_opened(visit):
    page = visit(themed())
    page.click("#circle-0")
    shows(page, 0)
    page.go_back()
    shows(page, 1)
    assert "#" not in page.url


def test_a_copied_link_opens_what_was_shown(visit):
    page = visit(themed(), by="year")
    page.click("#row-2")
    shows(page, 2)
    page.fill("#relevance", "0.3")
    page.select_option("#sort", "number")
    page.click("#tabs a:text('By year')")
    page.click("#other a[data-view=topic-0]")
    shows(page, 0)
    page.click("#tabs a:text('Names')")
    page.click("#tabs a:text('Topics')")
    shows(page, 0)
    link, shown = page.url, page.inner_text("main")
    assert link.endswith("#topic-0?relevance=0.3&sort=number")
    page.goto("about:blank")
    page.goto(link)
    assert page.inner_text("main") == shown
    assert page.input_value("#relevance") == "0.3"


def test_back_restores_search_results_and_the_scroll_position(visit):
    page = visit(themed(), PHONE, top_documents=20)
    page.fill("#search", "opening")
    page.click(".more:visible")
    found, link = texts(page, "#other blockquote"), page.locator("#other .document a").nth(20)
    link.scroll_into_view_if_needed()
    scroll = page.evaluate("scrollY")
    link.click()
    page.wait_for_selector("#heading")
    page.go_back()
    assert texts(page, "#other blockquote") == found
    assert (len(found), page.input_value("#search")) == (24, "opening")
    assert page.evaluate("scrollY") == scroll > 640


def test_an_address_that_the_report_lacks_is_said_to_be_so(visit):
    page = visit(themed(), by="party")
    for address in ("topic-99", "topic-x", "by-3", "effect-0", "author-9", "themes", "compare?a=7", "what"):
        page.goto(f"{page.url.split('#')[0]}#{address}")
        assert "numbered from 0 to 3" in texts(page, f"[role=alert]:has-text('nothing at #{address}')")[0]
        assert page.is_hidden("#heading")


def test_a_topic_chosen_on_a_phone_comes_into_sight(visit):
    page = visit(themed(), PHONE, by="year,party", summary="A long paragraph. " * 20)
    for chooser, topic in (("#row-2", 2), ("#circle-0", 0)):
        page.tap(chooser)
        shows(page, topic)
        assert 0 < page.locator("#heading").bounding_box()["y"] < 450


def test_a_link_opened_on_a_phone_scrolls_to_its_topic(visit):
    page = visit(themed(), PHONE, address="#topic-2", by="year,party", summary="A long paragraph. " * 20)
    shows(page, 2)
    assert 0 < page.locator("#heading").bounding_box()["y"] < 100
