"""How long crosscheck takes with its defaults, and how often the built-in samplers pass."""

import argparse

import topicframe
from tests.benchmarks.common import header, load, row, timed
from topicframe.testing import compare, exact_posterior, tiny_problem


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["lda", "dmm", "at"])
    parser.add_argument("--seeds", type=int, help="Instead, compare with enumeration on this many seeds.")
    asked = parser.parse_args()
    if asked.seeds:
        header("Model", "Seeds", "Passed")
        run = {"chains": 4, "draws": 700, "warmup": 50, "iterations": 1450, "threads": 1, "progress": False}
        for name in asked.models:
            model, corpus = tiny_problem(topicframe.plugins().find("model", name)(topics=2))
            exact = exact_posterior(model, corpus)
            fits = (topicframe.fit(corpus, model, seed=seed, **run) for seed in range(asked.seeds))
            row(name, asked.seeds, sum(compare(fit, exact).passed for fit in fits))
        return
    corpus = load("nips-bow")
    header("Model", "Seconds", "Verdict", "Reason")
    for name in asked.models:
        seconds, result = timed(
            lambda name=name: topicframe.crosscheck(corpus, name, topics=3, progress=False)
        )
        row(name, f"{seconds:.0f}", f"{result.verdict} against {result.names[1]}", result.reason)


if __name__ == "__main__":
    main()
