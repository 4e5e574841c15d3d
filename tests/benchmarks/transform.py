"""`transform` beside tomotopy's `infer`, both at their defaults, with the same topics and one thread.

The error is the mean total variation distance from the average of eight more of our seeds.
"""

import argparse

import numpy as np
import tomotopy

import topicframe
from tests.benchmarks.common import header, load, row, timed

SWEEPS = 30  # of training, which only has to give plausible topics


def compare(name, topics):
    train, test = load(name).split(0.1, seed=0)
    peer = tomotopy.LDAModel(k=topics, alpha=min(0.1, 5 / topics), eta=0.01, seed=1)
    peer.optim_interval = 0
    for tokens in train.tokens():
        peer.add_doc(tokens)
    peer.train(SWEEPS, workers=1)
    topic_word = [peer.get_topic_word_dist(topic) for topic in range(topics)]
    fit = topicframe.from_topics(topic_word, list(peer.used_vocabs), peer.alpha)
    test = test.reindex(fit.vocabulary)
    test = test.take(test.lengths > 0)

    reference = np.mean([fit.transform(test, seed=seed) for seed in range(1, 9)], axis=0)
    documents = [peer.make_doc(tokens) for tokens in test.tokens()]
    theirs, their_rows = timed(lambda: peer.infer(documents, workers=1)[0])
    ours, our_rows = timed(lambda: fit.transform(test, threads=1))
    errors = [f"{np.abs(rows - reference).sum(axis=1).mean() / 2:.3f}" for rows in (their_rows, our_rows)]
    row(name, topics, f"{len(test):,}", f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}x", *errors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["ap", "short-texts/T"])
    parser.add_argument("--topics", type=int, nargs="+", default=[20, 100])
    options = parser.parse_args()
    header("Corpus", "Topics", "Documents", "tomotopy, s", "Ours, s", "Speed-up", "Their error", "Our error")
    for name in options.corpora:
        for topics in options.topics:
            compare(name, topics)


if __name__ == "__main__":
    main()
