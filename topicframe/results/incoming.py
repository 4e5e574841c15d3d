"""New documents as a fit takes them: read by its recipe, split as its own were, without those it holds."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from os import PathLike
from typing import Any

import numpy as np

from topicframe.base.types import Authors, Documents, Metadata, Vectors
from topicframe.compute.ragged import is_missing
from topicframe.corpus import Corpus
from topicframe.corpus.columns import ColumnRules, as_used, cleaned, plain_values
from topicframe.corpus.corpus import SOURCE
from topicframe.corpus.text import TextRules
from topicframe.errors import InputError, printable
from topicframe.results.record import Record

# Nobody writes this many words again by chance, or repeats this many different messages in their order.
LONG_TOKENS, LONG_RUN = 30, 5
NEARLY_ALL = 0.9  # of an export's documents, or of a document's words: a few may have been edited or dropped
# A note that stays with the fit, and stops `with_metadata` from giving a document another's row.
RENUMBERED = "An update met ids or row numbers that had named other documents"
_PLACES = (SOURCE, "file", "folder")  # columns that say where a document was kept


def prepare(fit: Record, documents: Documents, authors: Authors = None, metadata: Metadata = None) -> Corpus:
    """A Corpus, file, frame, texts or token lists as a Corpus. Unknown words stay, and no filter applies."""
    from topicframe.reading.corpora import named_like, read
    from topicframe.reading.options import is_file

    if documents is fit.corpus and authors is None and metadata is None:
        return documents
    if isinstance(documents, PathLike) or is_file(documents) or hasattr(documents, "itertuples"):
        return read(documents, fit, authors=authors, metadata=metadata)
    corpus = _as_corpus(fit, documents).labelled(authors)
    if metadata is not None:
        recipe = fit.corpus.recipe
        given = {str(name): plain_values(name, column) for name, column in metadata.items()}
        free = {name: column for name, column in given.items() if name != SOURCE}
        clean = cleaned(free, ColumnRules.of(recipe, given) if recipe else None)[0]
        corpus = corpus.labelled(metadata={name: given[name] for name in given.keys() - clean.keys()})
        corpus = replace(corpus, metadata={**corpus.metadata, **clean})
    return named_like(corpus, fit.corpus)


def _as_corpus(fit: Record, documents: Documents) -> Corpus:
    rules = fit.corpus.rules or TextRules.plain()
    if isinstance(documents, Corpus):
        related = documents.rules == fit.corpus.rules and documents.vocabulary == fit.vocabulary
        if documents.texts is not None and not (related or documents.read_for_fit):
            from topicframe.corpus.text.building import retokenised

            _check_text_columns(fit.corpus, documents)
            return replace(retokenised(documents, rules), notes=())
        return documents
    if isinstance(documents, str | bytes | Mapping) or not isinstance(documents, Iterable):
        raise InputError(
            "Give a Corpus, a frame, the name of a file, a list of texts or a list of token lists. "
            "Wrap one text in a list."
        )
    if len(getattr(documents, "shape", ())) == 2:
        raise InputError("Make the table a Corpus first, with topicframe.read or Corpus.from_matrix.")
    listed: list[Any] = list(documents)
    if all(isinstance(document, str) or is_missing(document) for document in listed):
        return rules.tokenise([text if isinstance(text, str) else "" for text in listed])
    return Corpus.from_tokens(listed)


def _check_text_columns(old: Corpus, new: Corpus) -> None:
    """A corpus that was read without the fit may have left part of its text among the metadata."""
    wanted = old.recipe.options.get("text", []) if old.recipe else []
    if left := [name for name in wanted if name.casefold() in map(str.casefold, new.metadata)]:
        message = f"The fit's text included the column {left[0]!r}, but these documents were read without it."
        warnings.warn(printable(f"{message} Read them with topicframe.read(source, fit=fit)."), stacklevel=2)


def split_alike(old: Corpus, new: Corpus) -> Corpus:
    """New texts cut into parts as the old were. Ready-made tokens and parts stay as they are."""
    if not (old.rules and old.rules.split_words and new.rules and new.texts) or new.whole_numbers is not None:
        return new
    from topicframe.corpus.text.building import retokenised, split_documents

    # After loading, only one of the two may have the user's tokeniser.
    rules = old.rules if old.rules.function and old.rules == new.rules else new.rules
    assert rules is not None
    return retokenised(split_documents(new, old.rules), rules)


def additions(
    fit: Record,
    documents: Documents,
    authors: Authors = None,
    metadata: Metadata = None,
    embeddings: Vectors | None = None,
    threads: int | None = None,
) -> Corpus:
    """What an update adds: the documents that the fit does not hold yet, split and embedded as its own."""
    old, given = fit.corpus, prepare(fit, documents, authors, metadata)
    if not len(given):
        raise InputError("There are no documents to update the fit with.")
    _check_columns(old, given)
    parts = split_alike(old, given)
    by_id = old.given_ids is not None and given.given_ids is not None
    held = _already_held(old, parts, by_id)
    old_ids = set(map(str, old.ids)) if by_id else set()
    # Without ids, a row's place in the file stands for one.
    renumbered = not by_id and "file" not in old.metadata and held.any() and not held[: old.whole_count].all()
    if any(str(id_) in old_ids for id_ in compress(parts.ids, ~held[parts.wholes])):
        # An old id now names another text, so the export may have numbered its rows afresh.
        by_text = _already_held(old, parts, by_id=False)
        if renumbered := by_text.sum() > held.sum():
            held = by_text
    if held.all():
        raise InputError(
            f"The fit already holds all {len(held):,} of these documents, so there is nothing to add."
        )
    new = fit.model.embedded(parts, embeddings, threads)
    if held.any():
        note = f"Skipped {held.sum():,} of the {len(held):,} documents, which the fit already holds"
        warnings.warn(f"{note}.", stacklevel=3)
        new = replace(new.take(~held[new.wholes]), notes=(*new.notes, note, *[RENUMBERED] * bool(renumbered)))
    if given.given_ids is not None:
        return new
    if parts is given:
        return replace(new, given_ids=None)
    # Documents without ids are numbered on from the old ones.
    numbers = (new.wholes + old.whole_count).tolist()
    ids = [f"{number}#{str(id_).rpartition('#')[2]}" for number, id_ in zip(numbers, new.ids, strict=True)]
    sources = {} if SOURCE in given.metadata else {SOURCE: numbers}
    return replace(new, given_ids=ids, metadata={**new.metadata, **sources})


def _numbers_rows(column: Sequence[object], count: int) -> bool:
    """Whether it is the numbering that R and pandas write first, which changes with each export."""
    first = column[0]
    if count < LONG_RUN or first not in (0, 1) or not set(map(type, column)) <= {int}:
        return False
    return list(dict.fromkeys(column)) == list(range(first == 1, count + (first == 1)))


def _check_columns(old: Corpus, new: Corpus) -> None:
    """Cells with two readings would spoil a column that had one, and a fit's columns cannot be read again."""
    with warnings.catch_warnings(action="ignore"):
        for name in new.metadata.keys() & old.metadata.keys():
            try:
                as_used(name, old.metadata[name])
            except InputError:
                continue
            as_used(name, [*old.metadata[name], *new.metadata[name]])


def _already_held(old: Corpus, new: Corpus, by_id: bool) -> np.ndarray:
    """For each whole new document, whether it is one of the old.

    The same text is not enough, since people repeat "thank you". With ids, the id must be the same too.
    Without, so must the other columns, and the text must be long or come among the old documents around it.
    """
    columns = [name for name in new.metadata if name in old.metadata and name not in _PLACES]
    columns = [name for name in columns if not _numbers_rows(new.metadata[name], new.whole_count)]
    with_authors = old.author_offsets is not None and new.author_offsets is not None
    old_texts, new_texts = _text_keys(old, new)
    old_keys, new_keys = (
        _document_keys(corpus, texts, by_id, columns, with_authors)
        for corpus, texts in ((old, old_texts), (new, new_texts))
    )
    places = defaultdict(list)
    for place, key in reversed(list(enumerate(old_keys))):
        places[key].append(place)
    once = {key for key, found in places.items() if len(found) == 1}
    twins = np.array([places[key].pop() if places.get(key) else -1 for key in new_keys])
    matched = twins >= 0
    contains_all = len(once) >= LONG_RUN and len(once.intersection(new_keys)) >= NEARLY_ALL * len(once)
    if by_id or contains_all or (len(set(old_keys)) > 1 and new_keys[: len(old_keys)] == old_keys):
        return matched
    distinctive = matched & np.array([key in once for key in new_keys])
    held = distinctive & (np.bincount(new.wholes, new.lengths) >= LONG_TOKENS)
    anchors = set(np.flatnonzero(held).tolist())
    # From each distinctive document, follow the two lists in both directions for as long as they agree.
    seen = np.zeros(len(new_keys), bool)
    for start in np.flatnonzero(distinctive).tolist():
        shift, first, last = int(twins[start]) - start, start, start
        if seen[start]:
            continue
        while min(first, first + shift) > 0 and new_keys[first - 1] == old_keys[first - 1 + shift]:
            first -= 1
        while new_keys[last + 1 : last + 2] == old_keys[last + 1 + shift : last + 2 + shift] != []:
            last += 1
        run = slice(first, last + 1)
        seen[run] = True
        held[run] |= distinctive[run].sum() >= LONG_RUN or not anchors.isdisjoint(range(first, last + 1))
    return held


def _text_keys(old: Corpus, new: Corpus) -> tuple[list[Hashable], list[Hashable]]:
    """For each row, its known words and, where both sides keep them, its first characters."""
    from topicframe.corpus import fingerprints

    aligned = new.reindex(old.vocabulary)
    bags = [fingerprints.of_documents(corpus).tolist() for corpus in (old, aligned)]
    if old.excerpts is None or new.excerpts is None:
        return list(bags[0]), list(bags[1])
    starts = [[" ".join(text.split()) for text in excerpts] for excerpts in (old.excerpts, new.excerpts)]
    times = Counter(starts[0])
    lone = {start: row for row, start in enumerate(starts[0]) if start and times[start] == 1}
    for row, start in enumerate(starts[1]):
        # An earlier update may have made a word known that was too rare to be kept in the old document.
        if (twin := lone.get(start)) is not None and bags[1][row] != bags[0][twin]:
            before, now = (c.words[c.offsets[r] : c.offsets[r + 1]] for c, r in ((old, twin), (aligned, row)))
            if np.array_equal(before, now[now <= before.max(initial=-1)]) or (
                np.array_equal(before, now[np.isin(now, before)]) and len(before) >= NEARLY_ALL * len(now)
            ):
                bags[1][row] = bags[0][twin]
    return list(zip(starts[0], bags[0], strict=True)), list(zip(starts[1], bags[1], strict=True))


def _document_keys(
    corpus: Corpus, texts: Sequence[Hashable], by_id: bool, columns: Sequence[str], with_authors: bool
) -> list[Hashable]:
    """What must be equal for two whole documents to be one."""
    labels = [corpus.ids] if by_id else [corpus.metadata[name] for name in columns]
    labels += [corpus.authors or []] if with_authors and not by_id else []
    keys: list[list[Hashable]] = [[] for _ in range(corpus.whole_count)]
    for row, document in enumerate(corpus.wholes.tolist()):
        keys[document].append((texts[row], *(str(column[row]).removesuffix(".0") for column in labels)))
    return list(map(tuple, keys))
