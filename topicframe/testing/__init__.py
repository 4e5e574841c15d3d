"""Checks that prove a plugin right. Each raises AssertionError, or Skipped where it cannot apply."""

from topicframe.checks.assertions import (
    Inconclusive,
    Skipped,
    check_calibration,
    check_enumeration,
    check_estimator,
    check_evaluator,
    check_evidence,
    check_nuts,
)
from topicframe.checks.comparison import compare
from topicframe.checks.contract import check_contract
from topicframe.checks.exact import ExactPosterior, exact_posterior
from topicframe.checks.problem import small_corpus, tiny_corpus, tiny_problem
from topicframe.checks.suite import Check, checks

__all__ = [
    "Check", "ExactPosterior", "Inconclusive", "Skipped", "check_calibration", "check_contract",
    "check_enumeration", "check_estimator", "check_evaluator", "check_evidence", "check_nuts", "checks",
    "compare", "exact_posterior", "small_corpus", "tiny_corpus", "tiny_problem",
]  # fmt: skip
