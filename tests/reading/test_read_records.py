"""Texts that hold many records: those that a reader claims, and the safety net for the rest."""

import json
import re
from pathlib import Path

import docx
import pandas as pd
import pytest
from click.testing import CliRunner

import topicframe
from topicframe import InputError, read
from topicframe.cli import main
from topicframe.contracts.registry import registered

SAID = [
    "the buses are late again and nobody at the depot can say why",
    "rents have risen too fast for the nurses who work in this town",
    "we need bike lanes on the bridge before somebody is hurt there",
    "the park is closed every evening just when families could use it",
    "our library should stay open on sundays during the winter months",
    "the river smells of diesel wherever the old boats are still moored",
]
WHO = ["Ann Lee", "Bo", "Bo", "Ann Lee", "Cy Dee", "Bo"]


def filled(template):
    return "".join(template.format(n=n, said=said, who=WHO[n - 1]) for n, said in enumerate(SAID, 1))


@pytest.mark.parametrize(
    "template",
    [
        "3/2{n}/21, 9:05\u202fPM - {who}: {said}\n",
        "[2{n}.03.21, 21:05:00] {who}: {said}\n",
        "2021-03-2{n} 21:05 <{who}> {said}\n",
        "2021-03-2{n} 21:05:00 From {who} to Everyone:\n\t{said}\n",
    ],
)
def test_chats(save, template):
    corpus = read(save("chat.txt", filled(template)))
    assert (list(corpus.texts), corpus.metadata["sender"]) == (SAID, WHO)
    assert corpus.metadata["date"][1] == "2021-03-22T21:05:00"


def test_a_chats_notices_and_long_messages(save):
    chat = "3/20/21, 9:00 AM - Messages are encrypted\n" + filled("3/2{n}/21, 9:05 PM - {who}: {said}\n")
    corpus = read(save("chat.txt", chat + "and more\n3/27/21, 9:05 PM - Bo: <Media omitted>\n"))
    assert list(corpus.texts) == [*SAID[:5], SAID[5] + "\nand more", ""]
    export = {
        "name": "Town",
        "messages": [{"from": "Bo", "text": ["see ", {"type": "bold", "text": "this"}]}],
    }
    assert list(read(save("result.json", json.dumps(export))).texts) == ["see this"]
    export = {
        "messages": [
            {"sender_name": "Bo", "timestamp_ms": 1, "content": "café shut".encode().decode("latin-1")}
        ]
    }
    assert list(read(save("message_1.json", json.dumps(export))).texts) == ["café shut"]


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.txt", "RT Journal Article\nA1 Núñez, José; Roy, Bo\nT1 Note\nYR 202{n}\nAB {said}\n\n"),
        ("a.txt", "%0 Journal Article\n%A Núñez, José\n%A Roy, Bo\n%T Note\n%D 202{n}\n%X {said}\n\n"),
        ("a.ris", "TY  - JOUR\nAU  - Núñez, José\nAU  - Roy, Bo\nTI  - Note\nPY  - 202{n}\nAB  - \n"
         "N2  - {said}\nER  - \n"),
        ("a.txt", "PT J\nAU Nunez, J\n   Roy, B\nAF Núñez, José\n   Roy, Bo\nTI Note\nPY 202{n}\n"
         "AB {said}\nER\n\n"),
        ("a.txt", "PMID- {n}\nFAU - Núñez, José\nAU  - Nunez J\nFAU - Roy, Bo\nAU  - Roy B\n"
         "TI  - Note\nDP  - 202{n}\nAB  - {said}\n\n"),
        ("a.bib", "@Article{{same,\n Author = {{N{{\\'u}}\\~{{n}}ez, Jos\\'e and Roy, Bo}},\n"
         " title = \"{{N}}ote\",\n year = 202{n},\n abstract = {{{said}}}}}\n"),
    ],
)  # fmt: skip
def test_bibliographies(save, name, template):
    corpus = read(save(name, filled(template)))
    assert list(corpus.texts) == [f"Note\n\n{said}" for said in SAID]
    assert (corpus.authors[5], corpus.metadata["year"][5]) == (["Núñez, José", "Roy, Bo"], 2026)


def test_latex_loses_no_word(save):
    abstract = r"Up 5% in R&D, to $3 million, as \emph{tea} and $\alpha$ \unknown{jam} rose"
    text = read(save("a.bib", f"@book{{a, abstract = {{{abstract}}}}}")).texts[0]
    assert text == "Up 5% in R&D, to $3 million, as tea and α jam rose"


@pytest.mark.parametrize(
    ("template", "shown"),
    [
        ("Title: Note {n}\nPublication year: 2020\nFull text: {said}\n____________\n", "Title:"),
        (".I {n}\n.T\nNote\n.W\n{said}\n", r"\.I"),
        ("<DOC>\n<DOCNO> {n} </DOCNO>\n<TEXT>\n{said}\n</TEXT>\n</DOC>\n", "<DOC>"),
        ("XR {n}\nNM Note\nYY 2020\nTX {said}\n\n", "XR"),
        ("【标题】Note\n【正文】{said}\n", "【标题】"),
        ("{n} March 2021\n{said}\n\n", "1 March 2021"),
        ("2021-03-0{n} {said}\n", "2021-03-01"),
        ("{who}  10:0{n} AM\n{said}\n\n", "Ann Lee"),
        ("{who} (0{n}/03/2021 21:05): {said}\n", "Ann Lee"),
        ("**** *id_{n} *town_x\n{said}\n", "divide"),
        ("=== Answer {n} ===\n{said}\n{said}\n", "Answer 1"),
    ],
)
def test_unclaimed_records_are_refused_with_the_way_to_part_them(save, template, shown):
    letter = docx.Document()
    for line in filter(None, filled(template).split("\n")):
        letter.add_paragraph(line)
    letter.save("a.docx")
    save("all/a.txt", filled(template))
    for source in (save("a.txt", filled(template)), "a.docx", "all"):
        with pytest.raises(InputError, match=shown) as refusal:
            read(source)
        separator = re.search("separator='(.*?)'", str(refusal.value))[1]
        texts = read(source, separator=separator).texts
        assert [said in text for said, text in zip(SAID, texts, strict=True)] == [True] * 6
    assert len(read("a.docx", separator="none")) == len(read("all", separator="none")) == 1


@pytest.mark.parametrize(("gap", "wrapped"), [("\n\n", "1990. UK"), ("\n", "1990")])
def test_numbered_records_are_parted_at_their_starts(save, gap, wrapped):
    record = "{n}. Gut. 2021;3:1-9.\n\nA note.\n\nAuthor information:\n(1)Leeds, since\n" + wrapped
    save("a.txt", filled(record + "\n\n{said}\n\nDOI: 10.1/{n}\nPMID: 3312{n} [Indexed for MEDLINE]\n" + gap))
    with pytest.raises(InputError) as refusal:
        read("a.txt")
    texts = read("a.txt", separator=re.search("separator='(.*?)'", str(refusal.value))[1]).texts
    assert [(text[:7], text[-8:]) for text in texts] == [(f"{n}. Gut.", "MEDLINE]") for n in range(1, 7)]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_two_speakers_in_turn_are_no_fields(save, gap):
    save("a.txt", filled(f"Interviewer: And then?{gap}Ann Lee: {{said}}{gap}"))
    with pytest.raises(InputError, match="format='chat'") as refusal:
        read("a.txt")
    assert read("a.txt", format="chat").metadata["sender"] == ["Interviewer", "Ann Lee"] * 6
    assert len(read("a.txt", separator=re.search("separator='(.*?)'", str(refusal.value))[1])) >= 6


def test_labels_as_columns(save):
    save("a.txt", filled("Name: {who}\nYear: 202{n}\n{said}\n\n"))
    with pytest.raises(InputError, match="format='fields'"):
        read("a.txt")
    corpus = read("a.txt", format="fields")
    assert (list(corpus.texts), corpus.metadata) == (SAID, {"Name": WHO, "Year": list(range(2021, 2027))})


@pytest.mark.parametrize("template", ["{who}: {said}\n", "<{who}> {said}\n", "[{who}] {said}\n"])
def test_speakers_are_refused_and_read_as_turns(save, template):
    save("a.txt", filled(template) * 2)
    with pytest.raises(InputError, match=r"Ann Lee.*format='chat'"):
        read("a.txt")
    corpus = read("a.txt", format="chat")
    assert (list(corpus.texts), corpus.metadata["sender"]) == (SAID * 2, WHO * 2)


@pytest.mark.parametrize(
    "openings",
    [
        ["Small cell lung cancer:", "Type 2 diabetes:", "Chronic kidney disease:"],
        ["AI", "ML", "NLP", "US"],
        ["RT @ann:", "RT @bo:", ""],
        ["Update:", "", "", "", "", "", ""],
        ["In 1850", "At 10:30", "On 3 May 2020"],
    ],
)
def test_lines_that_merely_open_alike_are_documents(save, openings):
    lines = [f"{openings[(n + 1) % len(openings)]} {SAID[n % 6]}".strip() for n in range(60)]
    assert list(read(save("a.txt", "\n".join(lines))).texts) == lines


def test_the_command_stops_at_one_document(save):
    save("a.html", f"<p>{'. '.join(SAID)}</p>")
    result = CliRunner().invoke(main, ["fit", "a.html", "--topics", "2"])
    assert result.exit_code == 1
    assert re.search("one document.*--separator.*--split-words", result.stderr)


@pytest.mark.parametrize(
    "rows", ["d\tstring\nclass\tinclude=True\n", "discrete\tstring\n\t\n", "a b\ts\nc\tm\n"]
)
def test_oranges_rows_of_types(save, rows):
    corpus = read(save("a.tab", "Kind\tText\n" + rows + filled("{who}\t{said}\n")))
    assert (list(corpus.texts), corpus.metadata) == (SAID, {"Kind": WHO})


def test_a_column_ten_times_as_long_is_the_text(save):
    frame = pd.DataFrame({"track": "A song of tea", "lyrics": [said * 5 for said in SAID]})
    assert read(frame).texts[0] == SAID[0] * 5


def test_entities_part_no_authors():
    frame = pd.DataFrame(
        {"by": ["Jos&eacute; Diaz", "Ann Lee, Bo Roy", "Zo&#235; Kay &amp; Bo Roy"], "text": "tea"}
    )
    assert read(frame, authors="by").authors == [["José Diaz"], ["Ann Lee", "Bo Roy"], ["Zoë Kay", "Bo Roy"]]


def test_nobody_is_called_na():
    for names, expected in ((["Ann Lee", "NA"], ["Ann Lee"]), (["DE", "NA"], ["DE", "NA"])):
        assert read(pd.DataFrame({"by": names, "text": "tea"}), authors="by").author_names == expected


def test_value_labels():
    import pyreadstat
    import rdata

    frame = pd.DataFrame({"id": range(6), "side": [1, 2, 2, 1, None, 9], "age": range(20, 26), "why": SAID})
    labels = {"side": {1: "Left", 2: "Right"}}
    pyreadstat.write_sav(frame, "a.sav", variable_value_labels=labels)
    pyreadstat.write_dta(frame, "a.dta", variable_value_labels=labels)
    sides = ["Left", "Right", "Right", "Left", None, 9]
    in_r = frame.astype({"id": "int32", "age": "int32", "why": "string[python]"})
    in_r["side"] = pd.Categorical(
        list(map(str, sides)), pd.Index(["Left", "Right", "9", "None"], dtype=object)
    )
    rdata.write_rds("a.rds", in_r)
    rdata.write_rda("a.RData", {"survey": in_r, "weights": in_r["age"].to_numpy()})
    for name in ("a.sav", "a.dta", "a.rds", "a.RData"):
        corpus = read(name)
        assert (list(corpus.texts), str(corpus.ids)) == (SAID, "[0, 1, 2, 3, 4, 5]")
        assert str(corpus.metadata["age"]) == "[20, 21, 22, 23, 24, 25]"
        assert list(map(str, corpus.metadata["side"])) == list(map(str, sides))
    assert read("a.sav", as_typed="side").metadata["side"] == [1, 2, 2, 1, None, 9]
    rdata.write_rda("two.rda", {"first": in_r, "second": in_r.head(2)})
    with pytest.raises(InputError, match=r"sheet=.*'second'"):
        read("two.rda")
    assert len(read("two.rda", sheet="second")) == 2


def test_rs_own_classes():
    """Saved by R, with a missing value in every column."""
    corpus = read(Path(__file__).with_name("survey.rds"), language="en")
    assert list(corpus.texts) == ["tea is very hot today", "café jam is sweet now", ""]
    assert corpus.metadata == {
        "f": ["a", None, "b"], "o": ["lo", "hi", None], "n": [1, None, 3], "x": [1.5, None, 2.0],
        "b": [True, None, False], "day": ["2020-01-02", None, "2021-03-04"], "h": ["Left", "Right", None],
        "t": ["2020-01-02T10:00:00+01:00", None, "2020-06-02T10:00:00+02:00"],
    }  # fmt: skip


def test_a_reader_of_ones_own(save):
    def read_cards(source):
        for line in source.lines():
            who, said = line.strip().split("♦")
            yield {"who": who, "text": said}

    class Cards:
        @topicframe.hookimpl
        def topicframe_readers(self):
            return [
                topicframe.Reader(
                    name="cards", summary="Cards.", function=read_cards, files=("*.cards",),
                    claims=lambda source: "♦" in source.start,
                )
            ]  # fmt: skip

    content = filled("{who}♦{said}\n")
    save("all/a.cards", content)
    with registered(Cards()):
        for source in (save("a.cards", content), save("a.txt", content), save("a.unknown", content), "all"):
            assert read(source).metadata["who"] == WHO
        with pytest.raises(InputError, match=r"Cannot read bad\.cards"):
            read(save("bad.cards", "no mark\n"))
        assert re.search(r"reader +cards", CliRunner().invoke(main, ["plugins"]).stdout)
    with pytest.raises(InputError, match="No reader"):
        read("a.cards")
