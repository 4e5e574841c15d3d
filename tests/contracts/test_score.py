import numpy as np
import pytest

from topicframe import InputError, Score
from topicframe.contracts.score import pool


def test_errors_match_the_spread_over_fresh_test_sets():
    rng = np.random.default_rng(0)
    found = []
    for _ in range(1000):
        tokens = rng.integers(0, 200, 150)
        logs = -tokens * rng.normal(6, 0.5, 150)
        first = Score.of_likelihoods(logs, tokens)
        gap = first.compare(Score.of_likelihoods(logs - tokens * rng.normal(0.02, 0.03, 150), tokens))
        found.append((first.value, first.stderr, gap.difference, gap.stderr))
    values, errors, gaps, gap_errors = np.transpose(found)
    # The s.d. of 1,000 repeats is itself uncertain by 2.2%.
    assert errors.mean() == pytest.approx(values.std(), rel=0.08)
    assert gap_errors.mean() == pytest.approx(gaps.std(), rel=0.08)
    assert gap.better == "first"
    assert first.compare(first).better is None


def test_pooling_equals_scoring_together():
    logs, tokens, targets = np.array([-9.0, -4, -20, -7]), np.array([3, 2, 5, 2]), np.arange(4)
    parts = [Score.of_likelihoods(logs[p], tokens[p], targets=targets[p]) for p in (slice(2), slice(2, 4))]
    whole = Score.of_likelihoods(logs, tokens)
    assert (pool(parts).value, pool(parts).stderr) == (whole.value, whole.stderr)
    assert pool(parts, same_documents=True).per_document.tolist() == [-29, -11]


def test_a_plugin_needs_only_a_name_and_a_value():
    score = Score("mine", 0.5)
    assert (str(score), float(score), score.to_dict()["value"]) == ("mine 0.500", 0.5, 0.5)
    assert Score("mine", 0.9, 0.03).compare(Score("mine", 0.5, 0.04)).stderr == pytest.approx(0.05)
    with pytest.raises(InputError, match="differ in name"):
        score.compare(Score("other", 0.5))


def test_an_impossible_document_loses_without_warnings(recwarn):
    possible, impossible = (
        Score.of_likelihoods(np.array([-3.0, last]), np.array([1, 1])) for last in (-2, -np.inf)
    )
    assert impossible.value == np.inf
    assert impossible.compare(possible).better == "second"
    assert not recwarn.list
