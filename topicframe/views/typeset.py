"""A table as a paper would have it, in LaTeX or Word: rounded, with its method in a note below."""

import hashlib
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd

from topicframe.errors import InputError, printable

SUFFIXES = ".tex", ".docx"
MAX_CELLS = 50_000  # far more than any paper prints, and Word's library is slow
P_VALUES = "p", "p_adjusted", "p_joint", "p_joint_adjusted"
SMALLEST_P = 0.001  # that three decimals can show
# A file ends in this and a checksum, which are a comment both in LaTeX and in a Word file's zip archive.
SEAL, DIGITS = b"% Made with topicframe ", 16
SEAL_LENGTH = len(SEAL) + DIGITS + 1


def typeset(frame: pd.DataFrame, path: Path, suffix: str) -> None:
    if frame.size > MAX_CELLS:
        raise InputError(
            f"The table has {frame.size:,} cells, above the limit of {MAX_CELLS:,} for LaTeX and Word. "
            "End the name in .csv."
        )
    cells, note = _as_text(frame), printable(str(frame.attrs.get("methods", "")))
    (_write_latex if suffix == ".tex" else _write_word)(cells, note, path)
    content = path.read_bytes()
    path.write_bytes(content + _seal(content, frame))


def is_sealed(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - SEAL_LENGTH, 0))
        return file.read().startswith(SEAL)


def is_untouched(path: Path, frame: pd.DataFrame) -> bool:
    """Whether the file is a table with these columns that nobody has edited since it was written."""
    content = path.read_bytes()
    return content[-SEAL_LENGTH:] == _seal(content[:-SEAL_LENGTH], frame)


def _seal(content: bytes, frame: pd.DataFrame) -> bytes:
    """The columns of however many topics count as one."""
    columns = dict.fromkeys(re.sub(r"^topic_\d+$", "topics", str(name)) for name in frame)
    return (
        SEAL + hashlib.sha256(content + ascii(list(columns)).encode()).hexdigest()[:DIGITS].encode() + b"\n"
    )


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that are blank, nor joint tests that only repeat a single contrast's."""
    frame = frame.dropna(axis=1, how="all") if len(frame) else frame
    if {"p", "p_joint"} <= set(frame) and frame["p"].equals(frame["p_joint"]):
        frame = frame.drop(columns=["p_joint", "p_joint_adjusted"], errors="ignore")
    # Figures that are read together get the same decimals: enough for two digits of a typical error.
    errors = frame["stderr"][frame["stderr"] > 0] if pd.api.types.is_float_dtype(frame.get("stderr")) else []
    decimals = max(3, 1 - int(np.floor(np.log10(np.median(errors))))) if len(errors) else 3

    def text(name: object, value: object) -> str:
        if pd.isna(value) is True:
            return ""
        if isinstance(value, list | tuple):
            value = "; ".join(map(str, value))
        if not isinstance(value, float):
            return printable(str(value))
        if name in P_VALUES:
            return f"<{SMALLEST_P}" if value < SMALLEST_P else f"{value:.3f}"
        return f"{value:.1f}" if name == "df" else f"{value:z.{decimals}f}"

    columns = [[text(name, value) for value in column.astype(object)] for name, column in frame.items()]
    return pd.DataFrame(list(zip(*columns, strict=True)), columns=[printable(str(name)) for name in frame])


def _write_latex(cells: pd.DataFrame, note: str, path: Path) -> None:
    """It needs the package booktabs."""

    def escaped(table: pd.DataFrame) -> "pd.io.formats.style.Styler":
        styled = table.style.hide(axis="index").format(_in_any_font, escape="latex")
        return styled.format_index(_in_any_font, escape="latex", axis="columns")

    body = escaped(cells).to_latex(hrules=True, column_format="r" * cells.shape[1])
    if note:
        text = escaped(pd.DataFrame([note])).hide(axis="columns").to_string().strip()
        body += f"\\par\\smallskip{{\\footnotesize {text}\\par}}\n"
    path.write_text(body, encoding="utf-8")


def _in_any_font(text: str) -> str:
    """LaTeX's default font has other signs in these places, and would take [ or * for an option of \\\\."""
    text = text.replace("<", r"\textless{}").replace(">", r"\textgreater{}").replace("|", r"\textbar{}")
    return "{}" + text if text.startswith(("[", "*")) else text


def _write_word(cells: pd.DataFrame, note: str, path: Path) -> None:
    try:
        import docx
        from docx.enum.section import WD_ORIENT
        from docx.shared import Pt
    except ImportError:
        raise InputError('A Word table needs an extra: pip install ".[documents]" in the checkout.') from None
    document = docx.Document()
    page = document.sections[0]
    page.orientation, page.page_width, page.page_height = (
        WD_ORIENT.LANDSCAPE,
        page.page_height,
        page.page_width,
    )
    document.styles["Normal"].font.size = Pt(9)
    table = document.add_table(0, cells.shape[1], style="Light Shading")
    for row in [list(cells), *cells.to_numpy().tolist()]:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.add_paragraph(note)
    document.save(str(path))
    with ZipFile(path, "a") as archive:  # the archive must state the length of the comment that will follow
        archive.comment = bytes(SEAL_LENGTH)
    path.write_bytes(path.read_bytes()[:-SEAL_LENGTH])
