"""The tree, the map of the documents, automatic names, and what topics="auto" chose."""

import html
import shlex
import warnings
from functools import cache

import numpy as np
import pytest

import topicframe
from tests.commands import call
from tests.views.browsing import PHONE, saved, shows, tabs, texts
from tests.views.test_report_secrets import ALL_OFF, fitted, planted, report, secrets_in, shared
from topicframe import Corpus

SUBJECTS = ["credit limit", "credit score", "lost luggage", "lost passport", "interest rate"]


@cache
def messages(topics=5):
    rng = np.random.default_rng(0)
    rows = [
        f"{SUBJECTS[d % 5]} " + " ".join(f"{SUBJECTS[d % 5][-4:]}{c}" for c in rng.choice([*"abcdef"], 6))
        for d in range(150)
    ]
    corpus = Corpus.from_texts([*rows, "secretword credit limit"], language="en", min_documents=1)
    return topicframe.fit(corpus, "lda", topics=topics, iterations=40, progress=False, threads=1)


def test_a_level_has_the_merged_fits_topics_and_its_command_writes_their_report(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (fit := messages()).save("run.nc")
    page = visit(fit, address="#levels?n=4")
    page.fill("#level-slider", "3")
    shares = [float(text[:-1]) for text in texts(page, "#level h3 .value")]
    assert shares == pytest.approx(sorted(100 * fit.merged(3).topic_shares)[::-1], abs=0.07)
    assert page.url.endswith("#levels?n=3")
    assert call(*shlex.split(page.inner_text("#level pre"))[1:]).exit_code == 0
    assert ">3 topics</h1>" in (tmp_path / "report-3.html").read_text(encoding="utf-8")


def test_the_map_has_a_dot_for_each_document_which_opens_its_topic(visit):
    page = visit(fit := messages(), PHONE, address="#scatter")
    sizes = np.bincount(fit.doc_topic.argmax(axis=1))
    assert [page.locator(f"#dots [data-view=topic-{k}] circle").count() for k in range(5)] == sizes.tolist()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "hsl" in saved(page, page.locator("#other button")).read_text(encoding="utf-8")
    page.tap("#dots [data-view=topic-2] text")
    shows(page, 2)


def test_an_automatic_name_is_marked_until_the_reader_types_another(visit):
    page = visit(fit := messages(), address="#topic-0")
    assert page.inner_text("#heading .automatic").rstrip(": ") == fit.auto_named().names[0]
    assert page.input_value("#naming input") == ""
    page.fill("#naming input", "Mine")
    assert page.locator("#heading .automatic").count() == 0 and "Mine" in page.inner_text("#heading")


def test_a_namers_rare_words_do_not_leave_and_an_anonymous_report_has_no_map(tmp_path):
    fit = messages().auto_named(lambda sketch: "Secretword limit" if sketch.topic == 0 else None)
    page, data = report(fit, tmp_path, excerpts=True)
    assert "Secretword limit" in page and data["points"]
    assert "Secretword limit" not in report(fit, tmp_path, document_ids=True)[0]
    page, data = report(fit, tmp_path)
    assert not secrets_in(page) and not data["points"] and data["topics"][1]["automatic"] == fit.names[1]
    assert not secrets_in(shared(fit, tmp_path)[0] + shared(fit.merged(3), tmp_path)[0])
    assert not secrets_in(report(fit, tmp_path, merged=3)[0])


def test_it_says_what_auto_chose_at_any_level(tmp_path):
    fit = messages("auto")
    for options in ({}, {"merged": 2}):
        assert fit.choice in html.unescape(report(fit, tmp_path, **options)[0])


def test_every_view_of_an_anonymous_report_opens_with_its_rare_figures_gone(visit):
    fit = fitted(planted(), "dmm", groups="tags", topics=5)
    with warnings.catch_warnings(action="ignore"):
        page = visit(fit, by="email,born,region:born", effects="party,wave", show="party", **ALL_OFF)
    page.click(f"#row-{fit.names.index('secret label')}")
    assert "Fewer than 5 documents" in page.inner_text("#size") and "(withheld)" in page.inner_text(
        "#heading"
    )
    seen = [page.inner_text("main") for _ in tabs(page)]
    assert sum("Too few documents" in text for text in seen) == 1  # the effect of wave
    assert not [text for text in seen if "undefined" in text or "NaN" in text]
