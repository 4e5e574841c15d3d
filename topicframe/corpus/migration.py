"""What a corpus saved in format 1 lacks, worked out from what it holds."""

import re
from collections import Counter
from dataclasses import replace

from topicframe.corpus.corpus import SOURCE, Corpus, is_blank, numbered
from topicframe.corpus.patterns import pattern

_CUT = pattern(r"Cut [\d,]+ documents into [\d,]+ \(split_words=(\d+)\)")
_ADDED = pattern(r"Added ([\d,]+) documents and [\d,]+ words")
_PART = pattern(r"(.*)#(\d+)", re.DOTALL)


def from_format_1(corpus: Corpus) -> Corpus:
    """Format 1 recorded a split only in a note, and in ids that end in #1, #2 and so on."""
    cut = next(filter(None, map(_CUT.fullmatch, corpus.notes)), None)
    if cut is None or corpus.rules is None or SOURCE not in corpus.metadata:
        return corpus
    added = sum(int(note[1].replace(",", "")) for note in map(_ADDED.fullmatch, corpus.notes) if note)
    rules = replace(corpus.rules, split_words=int(cut[1]))
    return replace(corpus, rules=rules, whole_numbers=numbered(_documents(corpus, len(corpus) - added)))


def _documents(corpus: Corpus, first_added: int) -> list[int | str]:
    """A key for each row's document. Where documents share an id, each one's part numbers start again."""
    ids = [str(id_) for id_ in corpus.ids]
    shared = {id_.rpartition("#")[0] for id_, count in Counter(ids).items() if count > 1} | {"None", ""}
    latest: dict[str, tuple[int, int]] = {}  # by id: the document's first row, and its last part so far
    keys: list[int | str] = []
    for row, (id_, source) in enumerate(zip(ids, corpus.metadata[SOURCE], strict=True)):
        part = _PART.fullmatch(id_)
        if part and (part[1] == str(source) or (is_blank(source) and row < first_added)):
            name, number = part[1], int(part[2])
            first, last = latest.get(name, (row, 0))
            latest[name] = (row if name in shared and number <= last else first), number
            keys.append(latest[name][0])
        else:  # the user's own column, or a document that an update added whole
            keys.append(row if is_blank(source) else str(source))
    return keys
