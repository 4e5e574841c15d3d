import json
import re
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

import topicframe
from tests.views.made import Grouped, themed
from topicframe import InputError, Model
from topicframe.views.report import ReportOptions


@pytest.fixture
def report(tmp_path):
    def write(fit, **options):
        fit.report(tmp_path / "report.html", **options)
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        (data,) = re.findall('<script id="data" type="application/json">(.*?)</script>', page, re.DOTALL)
        return page, json.loads(data, parse_constant=pytest.fail)

    return write


def test_topics_keep_their_numbers_and_are_listed_by_size(report):
    fit = themed()
    _, data = report(fit, by="year")
    assert data["order"] == [1, 2, 0, 3]
    assert [topic["words"][0][0] for topic in data["topics"]] == [row[0] for row in fit.top_words(1)]
    assert [topic["unused"] for topic in data["topics"]] == [False, False, False, True]
    expected = fit.table("prevalence", by="year").pivot(index="topic", columns="year", values="upper")
    np.testing.assert_allclose(data["columns"][0]["upper"], expected, rtol=5e-3)


def test_only_the_columns_asked_for_are_in_the_file(report):
    page, _ = report(themed())
    assert not re.search("private|email|party|2003", page)
    page, data = report(themed(), by="party", show="year")
    assert not re.search("private|email", page)
    assert data["documents"][0]["cells"] == [["year", "2000"], ["party", "left"]]


@pytest.mark.parametrize(
    ("option", "secret"), [("excerpts", "Opening"), ("document_ids", "doc-2"), ("author_names", '"Ann"')]
)
def test_what_is_switched_off_is_not_in_the_file(report, option, secret):
    assert secret in report(themed())[0]
    assert secret not in report(themed(), **{option: False})[0]


def test_paths_and_per_document_settings_stay_out(report):
    @dataclass(frozen=True, kw_only=True, eq=False)
    class Seeded(Model):
        name: ClassVar[str] = "seeded"
        seeds: str = "/home/secret/seeds.txt"
        groups: tuple = ("secret",) * 31

    ids = ["/home/secret/a.txt", "C:\\Users\\secret\\b.txt", *(f"part/{d}" for d in range(29))]
    page, data = report(themed(Seeded(topics=4), ids=ids))
    assert "secret" not in page
    assert [document["id"] for document in data["documents"][:3]] == ["a.txt", "b.txt", "part/0"]


def test_the_report_follows_a_model_of_groups(report):
    page, data = report(themed(Grouped(topics=4, names=["pets", None, None, None])))
    assert '<h1 dir="auto">3 groups in use, of 4</h1>' in page
    assert [(topic["name"], topic["members"]) for topic in data["topics"]][::3] == [("pets", 3), (None, 0)]


@pytest.mark.parametrize(
    ("model", "method"), [("lda", "gibbs"), ("lda", "cavi"), ("dmm", None), ("at", None)]
)
def test_real_fits_report_their_diagnosis(report, model, method):
    options = {"topics": 3, "iterations": 60, "chains": 2, "progress": False}
    fit = topicframe.fit(themed().corpus, model, method=method, **options)
    page, data = report(fit, by="year")
    assert fit.diagnose().summary in page
    assert page.count("<polyline") in (0, 2)
    assert [author["name"] for author in data["authors"]] == ["Bo", "Cy", "Ann"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "yaer"}, "Did you mean 'year'"),
        ({"show": ["year", "nothing"]}, "no metadata column"),
        ({"excerpts": "no"}, "True or False"),
        ({"excerpt": False}, "Did you mean 'excerpts'"),
        ({"top_words": 0}, "at least 1"),
    ],
)
def test_a_mistake_leaves_the_earlier_report(tmp_path, options, message):
    (tmp_path / "report.html").write_text("earlier")
    with pytest.raises(InputError, match=message):
        themed().report(tmp_path / "report.html", **options)
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_options_can_be_checked_before_fitting():
    with pytest.raises(InputError, match="empty in every document"):
        ReportOptions(by="blank").check(themed(metadata={"blank": [None] * 31}).corpus)
