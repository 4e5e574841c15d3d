"""One LDA fit on two one-thread worker processes, beside one thread, and the bytes that a sweep moves."""

import argparse
import logging

import dask
import numpy as np
from distributed import Client, LocalCluster

import topicframe
from tests.benchmarks.common import corpora, header, row, timed

# Dask's own monitoring, which here would come out of the workers' two cores.
QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "5s",
}


class Traffic(logging.Handler):
    def emit(self, record):
        self.bytes = np.array(record.args)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="un-debates")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--sweeps", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    dask.config.set(QUIET)
    corpus, traffic = topicframe.read(corpora() / options.corpus / f"{options.corpus}.jsonl.gz"), Traffic()
    logging.getLogger("topicframe.running.cluster").addHandler(traffic)
    logging.getLogger("topicframe.running.cluster").setLevel(logging.DEBUG)

    def fit(sweeps, **more):
        # A random start, since the search would run on the client's threads.
        settings = {"topics": options.topics, "iterations": sweeps, "start": "random", "progress": False}
        return topicframe.fit(corpus, **settings, **more)

    def on_cluster():
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
        with cluster, Client(cluster) as client:
            fit(1, client=client)
            return timed(lambda: fit(options.sweeps, client=client))

    fit(1)  # loads the compiled kernels
    print(f"{corpus.summary()}; K = {options.topics}, {options.sweeps} sweeps\n")
    header(
        "One thread, s", "Two workers, s", "Ratio", "Same arrays", "MB a sweep between workers", "Client, MB"
    )
    for _ in range(options.repeats):
        alone, expected = timed(lambda: fit(options.sweeps, threads=1))
        spread, found = on_cluster()
        same = all(
            np.array_equal(getattr(found, n), getattr(expected, n)) for n in ("topic_word", "doc_topic")
        )
        passed, via_client = traffic.bytes / 1e6
        times = f"{alone:.1f}", f"{spread:.1f}", f"{alone / spread:.2f}x"
        row(*times, same, f"{passed / options.sweeps:.1f}", f"{via_client:.0f}")


if __name__ == "__main__":
    main()
