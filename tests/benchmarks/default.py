"""The whole default fit of LDA beside 1,000 sweeps of tomotopy and of topica, each on one thread.

Every tool learns its priors where it can, and one evaluator scores its topics and α on a held-out tenth.
Times are the processor's, with two runs at once. Our time includes the marks of stability.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from statistics import geometric_mean

import numpy as np
from threadpoolctl import threadpool_limits

import topicframe
from tests.benchmarks.common import header, load, row
from tests.benchmarks.lda import spelt
from topicframe import Corpus

SWEEPS = 1000


@cache
def halves(name):
    return [Corpus.from_tokens(half.tokens()) for half in load(name).split(0.1, seed=0)]


def spent(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def in_our_order(topic_word, spellings):
    return np.asarray(topic_word)[:, np.argsort([int(word[1:]) for word in spellings])]


def ours(corpus, topics, method="gibbs"):
    def work(corpus):
        fit = topicframe.fit(corpus, method=method, topics=topics, seed=1, threads=1, progress=False)
        return fit.topic_word, fit.alpha, fit.doc_topic, fit.stability.stable

    work(corpus.take(slice(30)))  # loads the compiled kernels
    seconds, (topic_word, alpha, *_) = spent(partial(work, corpus))
    return seconds, topic_word, alpha


def tomotopy(corpus, topics):
    import tomotopy

    model = tomotopy.LDAModel(k=topics, seed=1)
    for document in spelt(corpus):
        model.add_doc(document)
    seconds, _ = spent(partial(model.train, SWEEPS, workers=1))
    topic_word = [model.get_topic_word_dist(topic) for topic in range(topics)]
    return seconds, in_our_order(topic_word, model.used_vocabs), model.alpha


def topica(corpus, topics):
    """Its last eighth gives the five states that it averages."""
    import topica

    documents = topica.Corpus.from_documents(spelt(corpus))
    model = topica.LDA(topics, optimize_interval=SWEEPS // 20, burn_in=SWEEPS // 5, seed=1)
    sampling = {"iters": SWEEPS * 7 // 8, "num_samples": 5, "sample_interval": SWEEPS // 40}
    quiet = {"keep_theta_draws": False, "check_every": 0, "progress": False}
    seconds, _ = spent(partial(model.fit, documents, **sampling, **quiet))
    return seconds, in_our_order(model.topic_word, model.vocabulary), model.alpha


TOOLS = {"topica": topica, "tomotopy": tomotopy, "Default": ours, "`cvb0`": partial(ours, method="cvb0")}


def measure(name, topics, tool):
    """Seconds and perplexity."""
    train, test = halves(name)
    with threadpool_limits(1):
        seconds, topic_word, alpha = TOOLS[tool](train, topics)
    fit = topicframe.from_topics(topic_word, train.vocabulary, alpha=np.maximum(alpha, 1e-8))
    return seconds, fit.evaluate("perplexity", test, threads=1).value


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["nips-bow", "20newsgroups", "ap"])
    parser.add_argument("--topics", nargs="+", type=int, default=[20, 100])
    options = parser.parse_args()
    cases, ratios = list(product(options.corpora, options.topics)), []
    print("Seconds (perplexity)\n")
    header("Corpus", "K", *TOOLS, "Quicker peer / default", "Perplexity against the better peer")
    with ProcessPoolExecutor(2) as pool:
        runs = {case: [pool.submit(measure, *case, tool) for tool in TOOLS] for case in cases}
        for case, futures in runs.items():
            found = np.array([future.result() for future in futures])
            time_ratio, score_ratio = found[2] / found[:2].min(axis=0)
            ratios.append(1 / time_ratio)
            cells = (f"{seconds:.1f} ({score:,.0f})" for seconds, score in found)
            row(*case, *cells, f"{ratios[-1]:.1f}x", f"{score_ratio - 1:+.1%}")
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x")


if __name__ == "__main__":
    main()
