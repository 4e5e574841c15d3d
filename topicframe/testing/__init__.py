"""Checks that prove a plugin right. Each raises AssertionError, or Skipped where it cannot apply."""

from topicframe.crosschecks import compare
from topicframe.crosschecks.exact import ExactPosterior, exact_posterior
from topicframe.testing.corpora import small_corpus, tiny_corpus, tiny_problem
from topicframe.testing.posteriors import Inconclusive, Skipped, check_enumeration, check_nuts

__all__ = [
    "ExactPosterior", "Inconclusive", "Skipped", "check_enumeration", "check_nuts", "compare",
    "exact_posterior", "small_corpus", "tiny_corpus", "tiny_problem",
]  # fmt: skip
