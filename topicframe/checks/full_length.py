"""A stage for faults that only long documents reach: calibration on corpora of the user's own lengths.

Its priors and its many rare words leave the posterior broad, so that a right sampler soon crosses it.
"""

import inspect
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from topicframe.base.options import values
from topicframe.checks.problem import EVEN_PRIOR, with_fixed_priors
from topicframe.checks.ranks import Simulate, ranks
from topicframe.checks.result import Verdict
from topicframe.compute.ragged import offsets_of
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError

DOCUMENTS = 12
LONGEST = 2000
TOKENS_PER_WORD = 4
MEMORY = 15  # sweeps for which a document's shares stay much the same: its length over Σα
RUN = {"warmup": 60, "iterations": 100, "draws": 10}
REPLICATES = 40
SUSPECT = 3.0  # standard errors, from which the stage is repeated on new corpora, with longer runs
MORE_REPLICATES, LONGER = 100, 4


def at_full_length(model: Any, corpus: Corpus, run: dict[str, Any], seed: int) -> tuple[Verdict, str]:
    """The verdict, and a sentence about it. `run` has the method's name and its own options."""
    if reason := model.lacks("simulate"):
        return "inconclusive", f"Longer documents were not tried: {reason}."
    if getattr(model, "groups", None) is not None:
        return "inconclusive", "Longer documents were not tried: known groups cannot be simulated."
    rng = np.random.default_rng([seed, 2])
    try:
        model, simulate, longest = _problem(model, _blank(corpus))
        found = first = ranks(model, simulate, run | RUN, REPLICATES, rng)
        if first.off > SUSPECT:
            longer = {"warmup": LONGER * RUN["warmup"], "iterations": LONGER * RUN["iterations"]}
            found = ranks(model, simulate, run | RUN | longer, MORE_REPLICATES, rng)
    except PluginError:
        raise
    except InputError as error:
        return "inconclusive", f"Longer documents were not tried: {error}"
    where = f"On simulated documents of up to {longest:,} tokens"
    if found.off <= found.limit:
        return "pass", f"{where}: pass" + "".join(f", without {name}" for name in found.not_compared) + "."
    # A fault stays as the runs grow longer, but what is left of the start fades.
    if abs(found.means[found.worst]) < abs(first.means.get(found.worst, 0)) / 2:
        return "inconclusive", f"{where}, the method mixes too slowly to judge."
    return "fail", f"{where}, the {found.describe()}."


def _blank(corpus: Corpus) -> Corpus:
    """Documents at even steps of length, with their authors and columns, over the commonest words."""
    filled = np.flatnonzero(corpus.lengths)
    by_length = filled[np.argsort(corpus.lengths[filled], kind="stable")]
    part = corpus.take(by_length[((np.arange(DOCUMENTS) + 0.5) * len(filled) / DOCUMENTS).astype(int)])
    lengths = np.minimum(part.lengths, LONGEST)
    common = np.argsort(-corpus.word_counts, kind="stable")[: max(lengths.sum() // TOKENS_PER_WORD, 2)]
    vocabulary = [corpus.vocabulary[word] for word in np.sort(common)]
    blank = Corpus(np.zeros(lengths.sum(), np.int32), offsets_of(lengths), vocabulary)
    return blank.labelled(part.authors, metadata=part.metadata)


def _problem(model: Any, blank: Corpus) -> tuple[Any, Simulate, int]:
    longest, words = int(blank.lengths.max()), len(blank.vocabulary)
    taken = inspect.signature(model.simulate).parameters
    takes_like = "like" in taken or model.kind is not None
    tokens = len(blank.words) if takes_like else DOCUMENTS * longest
    if model.one_topic_per_document:  # a document could never leave a group that its words single out
        priors = {"alpha": EVEN_PRIOR, "beta": longest**2 / words}
    else:
        longest_row = tokens / len(blank.author_names) * 2 if model.kind == "authors" else longest
        priors = {"alpha": max(longest, longest_row) / MEMORY / model.topics, "beta": tokens / words / 8}
    options = values(model)
    model = replace(
        model, **{name: max(value, EVEN_PRIOR) for name, value in priors.items() if name in options}
    )
    if takes_like:
        model = with_fixed_priors(model, blank, uneven=False)
        return model, lambda seed: model.simulate(like=blank, seed=seed), longest
    model = with_fixed_priors(model, model.simulate(DOCUMENTS, longest, words, 0)[0], uneven=False)
    return model, partial(model.simulate, DOCUMENTS, longest, words), longest
