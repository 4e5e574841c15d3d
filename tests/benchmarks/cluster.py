"""One LDA fit on two one-thread worker processes, beside one thread, and the bytes that a sweep moves."""

import argparse
import logging
from functools import partial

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
    parser.add_argument("--sweeps", type=int, default=50)
    parser.add_argument("--prevalence", default="year")
    options = parser.parse_args()
    corpus, traffic = topicframe.read(corpora() / options.corpus / f"{options.corpus}.jsonl.gz"), Traffic()
    logging.getLogger("topicframe.running.cluster").addHandler(traffic)
    logging.getLogger("topicframe.running.cluster").setLevel(logging.DEBUG)

    def fit(sweeps, **more):
        # A random start, since the search would run on the client's threads.
        settings = {"topics": options.topics, "iterations": sweeps, "start": "random", "progress": False}
        return topicframe.fit(corpus, **settings, **more)

    def on_cluster(formula):
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
        with cluster, Client(cluster) as client:
            fit(1, client=client, prevalence=formula)
            return timed(lambda: fit(options.sweeps, client=client, prevalence=formula))

    print(f"{corpus.summary()}; K = {options.topics}, {options.sweeps} sweeps\n")
    header(
        "Formula",
        "One thread, s",
        "Two workers, s",
        "Ratio",
        "Same arrays",
        "MB a sweep between workers",
        "Client, MB",
    )
    for formula in (None, options.prevalence):
        fit(1, prevalence=formula)  # loads the compiled kernels
        alone, expected = timed(partial(fit, options.sweeps, threads=1, prevalence=formula))
        spread, found = on_cluster(formula)
        same = all(
            np.array_equal(getattr(found, n), getattr(expected, n)) for n in ("topic_word", "doc_topic")
        )
        passed, via_client = traffic.bytes / 1e6
        times = f"{alone:.1f}", f"{spread:.1f}", f"{alone / spread:.2f}x"
        row(formula, *times, same, f"{passed / options.sweeps:.1f}", f"{via_client:.0f}")


if __name__ == "__main__":
    main()
