"""Variational inference beside scikit-learn and gensim.

Every tool's topics get one score: perplexity by completion on a held-out tenth, with alpha = 0.1. A peer
makes `--passes` passes with its own defaults. We make the fewest that score as well, and then a default run.
Peers have not converged by then, and more passes cost them more than us. They are slow, so
a race on a sample picks the faster one for each row, unless `--peer` names one.
"""

import argparse
import logging
from functools import partial
from itertools import pairwise, product

from threadpoolctl import threadpool_limits

import topicframe
from tests.benchmarks.common import header, load, row, timed

RACE_DOCUMENTS = 500  # at most, and no more than one in 16


def bags(corpus):
    matrix = corpus.to_matrix()
    cells = list(zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True))
    return [cells[start:end] for start, end in pairwise(matrix.indptr)]


def scikit_learn(corpus, topics, method, passes, threads):
    from sklearn.decomposition import LatentDirichletAllocation

    learning = "batch" if method == "cavi" else "online"
    model = LatentDirichletAllocation(
        topics, learning_method=learning, max_iter=passes, n_jobs=threads, random_state=0
    )
    seconds, _ = timed(partial(model.fit, corpus.to_matrix()))
    return seconds, model.components_


def gensim(corpus, topics, method, passes, threads):
    from gensim.models import LdaModel, LdaMulticore

    if threads == 1:
        train = partial(LdaModel, update_every=int(method == "svi"))
    else:
        train = partial(LdaMulticore, batch=method == "cavi", workers=threads)
    words = dict(enumerate(corpus.vocabulary))
    seconds, model = timed(
        partial(train, bags(corpus), topics, words, passes=passes, eval_every=None, random_state=0)
    )
    return seconds, model.get_topics()


def gensim_author_topic(corpus, topics, passes):
    from gensim.models import AuthorTopicModel

    words, bylines = dict(enumerate(corpus.vocabulary)), dict(enumerate(corpus.authors))
    train = partial(AuthorTopicModel, bags(corpus), topics, words, doc2author=bylines)
    seconds, model = timed(partial(train, passes=passes, eval_every=0, random_state=0))
    return seconds, model.get_topics()


PEERS = {"scikit-learn": scikit_learn, "gensim": gensim}


def faster_peer(train, topics, method, threads):
    sample = train.take(slice(None, None, max(16, len(train) // RACE_DOCUMENTS)))
    sample = topicframe.Corpus.from_tokens(sample.tokens())
    return min(PEERS, key=lambda name: PEERS[name](sample, topics, method, 2, threads)[0])


def compare(name, model, peer, outcome, **options):
    train, test = load(name).split(0.1, seed=0)
    fit = partial(topicframe.fit, model=model, progress=False, **options)

    def score(topic_word):
        return topicframe.from_topics(topic_word, train.vocabulary).evaluate("perplexity", test).value

    def ours(passes):
        seconds, result = timed(partial(fit, train, iterations=passes))
        return seconds, result.iterations, score(result.topic_word)

    fit(train.take(slice(20)), topics=2, iterations=2)  # loads the kernels
    peer_seconds, target = outcome[0], score(outcome[1])
    for passes in (1, 2, 4, 8, 16, 32):
        seconds, done, reached = ours(passes)
        if reached <= target:
            break
    row(
        name, model, options["method"], options["topics"], options["threads"],
        peer, f"{peer_seconds:.1f}", f"{target:,.0f}", done, f"{seconds:.2f}", f"{reached:,.0f}",
        f"{peer_seconds / seconds:.1f}x" if reached <= target else "not reached",
        "{:.2f} s, {} passes, {:,.0f}".format(*ours(None)),
    )  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["20newsgroups", "nips-bow"])
    parser.add_argument("--models", nargs="+", default=["lda", "at"], choices=["lda", "at"])
    parser.add_argument("--methods", nargs="+", default=["cavi", "svi"], choices=["cavi", "svi"])
    parser.add_argument("--topics", nargs="+", type=int, default=[20, 100])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--peer", choices=list(PEERS))
    parser.add_argument("--passes", type=int, help="of a peer; by default 3, or 4 on a small corpus")
    given = parser.parse_args()
    logging.getLogger("gensim").setLevel(logging.ERROR)
    header(
        "Corpus", "Model", "Method", "K", "Threads", "Peer", "Peer s", "Peer perplexity",
        "Our passes", "Our s", "Our perplexity", "Speed-up", "Our default run",
    )  # fmt: skip
    for name, topics in product(given.corpora, given.topics):
        train, _ = load(name).split(0.1, seed=0)
        passes = given.passes or (3 if len(train) > 10_000 else 4)
        for method in given.methods if "lda" in given.models else ():
            runs = {}
            for threads in sorted(given.threads):
                with threadpool_limits(1):
                    peer = given.peer or faster_peer(train, topics, method, threads)
                    runs[f"{peer} x{threads}"] = PEERS[peer](train, topics, method, passes, threads)
                best = min(runs.items(), key=lambda run: run[1][0])  # more processes can slow a peer down
                compare(name, "lda", *best, method=method, topics=topics, threads=threads)
        if "at" in given.models and train.authors:
            with threadpool_limits(1):  # gensim has no parallel author-topic model
                outcome = gensim_author_topic(train, topics, passes)
            for threads in given.threads:
                compare(name, "at", "gensim x1", outcome, method="cavi", topics=topics, threads=threads)


if __name__ == "__main__":
    main()
