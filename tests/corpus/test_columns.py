from datetime import date

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topicframe import Corpus, InputError
from topicframe.corpus.columns import ColumnRules, as_used, cleaned, spelt_like


def clean(cells, name="value", **options):
    return cleaned({name: cells}, ColumnRules(**options))[0][name]


SPELLINGS = "%Y-%m-%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%Y|%d-%m-%y|%Y/%m/%d|%Y.%m.%d.|%d %B %Y|%b %d, %Y|%d-%b-%y"
SPELLINGS += "|%A, %B %d, %Y|%Y年%m月%d日|%m/%d/%Y 12:00:00 AM|%Y-%m-%d 00:00:00"


@given(
    st.lists(st.dates(date(1970, 1, 1), date(2025, 1, 1)), max_size=4), st.sampled_from(SPELLINGS.split("|"))
)
def test_every_spelling_of_a_day_gives_iso(days, spelling):
    days = [*days, date(1999, 3, 25)]  # which has one reading in every spelling
    assert clean([*(day.strftime(spelling) for day in days), "n.d."]) == [*map(str, days), None]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["Jan 2019", "3.2020", "2021-11", "Sep-22", "Q2 2023"],
            ["2019-01", "2020-03", "2021-11", "2022-09", "2023-04"],
        ),
        (
            ["3. März 2019", "7 février 2020", "1 de agosto de 2021"],
            ["2019-03-03", "2020-02-07", "2021-08-01"],
        ),
        (["01.02.2019", "13.04.2019"], ["2019-02-01", "2019-04-13"]),
        (["01.02.2021", "12.25.2020"], ["2021-01-02", "2020-12-25"]),
        (["25/03/65", "1/2/03"], ["1965-03-25", "2003-02-01"]),
        (["25/03/65"], ["1965-03-25"]),
        (["25/03/21", "26/03/21"], ["2021-03-25", "2021-03-26"]),
        (["02.04.19", "25.03.21", "14.11.20"], ["2019-04-02", "2021-03-25", "2020-11-14"]),
        (["Jun-48", "Sep-22"], ["1948-06", "2022-09"]),
        (["Tue Mar 02 2021 09:00:00 GMT+0100 (Central European Time)"], ["2021-03-02T09:00:00+01:00"]),
        (["2021-03-02 09:00 UTC-5"], ["2021-03-02T09:00:00-05:00"]),
        (["Wed Oct 10 20:19:24 +0000 2018", "2018-10-10T20:19:24Z"], ["2018-10-10T20:19:24+00:00"] * 2),
        (["3/25/2021 1:05 PM", "3/2/2021 9:00 AM"], ["2021-03-25T13:05:00", "2021-03-02T09:00:00"]),
        (["2010-11", "2011-12", "2012/2013"], [2010, 2011, 2012]),
        (["2019", "NA", "in press", " 2020 "], [2019, None, None, 2020]),
        (["１２．５", "3"], [12.5, 3]),
        (["East", "East.", "Ｅａｓｔ"], ["East"] * 3),
        (["2019.0", "2020.5"], [2019, 2020.5]),
        (["0,125", "1,250", "-"], [0.125, 1.25, None]),
        (["800", "1.200", "1.006.650"], [800, 1200, 1006650]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1.234,5", "−2"], [1234.5, -2]),
        (["$1,234.50", "$7"], [1234.5, 7]),
        (["12 %", "1\u00a0000 %"], [12, 1000]),
        ([1.234, "2.5", 3], [1.234, 2.5, 3]),
        (
            ["North", "north ", "North", "South  East", "south east", "N/A"],
            ["North"] * 3 + ["South  East"] * 2 + [None],
        ),
        (["M", "F", "#N/A"], ["M", "F", None]),
        ([["Tax", "law"], ["tax", "N/A"]], [["Tax", "law"], ["Tax"]]),
    ],
)
def test_cells_take_one_form(cells, expected):
    assert clean(cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "98765"], ["1.1", "1.10"], ["1.2.10", "1.3.11"], ["2101.00010", "1706.03762"],
        ["NA", "EU", "Asia"], ["Na", "K", "null", "N.D.", "-"], ["2", "none"],
        ["x9Kq", "x9kq", "aB", "Ab"], ["Nan", "Bo"],
        ["None", "Some"], ["March", "May"], ["Wave 2019", "Wave 2020"], ["$5", "€5"], ["1-5", "6-10"],
        ["1234567890123456789"], [True, False], [20.5, 1e-9, None], ["10:30", "11:45"],
    ],
)  # fmt: skip
def test_labels_stay(cells):
    assert clean(cells) == cells


NAMES = ["candidate_votes", "outcome_usd", "date", "created_utc", "timestamp", "month", "video_id", "gpa"]
LOOK_LIKE_DATES = [(20_000, 60_000), (190_001, 203_012), (19_000_101, 20_301_231), (10**8, 10**13), (-99, 99)]
WHOLE = st.sampled_from(LOOK_LIKE_DATES).flatmap(lambda ends: st.lists(st.integers(*ends), min_size=1))
DECIMALS = st.lists(st.builds("{:.{}f}".format, st.floats(-3000, 3000), st.integers(0, 5)), min_size=1)


@given(st.sampled_from(NAMES) | st.text(), WHOLE | DECIMALS | st.lists(st.floats(-1e9, 1e9)), st.booleans())
@settings(max_examples=300, derandomize=True)
def test_no_column_of_numbers_changes_its_values(name, numbers, spelt):
    cells = [str(number) if spelt else number for number in numbers]
    # A neighbour that looks like decimal commas must not turn 3.250 into 3250.
    found = cleaned({name: cells, name + "2": ["1,5"] * len(cells)})[0][name]
    assert list(map(float, found)) == list(map(float, cells))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1577923200"], "2020-01-02"), ([1577923200000], "2020-01-02"), ([43832], "2020-01-02"),
        ([20200102], "2020-01-02"), ([202001], "2020-01"), (["1.2020"], "2020-01"),
    ],
)  # fmt: skip
def test_numbers_are_dates_when_declared(cells, expected):
    assert clean(cells, dates=["value"]) == [expected]


def test_a_column_that_is_declared_wrongly():
    with pytest.raises(InputError, match="Not every cell"):
        clean(["soon", "2020-01-02"], dates=["value"])


@pytest.mark.parametrize(
    ("cells", "option", "settled"),
    [
        (["01/02/2019"], {"date_order": "mdy"}, ["2019-01-02"]),
        (["01.02.2019"], {"date_order": "dmy"}, ["2019-02-01"]),
        (
            ["21/03/25", "21/03/26", "21/04/02"],
            {"date_order": "ymd"},
            ["2021-03-25", "2021-03-26", "2021-04-02"],
        ),
        (
            ["19-01-01", "20-06-01", "21-12-01"],
            {"date_order": "ymd"},
            ["2019-01-01", "2020-06-01", "2021-12-01"],
        ),
        (["25/03/21 09:10"], {"date_order": "dmy"}, ["2021-03-25T09:10:00"]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["3.250", "3.125", "4"], {"decimal": "."}, [3.25, 3.125, 4]),
        (["800", "1.200"], {"decimal": ","}, [800, 1200]),
        (["1,3", "2,4", "1,2", "3"], {"decimal": ","}, [1.3, 2.4, 1.2, 3]),
        (["1.2019", "10.2019"], {"dates": ["value"]}, ["2019-01", "2019-10"]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_two_readings_stay_as_typed_until_the_column_is_used(cells, option, settled):
    assert clean(cells) == cells
    with pytest.raises(InputError, match=f"'value' can be read in two ways.*{next(iter(option))}="):
        as_used("value", cells)
    assert clean(cells, **option) == as_used("value", settled) == settled


def test_versions_are_labels_unless_an_order_fits_them():
    cells = ["10.13.14", "10.14.16"]
    assert clean(cells) == clean(cells, date_order="dmy") == cells
    with pytest.warns(UserWarning, match="date_order="):
        assert as_used("value", cells) == cells
    assert clean(cells, date_order="mdy") == clean(cells, dates=["value"]) == ["2014-10-13", "2016-10-14"]


@pytest.mark.parametrize(
    "cells", [["2021.3.1"], ["2021.03.1", "2021.10.2"], ["2021.3.1", "2022.1", "2020.12.10"]]
)
def test_versions_that_open_with_a_year_are_labels(cells):
    assert clean(cells) == clean(cells, date_order="dmy") == cells
    with pytest.warns(UserWarning, match="date_order="):
        assert as_used("value", cells) == cells
    assert clean(cells, date_order="ymd")[0] == clean(cells, dates=["value"])[0] == "2021-03-01"


def test_padding_spaces_or_the_fits_dates_show_that_it_is_no_version():
    assert clean(["2021.03.01", "2021.10.15"]) == ["2021-03-01", "2021-10-15"]
    assert clean(["2021. 3. 1."]) == ["2021-03-01"]
    new = spelt_like({"day": ["2021.10.15", None]}, {"day": ["2021-03-01"]})
    assert new == {"day": ["2021-10-15", None]}


def test_the_year_first_settles_no_other_doubt():
    assert clean(["01/02/2024"], date_order="ymd") == ["01/02/2024"]
    assert clean(["25/03/2021"], date_order="ymd") == ["2021-03-25"]


def test_marks_of_missing_values_can_be_declared():
    assert clean(["M", "NA", -99, -99.0], missing=["NA", "-99"]) == ["M", None, None, None]
    with pytest.warns(UserWarning, match="missing='NA'"):
        assert as_used("sex", ["M", "NA"]) == ["M", "NA"]


def test_times_as_a_chart_takes_them():
    assert as_used("x", [202112, None, 202201]) == ["2021-12", None, "2022-01"]
    assert as_used("x", [202112, 202213]) == [202112, 202213]
    with pytest.warns(UserWarning, match="only a year"):
        assert as_used("x", ["2019", "2019-02-15"]) == ["2019-07-02", "2019-02-15"]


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
    new = {"region": ["NORTH", 12, "West", None], "Year ": [2020] * 4}
    assert spelt_like(new, known) == {"region": ["North", "12", "West", None], "year": [2020] * 4}
    assert spelt_like({"sent": [1577923200]}, {"sent": ["2019-05-06"]}) == {"sent": ["2020-01-02"]}
