"""The whole default fit of LDA beside 1,000 sweeps of tomotopy and of topica, each on one thread.

Every tool learns its priors where it can, and one evaluator scores its topics and α on a held-out tenth.
Times are the processor's, with two runs at once. Ours is the mean of two seeds, and includes the marks of
stability.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from statistics import geometric_mean

import numpy as np
from threadpoolctl import threadpool_limits

import topicframe
from tests.benchmarks.common import header, load, row, spent
from tests.benchmarks.lda import spelt
from tests.benchmarks.stability import matched, part
from topicframe import Corpus

SWEEPS = 1000
CASES = ["short-texts/T:100", "clinc150:50", "sentences:100", "ap:20", "ap:100", "20newsgroups:50"]
SHORT = 20  # tokens in the mean document


@cache
def halves(name):
    return [Corpus.from_tokens(half.tokens()) for half in load(name).split(0.1, seed=0)]


def in_our_order(topic_word, spellings):
    return np.asarray(topic_word)[:, np.argsort([int(word[1:]) for word in spellings])]


def ours(corpus, topics, seed=1):
    """Seconds, topics and α; then which topics are in use, and which are marked stable."""

    def work(corpus):
        fit = topicframe.fit(corpus, topics=topics, seed=seed, threads=1, progress=False)
        return fit.topic_word, fit.alpha, ~fit.unused, fit.stability.stable, fit.doc_topic

    work(corpus.take(slice(np.searchsorted(corpus.offsets, 40_000))))  # enough to load every kernel
    seconds, (*found, _) = spent(partial(work, corpus))
    return seconds, *found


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


TOOLS = {"topica": topica, "tomotopy": tomotopy, "ours": ours, "again": partial(ours, seed=2)}


def measure(name, topics, tool):
    """Seconds, perplexity, the topics, and whatever else the tool gives."""
    train, test = halves(name)
    with threadpool_limits(1):
        seconds, topic_word, alpha, *more = TOOLS[tool](train, topics)
    fit = topicframe.from_topics(topic_word, train.vocabulary, alpha=np.maximum(alpha, 1e-8))
    return seconds, fit.evaluate("perplexity", test, threads=1).value, topic_word, *more


def between_seeds(first, second):
    """The share of topics that come back under the other seed, and that share among the stable ones."""
    pairs = (first, second), (second, first)
    back = np.concatenate([matched(one[2], other[2])[1][one[3]] for one, other in pairs])
    return part(back), part(back[np.concatenate([one[4][one[3]] for one, _ in pairs])])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=CASES, metavar="CORPUS:K")
    cases = [(name, int(topics)) for name, topics in (case.split(":") for case in parser.parse_args().cases)]
    is_short, ratios = {name: halves(name)[0].lengths.mean() < SHORT for name, _ in cases}, {}
    print("Processor seconds (perplexity)\n")
    header(
        "Corpus", "K", "topica", "tomotopy", "topicframe", "Quicker peer / ours",
        "Perplexity against the better peer", "Come back", "Stable that come back",
    )  # fmt: skip
    with ProcessPoolExecutor(2) as pool:
        # The slowest first, so that both processes end together. tomotopy is no contender on short texts.
        runs = {
            (case, tool): pool.submit(measure, *case, tool)
            for case in reversed(cases)
            for tool in TOOLS
            if tool != "tomotopy" or not is_short[case[0]]
        }
        for case in cases:
            found = {tool: runs[case, tool].result() for tool in TOOLS if (case, tool) in runs}
            seeds = found.pop("ours"), found.pop("again")
            seconds, score = np.mean([run[:2] for run in seeds], axis=0)
            quickest, best = np.min([run[:2] for run in found.values()], axis=0)
            ratios.setdefault("Short" if is_short[case[0]] else "Long", []).append(quickest / seconds)
            peers = (
                f"{found[t][0]:.1f} ({found[t][1]:,.0f})" if t in found else "-"
                for t in ("topica", "tomotopy")
            )
            against = f"{quickest / seconds:.1f}x", f"{score / best - 1:+.1%}"
            row(*case, *peers, f"{seconds:.1f} ({score:,.0f})", *against, *between_seeds(*seeds))
    for kind, found in ratios.items():
        print(f"\n{kind} texts: geometric mean {geometric_mean(found):.1f}x, least {min(found):.1f}x")


if __name__ == "__main__":
    main()
