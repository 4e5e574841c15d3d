"""The mixture's sampler beside topica's GSDMM: the whole fit on the short texts, one thread."""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np

import topicframe
from tests.benchmarks.common import header, load, row, timed
from topicframe import Job
from topicframe.plugin import PoolOptions, Workers
from topicframe_gibbs.mixture.sampler import MixtureSampler
from topicframe_models import DMM

PRIORS = {"alpha": 0.1, "beta": 0.1}


def ours(corpus, topics, sweeps, **options):
    fit = topicframe.fit(
        corpus, "dmm", topics=topics, iterations=sweeps, threads=1, progress=False, **PRIORS, **options
    )
    return fit.topic_word, fit.doc_topic


def topicas(corpus, topics, sweeps):
    import topica

    documents, model = topica.Corpus.from_documents(corpus.tokens()), topica.GSDMM(topics, **PRIORS)
    # Its trace of the log likelihood is cut to one point.
    return timed(lambda: model.fit(documents, iters=sweeps, progress_interval=sweeps))[0]


def compare(name, topics, sweeps):
    corpus = load(f"short-texts/{name}")
    ours(corpus, topics, 2)  # loads the compiled kernels
    alike, _ = timed(lambda: ours(corpus, topics, sweeps, warmup=0, draws=1))
    usual, _ = timed(lambda: ours(corpus, topics, sweeps))
    peer = topicas(corpus, topics, sweeps)
    row(name, f"{peer:.2f}", f"{alike:.2f}", f"{peer / alike:.0f}x", f"{usual:.2f}", f"{peer / usual:.0f}x")


def threads(name, topics):
    """The default fit on one thread and on two, and why a sweep is not shared out."""
    corpus = load(f"short-texts/{name}")
    fit = partial(topicframe.fit, corpus, "dmm", topics=topics, progress=False)
    one, two = (min(timed(partial(fit, threads=count))[0] for _ in range(2)) for count in (1, 2))
    model, found = DMM(topics=topics), fit().chains[0].checkpoints[0]
    priors = {name: replace(prior, value=found.priors[name]) for name, prior in model.priors(corpus).items()}
    rng = np.random.default_rng(0)
    with Workers(2) as workers:
        sampler = MixtureSampler(Job(model, corpus, PoolOptions(), priors, rng, workers, saved=found.arrays))
        sweep = min(timed(partial(sampler.step, rng))[0] for _ in range(5))
        before = sampler.checkpoint()["groups"]
        sampler.step(rng)
    moved = np.count_nonzero(sampler.checkpoint()["groups"] != before)
    row(name, f"{one:.2f}", f"{two:.2f}", f"{moved / len(corpus):.0%}", f"{1e6 * sweep / moved:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["Tweet", "T"])
    parser.add_argument("--topics", type=int, default=500)
    parser.add_argument("--sweeps", type=int, default=30)
    options = parser.parse_args()
    header(
        "Set",
        "topica, s",
        "Ours, last state only, s",
        "Speed-up",
        "Ours with warm-up and draws, s",
        "Speed-up",
    )
    for name in options.sets:
        compare(name, options.topics, options.sweeps)
    print()
    header("Set", "Default fit, one thread, s", "Two threads, s", "Move in a sweep", "µs between moves")
    for name in options.sets:
        threads(name, options.topics)


if __name__ == "__main__":
    main()
