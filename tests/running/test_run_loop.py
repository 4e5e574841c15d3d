import signal
import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

import topicframe
from tests import toy_plugin
from tests.toy_plugin import Hopper, assert_same_fit
from topicframe import InputError
from topicframe.compute.workers import Workers
from topicframe.contracts.registry import registered
from topicframe.results.record import setup_of

pytestmark = pytest.mark.filterwarnings("ignore:The run in .* was interrupted")


@pytest.fixture(autouse=True)
def toy():
    with registered(toy_plugin):
        yield


def fit(**options):
    defaults = {"topics": 3, "iterations": 40, "draws": 4, "estimator": "nudge", "progress": False}
    return topicframe.fit(toy_plugin.corpus(), "toy", **defaults | options)


def on_each_step(monkeypatch, action):
    monkeypatch.setattr(Hopper, "on_step", staticmethod(action))


def test_draws_are_even_after_warmup_and_priors_freeze():
    result = fit()
    assert [state.iteration for state in result.states] == [25, 30, 35, 40]
    path, steps = result.trace["beta_sum"], result.trace["iteration"]
    assert len(set(path[steps >= 20])) == 1
    assert len(set(path[steps < 20])) > 3


def test_a_fixed_prior_stays_fixed():
    assert fit(beta=0.1).beta.tolist() == [0.1] * 7


@pytest.mark.parametrize(("lead", "shown"), [(0.5, 0), (10, 1)])
def test_of_two_chains_the_second_is_shown_alone_if_it_is_clearly_better(lead, shown):
    first, second = (both := fit(chains=2)).chains
    spread = np.std([row["log_joint"] for row in setup_of(both).schedule.after_warmup(first)])
    trace = [row | {"log_joint": row["log_joint"] + lead * spread} for row in first.trace]
    result = topicframe.Fit(
        setup_of(both), [replace(first, shown=False), replace(second, shown=False, trace=trace)]
    )
    states = result.chains[shown].states
    np.testing.assert_allclose(result.topic_word, np.mean([s.means()["topic_word"] for s in states], axis=0))


def test_threads_never_change_the_result():
    assert_same_fit(fit(chains=3, threads=1), fit(chains=3, threads=4))


@given(
    lengths=st.lists(st.integers(1, 40), min_size=2, max_size=3),
    beta=st.sampled_from(["symmetric", 0.3]),
    method=st.sampled_from(["hop", "forget"]),
    draws=st.integers(1, 8),
)
def test_resuming_equals_one_longer_run(lengths, beta, method, draws):
    options = {"beta": beta, "method": method, "draws": draws, "chains": 2}
    result = fit(iterations=lengths[0], **options)
    for more in lengths[1:]:
        result = result.resume(more, progress=False)
    assert_same_fit(result, fit(iterations=sum(lengths), **options), resumed=True)


def test_resuming_leaves_the_fit_alone_and_never_repeats_its_warmup(monkeypatch):
    first, steps = fit(), []
    on_each_step(monkeypatch, lambda kernel: steps.append(kernel.steps))
    first.resume(40, progress=False)
    assert steps == list(range(21, 81))
    assert_same_fit(first, fit())


@pytest.mark.parametrize("stop", [1, 7, 20, 27, 30])
@pytest.mark.parametrize("chains", [1, 2])
def test_ctrl_c_keeps_the_work_done(monkeypatch, stop, chains, tmp_path):
    with monkeypatch.context() as patch:
        on_each_step(patch, lambda kernel: kernel.steps == stop and signal.raise_signal(signal.SIGINT))
        with pytest.warns(UserWarning, match="Interrupted"):
            partial = fit(chains=chains, threads=1)
    assert partial.interrupted
    assert partial.iterations == stop
    np.testing.assert_allclose(partial.topic_word.sum(axis=1), 1)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    partial.save(tmp_path / "run.nc")
    assert_same_fit(topicframe.load(tmp_path / "run.nc").resume(progress=False), fit(chains=chains))


def test_a_checkpoint_survives_a_crash(monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        on_each_step(patch, lambda kernel: 1 / (kernel.steps - 8))
        with pytest.raises(ZeroDivisionError):
            fit(iterations=10, checkpoint=tmp_path / "run.nc", checkpoint_every=0)
    kept = topicframe.load(tmp_path / "run.nc")
    assert kept.iterations == 7
    kept.resume(progress=False, checkpoint=tmp_path / "run.nc")
    assert_same_fit(topicframe.load(tmp_path / "run.nc"), fit(iterations=10))


def test_an_error_in_one_chain_stops_the_others(monkeypatch):
    def fail_off_the_main_thread(_):
        if threading.current_thread() is not threading.main_thread():
            raise RuntimeError("broken plugin")

    on_each_step(monkeypatch, fail_off_the_main_thread)
    before = threading.active_count()
    with pytest.raises(RuntimeError, match="broken plugin"):
        fit(chains=2, threads=2, iterations=10**8)
    assert threading.active_count() == before


def test_one_thread_means_one_thread_blas_included(monkeypatch):
    seen = set()

    def look(_):
        seen.add((threading.current_thread(), max(pool["num_threads"] for pool in threadpool_info())))

    on_each_step(monkeypatch, look)
    fit(threads=1, chains=2, iterations=2)
    assert seen == {(threading.main_thread(), 1)}


def test_an_optimiser_stops_on_its_objective():
    done = fit(method="climb", tolerance=1e-3)
    assert (done.converged, done.iterations, len(done.states)) == (True, 10, 1)
    short = fit(method="climb", tolerance=1e-3, iterations=5)
    assert (short.converged, short.interrupted) == (False, False)
    assert_same_fit(short.resume(35, progress=False), done)
    assert_same_fit(done.resume(5, progress=False), done)
    assert fit(method="climb", tolerance=0).iterations == 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"iteratons": 5}, "Did you mean 'iterations'"),
        ({"topics": 0}, "topics must be at least 1"),
        ({"topics": 2.5}, "whole number"),
        ({"topics": 10**9}, "limit"),
        ({"iterations": 0}, "at least 1"),
        ({"warmup": 40}, "must exceed warmup"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"beta": -1}, "between"),
        ({"beta": float("nan")}, "between"),
        ({"beta": [1, 2]}, "7 of them"),
        ({"beta": "auto"}, "'symmetric'"),
        ({"method": "gibbs"}, "does not serve"),
        ({"estimator": "none"}, "no estimator"),
        ({"checkpoint": "no/such/folder/run.nc"}, "does not exist"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fit(**options)


@given(st.lists(st.integers()), st.integers(1, 5))
def test_workers_keep_the_order(items, threads):
    with Workers(threads) as workers:
        assert workers.map(str, items) == [str(item) for item in items]
