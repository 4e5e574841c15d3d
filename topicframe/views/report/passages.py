"""Typical documents, or passages of split ones, with what it takes to cite them."""

from pathlib import PurePosixPath, PureWindowsPath

import numpy as np

from topicframe.analysis import naming
from topicframe.corpus import Corpus
from topicframe.corpus.corpus import SOURCE
from topicframe.results.withheld import crowd_of
from topicframe.views.report import ReportOptions, privacy
from topicframe.views.report.compact import Json, as_text


def cited_columns(corpus: Corpus, options: ReportOptions) -> list[str]:
    """A chart speaks of many documents at once, so its column is told of one only where ids are too."""
    charted = options.charted(corpus) if options.document_ids else []
    return list(dict.fromkeys([*naming.column_names(corpus, options.show), *charted]))


def described(fit: privacy.Reported, chosen: list[int], options: ReportOptions) -> dict[int, Json]:
    corpus = fit.corpus
    part = corpus.take(np.array(chosen, np.intp))
    columns: Json = {} if fit.is_anonymous else {"tokens": part.lengths.tolist()}
    if options.excerpts and part.excerpts is not None:
        columns["text"] = [privacy.masked(text) for text in part.excerpts]
    if options.author_names and part.authors is not None:
        columns["authors"] = part.authors
    cited = {name: part.metadata[name] for name in cited_columns(corpus, options)}
    for name, cells in cited.items() if fit.is_anonymous else ():
        is_common = crowd_of(fit).values(name)
        lists = ([*filter(is_common, cell if isinstance(cell, list) else [cell])] for cell in cells)
        cited[name] = [values if values not in ([], [None]) else None for values in lists]
    columns["cells"] = [
        [[name, as_text(cells[row])] for name, cells in cited.items() if cells[row] is not None]
        for row in range(len(part))
    ]
    origins = _origins(corpus, part) if options.document_ids else [{}] * len(part)
    return {
        document: origins[row] | {key: column[row] for key, column in columns.items()}
        for row, document in enumerate(chosen)
    }


def _origins(corpus: Corpus, chosen: Corpus) -> list[Json]:
    """The `id`, and where they apply the `source`'s id, the `part` of it and the `row`, both from 1."""
    names = corpus.metadata.get(SOURCE) or corpus.ids
    are_rows = all(type(name) is int for name in names) and np.array_equal(names, corpus.wholes)
    origins = []
    for id_, source in zip(chosen.ids, chosen.metadata.get(SOURCE) or chosen.ids, strict=True):
        origin: Json = {"id": _without_folders(id_)}
        if source is not None and source != id_:
            origin["source"] = _without_folders(source)
            if (part := str(id_).removeprefix(f"{source}#")) != str(id_) and part.isdecimal():
                origin["part"] = part
        origins.append(origin | ({"row": source + 1} if are_rows else {}))
    return origins


def _without_folders(name: object) -> str:
    """An id that is a full path would give away a user's name and folders."""
    text = "" if name is None else str(name)
    paths = PurePosixPath(text), PureWindowsPath(text)
    return next((path.name for path in paths if path.is_absolute()), text)
