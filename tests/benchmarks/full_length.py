"""How often crosscheck's stage of full-length documents convicts right samplers, and wrong ones."""

import argparse
from collections import Counter

import numpy as np

import topicframe
from tests.benchmarks.common import header, row
from tests.checks import faulty, outside
from topicframe.checks.calibration import at_full_length
from topicframe.results.create import configure
from topicframe.testing import small_corpus

RIGHT = [
    *((model, "gibbs", {}, {}) for model in ("lda", "dmm", "at")),
    *((model, "gibbs", {"prevalence": "x"}, {}) for model in ("lda", "dmm")),
    ("written", "at-once", {}, {}),
]
WRONG = [("lda", "plain", {}, {"fault": fault}) for fault in faulty.LONG_FAULTS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--right-only", action="store_true")
    asked = parser.parse_args()
    topicframe.register(faulty)
    topicframe.register(outside)
    header("Model", "Method", "Options", "Verdicts")
    for name, method, options, own in RIGHT + WRONG * (not asked.right_only):
        verdicts = Counter()
        for seed in range(asked.seeds):
            corpus = small_corpus(documents=100, length=(40, 100, 400)[seed % 3], words=500, seed=seed)
            corpus = corpus.labelled(metadata={"x": np.random.default_rng(seed).normal(size=100)})
            model = configure(name, method, topics=(3, 2, 5, 10)[seed % 4], **options)[0].adapted(corpus)
            verdicts[at_full_length(model, corpus, {"method": method, **own}, seed)[0]] += 1
        row(name, method, options | own, dict(verdicts))


if __name__ == "__main__":
    main()
