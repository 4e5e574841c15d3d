"""Peak memory of one process that reads the un-debates file, fits LDA and reads both tables."""

import argparse
import resource
import sys

import topicframe
from tests.benchmarks.common import corpora, header, row, timed


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lda", choices=["lda", "at"])
    parser.add_argument("--topics", type=int, default=500)
    # Enough to learn the priors and keep all 20 draws. Early draws are the least sparse, so the largest.
    parser.add_argument("--sweeps", type=int, default=40)
    options = parser.parse_args()

    def stage(name, work):
        seconds, result = timed(work)
        row(name, f"{seconds:.1f}", f"{peak_megabytes():.0f}")
        return result

    header("Stage", "Seconds", "Peak resident memory so far (MB)")
    path = corpora() / "un-debates" / "un-debates.jsonl.gz"
    corpus = stage("read", lambda: topicframe.read(path, text="text", authors="authors"))
    settings = {"topics": options.topics, "iterations": options.sweeps, "progress": False}
    settings |= {"start": "random"} if options.model == "lda" else {}
    fit = stage(f"fit {corpus.summary()}", lambda: topicframe.fit(corpus, options.model, **settings))
    stage("topic_word and doc_topic", lambda: (fit.topic_word, fit.doc_topic))


if __name__ == "__main__":
    main()
