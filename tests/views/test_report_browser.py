"""The report in real Chromium. Every test also fails on a script error or a request for anything else."""

from dataclasses import replace

import numpy as np
import pytest

import topicframe
from tests.views.browsing import tabs, texts
from tests.views.made import Grouped, assigned, themed
from topicframe import Corpus


def test_the_list_the_map_and_the_back_button_choose_topics(visit):
    page = visit(themed(), by="year")
    assert texts(page, "#list .number") == ["1", "2", "0", "3"]
    assert "(unused)" in page.text_content("#row-3")
    page.click("#circle-0")
    assert texts(page, "#heading:has-text('Topic 0')") == ["Topic 0: cat, dog, mouse, horse"]
    assert "doc-2" in texts(page, "#typical .document")[0]
    assert texts(page, "#charts a")[0] == "Ann"
    page.click("#charts summary")
    assert texts(page, "#charts td")[:2] == ["2000", "3"]
    page.click("#row-2")
    page.wait_for_selector("#circle-2[aria-current]")
    page.go_back()
    page.wait_for_selector("#row-0[aria-current]")


def test_the_slider_ranks_words_as_the_table_does(visit):
    topics = np.random.default_rng(0).dirichlet(np.full(200, 0.5), 3)
    fit = topicframe.from_topics(topics, [f"w{word}" for word in range(200)])
    page = visit(fit, top_words=8)
    for weight in (1, 0.6, 0.3, 0):
        page.fill("#relevance", str(weight))
        expected = fit.table("words", n=8, relevance=weight).query("topic == 0")["word"].tolist()
        assert texts(page, "#words .clip") == expected
        assert texts(page, "#row-0 bdi") == [", ".join(expected[:6])]


def test_search_and_topics_work_by_keyboard_alone(visit):
    page = visit(themed())
    page.keyboard.press("/")
    page.keyboard.type("COMET")
    assert texts(page, "#other .hit:has(> b)")[0].startswith("comet2 star")
    assert set(texts(page, "#other mark")) == {"comet"}
    page.locator("#other a[href='#topic-2']").first.press("Enter")
    page.wait_for_selector("#row-2[aria-current]")
    for _ in ("sort", "CSV", "list"):
        page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    assert page.text_content("#heading").startswith("Topic 0")
    page.fill("#search", "ann")
    assert "Authors (1)" in texts(page, "#other h3")
    page.fill("#search", "(.*")
    assert page.text_content("#other") == "Nothing in this report matches."


def test_users_text_stays_text(visit):
    odd = ["</script><i>a</i>", "<!--<script>", "\"><i title='b", "{{7*7}}&amp;", "__proto__", "\u2028שלום"]
    corpus = Corpus.from_tokens(
        [odd[n:] + odd[:n] for n in range(6)], [[name] for name in odd], ids=odd, metadata={odd[0]: odd}
    )
    corpus = replace(corpus, texts=odd)
    fit = assigned(corpus, 1, [np.zeros(36, int)], Grouped(topics=1, names=odd[:1]))
    page = visit(fit, title=odd[0], by=odd[0], show=odd[0], top_documents=6)
    assert set(texts(page, "#words .clip")) == set(texts(page, "blockquote")) == set(odd)
    assert page.title() == odd[0]
    for _ in tabs(page):
        assert page.locator("i").count() == 0
    page.fill("#search", "<i")
    assert odd[0] in texts(page, "#other b")
    assert page.locator("i").count() == 0


@pytest.mark.parametrize("topics", [[[1.0]], [[2, 1, 0]], [[2, 1, 0]] * 2])
def test_the_map_draws_one_topic_or_identical_ones(visit, topics):
    page = visit(topicframe.from_topics(topics, list("abc")[: len(topics[0])]))
    for topic in range(len(topics)):
        page.click(f"#circle-{topic}")
        page.wait_for_selector(f"#row-{topic}[aria-current]")


def test_empty_groups_are_marked(visit):
    page = visit(themed(Grouped(topics=500), 500), by="party")
    page.locator("#row-1").press("End")
    assert page.text_content("#heading").startswith("Group 499: (unused)")
    assert page.text_content("#size").startswith("0 documents")
    assert page.locator("#map circle").count() == 3


def test_no_view_is_wider_than_a_phone(visit):
    fit = themed(texts=["x" * 400] * 31, authors=[["y" * 200]] * 31)
    page = visit(fit, {"viewport": {"width": 340, "height": 700}}, by=["year", "email"], title="z" * 99)
    for _ in tabs(page):
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_the_topics_can_be_read_without_scripts(visit):
    page = visit(themed(), {"java_script_enabled": False})
    assert "cat, dog, mouse" in page.inner_text("main")
