"""The page says what can be trusted, where a passage is from, and what each list and chart shows."""

import re

import numpy as np
import pytest

from tests.views.browsing import PHONE, saved_rows, shows, tabs, texts
from tests.views.made import Grouped, assigned, speeches, themed
from topicframe import Corpus


def test_stability_leads_and_is_marked_wherever_a_topic_appears(visit):
    fit = speeches()
    marks = fit.stability.marks
    assert {"stable", "unstable"} <= set(marks)
    page = visit(fit, by="year", effects="party")
    assert f"found again: {marks.count('stable')} of" in page.text_content("#trust")
    shows(page, max(np.flatnonzero(fit.stability.stable), key=lambda topic: fit.topic_shares[topic]))
    marked = """(links) => links.map((link) =>
        [+link.dataset.view.slice(6), (link.querySelector('.badge') ?? link).classList.value])"""
    for _ in tabs(page):
        for topic, classes in page.locator("main a[data-view^=topic-]:visible").evaluate_all(marked):
            assert marks[topic] in classes.split() or fit.unused[topic]
    assert texts(page, "#fit pre")[0] in "\n".join(fit.diagnose(path="run.nc").advice)
    assert texts(page, "#methods p")[0] == fit.methods().splitlines()[0]


def test_a_topic_shows_what_steered_it_and_what_metadata_says(visit):
    page = visit(speeches(content="party"), address="#topic-0", by="year", effects="party")
    assert page.text_content("#heading").startswith("Topic 0: Pets: ")
    assert texts(page, "#charts h3")[:4] == ["By year", "Effect of party", "Wording by party", "Keywords"]
    assert texts(page, ".card:has(h3:text('Keywords')) td")[0] == "cat"
    assert texts(page, ".card:has(h3:text('Wording')) td")[::2] == ["left", "right"]
    assert texts(page, ".card:has(h3:text('Effect')) .value")[0].startswith("−")


def test_settings_that_play_no_part_are_left_out(visit):
    settings = set(texts(visit(speeches(prevalence="party"), address="#about"), "#fit th"))
    assert {"prevalence", "keywords", "confine"} <= settings
    assert not {"encodings", "slices"} & settings


def test_a_passage_can_be_cited(visit):
    page = visit(speeches(), address="#topic-0", by="year")
    assert "240 documents split into 960 passages" in page.text_content("header")
    assert texts(page, "#typical h3") == ["Most typical passages"]
    assert "share of a whole document" in page.text_content("#charts")
    cited = r"Share in topic 0: [\d.]+% · Source: (\w+-(\d+)) · Passage: (\d)"
    cited += r" · By: Speaker \d+ · year: \2 · Length: (\d+) tokens"
    lengths = dict(zip(speeches().corpus.ids, speeches().corpus.lengths, strict=True))
    for line in texts(page, "#typical .document p"):
        source, _, part, tokens = re.fullmatch(cited, line).groups()
        assert int(tokens) == lengths[f"{source}#{part}"]


def test_a_row_is_not_passed_off_as_an_id_and_an_excerpt_ends_on_a_word(visit):
    page = visit(themed(ids=None, texts=[f"Row {d + 1} " + "unabridged " * 40 for d in range(31)]))
    for line, excerpt in zip(
        texts(page, "#typical .document p"), texts(page, "#typical blockquote"), strict=True
    ):
        assert f"Row: {excerpt.split()[1]} (a position, not an id" in line
        assert excerpt.endswith(" unabridged…")


def test_groups_are_ranked_by_documents_until_the_reader_sorts_them(visit):
    corpus = Corpus.from_tokens([["long"] * 20, ["short"], ["short"]])
    page = visit(assigned(corpus, 5, [np.repeat([0, 1], [20, 2])], Grouped(topics=5)))
    assert page.title() == "2 groups in use, of 5"
    assert (page.text_content("#measure"), texts(page, "#list .value")[:2]) == ("Documents", ["2", "1"])
    assert texts(page, "#list .number")[:2] == ["1", "0"]
    page.select_option("#sort", "tokens")
    assert (page.text_content("#measure"), texts(page, "#list .number")[:2]) == (
        "Share of tokens",
        ["0", "1"],
    )


def test_a_trend_names_its_ranges_from_end_to_end_and_answers_a_tap(visit):
    page = visit(speeches(), PHONE, "#topic-0", by="year,party")
    ticks = texts(page, "#charts .tick")
    assert (ticks[0], ticks[-1]) == ("1900–1904", "2015–2019")
    assert "band a 95% interval for the trend" in page.text_content("#charts")
    dot = page.locator("#charts .dot").nth(10)
    dot.scroll_into_view_if_needed()
    box = dot.bounding_box()
    page.touchscreen.tap(box["x"] + 2, box["y"] - 3)
    assert re.fullmatch(
        r"1950 to 1954: .+% \(.+\), from 10 whole documents", texts(page, "#charts .readout")[0]
    )
    page.locator("#charts .track").first.tap()
    assert texts(page, "#charts .readout")[1].startswith("left: ")


@pytest.mark.parametrize(
    ("of", "pair"), [("author", ["Bo", "Cy"]), ("by-0", ["2000", "2009"]), ("by-1", ["left", "right"])]
)
def test_two_authors_or_values_share_one_scale_and_order(visit, of, pair):
    page = visit(themed(), address="#compare", by="year,party")
    page.select_option("#compare-of", of)
    page.select_option("#compare-order", "gap")
    page.reload()
    assert texts(page, "#other .key bdi") == pair
    rows = saved_rows(page, "#other")
    assert [row["topic"] for row in rows[::2]] == [row["topic"] for row in rows[1::2]]
    shares = np.array([float(row["share"] or 0) for row in rows])
    assert np.all(np.diff(shares[::2] - shares[1::2]) <= 0)
    widths = np.array(
        page.locator("#other .track").evaluate_all(
            "(all) => all.map((track) => track.querySelector('.fill')?.offsetWidth ?? 0)"
        )
    )
    np.testing.assert_allclose(widths / widths.max(), shares / shares.max(), atol=0.01)
