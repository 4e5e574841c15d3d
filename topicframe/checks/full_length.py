"""A stage for faults that only long documents reach: calibration on corpora of the user's own lengths.

Its priors and its many rare words leave the posterior broad, so that a right sampler soon crosses it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from topicframe.base.options import values
from topicframe.checks.calibration import calibrate, simulator, takes_like
from topicframe.checks.problem import EVEN_PRIOR, with_fixed_priors
from topicframe.checks.result import Verdict
from topicframe.compute.ragged import offsets_of
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError

DOCUMENTS = 12  # whose lengths are quantiles of the corpus's
LONGEST = 2000  # tokens in one of them
TOKENS_PER_WORD = 4
MEMORY = 15  # sweeps for which a document's shares stay much the same: its length over Σα
RUN = {"warmup": 60, "iterations": 100, "draws": 10}
REPLICATES = 40
SUSPECT = 3.0  # standard errors, from which the stage is repeated on new corpora, with longer runs
MORE_REPLICATES = 100


def at_full_length(model: Any, corpus: Corpus, run: dict[str, Any], seed: int) -> tuple[Verdict, str]:
    """The verdict, and a sentence about it. `run` has the method's name and its own options."""
    if reason := model.lacks("simulate"):
        return "inconclusive", f"Longer documents were not tried: {reason}."
    rng, rounds = np.random.default_rng([seed, 2]), (REPLICATES, MORE_REPLICATES)
    try:
        blank = _blank(corpus)
        model = _with_broad_priors(model, blank)
        verdict, found = calibrate(model, simulator(model, blank), run | RUN, rounds, rng, SUSPECT)
    except PluginError:
        raise
    except InputError as error:
        return "inconclusive", f"Longer documents were not tried: {error}"
    where = f"On simulated documents of up to {blank.lengths.max():,} tokens"
    if verdict == "pass":
        return verdict, f"{where}: pass" + "".join(f", without {name}" for name in found.not_compared) + "."
    finding = found.describe() if verdict == "fail" else "method mixes too slowly to judge"
    return verdict, f"{where}, the {finding}."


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


def _with_broad_priors(model: Any, blank: Corpus) -> Any:
    longest, words = int(blank.lengths.max()), len(blank.vocabulary)
    tokens = len(blank.words) if takes_like(model) else DOCUMENTS * longest
    if model.one_topic_per_document:  # a document could never leave a group that its words single out
        priors = {"alpha": EVEN_PRIOR, "beta": longest**2 / words}
    else:
        longest_row = (
            tokens / len(blank.author_names) * 2
            if any("author" in axes for axes in model.dims.values())
            else longest
        )
        priors = {"alpha": max(longest, longest_row) / MEMORY / model.topics, "beta": tokens / words / 8}
    options = values(model)
    model = replace(
        model, **{name: max(value, EVEN_PRIOR) for name, value in priors.items() if name in options}
    )
    example = blank if takes_like(model) else simulator(model, blank)(0)[0]
    return with_fixed_priors(model, example, uneven=False)
