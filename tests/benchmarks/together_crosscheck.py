"""`crosscheck` of `correlated=` with `outcome=` against NUTS, as they are and with a fault in each."""

from unittest.mock import patch

import numpy as np

import topicframe
from tests.benchmarks.common import header, row
from topicframe.checks.comparison import compare
from topicframe.checks.problem import fit_as_it_is
from topicframe_models.parts.correlated import Correlated
from topicframe_models.parts.outcome import NOISE, Outcome

RUN = {"chains": 4, "iterations": 3100, "warmup": 100, "draws": 750, "threads": 1, "progress": False}
NUTS = {"reference": "nuts", "reference_options": {"draws": 600, "warmup": 100, "target_accept": 0.8}}


def half_the_tables_counted(self, tally, values, rng, draw=Correlated.draw):
    return draw(self, tally._replace(seen=tally.seen / 2), values, rng)


def variance_for_deviation(self, tally, values, rng, draw=Outcome.draw):
    drawn = draw(self, tally, values, rng)
    return drawn | {NOISE: drawn[NOISE] ** 2}


if __name__ == "__main__":
    rng, themes = np.random.default_rng(0), [[0.45, 0.45, 0.05, 0.05], [0.05, 0.05, 0.45, 0.45]]
    tokens = [list(rng.choice(list("abcd"), 4, p=theme)) for theme in themes * 4]
    corpus = topicframe.Corpus.from_tokens(tokens, metadata={"y": [1.0, 1, 2, None, -2, -2, 1, -1]})
    header("Fault", "Verdict", "Reason")
    right = topicframe.crosscheck(corpus, "lda", topics=2, correlated=True, outcome="y", **NUTS, **RUN)
    row("none", right.verdict, right.reason)
    for part, fault in ((Correlated, half_the_tables_counted), (Outcome, variance_for_deviation)):
        with patch.object(part, "draw", fault):
            faulty = compare(fit_as_it_is(right.fit.corpus, right.fit.model, **RUN), right.source)
        row(fault.__name__, faulty.verdict, faulty.reason)
