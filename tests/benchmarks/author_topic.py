"""The author-topic sampler beside topica's and beside our LDA: the whole fit on nips-bow, one thread."""

import argparse

import numpy as np

import topicframe
from tests.benchmarks.common import header, load, row, timed
from topicframe.compute.ragged import decode

BETA = 0.01


def ours(corpus, model, topics, alpha, sweeps):
    options = {"topics": topics, "alpha": alpha, "beta": BETA, "threads": 1, "progress": False}
    options["start"] = "random"

    def work(sweeps):
        fit = topicframe.fit(corpus, model, iterations=sweeps, **options)
        return fit.topic_word, fit.doc_topic, fit.author_topic

    work(1)  # loads the compiled kernels
    return timed(lambda: work(sweeps))[0]


def topicas(corpus, topics, alpha, sweeps):
    import topica

    documents = topica.Corpus.from_documents(corpus.tokens())
    authors = decode(corpus.author_ids, corpus.author_offsets, corpus.author_names)
    model = topica.AuthorTopic(topics, alpha=alpha, beta=BETA)
    return timed(lambda: model.fit(documents, authors, iters=sweeps, progress=False))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--sweeps", type=int, default=40)
    parser.add_argument("--repeats", type=int, default=3, help="of our fits; the median counts")
    parser.add_argument("--peer-sweeps", type=int, default=1, help="topica's; 0 leaves it out")
    options = parser.parse_args()
    corpus, topics, alpha = load("nips-bow"), options.topics, min(0.1, 5 / options.topics)

    header("Sampler", "Sweeps", "Seconds", "ns per token and sweep", "Time / our author-topic's")

    def report(name, sweeps, seconds):
        row(
            name,
            sweeps,
            f"{seconds:.2f}",
            f"{seconds / sweeps / len(corpus.words) * 1e9:.0f}",
            f"{seconds / sweeps / own:.2f}",
        )

    # In turns, so that a busy spell of the machine falls on both.
    turns = [
        [ours(corpus, model, topics, alpha, options.sweeps) for model in ("at", "lda")]
        for _ in range(options.repeats)
    ]
    authors, lda = np.median(turns, axis=0)
    own = authors / options.sweeps
    report("topicframe author-topic", options.sweeps, authors)
    report("topicframe LDA", options.sweeps, lda)
    if sweeps := options.peer_sweeps:
        # A run of no sweeps is its set-up, which is left out.
        seconds = topicas(corpus, topics, alpha, sweeps) - topicas(corpus, topics, alpha, 0)
        report("topica author-topic", sweeps, seconds)


if __name__ == "__main__":
    main()
