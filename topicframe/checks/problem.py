"""Makes a problem that a reference can solve: a small corpus, and a model with fixed priors."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from topicframe.base.options import among, values
from topicframe.base.progress import interruptible
from topicframe.checks.exact import has_few_assignments
from topicframe.compute.ragged import row_of_each
from topicframe.contracts.model import Model
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError
from topicframe.results.create import configure
from topicframe.results.fit import Fit, run_setup
from topicframe.running.driver import Execution
from topicframe.running.setup import Setup
from topicframe.state import State

FitOptions = dict[str, Any]  # keywords of `fit`, a plugin's among them

# Small priors leave modes that no sampler crosses in the time a check takes.
EVEN_PRIOR = 0.7
UNEVEN_PRIOR = (0.25, 0.7)  # its ends: equal values would hide a mix-up of topics
POOL = 10  # candidates for each document of a sample, so that some are left once rare words are dropped
# A sample of sixteen short documents says next to nothing of more parameters than it has documents.
MOST_LABELS = 12  # on an axis of the model's own, above which columns get fewer values
LEVELS = 3  # the values that such a column keeps: the fewest that give it several coefficients
COAUTHORS = 2  # kept for each document of a sample, since each one multiplies the assignments of every token
TINY_ASSIGNMENTS = 2500  # each costs a call of `log_joint` and of `conditional`


def all_states(fit: Fit) -> list[State]:
    return [state for chain in fit.chains for state in chain.states]


MOST_LABELS = 12  # on an axis of the model's own, above which columns get fewer values
LEVELS = 3  # the values that such a column keeps
COAUTHORS = 2  # kept for each document of a sample


def fit_as_it_is(corpus: Corpus, model: Model, **options: Any) -> Fit:
    """`fit`, except that the model learns no encoding afresh, which would make it another model.

    Part of a run can support no verdict, so Ctrl-C raises.
    """
    with interruptible() as interrupted:
        result = run_setup(
            Setup(corpus, *configure(model, **options)), Execution(**among(options, Execution))
        )
        if interrupted.is_set():
            raise KeyboardInterrupt
    return result


def with_tokens(corpus: Corpus, kept: np.ndarray) -> Corpus:
    """With only some tokens. To a check, a document's vector is just more data, so it stays."""
    return replace(corpus.keep_tokens(kept), vectors=corpus.vectors)


def with_fixed_priors(model: Model, corpus: Corpus, uneven: bool) -> Model:
    """Give a value to each prior that would be learnt. Uneven values also expose a misplaced index."""
    changes = {}
    for name, prior in model.priors(corpus).items():
        # A prior whose work a part has taken over stays at its small start, unless it was given.
        if not (prior.learn or isinstance(values(model).get(name), str)):
            continue
        if name not in values(model):
            raise InputError(f"The prior {name!r} is learnt, and the model has no option {name}= to fix it.")
        changes[name] = np.geomspace(*UNEVEN_PRIOR, len(prior.value)) if uneven else EVEN_PRIOR
    return model.with_options(changes)


def with_few_columns(model: Model, corpus: Corpus) -> tuple[Model, Corpus]:
    """The model with the whole corpus's encodings, which a sample may lack the values to learn.

    Where those make too many parameters for a sample to say anything of, each text column's values are
    dealt out among its commonest few.
    """

    def labels(model: Model, corpus: Corpus) -> int:
        return max(map(len, model.coordinates(corpus).values()), default=0)

    adapted = model.for_checks(corpus)
    if labels(adapted, corpus) <= MOST_LABELS:
        return adapted, corpus
    columns = {}
    for name, cells in corpus.metadata.items():
        if all(cell is None or isinstance(cell, str) for cell in cells):
            ranked = [value for value, _ in Counter(filter(None, cells)).most_common()]
            merged = {value: ranked[rank % LEVELS] for rank, value in enumerate(ranked)}
            columns[name] = [merged.get(cell, cell) for cell in cells]
    with suppress(InputError):  # merged columns may be collinear
        fewer = replace(corpus, metadata={**corpus.metadata, **columns})
        smaller = model.for_checks(fewer)
        if labels(smaller, fewer) < labels(adapted, corpus):
            return smaller, fewer
    return adapted, corpus


def small_sample(corpus: Corpus, documents: int, length: int, words: int, rng: np.random.Generator) -> Corpus:
    """Some documents, cut to some tokens of their commonest words, so that words and authors recur."""
    order = rng.permutation(np.flatnonzero(corpus.lengths))
    if corpus.author_offsets is not None:
        order = order[np.argsort(-_busiest_author(corpus)[order], kind="stable")]
    pool = corpus.take(order[: POOL * documents])
    common = np.argsort(-pool.word_counts, kind="stable")[: min(words, np.count_nonzero(pool.word_counts))]
    pool = pool.reindex([corpus.vocabulary[word] for word in np.sort(common)])
    pool = pool.take(np.argsort(-np.minimum(pool.lengths, length), kind="stable")[:documents])
    kept = np.concatenate([rng.permutation(size) < length for size in pool.lengths])
    part = with_tokens(pool, kept).take(pool.lengths > 0)
    if part.authors is None:
        return part
    output = Counter(name for names in part.authors for name in names)
    return part.labelled(
        [sorted(names, key=lambda name: -output[name])[:COAUTHORS] for names in part.authors]
    )


def _busiest_author(corpus: Corpus) -> np.ndarray:
    """For each document with co-authors, the most documents that one of them has written. Else 0."""
    offsets = np.asarray(corpus.author_offsets)
    most = np.zeros(len(corpus), np.int64)
    np.maximum.at(most, row_of_each(offsets), np.bincount(corpus.author_ids)[corpus.author_ids])
    return most * (np.diff(offsets) > 1)


def enumerable_part(model: Model, corpus: Corpus, assignments: int) -> Corpus:
    """The largest start of a small corpus that has at most this many assignments."""
    for part in _ever_smaller(corpus):
        if has_few_assignments(model, part, assignments):
            return part.labelled(part.authors)  # drops the authors who are left with no document
    raise InputError("Even two tokens have too many assignments to enumerate. Use fewer topics.")


def _ever_smaller(corpus: Corpus) -> Iterator[Corpus]:
    """Drops documents down to three, then tokens from the longest, keeping pairs as long as it can."""
    while len(corpus.words) > 1:
        yield corpus
        if len(corpus) > 3 or (len(corpus) > 1 and corpus.lengths.max() <= 2):
            corpus = corpus.take(slice(-1))
        else:
            longest = len(corpus) - 1 - np.argmax(corpus.lengths[::-1])
            corpus = with_tokens(corpus, np.arange(len(corpus.words)) != corpus.offsets[longest + 1] - 1)


def tiny_corpus(model: Model) -> Corpus:
    """As much as can quickly be enumerated of a corpus with repeated words and a shared document."""
    texts = ["a a b c", "c d c d", "b a d a", "b b b", "d c", "a", "d d a b"]
    authors = ["x y", "y", "z", "x", "y z", "z", "x"]
    corpus = Corpus.from_tokens([text.split() for text in texts], [names.split() for names in authors])
    return enumerable_part(model, _suited(model, corpus), TINY_ASSIGNMENTS)


def small_corpus(
    model: Model | None = None, documents: int = 16, length: int = 8, words: int = 10, seed: int = 0
) -> Corpus:
    """Documents of uneven length on three loose themes, each by one or two of five authors."""
    rng = np.random.default_rng(seed)
    themes = rng.dirichlet(np.ones(words), 3)
    mixtures = rng.dirichlet(np.ones(3), documents) @ themes
    counts = [rng.multinomial(rng.integers(length // 2, length) + 1, mixture) for mixture in mixtures]
    authors = [[f"author{a}" for a in rng.choice(5, 1 + d % 2, replace=False)] for d in range(documents)]
    corpus = Corpus.from_matrix(np.array(counts), [f"word{w}" for w in range(words)], authors)
    return corpus if model is None else _suited(model, corpus, seed)


def _suited(model: Model, corpus: Corpus, seed: int = 0) -> Corpus:
    """The corpus; or if the model needs more, one of its size from `simulate`, or with made-up columns."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            gathered, corpus = model.gathered(corpus)
        gathered.priors(corpus)
    except PluginError:
        raise
    except InputError:
        if not model.lacks("simulate"):
            sizes = len(corpus), int(corpus.lengths.max()), len(corpus.vocabulary), seed
            # The small values at which learning starts would leave no token's topic in doubt.
            broad = with_fixed_priors(model, model.simulate(*sizes)[0], uneven=False)
            return broad.simulate(*sizes)[0]
        rng = np.random.default_rng(seed)
        columns = {
            n: c for part in model.parts() for n, c in part.made_up_columns(model, len(corpus), rng).items()
        }
        if not columns:
            raise
        return corpus.labelled(metadata=columns)
    return corpus


def tiny_problem(model: Model, corpus: Corpus | None = None) -> tuple[Model, Corpus]:
    """The model with uneven values for the priors that it would learn, and a corpus to enumerate."""
    corpus = tiny_corpus(model) if corpus is None else corpus
    return with_fixed_priors(model, corpus, uneven=True), corpus
