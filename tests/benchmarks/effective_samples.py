"""Effective samples per second: collapsed Gibbs against NUTS, on one thread under the same fixed priors.

The quantity is p(word | document) in real posterior draws, which ignores labels. A time is the whole fit,
with warm-up and building the model but without imports. Both keep every step after warm-up.
"""

import argparse
from functools import partial

import numpy as np

import topicframe
from tests.benchmarks.common import header, row, timed
from topicframe.base.quiet import quiet_import

SIZES = {"tiny": (3, 20, 40, 12), "small": (6, 100, 100, 100)}  # topics, documents, length, words
RUN = {"iterations": 800, "warmup": 300, "draws": 500}
PROBES = 10  # documents, and words of each


def effective_samples(fit):
    with quiet_import():
        import arviz
    words = np.argsort(-fit.corpus.word_counts)[:PROBES]
    draws = fit.to_arviz(words=words, documents=PROBES).posterior
    cells = draws["doc_topic"].values @ draws["topic_word"].values
    return np.array(
        [float(arviz.ess(cell)) for cell in np.moveaxis(cells.reshape(*cells.shape[:2], -1), 2, 0)]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["lda", "dmm", "at"], choices=["lda", "dmm", "at"])
    parser.add_argument("--sizes", nargs="+", default=list(SIZES), choices=SIZES)
    arguments = parser.parse_args()
    header("Model", "Tokens", "Method", "Seconds", "Median ESS", "Least ESS", "Median ESS/s", "Least ESS/s")
    for name in arguments.models:
        for size in arguments.sizes:
            topics, *shape = SIZES[size]
            model = topicframe.plugins().find("model", name)(topics=topics, alpha=0.5, beta=0.5)
            corpus, _ = model.simulate(*shape, seed=0)
            for method in ("gibbs", "nuts"):
                shared = {"method": method, "threads": 1, "progress": False}
                shared |= {"start": "random"} if (name, method) == ("lda", "gibbs") else {}
                topicframe.fit(corpus, model, iterations=2, **shared)
                seconds, fit = timed(partial(topicframe.fit, corpus, model, **RUN, **shared))
                ess = effective_samples(fit)
                figures = np.median(ess), ess.min(), np.median(ess) / seconds, ess.min() / seconds
                row(name, f"{len(corpus.words):,}", method, f"{seconds:.2f}", *(f"{x:,.0f}" for x in figures))


if __name__ == "__main__":
    main()
