import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import topicframe
from tests import toy_plugin
from topicframe.contracts.registry import registered


def fit(model="lda", **options):
    return topicframe.fit(toy_plugin.corpus(), model, topics=2, iterations=4, progress=False, **options)


CHOICES = {
    **{name: lambda v, name=name: fit(**{name: v}) for name in ("start", "method", "estimator", "model")},
    **{
        f"perplexity {name}": lambda v, name=name: fit().evaluate("perplexity", [["a", "b"]], **{name: v})
        for name in ("method", "level", "unknown")
    },
    **{
        f"select {name}": lambda v, name=name: topicframe.select(toy_plugin.corpus(), topics=2, **{name: v})
        for name in ("by", "level", "unknown", "method")
    },
    **{
        f"read {name}": lambda v, name=name: topicframe.read(["cats chase mice"], **{name: v})
        for name in ("format", "language", "tokeniser", "encoding")
    },
    "evaluator": lambda v: fit().evaluate(v),
    "measure": lambda v: fit().evaluate("coherence", measure=v),
    "table": lambda v: fit().table(v),
    "plot": lambda v: fit().plot(v),
    "transform": lambda v: fit().transform([["a"]], method=v),
    "update": lambda v: fit().update([["a"]], method=v),
    "split": lambda v: toy_plugin.corpus().split(by=v),
    "reference": lambda v: topicframe.crosscheck(toy_plugin.corpus(), topics=2, reference=v),
}


@pytest.mark.parametrize("name", CHOICES)
def test_a_choice_given_an_array_is_refused(name):
    for value in (np.ones((2, 7)), np.zeros(0), {"a": 1}):
        with pytest.raises(topicframe.InputError):
            CHOICES[name](value)


def test_overlapping_fits_leave_blas_as_they_found_it(monkeypatch):
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first_began, second_began, seen = threading.Event(), threading.Event(), set()
    first = threading.Thread(target=lambda: fit("toy", beta=0.1, threads=1))

    def step(_):
        if threading.current_thread() is first:
            first_began.set()
            second_began.wait()
        else:
            second_began.set()
            first.join()
            seen.update(counts())

    monkeypatch.setattr(toy_plugin.Hopper, "on_step", staticmethod(step))
    with registered(toy_plugin), threadpool_limits(2):
        first.start()
        first_began.wait()
        fit("toy", beta=0.1, threads=1)
        assert (seen, counts()) == ({1}, {2})
