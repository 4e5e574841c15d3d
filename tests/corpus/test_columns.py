from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topicframe import Corpus
from topicframe.corpus.columns import cleaned, spelt_like


def clean(cells, name="value", **options):
    return cleaned({name: cells}, from_file=True, **options)[0][name]


SPELLINGS = (
    "%Y-%m-%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%Y|%d-%m-%y|%Y/%m/%d|%Y.%m.%d.|%Y%m%d|%d %B %Y|%b %d, %Y|%d-%b-%y"
)
SPELLINGS += "|%A, %B %d, %Y|%Y年%m月%d日|%m/%d/%Y 12:00:00 AM|%Y-%m-%d 00:00:00"


@given(
    st.lists(st.dates(date(1970, 1, 1), date(2060, 1, 1)), max_size=4), st.sampled_from(SPELLINGS.split("|"))
)
def test_every_spelling_of_a_day_gives_iso(days, spelling):
    days = [*days, date(2021, 3, 25)]
    assert clean([*(day.strftime(spelling) for day in days), "n.d."]) == [*map(str, days), None]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["Jan 2019", "3.2020", "2021-11", "Sep-22", "Q2 2023"],
            ["2019-01", "2020-03", "2021-11", "2022-09", "2023-04"],
        ),
        (["1.2019", "10.2019"], ["2019-01", "2019-10"]),
        (
            ["3. März 2019", "7 février 2020", "1 de agosto de 2021"],
            ["2019-03-03", "2020-02-07", "2021-08-01"],
        ),
        (["01.02.2019", "03.04.2019"], ["2019-02-01", "2019-04-03"]),
        (["Wed Oct 10 20:19:24 +0000 2018", "2018-10-10T20:19:24Z"], ["2018-10-10T20:19:24+00:00"] * 2),
        (["3/25/2021 1:05 PM", "3/2/2021 9:00 AM"], ["2021-03-25T13:05:00", "2021-03-02T09:00:00"]),
        (["2010-11", "2011-12", "2012/2013"], [2010, 2011, 2012]),
        (["2019", "NA", "in press", " 2020 "], [2019, None, None, 2020]),
        (["１２．５", "3"], [12.5, 3]),
        (["East", "East.", "Ｅａｓｔ"], ["East"] * 3),
        (["2019.0", "2020.5"], [2019, 2020.5]),
        (["0,125", "1,250", "-"], [0.125, 1.25, None]),
        (["800", "1.200", "6.650"], [800, 1200, 6650]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1.234,5", "−2"], [1234.5, -2]),
        (["$1,234.50", "$7"], [1234.5, 7]),
        (["12 %", "1\u00a0000 %"], [12, 1000]),
        ([1.234, "2.5", 3], [1.234, 2.5, 3]),
        (
            ["North", "north ", "North", "South  East", "south east", "N/A"],
            ["North"] * 3 + ["South  East"] * 2 + [None],
        ),
        (["M", "F", "NA"], ["M", "F", None]),
        ([["Tax", "law"], ["tax", "N/A"]], [["Tax", "law"], ["Tax"]]),
    ],
)
def test_cells_take_one_form(cells, expected):
    assert clean(cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "98765"], ["1.1", "1.10"], ["1.2.10", "1.3.11"], ["2101.00010", "1706.03762"],
        ["DE", "NA", "ZA"], ["Nan", "Bo"],
        ["None", "Some"], ["March", "May"], ["Wave 2019", "Wave 2020"], ["$5", "€5"], ["1-5", "6-10"],
        ["1234567890123456789"], [True, False], [20.5, 1e-9, None], ["10:30", "11:45"],
    ],
)  # fmt: skip
def test_labels_stay(cells):
    assert clean(cells) == cells


def test_a_name_marks_codes_and_counted_times():
    assert clean(["aB", "Ab"], "video_id") == ["aB", "Ab"]
    assert clean(["1577923200"], "created_utc") == clean([43832], "Date") == ["2020-01-02"]
    assert clean([43832], "income") == [43832]


def test_two_readings_name_the_option():
    with pytest.warns(UserWarning, match="01/02/2019.*date_order="):
        assert clean(["01/02/2019"]) == ["01/02/2019"]
    assert clean(["01/02/2019"], date_order="mdy") == ["2019-01-02"]
    with pytest.warns(UserWarning, match="1,234.*decimal="):
        assert clean(["1,234"]) == ["1,234"]
    assert clean(["1,234"], decimal=".") == [1234]
    assert cleaned({"a": ["1.234"], "b": ["2,5"]})[0] == {"a": [1234], "b": [2.5]}


def test_constructors_clean_their_columns():
    given = {
        "day": pd.to_datetime(["2020-01-02", None]),
        "side": ["Left", " left"],
        "n": [20200102, 20200103],
    }
    corpus = Corpus.from_tokens([["a"], ["b"]], metadata=given | {"source_document": ["a", "A"]})
    assert corpus.metadata == {
        "day": ["2020-01-02", None], "side": ["Left", "Left"], "n": given["n"], "source_document": ["a", "A"],
    }  # fmt: skip


def test_new_documents_take_the_known_spelling():
    known = {"region": ["North", "12", None], "year": [2020, 2021, 2022]}
    new = {"region": ["NORTH", 12, "West", None], "year": [2020] * 4}
    assert spelt_like(new, known) == {"region": ["North", "12", "West", None], "year": [2020] * 4}
