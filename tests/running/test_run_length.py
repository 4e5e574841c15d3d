"""A default run whose length follows its convergence."""

from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

import topicframe
from tests.benchmarks.effects_data import World, order
from tests.toy_plugin import assert_same_fit
from topicframe.cli import main
from topicframe.results.fit import Fit
from topicframe.results.record import setup_of
from topicframe.running.chain import Runner
from topicframe_gibbs.blocked.documents import DocumentSampler
from topicframe_models import LDA

pytestmark = pytest.mark.filterwarnings("ignore:The run in .* was interrupted")
CORPUS = LDA(topics=2).simulate(10, 10, 8)[0]


def fit(**options):
    return topicframe.fit(CORPUS, topics=2, progress=False, **options)


@pytest.fixture
def climbs_until(monkeypatch):
    """Makes the objective of each chain in turn rise until a given sweep, and α fall until `alpha`."""
    monkeypatch.setattr("topicframe.running.schedule.LEAST_WORK", 0)

    real = Runner._record

    def arrange(*ends, alpha=0):
        def record(runner):
            iteration = runner.chain.iteration
            sums = {"alpha_sum": 100 * 0.99 ** min(iteration, alpha)}
            return real(runner) | sums | {"log_joint": min(iteration, ends[runner.number]) - 2000.0}

        monkeypatch.setattr(Runner, "_record", record)

    return arrange


@pytest.mark.parametrize(("ends", "length"), [([30], 125), ([110], 500), ([40, 55], 250), ([9999], 500)])
def test_the_run_doubles_until_every_chain_has_settled(climbs_until, ends, length):
    climbs_until(*ends)
    found = fit(chains=len(ends))
    assert [chain.iteration for chain in found.chains] == [length] * len(ends)
    assert not found.interrupted
    assert_same_fit(found, fit(chains=len(ends), iterations=length))


@pytest.mark.parametrize(("until", "length"), [(40, 125), (60, 250), (120, 500)])
def test_the_run_doubles_while_alpha_moves(climbs_until, until, length):
    climbs_until(0, alpha=until)
    assert fit().iterations == length


@pytest.mark.slow
def test_the_shares_of_nearly_flat_topics_are_covered():
    """Their log joint is level long before α, and with it the shares, has come to rest."""
    covered = 0
    for seed in range(1000, 1004):
        corpus, topics, expected, _ = World(length=150, beta=1.0).simulate(seed)
        found = topicframe.fit(corpus, topics=5, seed=seed, progress=False)
        rows = found.table("prevalence", by="x").query("x == 'treated'")
        rows = rows.sort_values("topic").iloc[order(topics, found.topic_word)]
        covered += ((rows.lower <= expected[1]) & (expected[1] <= rows.upper)).sum()
    assert covered >= 17  # of 20: true 95% intervals reach that 98 times in 100


def test_many_documents_get_the_shortest_run_unless_they_weigh_the_topics():
    corpus = LDA(topics=3, alpha=0.05, beta=0.05).simulate(8000, 5, 60, metadata={"x": [0, 1] * 4000})[0]
    assert setup_of(topicframe.fit(corpus, topics=3, progress=False)).schedule._first_length() == 125
    weighted = topicframe.fit(corpus, topics=3, prevalence="x", iterations=1, progress=False)
    assert setup_of(weighted).schedule._first_length() == 500


def test_a_given_length_is_kept(climbs_until):
    climbs_until(9999)
    assert fit(iterations=250).iterations == 250
    climbs_until(0)
    assert (fit(warmup=10).iterations, fit(tolerance=0).iterations) == (1000, 500)


def test_a_small_corpus_gets_the_whole_run():
    assert fit(tolerance=1).iterations == 500


def test_every_checkpoint_goes_on_to_the_same_fit(climbs_until, monkeypatch, tmp_path):
    climbs_until(50, 110)
    kept, save = {}, Fit.save

    def keep(self, _):
        kept[tuple(chain.iteration for chain in self.chains)] = self

    monkeypatch.setattr(Fit, "save", keep)
    whole = fit(chains=2, threads=1, checkpoint=tmp_path / "run.nc", checkpoint_every=0)
    for place in [
        (30, 0),
        (47, 7),
        (94, 50),
        (95, 94),
        (188, 100),
        (189, 188),
        (300, 188),
        (500, 200),
        (500, 499),
    ]:
        save(kept[place], tmp_path / "run.nc")
        stopped = topicframe.load(tmp_path / "run.nc")
        assert stopped.interrupted
        assert_same_fit(stopped.resume(progress=False), whole)


def test_a_saved_run_keeps_its_length_under_later_defaults(climbs_until, tmp_path):
    climbs_until(110)
    fit().save(tmp_path / "run.nc")
    saved = topicframe.load(tmp_path / "run.nc")
    assert replace(setup_of(saved), method=replace(saved.method, shortest=64)).schedule.iterations == 500
    assert_same_fit(saved.resume(iterations=20, progress=False), fit(iterations=520))


def test_the_command_can_be_repeated_with_resume(climbs_until, monkeypatch, tmp_path):
    climbs_until(110)
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("cats purr\ncats nap\nbonds fell\nbonds rose\n")
    command = ["fit", "notes.txt", "--topics", "2", "--out", "run.nc", "--resume", "--json"]
    first = CliRunner().invoke(main, command, catch_exceptions=False)
    monkeypatch.setattr(DocumentSampler, "step", None)  # so that it cannot start again
    again = CliRunner().invoke(main, command, catch_exceptions=False)
    assert (again.exit_code, again.stdout) == (0, first.stdout)
    assert topicframe.load("run.nc").iterations == 500
