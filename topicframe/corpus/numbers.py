"""A column of spelt-out numbers as numbers, whichever marks it uses."""

import math
import re
from collections.abc import Collection

from topicframe.corpus.dates import Unclear

MARKS = (".", ",")
_UNIT = re.compile(r"[$€£¥₹%]")
_SPACES = str.maketrans("\u00a0\u202f’−", "  '-")
_ARXIV = re.compile(r"\d\d[01]\d\.\d{4,5}")
Readings = dict[str, dict[str, int | float]]  # for each decimal mark that fits, each cell's number


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    """No leading zero, and no more digits than a float holds: those are codes."""
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}}){{1,4}}"
    grouped += rf"|[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"  # as in India
    whole, decimals = rf"(?:0|[1-9][0-9]{{0,14}}|{grouped})", rf"{mark}[0-9]{{1,20}}"
    return re.compile(rf"[+-]?(?:{whole}(?:{decimals})?|{decimals})(?:[eE][+-][0-9]{{1,2}})?")


_PATTERNS = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


def readings(cells: Collection[str]) -> Readings:
    """Empty if the cells are not all numbers, or if they are labels that a number would spoil."""
    found = {mark: numbers for mark in MARKS if (numbers := _numbers(cells, mark))}
    if all(map(_ARXIV.fullmatch, cells)):
        return {}
    if len(found) == 2 and found["."] != found[","]:
        # A program that writes 800 with no decimals would not write 1.200 for 1.2.
        marked = [cell for cell in cells if "." in cell or "," in cell]
        if len(marked) < len(cells) and any(cell.endswith("0") for cell in marked):
            del found["." if "." in marked[0] else ","]
    return found


def chosen(found: Readings, mark: str | None) -> dict[str, int | float]:
    """The one reading, or that by the decimal mark which the user or the rest of the table gives."""
    first, *others = found.values()
    if not others or first == others[0]:
        return first
    if mark is not None:
        return found[mark]
    cell = next(cell for cell in first if first[cell] != others[0][cell])
    if "." in cell:
        return found["."]
    raise Unclear(f"{cell!r} may have decimals or thousands. Give decimal= (--decimal) '.' or ','")


def _numbers(cells: Collection[str], mark: str) -> dict[str, int | float] | None:
    spelt, units = {}, set()
    unmarked = str.maketrans(mark, ".", " '" + MARKS[mark == "."])
    for cell in cells:
        text = cell
        if not _PATTERNS[mark].fullmatch(text):
            units.update(_UNIT.findall(text))
            text = _UNIT.sub("", text, 1).translate(_SPACES).strip()
            if len(units) > 1 or not _PATTERNS[mark].fullmatch(text):
                return None
        spelt[cell] = text.translate(unmarked)
    decimals = [text for text in set(spelt.values()) if not text.lstrip("+-").isdecimal()]
    if not decimals:
        return {cell: int(text) for cell, text in spelt.items()}
    fractions = [number for number in map(float, decimals) if not number.is_integer()]
    if len(set(fractions)) < len(fractions) and _are_versions(decimals):
        return None
    numbers: dict[str, int | float] = {cell: float(text) for cell, text in spelt.items()}
    return numbers if all(map(math.isfinite, numbers.values())) else None


def _are_versions(decimals: list[str]) -> bool:
    """1.1 beside 1.10 may be two sections or versions. 2.5 beside 2.50 is one price, typed twice."""
    return any(text.endswith(".10") and text[:-1] in decimals for text in decimals)
