import pytest

import topicframe
from tests.views.browsing import shows, texts
from tests.views.made import themed

TOPICS = '#other .card:has(h3:text-matches("^Topics")) .hit b'


@pytest.fixture
def page(visit):
    words = ["global", "warming", "café", "tax", "taxi", "human_rights", *(f"w{n}" for n in range(8))]
    own = [[0, 1], [0, 2], [3, 5], [4], *([n] for n in range(6, 14))]
    return visit(topicframe.from_topics([[float(n in topic) for n in range(14)] for topic in own], words))


def test_search_takes_what_readers_type(page):
    expected = {
        "global warming": [0], "Warming, global?": [0], "cafe": [1], "CAFÉ": [1], "tax": [2, 3], '"tax"': [2],
        "“tax”": [2], "'tax'": [2], "human rights": [2], "topic 11": [11], "#11": [11],
    }  # fmt: skip
    found = {}
    for query in expected:
        page.fill("#search", query)
        found[query] = sorted(map(int, page.locator(TOPICS).all_text_contents()))
    assert found == expected


def test_enter_and_the_arrow_keys_open_a_result(page):
    page.fill("#search", "topic 11")
    page.keyboard.press("Enter")
    shows(page, 11)
    page.fill("#search", "tax")
    second = int(texts(page, TOPICS)[1])
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    shows(page, second)
    assert page.input_value("#search") == ""


def test_search_finds_a_name_just_typed_and_clearing_it_returns(visit):
    page = visit(themed(), address="#topic-2")
    page.fill("#naming input", "Astronomy")
    page.fill("#search", "astro")
    assert texts(page, TOPICS) == ["2 "]
    page.fill("#search", "")
    assert page.inner_text("#heading").startswith("Topic 2: Astronomy")


def test_topics_are_ranked_by_the_weight_of_the_word(visit):
    """The largest topic lists the word too, and holds most of its tokens."""
    words = ["banking", "bankingish", "currency", "war", "peace"]
    rows = [[0.1, 0.5, 0, 0.2, 0.2], [0.6, 0, 0.4, 0, 0], [0.3, 0, 0, 0.7, 0]]
    page = visit(topicframe.from_topics(rows, words, alpha=[20, 2, 3]))
    page.fill("#search", "banking")
    assert texts(page, TOPICS) == ["1 ", "2 ", "0 "]
    page.keyboard.press("Enter")
    shows(page, 1)
