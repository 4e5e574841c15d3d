"""Ctrl-C at the worst moments, in real processes."""

import signal
from pathlib import Path

import numpy as np
import pytest

import topicframe
from tests.commands import FIT, before_call, call, spawn, write_notes
from tests.toy_plugin import assert_same_fit
from topicframe.results.record import documents_withheld
from topicframe.running.chain import Runner

pytestmark = pytest.mark.filterwarnings("ignore:The language is unclear")
CTRL_C = "signal.raise_signal(signal.SIGINT)"


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notes(tmp_path)


def whole():
    return topicframe.fit(topicframe.read("notes.csv"), topics=2, iterations=20, progress=False)


@pytest.mark.parametrize("presses", [1, 3])
def test_ctrl_c_during_the_final_save_keeps_the_fit(presses):
    prelude = before_call("topicframe.results.netcdf", "_Output.write", "; ".join([CTRL_C] * presses), 3)
    done = spawn(*FIT, "--out", "run.nc", prelude=prelude)
    assert done.returncode == 130
    assert "Saved run.nc" in done.stderr
    assert_same_fit(topicframe.load("run.nc"), whole())


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_during_a_checkpoint_keeps_the_run(presses):
    prelude = before_call("topicframe.results.netcdf", "_Output.write", "; ".join([CTRL_C] * presses), 3)
    assert spawn(*FIT, "--out", "run.nc", "--checkpoint-every", "0", prelude=prelude).returncode == 130
    resumed = call(*FIT, "--out", "run.nc", "--resume")
    assert resumed.stderr.splitlines()[-1] == "Saved run.nc"
    assert "afresh" not in resumed.stderr and "interrupted" not in resumed.stderr
    assert_same_fit(topicframe.load("run.nc"), whole())


def test_ctrl_c_does_not_wait_for_the_search():
    prelude = before_call(
        "topicframe_cvb0.soft", "SoftCounts.restart", f"{CTRL_C}; m.SoftCounts.drawn = None"
    )
    done = spawn(*FIT, "--method", "cvb0", "--out", "run.nc", prelude=prelude)
    assert done.returncode == 130
    assert "nothing to keep" in done.stderr
    assert [path.name for path in Path().iterdir()] == ["notes.csv"]


@pytest.mark.parametrize("method", ["gibbs", "cvb0", "cavi"])
def test_a_chain_stopped_in_its_start_resumes_to_the_same_arrays(method, monkeypatch):
    model = topicframe.plugins().find("model", "lda")(topics=3, alpha=0.3, beta=0.1)
    corpus = model.simulate(documents=200, length=100, words=60, seed=0)[0]
    options = {"topics": 3, "method": method, "iterations": 6, "chains": 2, "threads": 1, "progress": False}
    build = Runner.__init__

    def interrupted(self, setup, number, *rest):
        if number == 1:
            signal.raise_signal(signal.SIGINT)
        build(self, setup, number, *rest)

    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="Interrupted"):
        patch.setattr(Runner, "__init__", interrupted)
        stopped = topicframe.fit(corpus, **options)
    assert stopped.chains[1].iteration == 0
    assert_same_fit(stopped.resume(progress=False), topicframe.fit(corpus, **options))


def test_whatever_opens_an_interrupted_fit_says_so(monkeypatch):
    step = Runner._step
    with monkeypatch.context() as patch:
        patch.setattr(Runner, "_step", lambda self: (step(self), signal.raise_signal(signal.SIGINT)))
        assert call(*FIT, "--out", "run.nc").exit_code == 130
    with pytest.warns(UserWarning, match="interrupted after 1 of 20"):
        assert "interrupted" in repr(topicframe.load("run.nc"))
    for name, *rest in (
        ["topics"],
        ["table"],
        ["report"],
        ["evaluate"],
        ["diagnose"],
        ["transform", "notes.csv"],
    ):
        assert "was interrupted" in call(name, "run.nc", *rest).stderr
    call("resume", "run.nc")
    assert not call("topics", "run.nc").stderr
    np.testing.assert_array_equal(topicframe.load("run.nc").topic_word, whole().topic_word)


def test_a_stopped_run_keeps_its_documents_out_of_a_file_meant_to_have_none(monkeypatch):
    step = Runner._step
    with monkeypatch.context() as patch:
        patch.setattr(Runner, "_step", lambda self: (step(self), signal.raise_signal(signal.SIGINT)))
        stopped = call(*FIT, "--out", "run.nc", "--no-documents")
    assert not Path("run.nc").exists()
    assert call(*stopped.stderr.split("Finish with: topicframe")[1].split()).exit_code == 0
    assert sorted(path.name for path in Path().iterdir()) == ["notes.csv", "run.nc"]
    shared = topicframe.load("run.nc")
    assert documents_withheld(shared)
    np.testing.assert_allclose(shared.topic_word, whole().topic_word)


@pytest.mark.parametrize(
    "command", [["crosscheck", "notes.csv"], ["check", "lda", "gibbs", "--only", "contract"]]
)
def test_an_interrupted_run_gets_no_verdict(command, monkeypatch):
    step = Runner._step
    monkeypatch.setattr(Runner, "_step", lambda self: (step(self), signal.raise_signal(signal.SIGINT)))
    stopped = call(*command, *["--threads", "1"] * (command[0] == "crosscheck"))
    assert stopped.exit_code == 130
    assert "fail" not in stopped.stdout and "inconclusive" not in stopped.stdout
