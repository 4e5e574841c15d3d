"""Word and RTF files."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import NoReturn
from xml.etree.ElementTree import Element, fromstring

from topicframe.reading import MAX_LINE, Record, Source, UnreadableFile
from topicframe_readers.markup import local_name

_MARKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_SECOND_COPIES = ("Fallback", "moveFrom")
# striprtf would drop a footnote, and show a run that is hidden.
_RTF_FOOTNOTE = re.compile(r"(?<!\\)\{(?:\\\*)?\\footnote(?![a-z])")
_RTF_HIDDEN = re.compile(
    r"(?<!\\)\{(?:\s*\\[a-z]+-?\d*)*?\s*\\v(?![a-z\d])(?:(?!\\v0|\\plain)[^{}])*(?<!\\)\}"
)
_INSTEAD = {
    ".msg": "Save the message as .eml", ".pst": "Export the mailbox as .mbox", ".epub": "Convert it to .txt",
    ".ppt": "Export it as PDF", ".pptx": "Export it as PDF",
}  # fmt: skip


def _attribute(element: Element | None, name: str = "val") -> str | None:
    values = () if element is None else element.attrib.items()
    return next((value for key, value in values if key.rpartition("}")[2] == name), None)


def _vanishes(holder: Element) -> bool | None:
    """Whether a run or a style hides its text, or None if it does not say."""
    mark = holder.find("{*}rPr/{*}vanish")
    return None if mark is None else _attribute(mark) not in ("0", "false", "off")


def read_word(source: Source) -> list[Record]:
    """The body with its tables, text boxes and notes. Not headers, comments, or hidden or deleted text."""
    with zipfile.ZipFile(io.BytesIO(source.bytes())) as package:
        if any(
            entry.file_size > MAX_LINE and entry.filename.endswith(".xml") for entry in package.infolist()
        ):
            raise UnreadableFile(f"{source.path} is over the limit of {MAX_LINE:,} bytes for one document.")
        links = fromstring(package.read("_rels/.rels"))
        main = next(
            link.attrib["Target"] for link in links if link.attrib["Type"].endswith("/officeDocument")
        )
        body = fromstring(package.read(main.lstrip("/")))
        styles, *notes = (
            fromstring(package.read(name)) if name in package.namelist() else Element("none")
            for name in ("word/styles.xml", "word/footnotes.xml", "word/endnotes.xml")
        )
    hiding = {_attribute(style, "styleId") for style in styles.iterfind("{*}style") if _vanishes(style)}

    def pieces(element: Element, hidden: bool) -> Iterator[str]:
        name = local_name(element)
        if name == "p":
            hidden = bool(hiding) and _attribute(element.find("{*}pPr/{*}pStyle")) in hiding
        elif name == "r":
            styled = hidden or (bool(hiding) and _attribute(element.find("{*}rPr/{*}rStyle")) in hiding)
            if styled if (direct := _vanishes(element)) is None else direct:
                return
        if name not in (*_SECOND_COPIES, "pPr"):
            yield element.text or "" if name == "t" else _MARKS.get(name, "")
            for child in element:
                yield from pieces(child, hidden)

    return [{"text": "".join(piece for part in (body, *notes) for piece in pieces(part, False)).strip()}]


def read_rtf(source: Source) -> list[Record]:
    from striprtf.striprtf import rtf_to_text

    if not (text := source.text()).lstrip().startswith("{\\rtf"):
        raise UnreadableFile(f"{source.path} is not RTF. Open it, and save it as .docx or .txt.")
    text = _RTF_FOOTNOTE.sub(r"{\\line ", _RTF_HIDDEN.sub("{}", text))
    # A letter beyond the first 65,536 comes as two halves, which UTF-16 joins. Bars stand between cells.
    plain = rtf_to_text(text, errors="replace").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return [{"text": plain.replace("|", "\t").strip()}]


def refuse(source: Source) -> NoReturn:
    advice = _INSTEAD.get(suffix := source.path.suffix.lower(), "Save it as .docx or .txt")
    raise UnreadableFile(f"{source.path} cannot be read, as no reader takes {suffix} files. {advice} first.")
