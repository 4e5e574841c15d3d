"""What parts cost: a sweep of LDA with weights and boosts, beside one without."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

import topicframe
from tests.benchmarks.common import header, load, row, timed
from topicframe_models import LDA


class Labelled(topicframe.Part):
    """Each document may use one of the first ten topics, and all the others."""

    def weights(self, values):
        topics = np.arange(self.topics)
        return (topics >= 10) | (topics == np.arange(len(self.corpus))[:, None] % 10)


class Boosted(topicframe.Part):
    def boosts(self):
        return sparse.eye_array(self.topics, len(self.corpus.vocabulary)) * 5.5


def model_with(*parts):
    return dataclass(frozen=True, kw_only=True, eq=False)(
        type("Model", (LDA,), {"parts": lambda _: [*parts]})
    )


def nanoseconds(corpus, model, topics, sweeps=40):
    options = {
        "topics": topics,
        "alpha": 0.1,
        "beta": 0.01,
        "start": "random",
        "threads": 1,
        "progress": False,
    }
    seconds = [
        min(
            timed(lambda n=n: topicframe.fit(corpus, model, iterations=n, draws=1, **options))[0]
            for _ in range(3)
        )
        for n in (2, 2 + sweeps)
    ]
    return (seconds[1] - seconds[0]) * 1e9 / sweeps / len(corpus.words)


if __name__ == "__main__":
    header("K", "LDA, ns", "With weights", "With boosts", "With both")
    for topics in (20, 100):
        models = LDA, model_with(Labelled), model_with(Boosted), model_with(Labelled, Boosted)
        plain, *others = (nanoseconds(load("ap"), model, topics) for model in models)
        row(topics, f"{plain:.0f}", *(f"{other / plain:.2f}x" for other in others))
