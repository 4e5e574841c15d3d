"""Word, RTF, PDF, web pages, TEI, subtitles and mail, and the exports that come inside them."""

import zipfile
from html import escape

import docx
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from topicframe import InputError, read

STORIES = [
    ("Ferry returns to the island", "Crossings start again on Friday, the harbour master said."),
    ("Library opens late", "Subject: a trial of evening hours, which students had asked for."),
    ("Bridge shut for repairs", "Engineers found rust under the deck and drivers face a detour."),
]


def nexis_uni(number, title, body):
    cover = ["Job Number: 17", "Documents (3)", "1. Ferry returns", "Search Terms: town"] * (number == 1)
    return [
        *cover, title, "Town Post", f"May {number}, 2015 Monday", "Copyright 2015 Town Press",
        "Section: NEWS", "Length: 12 words", "Byline: Bo Roy", "Body", body, "Classification",
        "Subject: TRAVEL (90%)", "Load-Date: June 1, 2015", "End of Document",
    ]  # fmt: skip


def factiva(number, title, body):
    return [
        title, "By Bo Roy", "12 words", f"{number} May 2015", "09:30", "Town Post", "TOWNP", "English",
        "(c) 2015 Town Press", body, f"Document TOWNP00020150501eb510000{number}",
    ]  # fmt: skip


def factiva_coded(number, title, body):
    return [
        "HD", title, "BY", "Bo Roy", "WC", "12 words", "PD", f"{number} May 2015", "SN", "Town Post", "SC",
        "TOWNP", "LP", body, "NS", "gcat : General News", "AN", f"Document TOWNP00020150501eb510000{number}",
    ]  # fmt: skip


def write_pdf(name, pages):
    """Each page is a list of lines with their heights, from 0 at the foot to 1 at the head."""
    with rc_context({"pdf.use14corefonts": True}), PdfPages(name) as pdf:
        for lines in pages:
            page = Figure((8, 11))
            for height, line in lines:
                page.text(0.1, height, line)
            pdf.savefig(page)


def saved_as(save, suffix, articles):
    lines = [line for article in articles for line in article]
    if suffix == "docx":
        letter = docx.Document()
        for line in lines:
            letter.add_paragraph(line)
        letter.save("news.docx")
    elif suffix == "pdf":
        write_pdf("news.pdf", ([(0.8 - 0.03 * at, line) for at, line in enumerate(a)] for a in articles))
    else:
        save(
            f"news.{suffix}",
            {
                "txt": "\n".join(lines),
                "html": "".join(f"<div><p>{escape(line)}</p></div>" for line in lines),
                "rtf": r"{\rtf1\ansi " + "\\par\n".join(lines) + "}",
            }[suffix],
        )
    return f"news.{suffix}"


@pytest.mark.parametrize("suffix", ["txt", "docx", "html", "rtf", "pdf"])
@pytest.mark.parametrize("service", [nexis_uni, factiva, factiva_coded])
def test_news_downloads(save, folder, service, suffix):
    name = saved_as(save, suffix, [service(number, *story) for number, story in enumerate(STORIES, 1)])
    for corpus in (read(name), read(folder), read(name, format=service.__name__.split("_")[0])):
        assert list(corpus.texts) == ["\n\n".join(story) for story in STORIES]
        assert corpus.metadata["date"] == ["2015-05-01", "2015-05-02", "2015-05-03"]
        assert (corpus.metadata["publication"][2], corpus.metadata["byline"][2]) == ("Town Post", "Bo Roy")


def test_a_nexis_download_with_a_long_cover(save):
    cover = [
        "User Name: Ann",
        "Job Number: 17",
        *["1. A story", "Client/Matter: -None-", "Search Terms: town"] * 900,
    ]
    articles = [nexis_uni(number, *story) for number, story in enumerate(STORIES, 2)]
    corpus = read(saved_as(save, "txt", [cover, *articles, ["Terms of use"]]))
    assert list(corpus.texts) == ["\n\n".join(story) for story in STORIES]


def test_running_heads_go_by_their_place():
    words = ["Kettles", "Cups", "Spoons", "Plates"]
    write_pdf(
        "a.pdf",
        (
            # The foot is drawn first, the heads alternate, and one line of the body repeats.
            [(0.03, f"Volume 5, page {n}"), (0.96, ["Tea Review", "Lee and Roy"][n % 2]),
             (0.93, "Spring issue"), (0.8, word), (0.5, "Tea Review"), (0.3, f"{word} again")]
            for n, word in enumerate(words)
        ),
    )  # fmt: skip
    assert read("a.pdf").texts[0].split("\n") == [x for w in words for x in (w, "Tea Review", f"{w} again")]


def test_word_notes_are_read_and_hidden_text_is_not():
    letter = docx.Document()
    paragraph = letter.add_paragraph("Scones ")
    paragraph.add_run("secret ").font.hidden = True
    paragraph.add_run("rise").font.hidden = False
    letter.styles.add_style("Aside", 1).font.hidden = True
    letter.add_paragraph("private", "Aside")
    letter.save("a.docx")
    with zipfile.ZipFile("a.docx", "a") as package:
        for kind, word in (("footnote", "flour"), ("endnote", "butter")):
            inner = f"<w:{kind}><w:p><w:r><w:t>{word}</w:t></w:r></w:p></w:{kind}>"
            package.writestr(f"word/{kind}s.xml", f'<w:{kind}s xmlns:w="urn:w">{inner}</w:{kind}s>')
    assert read("a.docx").texts[0].split() == ["Scones", "rise", "flour", "butter"]


def test_rtf_letters(save):
    content = r"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Arial;}}\'f7\'e0\'e9 caf\u233?\par cr\u232?me}"
    assert read(save("a.rtf", content)).texts[0].split() == ["чай", "café", "crème"]


def test_tei(save):
    text = (
        "<TEI><teiHeader><fileDesc><titleStmt><title>Tale</title><author>Ann Lee</author></titleStmt>"
        '<sourceDesc><bibl><date when="1850">Spring</date></bibl></sourceDesc></fileDesc></teiHeader><text>'
        "<front>Contents</front><body><sp><speaker>COOK</speaker><l>Ket<lb break='no'/>tles <hi>b</hi>oil</l>"
        "<l><choice><orig>vp</orig><reg>up</reg></choice> <del>cold</del><fw>12</fw></l></sp>"
        "</body></text></TEI>"
    )
    space = 'xmlns="http://www.tei-c.org/ns/1.0"'
    save("all/a.xml", text.replace("<TEI", f"<TEI {space}")), save("all/b.xml", text)
    for source in ("all", save("both.xml", f"<teiCorpus {space}>{text}{text}</teiCorpus>")):
        corpus = read(source, authors="author")
        assert [text.split() for text in corpus.texts] == [["Kettles", "boil", "up"]] * 2
        assert (corpus.author_names, corpus.metadata) == (
            ["Ann Lee"],
            {"title": ["Tale"] * 2, "date": [1850] * 2},
        )
    with pytest.raises(InputError, match=r"not TEI.*CSV"):
        read(save("feed.xml", "<rss><item>tea</item></rss>"))


def test_subtitles(save):
    save("all/a.srt", "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>Kettles</i> boil\r\n\r\n"
         "2\r\n00:00:03,000 --> 00:00:04,000\r\n{\\an8}Tea & jam\r\n")  # fmt: skip
    save("all/b.vtt", "WEBVTT\n\nintro\n00:01.000 --> 00:02.000 align:start\n"
         "<v Ann>Kettles<00:01.500><c> boil</c>"
         "\n\nNOTE checked\n\nnext\n00:02.000 --> 00:03.000\nKettles boil\nTea &amp; jam\n")  # fmt: skip
    assert list(read("all").texts) == ["Kettles boil\nTea & jam"] * 2


MIXED = (
    b"Content-Type: multipart/%s; boundary=x\n\n--x\nContent-Type: text/plain\n\n%s\n--x\n"
    b"Content-Type: image/png\nContent-Disposition: inline\n\nAAAA\n--x\nContent-Type: text/%s\n\n%s\n--x--\n"
)
FRENCH = "Le café est fermé, à côté de l'école où les élèves dînent"


@pytest.mark.filterwarnings("ignore:Text that is not UTF-8")
def test_no_mail_is_lost(save):
    messages = [
        (b"From: a@example.org\n" + MIXED % (b"mixed", b"before", b"plain", b"after"), "before\n\nafter"),
        (b"From: a@\n" + MIXED % (b"alternative", b" ", b"html", b"<p>shown</p>"), "shown"),
        (b"From: <\nDate: 99 Foo\n\n" + FRENCH.encode("cp1252"), FRENCH),
        (
            b"Subject: Cr\xc3\xaapes\nContent-Type: text/plain; charset=us-ascii\n\ncaf\xc3\xa9",
            "Crêpes\n\ncafé",
        ),
        (b"Content-Type: message/rfc822\n\nSubject: x\n\nforwarded", "forwarded"),
    ]
    box = b"".join(b"From z Tue Mar  2 09:00:00 2021\n" + message + b"\n\n" for message, _ in messages)
    assert list(read(save("all.mbox", box)).texts) == [text for _, text in messages]
