"""Separate worker processes on loopback must return the very arrays of one machine."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client, Event, LocalCluster, Status

import topicframe
from tests import toy_plugin
from tests.toy_plugin import assert_same_fit
from topicframe import InputError, Method, PluginError, hookimpl
from topicframe.cli import main
from topicframe.compute.workers import WorkerLost, Workers
from topicframe.contracts.registry import registered
from topicframe.running.chain import Runner
from topicframe.running.cluster.actor import pack, unpack
from topicframe.running.cluster.spread import Spread, living


@pytest.fixture(scope="module")
def client():
    anywhere = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=3, threads_per_worker=1, host="127.0.0.1", **anywhere)
    with cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def corpus():
    model = topicframe.plugins().find("model", "at")(topics=4, alpha=0.3, beta=0.1)
    made = model.simulate(documents=300, length=150, words=200, seed=0)[0]
    return made.labelled(metadata={"year": range(300), "side": ["left", "right"] * 150})


def fit(corpus, model="lda", **options):
    return topicframe.fit(corpus, model, **{"topics": 5, "iterations": 45, "progress": False} | options)


def note_meeting(host, guest, host_number, guest_number):
    host.append((guest_number, len(guest)))
    guest.append(host_number)


@pytest.mark.parametrize(("hosts", "guests"), [(1, 1), (2, 2), (3, 7), (8, 8)])
def test_guests_meet_hosts_in_the_same_order_anywhere(client, hosts, guests):
    def diaries(workers):
        sides = [[workers.place(list, seat=n / count) for n in range(count)] for count in (hosts, guests)]
        reports = [workers.rotate(*sides, note_meeting, report=list) for _ in range(3)]
        return [*(workers.call_each(side, list) for side in sides), reports]

    with Workers(1) as here, Workers(3) as threads, Spread(client, dict.fromkeys(living(client), 2)) as there:
        expected = diaries(here)
        assert diaries(there) == diaries(threads) == expected
    assert all(sorted(diary) == sorted([*range(hosts)] * 3) for diary in expected[1])


def test_arrays_arrive_whole_writable_and_aligned():
    sent = [np.arange(5, dtype=np.uint8), np.eye(3).T[:2], np.zeros(0), np.ones((2, 3), order="F")]
    arrived = unpack(pack(sent))
    for array, twin in zip(sent, arrived, strict=True):
        np.testing.assert_array_equal(array, twin, strict=True)
        assert twin.flags.writeable
    assert arrived[3].ctypes.data % 64 == 0


@pytest.mark.parametrize("chains", [1, 4])
def test_any_plugins_chains_spread(client, chains):
    with registered(toy_plugin):
        options = {"beta": 0.4, "chains": chains}
        assert_same_fit(
            fit(toy_plugin.corpus(), "toy", client=client, **options),
            fit(toy_plugin.corpus(), "toy", **options),
        )


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("lda", {"blocks": 40}),
        ("lda", {"blocks": 1}),
        ("lda", {"blocks": 24, "chains": 2}),
        ("lda", {"blocks": 40, "prevalence": "side + year"}),
        ("lda", {"blocks": 40, "content": "side"}),
        ("at", {"blocks": 40}),
        ("dmm", {}),
        ("dmm", {"prevalence": "side + year"}),
        *[(model, {"method": "cavi", "iterations": 4}) for model in ("lda", "dmm", "at")],
        ("lda", {"method": "svi", "iterations": 2}),
    ],
)
def test_a_cluster_returns_the_same_arrays(client, corpus, model, options):
    expected = fit(corpus, model, **options)
    assert_same_fit(fit(corpus, model, client=client, **options), expected)


@pytest.mark.parametrize("options", [{"blocks": 40}, {"method": "cavi", "iterations": 3}])
def test_one_chain_uses_every_worker(client, corpus, options, monkeypatch):
    holders, place = set(), Spread.place

    def watched(*arguments, **keywords):
        placed = place(*arguments, **keywords)
        holders.add(placed.address.holder)
        return placed

    monkeypatch.setattr(Spread, "place", watched)
    fit(corpus.take(np.tile(np.arange(300), 4)), client=client, **{"iterations": 2} | options)
    assert holders == {0, 1, 2}


def test_select_gives_the_same_answer(client, corpus):
    here, there = (
        topicframe.select(corpus, topics=[2, 4], iterations=20, progress=False, **where)
        for where in ({}, {"client": client})
    )
    assert str(there) == str(here)


def test_a_fresh_process_takes_an_address(client, tmp_path):
    """It has no default client, which this process has."""
    (notes := tmp_path / "notes.txt").write_text("cats purr\ncats nap\nbonds fell\nbonds rose\n" * 5)
    for command in (["fit", "--topics", "2"], ["select", "--topics", "1,2"]):
        command += [str(notes), "--iterations", "10", "--json"]
        there = subprocess.run(
            [sys.executable, "-m", "topicframe", *command, "--scheduler", client.scheduler.address],
            capture_output=True, text=True, timeout=120,
        )  # fmt: skip
        assert there.returncode == 0, there.stderr
        assert there.stdout == CliRunner().invoke(main, command).stdout


@pytest.mark.parametrize("direct", [False, True])
def test_a_client_need_not_be_the_default(client, corpus, direct):
    with Client(client.scheduler.address, set_as_default=False, direct_to_workers=direct) as other:
        assert_same_fit(fit(corpus, iterations=4, client=other), fit(corpus, iterations=4))


@contextmanager
def hindered(client, addresses, state):
    def set_paused(paused, dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = False  # or it would resume by itself
        dask_worker.status = Status.paused if paused else Status.running

    def hold(began, release):
        began.set()
        release.wait()

    with ExitStack() as undo:
        if state == "paused":
            undo.callback(wait_until, lambda: living(client, paused=False) == living(client))
            undo.callback(client.run, set_paused, False, workers=addresses)
            client.run(set_paused, True, workers=addresses)
            wait_until(lambda: not living(client, paused=False).keys() & addresses)
        for address in addresses:
            if state == "busy":
                began, release = Event(), Event()
                undo.callback(client.submit(hold, began, release, workers=[address], pure=False).result)
                undo.callback(release.set)
                began.wait()
            elif state == "not answering":
                process = client.run(os.getpid, workers=[address])[address]
                undo.callback(os.kill, process, signal.SIGCONT)
                os.kill(process, signal.SIGSTOP)
        yield


def wait_until(condition):
    while not condition():
        time.sleep(0.02)


@pytest.mark.parametrize("state", ["paused", "busy", "not answering"])
def test_a_worker_that_takes_no_work_is_named_and_left_out(client, corpus, monkeypatch, state):
    expected = fit(corpus, iterations=4, client=client)
    monkeypatch.setattr("topicframe.running.cluster.spread.READY_SECONDS", 2)
    monkeypatch.setattr("topicframe.running.cluster.WORKER_SECONDS", 0.2)
    addresses = list(living(client))
    with (
        hindered(client, addresses[:1], state),
        pytest.warns(UserWarning, match=f"{addresses[0]} is {state}"),
    ):
        assert_same_fit(fit(corpus, iterations=4, client=client), expected)
    with hindered(client, addresses, state), pytest.raises(InputError, match=f"No worker.* {state}"):
        fit(corpus, client=client)


def test_ctrl_c_does_not_wait_for_a_start_on_a_worker(client, tmp_path):
    began, ended = tmp_path / "began", tmp_path / "ended"

    def endless(job):
        began.touch()
        try:
            while True:
                topicframe.stop_if_interrupted()
                time.sleep(0.01)
        finally:
            ended.touch()

    class Plugin:
        @hookimpl
        def topicframe_methods(self):
            return [Method(name="endless", summary="", models=("lda",), kernel=endless)]

    threading.Thread(target=lambda: (wait_until(began.exists), signal.raise_signal(signal.SIGINT))).start()
    with registered(Plugin()), pytest.raises(KeyboardInterrupt):
        fit(toy_plugin.corpus(), method="endless", client=client)
    wait_until(ended.exists)


def test_an_error_on_one_worker_is_raised_promptly(client):
    with Spread(client, living(client)) as workers:
        placed = [workers.place(int, seat=n / 3) for n in range(3)]
        with pytest.raises(ZeroDivisionError):
            workers.rotate(
                placed,
                [workers.place(int, seat=n / 3) for n in range(3)],
                lambda _, __, host, ___: 1 / (host - 1),
            )


def test_a_worker_without_the_plugin_is_named(client, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("from tests.toy_plugin import Hopper")
    monkeypatch.syspath_prepend(tmp_path)

    class Plugin:
        @hookimpl
        def topicframe_methods(self):
            return [Method(name="local", summary="", models=("lda",), kernel="only_here:Hopper")]

    with registered(Plugin()), pytest.raises(PluginError, match=r"worker at tcp.* lacks a plugin.*only_here"):
        fit(toy_plugin.corpus(), method="local", client=client)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("topicframe.running.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held but not listening, so nothing else can answer
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            fit(toy_plugin.corpus(), client=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_a_missing_extra_is_named():
    script = (
        "import sys, topicframe as t; sys.modules['distributed'] = None;"
        "t.fit(t.Corpus.from_tokens([['a']]), topics=1, client='anywhere')"
    )
    assert (
        "needs the dask extra"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )


def test_endless_losses_end_in_an_error(client, corpus, monkeypatch):
    def lose(*_):
        raise WorkerLost

    monkeypatch.setattr(Runner, "advance", lose)
    with pytest.warns(UserWarning, match="lost"), pytest.raises(InputError, match="lost 4 times"):
        fit(corpus, client=client)


@pytest.mark.parametrize(("chains", "recovery_seconds"), [(1, 0), (1, 60), (3, 0)])
def test_a_killed_worker_costs_only_time(client, corpus, monkeypatch, chains, recovery_seconds):
    """These come last, and add a worker, because Dask does not always replace a killed one."""
    client.cluster.scale(len(client.cluster.worker_spec) + 1)
    client.wait_for_workers(3, timeout=120)
    asked, ask = [], Spread.ask

    def ask_after_a_kill(self, requests):
        asked.append(requests)
        if len(asked) == 50:
            os.kill(client.run(os.getpid)[list(self.places)[-1]], signal.SIGKILL)
        return ask(self, requests)

    monkeypatch.setattr(Spread, "ask", ask_after_a_kill)
    monkeypatch.setattr("topicframe.running.driver.RECOVERY_SECONDS", recovery_seconds)
    monkeypatch.setattr("topicframe.running.cluster.Cluster.report_seconds", 0)
    with pytest.warns(UserWarning, match="A worker was lost"):
        survived = fit(corpus, blocks=24, chains=chains, client=client)
    assert_same_fit(survived, fit(corpus, blocks=24, chains=chains))
