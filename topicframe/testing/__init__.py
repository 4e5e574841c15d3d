"""Checks that prove a plugin right. Each raises AssertionError, or Skipped where it cannot apply."""

from topicframe.checks.comparison import compare
from topicframe.checks.exact import ExactPosterior, exact_posterior
from topicframe.testing.calibration import check_calibration
from topicframe.testing.contract import check_contract
from topicframe.testing.corpora import small_corpus, tiny_corpus, tiny_problem
from topicframe.testing.posteriors import Inconclusive, Skipped, check_enumeration, check_nuts
from topicframe.testing.records import check_estimator, check_evaluator, check_evidence
from topicframe.testing.suite import Check, checks

__all__ = [
    "Check", "ExactPosterior", "Inconclusive", "Skipped", "check_calibration", "check_contract",
    "check_enumeration", "check_estimator", "check_evaluator", "check_evidence", "check_nuts", "checks",
    "compare", "exact_posterior", "small_corpus", "tiny_corpus", "tiny_problem",
]  # fmt: skip
