"""The time of a table of effects as a factor's levels grow, once the shares are known.

python -m tests.benchmarks.effects_levels [DOCUMENTS]
"""

import sys
import time
import warnings

import numpy as np

from tests.benchmarks.common import header, row
from topicframe import Corpus
from topicframe.analysis.effects import Comparison
from topicframe.analysis.shrinkage import Shares

LEVELS, TOPICS = (50, 200, 800), 20
QUESTIONS = {
    "Of the factor": {"of": "C(level)"},
    "Given a spline": {"of": "C(level)", "given": "bs(age)"},
    "In 100 clusters": {"of": "C(level)", "cluster": "town"},
    "Of a treatment, by the factor": {"of": "treated", "by": "C(level)"},
}


def seconds(documents, levels, options):
    rng = np.random.default_rng(0)
    columns = {
        name: rng.integers(top, size=documents)
        for name, top in [("level", levels), ("town", 100), ("treated", 2), ("age", 80)]
    }
    corpus = Corpus.from_tokens(
        [["a"]] * documents, metadata={name: own.tolist() for name, own in columns.items()}
    )
    shares, start = Shares(rng.dirichlet(np.full(TOPICS, 0.2), documents)), time.perf_counter()
    comparison = Comparison(corpus, **options)
    comparison.joint_p(shares, comparison.effects(shares).p)
    return f"{time.perf_counter() - start:.2f} s"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header("Effect", *(f"{levels} levels" for levels in LEVELS))
    for name, options in QUESTIONS.items():
        row(
            name,
            *(seconds(int(sys.argv[1]) if sys.argv[1:] else 20_000, levels, options) for levels in LEVELS),
        )
