"""A column of dates, in any usual spelling, as ISO strings."""

import re
import warnings
from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache
from typing import TypeVar

from topicframe.corpus.patterns import pattern

ORDERS = ("dmy", "mdy", "ymd")
LONGEST = 80  # characters in a date: room for a browser's, which spells out the weekday and the zone
_ISO = pattern(r"\d{4}-\d\d-\d\d(?:[T ].+)?")
_TIME = pattern(
    r"(?:T|,? (?:at |um |à )?)(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"
    r"(?: ?(?:Z|UTC|GMT)?[+-]\d\d?(?::?\d\d)?| ?Z| [A-Z]{2,3}[TC])?)(?: \([\w ]+\))?"
)
_YEAR = r"(1\d{3}|2[01]\d\d)"
_YEAR_LAST = pattern(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_SHORT_YEAR_FIRST = pattern(r"(\d\d)([/.-]) ?(\d\d?)\2 ?(\d\d?)(?!\d)\.?")
# Versions such as 10.13.14, 2021.3.1 and 2021.03.1. What is padded throughout is a date.
_VERSION = pattern(r"[1-9]\d\.[1-9]\d\.[1-9]\d")
_YEAR_VERSION = pattern(rf"{_YEAR}(?:(?:\.[1-9]\d?){{0,2}}|\.0\d(?:\.\d)?)")
_YEAR_FIRST = pattern(rf"{_YEAR}(?:[/.年년-] ?(\d\d?)(?:[/.月월-] ?(\d\d?)[日일]?|[月월])?)?\.?")
_MONTH_FIRST = pattern(r"(\d\d?)[/.-]((?:18|19|20)\d\d)")
_COMPACT = pattern(r"((?:18|19|20)\d\d)(\d\d)(\d\d)?")
_QUARTER = pattern(rf"{_YEAR}[ -]?Q([1-4])|Q([1-4])[ /-]?{_YEAR}", re.IGNORECASE)
_SPAN = pattern(rf"(?:FY ?)?{_YEAR} ?[/–-] ?(?:\d\d)?(\d\d)")
_WORD = pattern(r"[^\W\d_]+")
_LOCALES = "de fr es it pt nl sv da nb fi pl cs ru uk tr id ro el"  # whose names of months are known
_PADDED = len("01.02.21")  # with dots and fewer digits, as in 1.2.10, it is a version
_END = datetime(2200, 1, 1)  # of the years that `_YEAR` takes
_EARLIEST_SECONDS = -3e9  # 1874. A number below it is taken for no date
Key = TypeVar("Key")


class Unclear(Exception):
    """The cells can be read in two ways. The message says which option settles it."""


def first_years(cells: Collection[str]) -> dict[str, int] | None:
    """Financial or academic years, such as 2019-20, by the year in which each starts."""
    years = {}
    for cell in cells:
        span = _SPAN.fullmatch(cell)
        if not span or (int(span[1]) + 1) % 100 != int(span[2]):
            return None
        years[cell] = int(span[1])
    return years if len(years) > 1 or not _dates(cells, "dmy") else None  # 2011-12 alone is a month


def iso_dates(cells: Collection[str], order: str | None) -> tuple[dict[str, str], str | None] | None:
    """Each cell's date, to the precision that it has, and the order of day and month if that matters.

    None unless all are dates, and some more than years. `order` settles only what the cells leave open.
    """
    if all(map(_ISO.fullmatch, cells)):  # no order matters, so a long column need not be tried in each
        found = _dates(cells, "dmy")
        return (_without_midnight(found), order if order in ("dmy", "mdy") else None) if found else None
    short = [cell for cell in cells if _SHORT_YEAR_FIRST.match(cell)]
    year_first = _dates(cells, "ymd") if short else None
    if year_first and order == "ymd":
        return _without_midnight(year_first), order
    if not any(map(_YEAR_LAST.search, cells)):
        found = _dates(cells, "dmy")
        return (_without_midnight(found), None) if found and set(map(len, found.values())) != {4} else None
    readings = {name: found for name in ("dmy", "mdy") if (found := _dates(cells, name))}
    if year_first and readings and order not in readings:
        year_last = next(iter(readings.values()))
        if not _is_absurd([year_first[cell] for cell in short], [year_last[cell] for cell in short]):
            choices = f"{', '.join(readings)} or ymd"
            raise Unclear(f"{short[0]!r} may have the year first or last. Give date_order= {choices}")
    if len(readings) == 2 and order not in readings:
        if cell := next((cell for cell in cells if readings["dmy"][cell] != readings["mdy"][cell]), None):
            raise Unclear(f"{cell!r} may have the day or the month first. Give date_order= dmy or mdy")
        return _without_midnight(readings["dmy"]), None
    chosen = order if order in readings else next(iter(readings), None)
    return (_without_midnight(readings[chosen]), chosen) if chosen else None


def _is_absurd(year_first: list[str], year_last: list[str]) -> bool:
    """Whether days were evidently taken for years, which scatters the dates or puts them around 1930."""

    def span(moments: list[str]) -> int:
        return (date.fromisoformat(max(moments)[:10]) - date.fromisoformat(min(moments)[:10])).days

    # Read as years, days in a row lie a year apart: twenty times the span, or half of the three decades
    # that 1 to 31 cover, is more than the other reading explains. And 28 to 31 fall before 1932.
    scattered = span(year_first) > min(20 * span(year_last), max(15 * 365, 1.5 * span(year_last)))
    return scattered or min(year_first) < "1932"


def may_be_versions(cells: Collection[str]) -> bool:
    """Whether they are all like 10.13.14, or all like 2021.3.1, which are versions as well as dates."""
    are_short = all(map(_VERSION.fullmatch, cells)) and any(_dates(cells, order) for order in ORDERS)
    return are_short or may_be_years_first(cells)


def may_be_years_first(cells: Collection[str]) -> bool:
    """Whether they are versions such as 2021.3.1, or else dates whose order is not in doubt."""
    are_versions = all(map(_YEAR_VERSION.fullmatch, cells)) and any(cell.count(".") == 2 for cell in cells)
    return are_versions and bool(_dates(cells, "ymd"))


def versions_as_dates(cells: Collection[str], order: str | None) -> dict[str, str] | None:
    """An order that fits them says that they are dates."""
    if order is None or (order != "ymd" and may_be_years_first(cells)):
        return None
    return _dates(cells, order)


def compact_dates(cells: Collection[str]) -> dict[str, str] | None:
    """20210325 and 202103 as dates, if every cell is one."""
    if not cells or not all(map(_COMPACT.fullmatch, cells)):
        return None
    return _dates(cells, "dmy")


def counted_dates(numbers: Collection[float]) -> dict[float, str] | None:
    """A spreadsheet's days, or seconds or smaller units since 1970: whichever ends before 2200."""
    if not numbers or min(numbers) < _EARLIEST_SECONDS:
        return None
    day = timedelta(days=1).total_seconds()
    units = [(datetime(1899, 12, 30), day), *((datetime(1970, 1, 1), part) for part in (1, 1e-3, 1e-6, 1e-9))]
    for start, unit in units:
        if max(map(abs, numbers)) * unit < (_END - start).total_seconds():
            moments = {number: start + timedelta(seconds=round(number * unit)) for number in numbers}
            return _without_midnight({number: moment.isoformat() for number, moment in moments.items()})
    return None


def _without_midnight(dates: dict[Key, str]) -> dict[Key, str]:
    if all(value[10:19] in ("", "T00:00:00") for value in dates.values()):
        return {cell: value[:10] for cell, value in dates.items()}
    return dates


def _dates(cells: Collection[str], order: str) -> dict[str, str] | None:
    try:
        return {cell: _moment(cell, order) for cell in cells}
    except (ValueError, OverflowError):
        return None


def _moment(cell: str, order: str) -> str:
    if len(cell) > LONGEST:
        raise ValueError(cell)
    if len(cell) > 10 and _ISO.fullmatch(cell):
        try:
            moment = datetime.fromisoformat(cell).isoformat()
            return cell if moment == cell else moment  # or a long column would be held twice
        except ValueError:
            pass
    cell = " ".join(cell.split())
    # Days and times repeat far more than their pairs do, so each is parsed apart and remembered.
    if clock := _TIME.search(cell):
        day = date.fromisoformat(_day(cell.replace(clock[0], ""), order))
        return datetime.combine(day, _time(clock[1])).isoformat()
    return _day(cell, order)


@lru_cache(1 << 17)  # room for each second of a day
def _time(text: str) -> time:
    try:
        return time.fromisoformat(text.zfill(8) if len(text) == 7 else text)  # many times quicker
    except ValueError:
        # dateutil reads GMT+0100 by POSIX's rule, as an hour behind. Browsers and people mean an hour ahead.
        return _parsed(re.sub(r"(?:UTC|GMT)(?=[+-])", "", text)).timetz()


@lru_cache(1 << 16)  # and for each day of 180 years
def _day(text: str, order: str) -> str:
    if found := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return _iso(*found.groups())
    if found := _MONTH_FIRST.fullmatch(text):
        return _iso(found[2], found[1])
    if found := _QUARTER.fullmatch(text):
        return _iso(found[1] or found[4], 3 * int(found[2] or found[3]) - 2)
    if order == "ymd" and (found := _SHORT_YEAR_FIRST.fullmatch(text)):
        if found[2] == "." and len(text) < _PADDED:
            raise ValueError(text)
        return _iso(_full_year(found[1]), found[3], found[4])
    if found := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = found.groups()
        if order == "ymd" or (mark == "." and len(year) == 2 and len(text) < _PADDED):
            raise ValueError(text)
        day, month = (first, second) if order == "dmy" else (second, first)
        return _iso(_full_year(year), month, day)
    return _with_month_name(text)


def _full_year(year: str) -> int:
    """Documents are not written in the future, so 65 is 1965."""
    if len(year) == 4:
        return int(year)
    latest = date.today().year + 1
    return latest - (latest - int(year)) % 100


def _iso(year: str | int, month: str | int | None = None, day: str | int | None = None) -> str:
    full = date(int(year), int(month or 1), int(day or 1)).isoformat()
    return full[: 10 if day else 7 if month else 4]


def _with_month_name(text: str) -> str:
    if short := re.fullmatch(r"((?:\d\d?[ -])?[^\W\d_]{3,}\.?)-(\d\d)|(\d\d? \w{3}) (\d\d)", text):
        text = f"{short[1] or short[3]} {_full_year(short[2] or short[4])}"  # as spreadsheets show them
    text = re.sub(r"^(\d\d?)([A-Za-z]{3})(?=\d{4}$)", r"\1 \2 ", text)  # as Stata and SAS write them
    # dateutil would make the year 2003 and a time of day of "3-5 March 2021".
    if not (_WORD.search(text) and re.search(rf"\b{_YEAR}\b", text)) or len(re.findall(r"\d+", text)) > 2:
        raise ValueError(text)
    text = re.sub(r"\.| de | г\b", " ", text)
    try:
        one = _parsed(text)
    except ValueError:
        text = _WORD.sub(lambda word: _month_names().get(word[0].casefold(), word[0]), text)
        one = _parsed(text)
    other = _parsed(text, datetime(2004, 3, 9))  # whatever differs was not in the text
    if (one.year, one.month) != (other.year, other.month):
        raise ValueError(text)
    return _iso(one.year, one.month, one.day if one.day == other.day else None)


def _parsed(text: str, default: datetime = datetime(2000, 1, 1)) -> datetime:
    from dateutil import parser

    with warnings.catch_warnings(action="ignore"):  # of a zone's name, such as EST
        return parser.parse(text, default=default, tzinfos=_offset_only)


def _offset_only(name: str | None, offset: int | None) -> int | None:
    """Otherwise a zone's name would be read by this machine's own settings."""
    return offset


@cache
def _month_names() -> dict[str, str]:
    """The English name for each month's names in other languages, where they all agree on it."""
    from icu4py.messageformat import MessageFormat

    names: dict[str, set[int]] = {}
    for locale in _LOCALES.split():
        message = MessageFormat("{d,date,MMMM} {d,date,MMM} {d,date,LLLL}", locale)
        for month in range(1, 13):
            for word in _WORD.findall(message.format({"d": datetime(2000, month, 15)})):
                names.setdefault(word.casefold(), set()).add(month)
    english = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
    return {name: english.split()[min(months) - 1] for name, months in names.items() if len(months) == 1}
