"""The words that an update adds to the vocabulary."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from topicframe.base.options import option
from topicframe.compute import ragged
from topicframe.corpus import Corpus
from topicframe.corpus.text import TextOptions, TextRules
from topicframe.corpus.text.options import DEFAULT_MAX_WORDS


@dataclass(frozen=True, kw_only=True)
class WordFilters:
    """Each is by default the one that the fit's text was read with."""

    min_documents: int | None = option(None, help="Drop new words in fewer documents than this.", parse=int)
    max_share: float | None = option(None, help="Drop new words in a larger share than this.", parse=float)
    max_words: int | None = option(
        None, help="Add the commonest new words, up to this many in all.", parse=int
    )


def frequent(old: Corpus, new: Corpus, asked: WordFilters, wanted: Iterable[str]) -> Corpus:
    """The new documents without their new words that fail the filters, judged over all the documents."""
    from topicframe.corpus.text import building, filters

    # Ready-made tokens were never filtered.
    rules = old.rules or replace(TextRules.plain(), min_documents=1, max_words=2**31)
    given = {name: getattr(rules, name) if value is None else value for name, value in vars(asked).items()}
    options, documents = TextOptions(**given), len(old) + len(new)
    spread = ragged.rows_holding(new.words, new.offsets, len(new.vocabulary))
    known = ragged.positions(new.vocabulary, old.vocabulary) >= 0
    # The default gives way where it would drop too many of all the tokens. Old ones all stay.
    every = (
        np.append(np.where(known, documents, spread), documents),
        np.append(new.word_counts, len(old.words)),
    )
    least = options.min_documents or filters.default_min_documents(documents, *every)
    passing = np.flatnonzero(~known & (spread >= least) & (spread <= options.max_share * documents))
    room = max((options.max_words or DEFAULT_MAX_WORDS) - len(old.vocabulary), 0)
    spared = rules.protected | {"_".join(entry.lower().split()) for entry in wanted}
    plain = replace(rules, tokeniser="whitespace", function=None, protected=spared)
    kept = known | building.protected_words(plain, new.vocabulary)
    kept[passing[np.argsort(-new.word_counts[passing], kind="stable")[:room]]] = True
    notes = filters.dropped_note(
        f"from the new words (min_documents={least})", ~kept, new.vocabulary, new.word_counts
    )
    return replace(new.reindex([new.vocabulary[word] for word in np.flatnonzero(kept)]), notes=tuple(notes))
