"""Real-valued parameters are compared, watched, labelled and shown like any other."""

import numpy as np
import pytest

import topicframe
from tests.checks import outside
from topicframe.contracts.registry import registered
from topicframe.testing import small_corpus

QUIET = {"threads": 1, "progress": False}


@pytest.fixture(autouse=True)
def plugin():
    with registered(outside):
        yield


def fitted(**options):
    return topicframe.fit(small_corpus(), "levels", **{"topics": 2, "iterations": 200, **QUIET, **options})


def test_diagnose_sees_a_parameter_run_away():
    def failed(fault):
        return {one.name for one in fitted(fault=fault, draws=50).diagnose().quantities if not one.passed}

    assert {"levels_mean", "levels_size"} & failed(None) == set()
    assert {"levels_mean", "levels_size"} <= failed("runs away")


@pytest.mark.parametrize("draws", [20, 200])
def test_a_parameters_table_has_labels_and_intervals_that_cover(draws):
    fit = fitted(topics=30, draws=draws, iterations=400)
    own, every = fit.table("levels"), fit.table("parameters")
    assert list(own) == ["side", "topic", "estimate", "lower", "upper"]
    assert every[["parameter", "cell", "topic"]].iloc[31].tolist() == ["levels", "right", 1]
    from scipy.stats import norm

    assert np.mean(norm.cdf(own.upper) - norm.cdf(own.lower)) == pytest.approx(0.95, abs=0.02)
