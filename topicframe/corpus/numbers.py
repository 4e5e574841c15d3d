"""A column of spelt-out numbers as numbers, whichever marks it uses."""

import math
import re
from collections.abc import Collection

from topicframe.corpus.dates import Unclear
from topicframe.corpus.patterns import pattern

MARKS = (".", ",")
_UNIT = pattern(r"[$€£¥₹%]")
_SPACES = str.maketrans("\u00a0\u202f’−", "  '-")
_ARXIV = pattern(r"\d\d[01]\d\.\d{4,5}")
Readings = dict[str, dict[str, int | float]]  # for each decimal mark that fits, each cell's number


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    """No leading zero, and no more digits than a float holds: those are codes."""
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}}){{1,4}}"
    grouped += rf"|[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"  # as in India
    integer, decimals = rf"(?:0|[1-9][0-9]{{0,14}}|{grouped})", rf"{mark}[0-9]{{1,20}}"
    return pattern(rf"[+-]?(?:{integer}(?:{decimals})?|{decimals})(?:[eE][+-][0-9]{{1,2}})?")


_PATTERNS = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


def readings(cells: Collection[str]) -> Readings:
    """Empty if the cells are not all numbers, or if they are labels that a number would spoil."""
    found = {mark: numbers for mark in MARKS if (numbers := _numbers(cells, mark))}
    return {} if all(map(_ARXIV.fullmatch, cells)) else found


def evident_mark(found: Readings) -> str | None:
    """The decimal mark, if the cells leave no doubt of it and have decimals."""
    if len(found) == 1:
        ((mark, numbers),) = found.items()
        return mark if any(mark in cell for cell in numbers) and not _are_choices(numbers) else None
    return None


def chosen(
    found: Readings, given: str | None, usual: str | None
) -> tuple[dict[str, int | float], str | None]:
    """The cells' numbers, and the decimal mark if one matters.

    `given` is the user's mark. `usual` is the one that the rest of the table suggests, which is less sure.
    """
    first, *others = found.values()
    if not others:
        if given is None and _are_choices(first):
            pair = next(cell for cell in first if "," in cell)
            raise Unclear(f"{pair!r} may be a number or a list. Give decimal= ',' for a number")
        return first, next(iter(found))
    cell = next((cell for cell in first if first[cell] != others[0][cell]), None)
    if cell is None or given is not None:
        return found[given or "."], given
    if "," in cell and usual is not None:
        return found[usual], usual
    # A program that rounds to three decimals gives them to every cell.
    if "." in cell and usual != "," and all("." in cell for cell in first):
        return found["."], "."
    raise Unclear(f"{cell!r} may have decimals or thousands. Give decimal= '.' or ','")


def _are_choices(cells: Collection[str]) -> bool:
    """Surveys list the boxes that were ticked in rising order, as 1,3 and 2,4.

    One or two decimals often rise by chance, and halves such as 1,5 and 2,5 always do.
    """
    pairs = [cell for cell in cells if "," in cell]
    rising = all(len(pair) == 3 and "0" < pair[0] < pair[2] for pair in pairs)
    return rising and len(pairs) >= 3 and len({pair[2] for pair in pairs}) >= 2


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
