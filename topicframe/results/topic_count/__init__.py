"""`topics="auto"`: the number of topics that a corpus supports, and the reason in plain words."""

from dataclasses import replace

import numpy as np

from topicframe.contracts.model import Model
from topicframe.corpus import Corpus
from topicframe.errors import InputError

AUTO = "auto"
ROOM = 1000  # topics that a model has while its options are read: enough for any keywords or labels


def parse_topics(text: str) -> int | str:
    """The text of a flag as a number of topics, or "auto"."""
    return AUTO if text.lower() == AUTO else int(text)


def with_chosen_topics(model: Model, corpus: Corpus, seed: int) -> tuple[Model, str]:
    """A gathered model with the number of topics that suits its corpus, and a sentence or two on why."""
    if np.ndim(getattr(model, "alpha", 0)):
        raise InputError("alpha has a value for each topic, so give their number too, as topics=.")
    if not len(corpus.words):
        raise InputError("The corpus has no tokens, so there is nothing to fit.")
    count, reason = supported_count(corpus, model.one_topic_per_document, seed)
    unit = "group" if model.one_topic_per_document else "topic"
    if (asked := _asked_count(model, corpus)) >= count:
        reason = f"The options ask for {asked}, and one more takes the rest. The corpus alone gave {count}."
        count = asked + 1
    return replace(model, topics=count), f"Chose {count} {unit}{'s' * (count > 1)}. {reason}"


def supported_count(corpus: Corpus, is_mixture: bool, seed: int) -> tuple[int, str]:
    """By the documents' vectors if a mixture has some, and else by their words."""
    # They load SciPy, which --help must not.
    from topicframe.results.topic_count.by_vectors import count_by_vectors
    from topicframe.results.topic_count.by_words import count_by_words

    rng = np.random.default_rng(seed)
    if is_mixture and corpus.vectors is not None:
        return count_by_vectors(corpus, rng)
    return count_by_words(corpus, is_mixture, rng)


def _asked_count(model: Model, corpus: Corpus) -> int:
    """The first topics, which keywords, labels or known groups define."""
    model = model.adapted(corpus)
    names = getattr(model, "topic_names", lambda _: ())(corpus) or ()
    return max([-1, *model.asked_for(), *(topic for topic, name in enumerate(names) if name)]) + 1
