"""The example plugin's parts that are written in PyMC, beside plain LDA and tomotopy's nearest models.

`--trials N` instead gives how often the 95% intervals hold the truth, over N simulated corpora.
"""

import argparse
import warnings

import numpy as np

import topicframe
from tests.benchmarks.common import header, row, timed
from topicframe.matching import match_topics
from topicframe.state import dirichlet
from topicframe_models import LDA

YEARS, TOPICS, WORDS, LENGTH = 40, 10, 3000, 60


def simulated(documents, seed):
    """Shares that wander over the years, and a rating that follows them."""
    rng = np.random.default_rng(seed)
    alpha = 0.2 * np.exp(rng.normal(0, 0.2, (YEARS, TOPICS)).cumsum(axis=0))
    topics, worth = rng.dirichlet([0.03] * WORDS, TOPICS), rng.normal(3, 1, TOPICS)
    years = np.arange(documents) * YEARS // documents
    shares = dirichlet(rng, alpha[years])
    corpus = LDA(topics=TOPICS).simulate(length=LENGTH, seed=seed, topic_word=topics, doc_topic=shares)[0]
    columns = {"year": years, "stars": shares @ worth + rng.normal(0, 0.3, documents)}
    return corpus.labelled(metadata=columns), topics, alpha / alpha.sum(axis=1, keepdims=True), worth


def ours(corpus, model, sweeps):
    return topicframe.fit(corpus, model, topics=TOPICS, iterations=sweeps, threads=1, progress=False)


def tomotopy_seconds(corpus, model, sweeps):
    import tomotopy

    if model == "rated":
        peer, extras = tomotopy.SLDAModel(k=TOPICS, vars="l"), [{"y": [y]} for y in corpus.metadata["stars"]]
    elif model == "lda":
        peer, extras = tomotopy.LDAModel(k=TOPICS), [{}] * len(corpus)
    else:
        peer, extras = (
            tomotopy.DMRModel(k=TOPICS),
            [{"metadata": str(year)} for year in corpus.metadata["year"]],
        )
    for tokens, extra in zip(corpus.tokens(), extras, strict=True):
        peer.add_doc(tokens, **extra)
    return type(peer).__name__, timed(lambda: peer.train(sweeps, workers=1))[0]


def timings(documents, sweeps):
    corpus, plain = simulated(documents, 0)[0], None
    header("Model", "Seconds", "Over LDA's", "tomotopy's nearest", "Its seconds", "Ours is quicker by")
    for model in ("lda", "walk", "rated", "tot"):
        ours(simulated(200, 0)[0], model, 4)  # loads the kernels and PyMC
        seconds = timed(lambda model=model: ours(corpus, model, sweeps))[0]
        plain, (peer, theirs) = plain or seconds, tomotopy_seconds(corpus, model, sweeps)
        row(
            f"`{model}`",
            f"{seconds:.1f}",
            f"{seconds / plain:.1f}x",
            peer,
            f"{theirs:.1f}",
            f"{theirs / seconds:.1f}x",
        )


def coverage(documents, trials):
    held = {"walk": [], "rated": []}
    for seed in range(trials):
        corpus, topics, yearly, worth = simulated(documents, seed)
        for model, truth in (("walk", yearly), ("rated", worth)):
            fit = topicframe.fit(corpus, model, topics=TOPICS, draws=60, threads=1, progress=False)
            name, order = (
                "log_weights" if model == "walk" else "topic_rating",
                match_topics(topics, fit.topic_word)[0],
            )
            draws = np.array([state.means()[name][..., order] for state in fit.states])
            draws = np.exp(draws) / np.exp(draws).sum(axis=2, keepdims=True) if model == "walk" else draws
            held[model].append(np.abs(draws.mean(axis=0) - truth) < 1.96 * draws.std(axis=0))
    header("Model", "Intervals", "That hold the truth")
    for model, found in held.items():
        row(f"`{model}`", f"{np.size(found):,}", f"{np.mean(found):.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in (("--documents", 8000), ("--sweeps", 500), ("--trials", 0)):
        parser.add_argument(flag, type=int, default=default)
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    if asked.trials:
        coverage(asked.documents, asked.trials)
    else:
        timings(asked.documents, asked.sweeps)
