"""Each tool's LDA on one thread, with its priors learnt where it can, stopped after more and more work.

A tool yields its sweeps or passes, the processor seconds so far, its topics and its α. With `curve` false
only its longest run is needed.
"""

import gzip
import logging
import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

import topicframe
from tests.benchmarks.lda import mallet_import, mallet_train, read_state, spelt
from tests.benchmarks.variational import bags

SWEEPS = (40, 160, 1000)
PASSES = (1, 3, 10)
BUDGETS = ((0, 10), (1, 40), (2, 120))  # our rounds of search and sweeps, before the default run


def spent(work):
    """Processor seconds taken, those of child processes included, and the result."""
    start = sum(os.times()[:4])
    result = work()
    return sum(os.times()[:4]) - start, result


def in_our_order(topic_word, spellings):
    return np.asarray(topic_word)[:, np.argsort([int(word[1:]) for word in spellings])]


def ours(corpus, topics, seed, curve, method="gibbs", budgets=BUDGETS):
    """Every seed makes every stop, since we cannot tell beforehand which will reach the peer's score."""
    fit = partial(topicframe.fit, method=method, topics=topics, seed=seed, threads=1, progress=False)

    def work(options):
        result = fit(corpus, **options)
        return result, result.topic_word, result.doc_topic

    fit(corpus.take(slice(50)), iterations=40, rounds=1)  # loads the compiled kernels
    for options in (*({"rounds": rounds, "iterations": steps} for rounds, steps in budgets), {}):
        seconds, (result, topic_word, _) = spent(partial(work, options))
        yield result.iterations, seconds, topic_word, result.alpha


def tomotopy(corpus, topics, seed, curve):
    import tomotopy

    model, seconds = tomotopy.LDAModel(k=topics, seed=seed), 0
    for document in spelt(corpus):
        model.add_doc(document)
    for sweeps in SWEEPS:
        seconds += spent(partial(model.train, sweeps - model.global_step, workers=1))[0]
        topic_word = [model.get_topic_word_dist(topic) for topic in range(topics)]
        yield sweeps, seconds, in_our_order(topic_word, model.used_vocabs), np.array(model.alpha)


def topica(corpus, topics, seed, curve):
    """Its defaults, scaled to the run: priors learnt after a fifth, and five states of the last eighth."""
    import topica

    documents = topica.Corpus.from_documents(spelt(corpus))
    for sweeps in SWEEPS if curve else SWEEPS[-1:]:
        model = topica.LDA(topics, optimize_interval=sweeps // 20, burn_in=sweeps // 5, seed=seed)
        sampling = {"iters": sweeps * 7 // 8, "num_samples": 5, "sample_interval": sweeps // 40}
        quiet = {"keep_theta_draws": False, "check_every": 0, "progress": False}
        seconds, _ = spent(partial(model.fit, documents, **sampling, **quiet))
        yield sweeps, seconds, in_our_order(model.topic_word, model.vocabulary), np.array(model.alpha)


def mallet(corpus, topics, seed, curve):
    """Less the time of a run with no sweeps."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mallet_import(corpus, folder)
        train = partial(mallet_train, folder, num_topics=topics, optimize_interval=10, random_seed=seed)
        idle, _ = spent(partial(train, num_iterations=0))
        for sweeps in SWEEPS if curve else SWEEPS[-1:]:
            seconds, _ = spent(partial(train, num_iterations=sweeps, optimize_burn_in=sweeps // 5))
            with gzip.open(folder / "state.gz", "rt", encoding="utf-8") as lines:
                _, alpha, beta = (next(lines).split()[2:] for _ in range(3))
            cells = read_state(folder / "state.gz")[1], corpus.words
            counts = sparse.coo_array((np.ones(len(corpus.words)), cells), (topics, len(corpus.vocabulary)))
            yield sweeps, seconds - idle, counts.toarray() + float(beta[0]), np.array(alpha, float)


def gensim(corpus, topics, seed, curve):
    from gensim.models import LdaModel

    logging.getLogger("gensim").setLevel(logging.ERROR)
    words, documents, seconds = dict(enumerate(corpus.vocabulary)), bags(corpus), 0
    model = LdaModel(None, topics, words, alpha="auto", eta="auto", eval_every=None, random_state=seed)
    for done, passes in zip((0, *PASSES), PASSES, strict=False):
        seconds += spent(partial(model.update, documents, passes=passes - done))[0]
        yield passes, seconds, model.get_topics(), np.array(model.alpha)


def scikit_learn(corpus, topics, seed, curve):
    from sklearn.decomposition import LatentDirichletAllocation

    for passes in PASSES if curve else PASSES[-1:]:
        model = LatentDirichletAllocation(topics, max_iter=passes, random_state=seed)
        seconds, _ = spent(partial(model.fit, corpus.to_matrix()))
        yield passes, seconds, model.components_, np.full(topics, model.doc_topic_prior_)


OURS = {"topicframe": ours, "topicframe cvb0": partial(ours, method="cvb0", budgets=[(0, 1)])}
SAMPLERS = {"tomotopy": tomotopy, "topica": topica, "MALLET": mallet}
TOOLS = OURS | SAMPLERS | {"gensim": gensim, "scikit-learn": scikit_learn}
