"""How much of each topic there is at each value of a metadata column."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from topicframe.corpus import Corpus
from topicframe.corpus.wholes import rejoined
from topicframe.errors import InputError, whole_number
from topicframe.views import column_name
from topicframe.views.intervals import TAIL, beta_quantile

OTHERS = "(others)"
MAX_PREVALENCE_CELLS = 20_000_000  # values x topics
DECIMAL = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{1,20})?")
ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ].*)?)?")


@dataclass(frozen=True)
class Prevalence:
    """One row for each value of the column. `positions` places numbers and dates on an axis."""

    values: list[Any]
    positions: list[float] | None
    documents: np.ndarray
    share: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def prevalence(corpus: Corpus, shares: np.ndarray, by: str, bins: int | None = None) -> Prevalence:
    """The mean of `shares` over the documents with each value, merged into at most `bins` values.

    A document with a list of values counts under each. One with no value or no tokens is left out.
    """
    pairs = labelled_documents(corpus, by)
    documents = np.array([document for document, _ in pairs])
    most = len(pairs) if bins is None else whole_number("bins", bins, 2)
    cells, positions = _levels([value for _, value in pairs], most)
    if positions:
        values = sorted(positions, key=positions.__getitem__)
    else:
        values = sorted(set(cells), key=lambda value: (value == OTHERS, value.casefold(), value))
    if len(values) * shares.shape[1] > MAX_PREVALENCE_CELLS:
        raise InputError(f"The column {by!r} has {len(values):,} values. Merge them with bins= (--bins).")
    rows = {value: row for row, value in enumerate(values)}
    entries = np.ones(len(cells), bool), ([rows[cell] for cell in cells], documents)
    members = sparse.csr_array(entries, shape=(len(values), len(corpus))).astype(float)
    members, shares = rejoined(corpus, members, shares)
    places = [positions[value] for value in values] if positions else None
    return Prevalence(values, places, members.sum(axis=1).astype(int), *mean_intervals(members, shares))


def labelled_documents(corpus: Corpus, by: str) -> list[tuple[int, Any]]:
    """Each pair of a document that has tokens and one of its values in the column."""
    column = corpus.metadata[column_name(corpus, by)]
    pairs = [
        (document, value)
        for document in np.flatnonzero(corpus.lengths).tolist()
        for value in (column[document] if isinstance(column[document], list) else [column[document]])
        if value is not None and value != ""
    ]
    if not pairs:
        raise InputError(f"The column {by!r} is empty in every document that has tokens. Choose another.")
    return pairs


def mean_intervals(members: Any, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each set's mean share, and a 95% interval that treats its documents as a sample.

    Shares are so skewed that mean ± 2 s.e. misses too often. Instead, each bound is a quantile of the mean
    under flat Dirichlet weights, with one more document at the topic's least or greatest share in the
    corpus. Where shares are 0 or 1, that is the Clopper-Pearson interval.
    """
    least, greatest = shares.min(axis=0), shares.max(axis=0)
    span = np.where(greatest > least, greatest - least, 1)
    count = members.sum(axis=1)[:, None]
    sums, squares = np.zeros((2, members.shape[0], shares.shape[1]))
    members = members.tocsc()
    step = max(4096, members.shape[0])
    for start in range(0, len(shares), step):
        scaled, part = (shares[start : start + step] - least) / span, members[:, start : start + step]
        sums += part @ scaled
        squares += part @ scaled**2

    def bound(extra: int, level: float) -> np.ndarray:
        mean = (sums + extra) / (count + 1)
        variance = ((squares + extra) / (count + 1) - mean**2) / (count + 2)
        return least + (greatest - least) * beta_quantile(mean, variance, level)

    share = least + span * sums / count
    return share, np.minimum(bound(0, TAIL), share), np.maximum(bound(1, 1 - TAIL), share)


def _levels(cells: Sequence[Any], most: int) -> tuple[list[Any], dict[Any, float]]:
    """Each cell's level, and the levels' places on an axis if they have any."""
    if all(type(cell) in (int, float) and abs(cell) < 1e300 for cell in cells):
        return _number_levels(cells, most)
    texts = [str(cell) for cell in cells]
    tally = Counter(texts)
    # Decimals that were kept as typed are still numbers, unless two differ only in spelling: 1.1 and 1.10.
    if all(map(DECIMAL.fullmatch, tally)) and any("." in text for text in tally):
        places = {text: float(text) for text in tally}
        if len(set(places.values())) == len(places):
            return (
                (texts, places) if len(places) <= most else _number_levels([places[t] for t in texts], most)
            )
    if all(map(ISO_DATE.fullmatch, tally)):
        return _date_levels(texts, most)
    if len(tally) > most:
        kept = dict(tally.most_common(most - 1))
        texts = [text if text in kept else OTHERS for text in texts]
    return texts, {}


def _number_levels(numbers: Sequence[float], most: int) -> tuple[list[Any], dict[Any, float]]:
    distinct = set(numbers)
    if len(distinct) <= most:
        return list(numbers), {number: float(number) for number in distinct}
    low, high = min(distinct), max(distinct)
    scale = 10.0 ** math.floor(math.log10((high - low) / most))

    def slot(number: float, width: float) -> int:
        return math.floor(round(number / width, 9))  # 0.3 / 0.1 falls just short of 3

    widths = (step * scale for step in (1, 2, 5, 10, 20, 50))
    width = next(width for width in widths if slot(high, width) - slot(low, width) < most)
    gap = int(all(number == int(number) for number in distinct))
    starts = {number: slot(number, width) * width for number in distinct}
    names = {start: f"{start:.12g} to {start + width - gap:.12g}" for start in set(starts.values())}
    middles = {name: start + (width - gap) / 2 for start, name in names.items()}
    return [names[starts[number]] for number in numbers], middles


def _date_levels(dates: Sequence[str], most: int) -> tuple[list[Any], dict[Any, float]]:
    """Days, else months, else years or runs of years."""
    for length in (10, 7):
        cut = [date[:length] for date in dates]
        if len(distinct := set(cut)) <= most:
            return cut, {d: int(d[:4]) + int(d[5:7]) / 12 + int(d[8:] or 1) / 372 for d in distinct}
    return _number_levels([int(date[:4]) for date in dates], most)
