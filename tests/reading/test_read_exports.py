import json
import shutil
from email.message import EmailMessage

import docx
import openpyxl
import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import topicframe
from topicframe import InputError, read

WOS = """FN Web of Science
VR 1.0
PT J
AU Lee, A
   Roy, B
TI Tea in
   cold towns
AB Kettles boil.
C1 Some College
DE hot
   drinks; towns
PY 2019
UT WOS:1
ER

PT J
AU Lee, A.
TI Cake
PY 2021
UT WOS:2
ER

EF
"""
RIS = """1.
TY  - JOUR
A1  - Lee, A
A1  - Roy, B
T1  - Tea in
cold towns
N2  - Kettles boil.
AD  - Some College
KW  - hot drinks
KW  - towns
Y1  - 2019/03/01/
ER  -

2.
TY  - JOUR
AU  - Lee, A.
TI  - Cake
PY  - 2021
ER  -
"""
PUBMED = """
PMID- 1
DP  - 2019 Mar 1
TI  - Tea in
      cold towns
AB  - Kettles boil.
FAU - Lee, Ann
AU  - Lee, A
AD  - Some
      College
AU  - Roy, B
OT  - hot drinks
OT  - towns

PMID- 2
DP  - 2021
TI  - Cake
AU  - Lee A
"""
PAPERS = [["tea", "cold", "towns", "kettles", "boil"], ["cake"]]
ANSWERS = [
    "The buses are late",
    "Is the park closed again?",
    "Rents have risen too fast",
    "We need bike lanes",
]


@pytest.mark.parametrize(("content", "suffix"), [(WOS, "ciw"), (RIS, "ris"), (PUBMED, "nbib")])
def test_bibliographic_exports(save, content, suffix):
    windows = content.replace("\n", "\r\n").encode("utf-8-sig")
    save("all/a.txt", windows)
    for corpus in (read(save(f"a.{suffix}", content)), read(save("a.txt", windows)), read("all")):
        assert corpus.tokens() == PAPERS
        assert corpus.authors == [["Lee, A", "Roy, B"], ["Lee, A"]]
        assert corpus.metadata["year"] == [2019, 2021]
        assert corpus.metadata["keywords"] == [["hot drinks", "towns"], []]
    assert read("a.txt", text="title").tokens()[0] == PAPERS[0][:3]


def test_an_export_as_a_table_or_cut_short(save):
    table = (
        "PT\tAU\tTI\tAB\tUT\nJ\tLee, A; Roy, B\tTea in cold towns\tKettles boil\tW1\nJ\tLee, A\tCake\t\tW2\n"
    )
    corpus = read(save("savedrecs.txt", table))
    assert (corpus.tokens(), corpus.ids, corpus.author_names) == (PAPERS, ["W1", "W2"], ["Lee, A", "Roy, B"])
    with pytest.raises(InputError, match=r"line 16.*cut short"):
        read(save("cut.txt", WOS[: WOS.rindex("ER")]))


@pytest.mark.parametrize(
    "extra",
    [
        'Response ID,Your age,What bothers you most\n"{""ImportId"":""a""}","{""ImportId"":""b""}",x\n',
        ",Response,Open-Ended Response\n",
        "ResponseId,Age,What bothers you most in this town\n",
    ],
)
def test_a_surveys_extra_headings(save, extra):
    rows = "".join(f"R_{n},{20 + n},{answer}\n" for n, answer in enumerate(ANSWERS))
    corpus = read(save("survey.csv", f"ResponseId,age,Q2\n{extra}{rows}"))
    assert (list(corpus.texts), corpus.ids[0], corpus.metadata) == (ANSWERS, "R_0", {"age": [20, 21, 22, 23]})


def test_rows_of_units_and_totals_are_no_documents(save):
    rows = "".join(f"r{n},{n},{answer}\n" for n, answer in enumerate(ANSWERS))
    corpus = read(save("t.csv", f"id,cost,text\n,$,\n{rows}Total,6,\n"))
    assert (list(corpus.texts), corpus.metadata) == (ANSWERS, {"cost": [0, 1, 2, 3]})
    assert len(read("t.csv", header=1)) == 6
    dashed = "".join(f"{n},{n},{answer}\n" for n, answer in enumerate(ANSWERS))
    assert len(read(save("t.csv", f"votes,cost,text\n-,$,\n{dashed}"))) == 4
    assert len(read(save("t.csv", f"id,cost,text\nTotal,6,\n{rows}"))) == 5


def test_a_first_row_with_missing_marks_is_a_document(save):
    rows = "".join(f"{n},{n},{answer}\n" for n, answer in enumerate(ANSWERS))
    for mark in ("NA", "unknown", "refused"):
        assert len(read(save("t.csv", f"age,size,text\n{mark},{mark},Too few trees\n{rows}"))) == 5


@pytest.mark.parametrize(("name", "gap"), [("m.tsv", "\t"), ("m.txt", "\t"), ("m.txt", " ")])
def test_mallet(save, name, gap):
    lines = "".join(gap.join([f"d{n}", "xy"[n % 2], answer]) + "\n" for n, answer in enumerate(ANSWERS))
    corpus = read(save(name, lines))
    assert (list(corpus.texts), corpus.ids[1], corpus.metadata) == (ANSWERS, "d1", {"label": list("xyxy")})


def test_mallet_below_a_title(save):
    lines = "".join(f"d{n}\t{'xyXy'[n]}\t{answer}\t\n" for n, answer in enumerate(ANSWERS))
    assert read(save("m.tsv", f"Town survey\n\n{lines}")).metadata == {"label": list("xyxy")}


def test_lines_that_only_look_like_records(save):
    for lines in (
        [f"{n} The {noun} is cold today" for n, noun in enumerate(["tea", "jam", "bun", "pie"])],
        ["tea is hot\tand good for you", "jam is sweet\tand red as well"],
        ["Note: tea", "From: my kitchen", "Date: today"],
    ):
        assert list(read(save("t.txt", "\n".join(lines))).texts) == lines


def test_a_surveys_ticks_are_not_counts(save):
    table = "id,q1,q2,q3,q4,why\n1,0,1,0,1,\n2,1,0,0,0,{}\n3,0,0,1,1,\n"
    assert read(save("t.csv", table.format(ANSWERS[0]))).tokens() == [[], ["buses", "late"], []]
    with pytest.raises(InputError, match="text="):
        read(save("t.csv", table.format("parking")))


def test_tables_of_counts(save):
    frame = pd.DataFrame(
        [[2, 0, 1, 0], [0, 1, 0, 0], [0, 0, 3, 1]], ["d1", "d2", "d3"], ["tea", "text", "jam", "bun"]
    )
    long = frame.stack().rename_axis(["document", "term"]).reset_index(name="count")
    frame.to_excel("wide.xlsx")
    for source in (
        save("wide.csv", frame.to_csv()), save("turned.csv", frame.T.to_csv(sep=";")), "wide.xlsx", frame,
        save("long.csv", long.to_csv(index=False)),
    ):  # fmt: skip
        corpus = read(source)
        assert (corpus.vocabulary, corpus.ids) == (list(frame), list(frame.index))
        assert corpus.to_matrix().toarray().tolist() == frame.to_numpy().tolist()
    with pytest.raises(InputError, match=r"line 2.*weights"):
        read(save("weights.csv", (frame / 4).to_csv()))
    with pytest.raises(InputError, match=r"line 2.*'many'"):
        read(save("typo.csv", frame.to_csv().replace("d1,2", "d1,many")))
    with pytest.raises(InputError, match="format='counts'"):
        read(save("dense.csv", (frame + 1).to_csv()))
    assert len(read("dense.csv", format="counts").words) == 20


def test_a_lone_quote_in_tsv_swallows_no_row(save):
    texts = ['"So it goes', "tea", 'a pipe of 2"', "jam"]
    assert (
        list(read(save("t.tsv", "id\ttext\n" + "".join(f"r{n}\t{t}\n" for n, t in enumerate(texts)))).texts)
        == texts
    )
    assert list(read(save("t.tsv", 'id\ttext\n1\t"tea\nand\tjam"\n')).texts) == ["tea\nand\tjam"]


def test_every_layout_of_json(save):
    frame = pd.DataFrame({"text": ANSWERS, "year": range(2020, 2024)})
    layouts = [frame.to_json(orient=way) for way in ("columns", "index", "split", "table", "records")]
    layouts += [json.dumps(frame.to_dict("list")), json.dumps({"data": frame.to_dict("records"), "next": 1})]
    for layout in layouts:
        for indent in (None, 1):
            corpus = read(save("t.json", json.dumps(json.loads(layout), indent=indent)))
            assert (list(corpus.texts), corpus.metadata["year"]) == (ANSWERS, [2020, 2021, 2022, 2023])
    assert len(read(save("t.json", '{"id": 1, "text": ["tea", "jam"]}'))) == 1


@pytest.mark.parametrize("archive", [None, "gztar"])
def test_a_folder_of_tables(save, folder, archive):
    save("all/a.csv", f"Year,Text\n2020,{ANSWERS[0]}\n")
    save("all/b.json", json.dumps([{"text": ANSWERS[1], "year": 2021}]))
    save("all/README.md", "About these tables")
    pd.DataFrame({"text": ANSWERS[2:], "year": 2022}).to_parquet(folder / "all/c.parquet")
    corpus = read(shutil.make_archive("x", archive, "all") if archive else "all")
    assert list(corpus.texts) == ANSWERS
    assert corpus.metadata == {
        "file": ["a.csv", "b.json", *["c.parquet"] * 2],
        "Year": [2020, 2021, 2022, 2022],
    }
    assert "README.md" in corpus.notes[0]
    save("all/d.csv", "year,body\n2020,tea\n")
    with pytest.raises(InputError, match=r"d\.csv.*'Text'"):
        read("all")


def test_mail(save):
    mails = []
    for encoding, kind, body in (
        ("base64", "plain", "Café closed"),
        ("quoted-printable", "html", "<p>Caf&eacute;</p>closed"),
    ):
        mail = EmailMessage()
        mail["From"], mail["Subject"], mail["Date"] = (
            "Zoë Lee <z@example.org>",
            "Re: Crêpes",
            "Tue, 2 Mar 2021 09:00 +0100",
        )
        mail.set_content(body, kind, cte=encoding)
        mail.add_attachment(b"junk", "application", "octet-stream")
        mails.append(mail.as_bytes())
    save("box/1.eml", mails[0]), save("box/2", mails[1])
    for source in (
        "box",
        save("all.mbox", b"".join(b"From z Tue Mar  2 09:00:00 2021\n" + m + b"\n" for m in mails)),
    ):
        corpus = read(source, language="en")
        assert corpus.tokens() == [["crêpes", "café", "closed"]] * 2
        assert (corpus.metadata["sender"][0], corpus.metadata["date"][0]) == (
            "Zoë Lee",
            "2021-03-02T09:00:00+01:00",
        )


def test_pdf_word_and_web_pages(save):
    save(
        "docs/c.html",
        "<html><head><title>x</title><script>var a</script></head><p>Jam</p><p>b<b>un</b></p></html>",
    )
    with PdfPages("docs/a.pdf") as pdf, PdfPages("docs/scan.pdf") as scan:
        for number, word in enumerate(("Kettles", "Cups", "Spoons")):
            page = Figure()
            page.text(0.1, 0.5, f"Journal of Tea {number}\n{word} need descrip-\ntions of {word}\n{number}")
            pdf.savefig(page)
        scan.savefig(Figure())
    letter = docx.Document()
    letter.add_paragraph("Sco").add_run("nes")
    for cell, word in zip(letter.add_table(1, 2).rows[0].cells, ("milk", "cream"), strict=True):
        cell.text = word
    letter.save("docs/b.docx")
    with pytest.warns(UserWarning, match=r"scan\.pdf.*OCR"):
        corpus = read("docs", language="en")
    pages = [w for word in ("kettles", "cups", "spoons") for w in (word, "need", "descriptions", word)]
    assert corpus.tokens() == [pages, ["scones", "milk", "cream"], ["jam", "bun"], []]


def test_merged_labels_and_hidden_sheets():
    book = openpyxl.Workbook()
    for row in (["side", "text"], ["East", ANSWERS[0]], [None, ANSWERS[1]], [None, ANSWERS[2]]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    hidden = book.create_sheet("Lookup")
    hidden["A1"], hidden["Z99"], hidden.sheet_state = "text", "x", "hidden"
    book.save("book.xlsx")
    assert read("book.xlsx").metadata == {"side": ["East", "East", None]}


WRAPPED = (
    "The council met on Monday to talk about buses and\nthe price of tickets. Nobody wanted to pay more for\n"
)
WRAPPED += "a service that is so often late, and the vote was\nput off until the spring.\n"


@pytest.mark.parametrize(
    ("content", "cause", "separator"),
    [
        (f"{WRAPPED}\n{WRAPPED}", "wrapped", "blank"),
        (f"Story 1\n{WRAPPED}Story 22\n{WRAPPED}", "Story 1", "Story 1"),
        ("Tea is hot.\nJam is sweet.\n-----\nBuns are soft.\nMilk is cold.\n-----\n", "divide", "-----"),
        ("Title: Tea\nYear: 1\nTitle: Jam\nYear: 2\n\nTitle: Bun\nYear: 3\n", "fields", "blank"),
    ],
)
def test_lines_that_are_not_documents(save, content, cause, separator):
    with pytest.raises(InputError, match=f"{cause}.*separator="):
        read(save("t.txt", content))
    assert [len(read("t.txt", separator=way)) for way in (separator, "none")] == [2, 1]
    assert len(read("t.txt", format="lines")) == content.count("\n")


def test_nexis(save):
    head = "    {} of 2 DOCUMENTS\n\n    Town Post\n\n    May 4, 2015 Monday\n\nFares\n\nBYLINE: Bo Roy\n\n"
    corpus = read(
        save("n.txt", "Download Request\n\n" + "".join(f"{head.format(n)}{WRAPPED}\n" for n in (1, 2)))
    )
    assert list(corpus.texts) == [f"Fares\n\n{WRAPPED.strip()}"] * 2
    assert corpus.metadata == {
        "publication": ["Town Post"] * 2,
        "date": ["2015-05-04"] * 2,
        "byline": ["Bo Roy"] * 2,
    }


def test_an_evident_id(save):
    assert read(save("t.csv", "ID,text\n07,tea\n1.50,jam\n")).ids == ["07", "1.50"]
    assert read("t.csv", id="none").ids == [0, 1]
    assert read(save("t.csv", "id,text\n7,tea\n7,jam\n")).metadata == {"id": [7, 7]}


def test_each_author_once_and_new_documents_alike(save):
    cells = ["Roy B, Dee C.", "Dee C, B. Roy, et al.", "Roy B", "de la Paz, Ana Sol", "[No author found]"]
    cells += ["Ministry of Food and Rural Affairs", "ROY, B."]
    pd.DataFrame({"by": cells, "side": "East", "text": "tea jam"}).to_csv("t.csv", index=False)
    corpus = read("t.csv", authors="by")
    assert corpus.authors == [
        ["Roy B", "Dee C"],
        ["Dee C", "Roy B"],
        ["Roy B"],
        [cells[3]],
        [],
        [cells[5]],
        ["Roy B"],
    ]
    assert "Dee C." in read("t.csv", authors="by", as_typed="by").author_names
    fit = topicframe.fit(corpus, "lda", topics=2, method="cavi", iterations=2, progress=False)
    new = read(save("new.csv", "by,side,text\nRoy B.,EAST ,tea\n"), fit=fit, authors="by")
    assert (new.authors, new.metadata) == ([["Roy B"]], {"side": ["East"]})


def test_options_settle_columns(save):
    save("t.csv", "day;size;side;text\n01/02/2020;1,234;a;tea\n01/03/2020;5;A;jam\n")
    assert read("t.csv", date_order="dmy", decimal=",", as_typed="side").metadata == {
        "day": ["2020-02-01", "2020-03-01"], "size": [1.234, 5], "side": ["a", "A"],
    }  # fmt: skip
