"""One LDA fit on two one-thread worker processes, beside one thread, and the bytes that a sweep moves."""

import argparse
import logging

import numpy as np
from distributed import Client, LocalCluster

import topicframe
from tests.benchmarks.common import corpora, header, row, timed


class Traffic(logging.Handler):
    def emit(self, record):
        self.bytes = np.array(record.args)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="un-debates")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--sweeps", type=int, default=200)
    options = parser.parse_args()
    corpus, traffic = topicframe.read(corpora() / options.corpus / f"{options.corpus}.jsonl.gz"), Traffic()
    logging.getLogger("topicframe.cluster").addHandler(traffic)
    logging.getLogger("topicframe.cluster").setLevel(logging.DEBUG)

    def fit(sweeps, **more):
        return topicframe.fit(corpus, topics=options.topics, iterations=sweeps, progress=False, **more)

    fit(1)  # loads the compiled kernels
    alone, expected = timed(lambda: fit(options.sweeps, threads=1))
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        moved = []
        for sweeps in (1, 2):
            fit(sweeps, client=client, draws=1, warmup=0)
            moved.append(traffic.bytes)
        spread, found = timed(lambda: fit(options.sweeps, client=client))
    print(f"{corpus.summary()}; K = {options.topics}, {options.sweeps} sweeps\n")
    header(
        "One thread, s", "Two workers, s", "Ratio", "Same arrays", "MB a sweep between workers",
        "MB a sweep via the client", "MB via the client in all",
    )  # fmt: skip
    same = np.array_equal(found.topic_word, expected.topic_word) and np.array_equal(
        found.doc_topic, expected.doc_topic
    )
    each = [f"{size / 1e6:.1f}" for size in moved[1] - moved[0]]
    row(
        f"{alone:.1f}",
        f"{spread:.1f}",
        f"{alone / spread:.2f}x",
        same,
        *each,
        f"{traffic.bytes[1] / 1e6:.0f}",
    )


if __name__ == "__main__":
    main()
