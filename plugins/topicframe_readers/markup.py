"""Web pages, TEI texts and subtitles."""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from xml.etree.ElementTree import Element, XMLParser, fromstring

from topicframe.reading import Record, Source, UnreadableFile, shown_text

_HEAD_BYTES = 2048  # twice as far as HTML allows a page to declare its encoding
_TEI_NAMES = {"persName", "placeName", "name", "rs", "ref", "title", "term"}
_TEI_INLINE = _TEI_NAMES | {
    "abbr", "add", "c", "choice", "corr", "damage", "emph", "ex", "expan", "foreign", "g", "hi", "orig",
    "reg", "seg", "sic", "subst", "supplied", "unclear",
}  # fmt: skip
# Running heads, struck words, speakers' names and editors' descriptions are not the author's text.
_TEI_UNSEEN = {"fw", "del", "speaker", "figDesc", "desc", "rdg", "teiHeader", "formula", "binaryObject"}
_TEI_COLUMNS = {
    "title": ["titleStmt/title"],
    "author": ["titleStmt/author", "sourceDesc//author"],
    "date": ["creation//date", "correspAction/date", "sourceDesc//date"],
}
# pysubs2 drops whatever stands between < and >, as in "x < y and rain > snow".
_NO_CUE_TAG = re.compile(r"(?i)<(?!/?(?:(?:[bcisu]|em|rt|ruby|strong)[.>]|(?:br|font|lang|span|v)[ ./>]))")


def read_html(source: Source) -> list[Record]:
    declared = re.search(rb"""(?i)<meta[^<>]{0,200}charset=["']?([\w-]+)""", source.bytes()[:_HEAD_BYTES])
    if declared and not declared[1].lower().startswith((b"utf", b"us-", b"unicode", b"x-", b"iso-8859-1")):
        source.likely_encoding = declared[1].decode()
    return [{"text": shown_text(source.text())}]


def read_tei(source: Source) -> list[Record]:
    root = _parsed(source)
    if not local_name(root).lower().startswith("tei"):
        raise UnreadableFile(
            f"{source.path} is XML, but not TEI. Export it as CSV, or as a text file for each document."
        )
    return [_tei_text(root)]


def is_tei_corpus(source: Source) -> bool:
    return bool(re.search(r"<(?:\w+:)?teiCorpus\b", source.start))


def read_tei_corpus(source: Source) -> Iterator[Record]:
    return (_tei_text(text) for text in _parsed(source).iter() if local_name(text) in ("TEI", "TEI.2"))


def _parsed(source: Source) -> Element:
    parser = XMLParser(encoding=source.options.encoding)
    # Older texts take names such as &eacute; from a DTD, which is never fetched.
    parser.entity.update({name.removesuffix(";"): letter for name, letter in html5.items()})
    return fromstring(source.bytes(), parser)


def local_name(element: Element) -> str:
    """Its tag without the namespace."""
    return element.tag.rpartition("}")[2]


def _tei_text(root: Element) -> Record:
    record: Record = {}
    for column, places in _TEI_COLUMNS.items():
        paths = ("{*}teiHeader//" + re.sub(r"(\w+)", r"{*}\1", place) for place in places)
        if (found := next((e for path in paths for e in root.iterfind(path)), None)) is not None:
            record[column] = found.get("when") or " ".join(_joined([found]).split())
    # Front and back matter are title pages, contents and indexes.
    texts = root.findall("{*}text/{*}body") or root.findall("{*}text")
    return record | {"text": re.sub(r"\s*\n\s*", "\n", _joined(texts)).strip()}


def _joined(elements: list[Element]) -> str:
    """Two names that touch are two words, but a name may take an ending."""
    text = "".join(piece for element in elements for piece in _pieces(element))
    text = re.sub("[\1\2]", "", text.replace("\2\1", " "))
    return re.sub(r"[-¬]?\s*\0\s*", "", text)


def _pieces(element: Element) -> Iterator[str]:
    """The character 0 marks a line break within a word, and 1 and 2 a name's start and end."""
    name = local_name(element)
    if element.get("break") == "no":
        yield "\0"
    elif name not in _TEI_UNSEEN:
        gap = "" if name in _TEI_INLINE else " " if name in ("w", "pc") else "\n"
        children = list(element)
        if name == "choice":  # one word in two forms, of which the edited one is the usual spelling
            edited = [child for child in children if local_name(child) in ("corr", "reg", "expan")]
            children = edited or children[:1]
        yield ("\1" if name in _TEI_NAMES else gap) + (element.text or "")
        for child in children:
            yield from _pieces(child)
            yield child.tail or ""
        yield "\2" if name in _TEI_NAMES else gap


def read_subtitles(source: Source) -> list[Record]:
    import pysubs2

    text, format = source.text(), None
    if "-->" in text or not text.strip():  # pysubs2 would take WebVTT's notes and names of cues for speech
        cues = (re.search(r"(?m)^.*-->.*\n((?:.+\n?)*)", block) for block in re.split(r"\n\n+", text))
        text = "".join(f"{cue[0]}\n\n" for cue in cues if cue and cue[1].strip())
        text, format = re.sub(r"<[\d:.]+>", "", text), "srt" if re.search(r",\d+ *-->", text) else "vtt"
        text = _NO_CUE_TAG.sub("&lt;", text)
    events = pysubs2.SSAFile.from_string(text, format_=format)
    lines: list[str] = []
    for event in events:
        said = [line.strip() for line in html.unescape(event.plaintext).split("\n") if line.strip()]
        # Rolling captions show each line again above the next.
        lines += [] if event.is_comment else said[1:] if said[:1] == lines[-1:] else said
    return [{"text": "\n".join(lines)}]
