"""Cells of authors as lists of names."""

import ast
import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from topicframe.compute.ragged import is_missing
from topicframe.corpus.patterns import pattern
from topicframe.corpus.spellings import one_spelling
from topicframe.errors import InputError

_CERTAIN = pattern(r"[;|\n；、]")
_AND = pattern(r",? (?:and|&) ")
_BELONGS_TO_LAST = pattern(r"(?:[^\W\d_]\.[ -]?)+|[A-Z]|[JS]r\.?|I{2,3}|IV|Inc\.?|Ltd\.?")
_OTHERS = pattern(r"(?:^|,? )(?:et\.? al\.?|and others|u\. ?a\.)$|^others$|^\[.*\]$")
_PARTICLE = pattern(r"(?:[a-z']{1,5}[ -])+[^\W\da-z]")  # opens a family name such as "van der Berg"
_ENTITY = pattern(r"&(?:amp;)?#?\w{1,10};")
_OF_A_BODY = pattern(r"^the |\b(?:of|for)\b")
_INITIALS = pattern(r"(?:[^\W\d_]\.-?)+[^\W\d_]?|[A-Z](?:-?[A-Z]){0,2}")


def split_authors(cells: Sequence[object], separator: str | None = None) -> list[list[str]]:
    """A list of names per cell. Without a separator, the column as a whole shows how names are parted."""
    texts = {cell: _unescaped(cell).strip() for cell in {cell for cell in cells if isinstance(cell, str)}}
    full_cells = set(map(_tidy, texts.values()))
    certain = any(map(_CERTAIN.search, texts.values()))

    def split(text: str) -> Iterable[object]:
        if separator is not None:
            return [text] if separator.lower() in ("none", "") else text.split(separator)
        if text.startswith("[") and text.endswith("]"):  # how pandas writes a list to CSV
            with suppress(ValueError, SyntaxError, RecursionError, TypeError, MemoryError):
                if isinstance(listed := ast.literal_eval(text), list):
                    return listed
        return _CERTAIN.split(text) if certain else _split_prose(_OTHERS.sub("", _tidy(text)), full_cells)

    known = {cell: _names(split(text)) for cell, text in texts.items()}
    return [known[cell] if isinstance(cell, str) else _names(cell) for cell in cells]


def spelt_alike(teams: list[list[str]], notes: list[str]) -> list[list[str]]:
    """Each author under one spelling: "Smith J", "Smith, J." and "J. Smith" under the commonest of them."""
    counts = Counter(name for team in teams for name in team)
    spellings = one_spelling(counts, _key)
    # Nobody is called NA, unless the authors are codes of countries or regions.
    if not all(name.isupper() and len(name) <= len("LATAM") for name in counts):
        spellings |= dict.fromkeys(counts.keys() & {"NA", "null", "n.d.", "-", "–", "—"})
    if changed := [(old, new) for old, new in spellings.items() if new and old != new]:
        notes.append(f"Joined {len(changed):,} spellings of authors, such as {changed[0]} (as_typed=)")
    return [[spelt for name in team if (spelt := spellings[name])] for team in teams]


def known_spellings(names: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """For those of the names that a known author has under another spelling, that spelling."""
    new = set(names).difference(known)
    spellings = {_key(name): name for name in reversed(known)} if new else {}
    return {name: spellings[_key(name)] for name in new if _key(name) in spellings}


def _key(name: str) -> tuple[str, str]:
    """The words in the order given name, family name, and apart from them the initials."""
    family, _, given = name.partition(",")
    is_in_order = _BELONGS_TO_LAST.fullmatch(given.strip())
    words = (f"{family} {given}" if is_in_order else f"{given} {family}").split()
    shouted = name.isupper() and "," not in name  # in "ANN LEE", no word is initials
    initials = [
        word
        for word in words
        if _INITIALS.fullmatch(word) and not (shouted and word.isalpha() and len(word) > 1)
    ]
    if len(initials) == len(words):
        initials = initials[1:]
    rest = " ".join(word for word in words if word not in initials)
    return rest.replace(".", "").replace("’", "'").casefold(), re.sub(r"\W", "", "".join(initials)).casefold()


def _unescaped(text: str) -> str:
    """The semicolon of "Jos&eacute;" parts no names."""
    return _ENTITY.sub(lambda found: html.unescape(html.unescape(found[0])), text)


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(_unescaped(name).split()))


def _names(cell: object) -> list[str]:
    names = []
    for name in cell if isinstance(cell, Iterable) and not isinstance(cell, Mapping) else [cell]:
        if isinstance(name, Mapping):
            if "name" not in name:
                raise InputError(f"An author must be a name, or an object with a 'name', not {name!r:.60}.")
            name = name["name"]
        if not is_missing(name):
            name = _tidy(str(int(name) if isinstance(name, float) and name.is_integer() else name))
            names.append(_OTHERS.sub("", name))
    return [name for name in names if name]


def _split_prose(text: str, full_cells: set[str]) -> list[str]:
    """Cuts at "and" and commas where that evidently gives names: not "Lee, Jo" or "Trinidad and Tobago"."""

    def evident(parts: list[str]) -> bool:
        if any(_OF_A_BODY.search(part) for part in parts) and not all(part in full_cells for part in parts):
            return False
        is_known = any(part in full_cells for part in parts)
        return len(parts) > 2 or all(" " in part for part in parts) or is_known

    def at_commas(group: str) -> list[str]:
        parts: list[str] = []
        for part in filter(None, map(str.strip, group.split(","))):
            if parts and _BELONGS_TO_LAST.fullmatch(part):
                parts[-1] += f", {part}"
            else:
                parts.append(part)
        if len(parts) == 2 and group.count(",") == 1 and (inverted or _PARTICLE.match(group)):
            return [group]
        return parts if evident(parts) else [group]

    groups = _AND.split(text)
    if len(groups) == 2 and " " not in groups[1] and "," in groups[0]:  # "Ann, Bo and Cy"
        groups = [*groups[0].split(", "), groups[1]]
    inverted = len(groups) > 1 and all(group.count(",") == 1 for group in groups)  # as in BibTeX
    return [name for group in (groups if evident(groups) else [text]) for name in at_commas(group)]
