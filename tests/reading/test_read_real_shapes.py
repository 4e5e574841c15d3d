"""Exports in the less usual shapes that their programs write, in which a word or a value is easily lost."""

import numpy as np
import pandas as pd
import pytest

import topicframe
from topicframe import InputError, read
from topicframe.corpus.text import TextRules
from topicframe.plugin import Design
from topicframe.results.incoming import additions

QUICK = {"topics": 2, "method": "cavi", "iterations": 2, "progress": False}
NAMES = ["Ann Lee", "Bo Roy", "Ann Lee", "Bo Roy", "Ann Lee"]


def words(name, **options):
    return [" ".join(tokens) for tokens in read(name, language="en", **options).tokens()]


def test_nexis_keeps_a_heading_within_the_body_and_the_captions(save):
    article = (
        "Floods\nTown Post\nMay 3, 2015 Sunday\nLength: 9 words\nBody\nrivers\nClassification\ndams\n"
        "Graphic\nA wet street\nClassification\nLanguage: ENGLISH\nLoad-Date: June 1, 2015\nEnd of Document\n"
    )
    assert words(save("news.txt", article * 2)) == ["floods rivers classification dams"] * 2
    assert read("news.txt").metadata["graphic"] == ["A wet street"] * 2


@pytest.mark.parametrize("length", ["612 words", "1\u00a0234 mots", "1'234 Wörter"])
def test_a_factiva_headline_is_no_byline(save, length):
    article = f"Business\nMill Cuts Jobs\n{length}\n3 May 2015\nTown Post\nTOWNP\n(c) 2015\nlooms\n"
    name = save("news.txt", "".join(f"{article}Document TOWNP00020150501eb510000{n}\n" for n in range(2)))
    assert words(name) == ["business mill cuts jobs looms"] * 2


@pytest.mark.parametrize(
    "stamp", ["25.03.21, 9:10 nachm. -", "2021/3/25 下午3:10 -", "[25.3.2021 klo 9.10.05]"]
)
def test_words_in_a_chats_time_are_no_part_of_the_sender(save, stamp):
    name = save("chat.txt", "".join(f"{stamp} {sender}: buses - late\n" for sender in NAMES))
    assert read(name, date_order="dmy").metadata == {"date": ["2021-03-25"] * 5, "sender": NAMES}


@pytest.mark.parametrize(("line", "sender"), [("<ann> well - rain", "ann"), ("Ann - IT: rain", "Ann - IT")])
def test_a_sender_is_no_part_of_the_time(save, line, sender):
    found = read(save("chat.txt", f"2021-03-25 09:10 {line}\n" * 5), language="en").metadata
    assert (found["date"][0], found["sender"][0]) == ("2021-03-25T09:10:00", sender)


def test_a_factiva_article_may_speak_of_copyright(save):
    body = "Painters sued galleries, printers and dealers.\nCopyright lapsed.\n"
    article = (
        f"Art\n9 words\n3 May 2015\nTown Post\nTOWNP\nEnglish\n{body}Document TOWNP00020150501eb5100001\n"
    )
    assert words(save("news.txt", article)) == [
        "art painters sued galleries printers dealers copyright lapsed"
    ]


def test_parquets_periods():
    months = pd.PeriodIndex(["2021-01", None], freq="M")
    pd.DataFrame({"text": ["buses", "trams"], "month": months, "year": months.asfreq("Y")}).to_parquet("a.pq")
    assert read("a.pq").metadata == {"month": ["2021-01", None], "year": [2021, None]}


def test_a_factor_takes_dates_as_they_are():
    corpus = read(pd.DataFrame({"text": ["buses", "trams"], "day": ["2019", "2020-05-02"]}))
    assert Design.learn("C(day)", corpus).matrix(corpus).tolist() == [[0], [1]]


def test_a_message_keeps_its_own_times_and_brackets(save):
    lines = [f"25/03/2021, 09:10 - {sender}: ask <the landlord>\n12:30 lunch: soup\n" for sender in NAMES]
    assert words(save("chat.txt", "".join(lines))) == ["ask landlord lunch soup"] * 5


def test_a_stray_line_is_not_the_text_of_labelled_fields(save):
    record = f"Author: Lee\nlink\nFull text: {'rivers flood towns ' * 9}\nYear: 2020\n\n"
    assert words(save("export.txt", record * 4), format="fields")[0].startswith("rivers flood")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.bib",
            r"@book{a, title={\texttt{grep} \mbox{tools} \href{http://a.b}{online}}, subtitle={primer}}",
            "grep tools online primer",
        ),
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:02,000\n<i>rain</i> < snow and hail > fog\n",
            "rain snow hail fog",
        ),
        ("a.rtf", r"{\rtf1 river{\footnote noted} {\f0 \v secret}{\b bank}\par}", "river noted bank"),
        ("a.bib", r"@book{a, title={{\textless}p{\textgreater}rivers}}", "rivers"),
        ("a.csv", "text\nbuses_x000D_trams\n", "buses trams"),
        (
            "a.xml",
            '<!DOCTYPE TEI.2 SYSTEM "tei2.dtd"><TEI.2><text><body>caf&eacute;</body></text></TEI.2>',
            "café",
        ),
        ("a.eml", b"From: a@b.c\nContent-Type: text/plain; charset=ISO-8859-1\n\n\x9cuvre\n", "œuvre"),
    ],
)
def test_no_word_is_lost_or_invented(save, name, content, expected):
    assert words(save(name, content)) == [expected]


def test_statas_periods_and_floats():
    pytest.importorskip("pyreadstat")
    days = pd.to_datetime(["2021-07-02", "1959-01-01"])
    units = {"month": "tm", "quarter": "tq", "half": "th", "week": "tw"}
    frame = pd.DataFrame(
        {"text": ["buses", "trams"], "size": np.float32([1.1, 2])} | dict.fromkeys(units, days)
    )
    frame.to_stata("a.dta", convert_dates=units, write_index=False)
    months = {name: ["2021-07", "1959-01"] for name in ("month", "quarter", "half")}
    assert read("a.dta").metadata == {"size": [1.1, 2], **months, "week": ["2021-07-02", "1959-01-01"]}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("25mar2021", "2021-03-25"), ("3-5 March 2021", "3-5 March 2021")],
)
def test_spellings_of_dates(cell, expected):
    assert read(pd.DataFrame({"text": ["buses"], "when": [cell]})).metadata["when"] == [expected]


@pytest.mark.parametrize("format", [None, "counts"])
def test_a_long_table_must_say_which_column_names_documents(save, format):
    with pytest.raises(InputError, match="no column is called 'document'"):
        read(save("a.csv", "book,year,word,n\nEmma,1815,tea,3\nEmma,1815,ball,1\n"), format=format)


def diary(count):
    texts = [f"{a}{b}word buses late" for a in "abcdefgh" for b in "ijklmnop"][:count]
    months = pd.period_range("2019-01", periods=count, freq="M")
    return pd.DataFrame(
        {"text": texts, "month": months.strftime("%Y%m").astype(int), "iso": months.astype(str)}
    )


@pytest.mark.parametrize("numbering", ["id", "Unnamed: 0"])
def test_an_update_skips_old_rows_that_were_numbered_afresh(numbering):
    newest_first = diary(15)[::-1].reset_index(drop=True)
    old, grown = (rows.assign(**{numbering: range(len(rows))}) for rows in (newest_first[3:], newest_first))
    fit = topicframe.fit(read(old.reset_index(drop=True), language="en"), "lda", **QUICK)
    with pytest.warns(UserWarning, match="Skipped 12 of the 15"):
        assert additions(fit, grown).metadata["month"] == [202003, 202002, 202001]


@pytest.mark.filterwarnings("ignore:Skipped")
@pytest.mark.parametrize(("numbering", "last"), [("id", 15), ("id", 3), ("Unnamed: 0", 15)])
def test_nothing_is_joined_by_ids_that_have_named_two_documents(numbering, last):
    rows = diary(15)[::-1]
    old, new = (part.reset_index(drop=True).reset_index(names=numbering) for part in (rows[3:], rows[:last]))
    fit = topicframe.fit(read(old, language="en"), "lda", **QUICK)
    fit.update(new, progress=False).save("run.nc")
    updated = topicframe.load("run.nc")
    with pytest.raises(InputError, match="id='none'"):
        updated.with_metadata({"id": range(15), "again": list(rows["iso"])})
    joined = updated.with_metadata({"again": updated.corpus.metadata["iso"]}, id="none").corpus
    assert joined.metadata["again"] == joined.metadata["iso"]


@pytest.mark.filterwarnings("ignore:Skipped")
def test_ids_that_an_update_kept_still_join():
    rows = diary(15).reset_index(names="id")
    fit = topicframe.fit(read(rows[:12], language="en"), "lda", **QUICK).update(rows, progress=False)
    joined = fit.with_metadata({"id": rows["id"][::-1], "again": rows["iso"][::-1]}).corpus
    assert joined.metadata["again"] == joined.metadata["iso"]


def test_tei_names_that_touch_and_the_long_s(save):
    names = "<persName>Ann</persName><hi><placeName>York</placeName></hi> <name>Tudor</name>s"
    name = save("a.xml", f"<TEI><text><p>{names} <hi>H</hi>ouſe ſhould bleſſ</p></text></TEI>")
    assert words(name, stop_words=["should"]) == ["ann york tudors house bless"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"b'caf\xc3\xa9 shut\nagain \xf0\x9f\x98\x80 tea &amp; jam\xe2\x80\xa6'", "café shut again tea jam"),
        ("b'buses late'", "buses late"),
        (r"caf\u00e9\u00a0shut \ud83d\ude00 \U0001F600 na\xefve", "café shut naïve"),
        (r"open docs\notes\users", "open docs notes users"),
    ],
)
def test_pythons_escapes_are_characters(text, expected):
    assert words([text], stop_words="none") == [expected]


def test_older_rules_keep_pythons_escapes():
    assert TextRules(edition=2).tokenise([r"caf\u00e9 houſe"]).tokens() == [["caf", "u00e9", "houſe"]]


@pytest.mark.filterwarnings("ignore:The copy leaves out")
@pytest.mark.parametrize("shared", [False, True])
def test_a_formula_takes_202103_as_a_month(shared):
    rows = diary(40)
    found, options = [], QUICK | {"method": "cvb0", "iterations": 30}
    for column in ("month", "iso"):
        fit = topicframe.fit(read(rows, language="en"), "lda", prevalence=column, seed=1, **options)
        fit.save(f"{column}.nc", documents=not shared)
        found.append(topicframe.load(f"{column}.nc").transform(rows[11:13].reset_index(drop=True)))
    np.testing.assert_allclose(*found)
