"""One spelling for each label and each column's name, whatever its case and spaces."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence

from topicframe.corpus.patterns import pattern

# Marks of a missing value. Among words only programs' own are certain: NA may be North America.
CERTAINLY_MISSING = {"", "N/A", "n/a", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "#NULL!", "\\N"}
_CODE = pattern(r"\S*[\d/]\S*[a-z]\S*|[a-z]\S*[A-Z]\S*")  # in which case may matter, as in x9Kq
_LONGEST_LABEL = 200  # characters: a longer cell is prose, whose spellings are not merged
_LONGEST_CODE = 100  # characters, which bounds the time that `_CODE` can take
# With more labels than this, and hardly a repeat, a column names documents and has no levels to merge.
_MANY_LABELS, _MOSTLY_DISTINCT = 50, 0.9


def name_key(name: object) -> str:
    """Equal for the spellings of one column's name."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def label_key(label: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(label.split())).casefold().removesuffix(".")


def _case_key(label: str) -> str:
    return (
        label.strip() if len(label) <= _LONGEST_CODE and _CODE.fullmatch(label.strip()) else label_key(label)
    )


def one_spelling(counts: Counter[str], key: Callable[[str], Hashable] = _case_key) -> dict[str, str | None]:
    """For each label, the commonest of those with its key, or None for a mark of a missing value."""
    tidy: Counter[str] = Counter()
    for label, count in counts.items():
        tidy[label.strip()] += count
    best: dict[Hashable, str] = {}
    spellings = {
        label: best.setdefault(key(label), label) if len(label) <= _LONGEST_LABEL else label
        for label in sorted(tidy, key=lambda label: (-tidy[label], label.endswith(".")))
        if label not in CERTAINLY_MISSING
    }
    return {label: spellings.get(label.strip()) for label in counts}


def _flat(column: Sequence[object]) -> Iterable[object]:
    if list not in set(map(type, column)):
        return column
    return (part for cell in column for part in (cell if isinstance(cell, list) else [cell]))


def label_counts(column: Sequence[object]) -> Counter[str]:
    return Counter([cell for cell in _flat(column) if isinstance(cell, str)])


def _mapped(column: Sequence[object], changes: Mapping[str, object]) -> list[object]:
    return [
        [part for part in _mapped(cell, changes) if part is not None]
        if isinstance(cell, list)
        else (None if cell is None else changes.get(str(cell), cell))
        for cell in column
    ]


def like_known(column: Sequence[object], labels: Collection[str]) -> list[object]:
    """The column with each label's known spelling. "12" among labels may have come alone, as a number."""
    spellings = {_case_key(label): label for label in labels}
    new = {str(cell) for cell in _flat(column) if cell is not None}.difference(labels)
    changes = {cell: spellings[key] for cell in new if (key := _case_key(cell)) in spellings}
    return _mapped(column, changes | {label: label for label in labels})


def merged(column: Sequence[object]) -> list[object]:
    """The column with the commonest spelling of each label."""
    counts = label_counts(column)
    are_names = len(counts) > max(_MANY_LABELS, _MOSTLY_DISTINCT * counts.total())
    changes = one_spelling(counts, str if are_names else _case_key)
    return list(column) if all(old == new for old, new in changes.items()) else _mapped(column, changes)
