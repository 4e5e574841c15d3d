"""What learning the priors adds to a fit on one thread.

Other priors give other counts, and so sweeps of another cost. The time spent in learning is therefore
measured within one run, and not as the difference between two.
"""

import argparse
from unittest.mock import patch

import topicframe
from tests.benchmarks.common import header, load, row, timed
from topicframe.running.chain import Runner

CASES = {"lda": ("ap", 100), "at": ("nips-bow", 100), "dmm": ("short-texts/T", 500)}


def measure(model, sweeps):
    name, topics = CASES[model]
    corpus, learn, spent = load(name), Runner._learn_priors, []
    options = {"topics": topics, "threads": 1, "progress": False}
    options |= {"start": "random"} if model == "lda" else {}
    topicframe.fit(corpus.take(slice(50)), model, iterations=40, **options)  # loads the compiled kernels
    with patch.object(Runner, "_learn_priors", lambda *given: spent.append(timed(lambda: learn(*given))[0])):
        whole, _ = timed(lambda: topicframe.fit(corpus, model, iterations=sweeps, **options))
    row(
        model,
        name,
        topics,
        len(spent),
        f"{whole:.2f}",
        f"{sum(spent):.3f}",
        f"{sum(spent) / (whole - sum(spent)):.1%}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--sweeps", type=int, default=120)
    options = parser.parse_args()
    header("Model", "Corpus", "Topics", "Updates", "Fit, s", "Learning, s", "Added")
    for model in options.models:
        measure(model, options.sweeps)


if __name__ == "__main__":
    main()
