"""A report says how to write it again, and keeps what its readers type."""

import html
import re
import shlex
from pathlib import Path

import pytest

import topicframe
from tests.commands import call
from tests.views.browsing import PHONE, texts
from tests.views.made import speeches, themed


@pytest.mark.parametrize(
    "options",
    [
        {"by": ["year", "year:party"], "effects": "party", "given": "bs(year, df=4)", "cluster": "year"},
        {
            "title": "--it's $(a) <b>",
            "summary": "Two\nlines",
            "excerpts": False,
            "top_words": 3,
            "show": {"party"},
        },
    ],
)
def test_the_printed_command_and_call_write_the_same_report(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    speeches().save("run.nc")
    fit = topicframe.load("run.nc")
    fit.report(path := Path("my report.html"), **options)

    def written():
        page = path.read_text(encoding="utf-8")
        path.unlink()
        data = re.search('type="application/json">(.*?)</script>', page, re.DOTALL)[1]
        return data, re.findall("<pre>(.*?)</pre>", page.split('id="rebuild"')[1], re.DOTALL)[:2]

    data, (command, python) = written()
    assert call(*shlex.split(html.unescape(command))[1:]).exit_code == 0
    assert written()[0] == data
    exec(html.unescape(python), {"fit": fit})
    assert written()[0] == data


def test_two_tabs_keep_each_others_names(browser, tmp_path):
    themed().report(path := tmp_path / "report.html")
    with browser.new_context() as context:
        first, second = context.new_page(), context.new_page()
        first.goto(f"{path.as_uri()}#topic-0")
        second.goto(f"{path.as_uri()}#topic-1")
        first.fill("#naming input", "Pets")
        second.wait_for_selector("#row-0:has-text('Pets')")
        second.fill("#naming input", "Money")
        first.wait_for_selector("#row-1:has-text('Money')")
        first.reload()
        assert first.input_value("#naming input") == "Pets" and "Money" in first.inner_text("#row-1")


def test_an_effect_has_an_axis_that_its_bars_follow_and_a_table(visit):
    fit = speeches()
    page = visit(fit, PHONE, address="#effect-0", effects="party", cluster="year")
    expected = fit.table("effects", of="party", cluster="year", themes=False)[~fit.unused]
    ticks = {
        float(tick.inner_text().replace("−", "-")): (box := tick.bounding_box())["x"] + box["width"] / 2
        for tick in page.locator("#other .axis > *").all()
    }
    widest, least = page.locator("#other .fill").last.bounding_box(), min(ticks)
    assert widest["width"] / (ticks[0] - ticks[least]) * least == pytest.approx(
        100 * expected["estimate"].min(), 0.03
    )
    page.click("#other summary")
    assert len(texts(page, "#other details tr")) == len(expected) + 1
    assert page.locator("#other .fill:not(.doubtful)").count() == (expected["p_adjusted"] < 0.05).sum() > 0
    assert "clustered by year" in page.inner_text("#other")


def test_frex_words_are_those_of_the_table(visit):
    fit = speeches()
    page = visit(fit, address="#topic-0", top_words=8)
    page.check("#frex")
    assert ", ".join(texts(page, "#words .clip")) == fit.table("topics", n=8, frex=0.5)["words"][0]
    assert page.url.endswith("relevance=frex")
