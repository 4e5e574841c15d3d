"""The built-in plugins keep their contracts, and the checks notice those that do not."""

import json
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import topicframe
from topicframe import Dirichlet, Estimator, Evaluator, Kernel, Method, Point, Score, hookimpl
from topicframe.cli import main
from topicframe.contracts.registry import registered
from topicframe.testing import Skipped, check_enumeration, checks, small_corpus
from topicframe_models import LDA

BUILT_IN = [
    *checks("lda", "dmm", "at", "gibbs", "cavi", "svi", only="contract"),
    *checks("topicframe_evaluators", "topicframe_minka"),
    *(check for check in checks("lda", "dmm", "at") if check.name == "evidence"),
]


@pytest.mark.parametrize("check", BUILT_IN, ids=str)
def test_built_in(check):
    check()


class Shuffler(Kernel):
    """Keeps the contract, though it ignores the words."""

    def step(self, rng):
        self.counts = rng.integers(9, size=(self.job.model.topics, len(self.job.corpus.vocabulary)))

    def draw(self):
        shares = np.full((len(self.job.corpus), self.job.model.topics), 1 / self.job.model.topics)
        return {"topic_word": Dirichlet(self.counts, self.priors["beta"]), "doc_topic": Point(shares)}

    def objective(self):
        return self.counts.sum()


class Unnormalised(Shuffler):
    def draw(self):
        return super().draw() | {"topic_word": Point(self.counts)}


class Overwriting(Shuffler):
    def step(self, rng):
        kept = getattr(self, "counts", None)
        super().step(rng)
        if kept is not None:
            kept[:], self.counts = self.counts, kept


class ThreadBound(Shuffler):
    def step(self, rng):
        rng.random(self.job.workers.threads)
        super().step(rng)


class Forgetful(Shuffler):
    counts = 0

    def step(self, rng):
        before = self.counts
        super().step(rng)
        self.counts += before

    def checkpoint(self):
        return {"nothing": np.zeros(1)}


def offering(kind, record):
    return registered(SimpleNamespace(**{f"topicframe_{kind}s": hookimpl(lambda: [record])}), "trial")


def failed(*names, only="contract"):
    return {check.name for check in checks(*names, only=only) if check.run()[0] == "fail"}


@pytest.mark.parametrize(
    ("kernel", "part"),
    [(Unnormalised, "shapes"), (Overwriting, "shapes"), (ThreadBound, "seeds"), (Forgetful, "resume")],
)
def test_a_broken_promise_is_named(kernel, part):
    def status(kernel):
        with offering("method", Method(name="trial", summary="", models=("lda",), kernel=kernel)):
            return next(check for check in checks("trial") if check.name == part).run()[0]

    assert (status(Shuffler), status(kernel)) == ("pass", "fail")


def test_a_sampler_that_ignores_the_words_fails():
    method = Method(name="trial", summary="", models=("lda",), kernel=Shuffler)
    with offering("method", method), pytest.raises(AssertionError, match=r"^fail"):
        check_enumeration("lda", "trial", draws=300)


@pytest.mark.parametrize(
    ("kind", "record"),
    [
        ("evaluator", Evaluator(name="trial", summary="", function=lambda *_: 1.0)),
        ("evaluator", Evaluator(name="trial", summary="", function=lambda *_: Score("trial", np.nan))),
        ("estimator", Estimator(name="trial", summary="", function=lambda counts, prior, shape: prior)),
    ],
)
def test_broken_evaluators_and_estimators_fail(kind, record):
    with offering(kind, record):
        assert failed("trial") == {kind}


def test_a_log_joint_that_is_not_normalised_fails():
    @dataclass(frozen=True, kw_only=True, eq=False)
    class Doubled(LDA):
        name = "doubled"

        def log_joint(self, *given):
            return super().log_joint(*given) + np.log(2)

    with offering("model", Doubled), pytest.raises(AssertionError, match="sum to 2"):
        topicframe.testing.check_evidence("doubled")


def test_a_check_that_cannot_apply_says_why():
    with pytest.raises(Skipped, match="optimiser"):
        check_enumeration("lda", "cavi")


def test_check_on_the_command_line():
    run = CliRunner().invoke(main, ["check", "lda", "cavi", "--only", "nuts", "--json"])
    assert run.exit_code == 0
    assert [(row["subject"], row["status"]) for row in json.loads(run.stdout)] == [("lda by cavi", "skip")]
    with offering("estimator", Estimator(name="trial", summary="", function=lambda *_: 1 / 0)):
        run = CliRunner().invoke(main, ["check", "trial"])
    assert run.exit_code == 1
    assert "ZeroDivisionError" in run.stdout
    assert "Did you mean 'gibbs'" in CliRunner().invoke(main, ["check", "gibs"]).stderr


def test_crosscheck_on_the_command_line(tmp_path):
    source, saved = tmp_path / "texts.txt", tmp_path / "exact.nc"
    themes = ["apple", "pear", "plum", "fig", "court", "judge", "trial", "law", "ship", "wave"]
    corpus = small_corpus(documents=40)
    source.write_text("\n".join(" ".join(themes[int(w[-1])] for w in text) for text in corpus.tokens()))
    flags = ["crosscheck", str(source), "--topics", "2", "--reference", "exact", "--json", "--draws"]
    run = CliRunner().invoke(main, [*flags, "700"], catch_exceptions=False)
    assert (run.exit_code, json.loads(run.stdout)["verdict"]) == (0, "pass")
    short = [*flags, "5", "--iterations", "10"]
    assert CliRunner().invoke(main, [*short, "--reference-out", str(saved)]).exit_code == 3
    assert topicframe.load(saved).topic_word.shape[0] == 2
    assert "already in use" in CliRunner().invoke(main, [*short, "--out", str(source)]).stderr
