"""`correlated=` and `outcome=` as a user meets them. Their mathematics is in test_together_maths.py."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit

import topicframe
from topicframe import Corpus, InputError
from topicframe.cli import main
from topicframe.results.record import setup_of
from topicframe_models.parts.correlated import COMPONENT, ROWS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RUN = {"threads": 1, "progress": False}
SHORT = {"iterations": 24, "draws": 4, **RUN}
THEMES = "abcd"  # each has words of its own, which begin with its letter
WORTH = np.array([5.0, 1, 3, 3])


def simulated(documents, seed):
    """The first two topics go together."""
    rng = np.random.default_rng(seed)
    kinds = np.array([[3, 3, 0.2, 0.2], [0.2, 0.2, 2, 0.3], [0.2, 0.2, 0.3, 2]])
    shares = np.array([rng.dirichlet(kinds[kind]) for kind in rng.integers(3, size=documents)])
    words = [f"{theme}{letter}x" for theme in THEMES for letter in "fghjklmn"]
    tokens = [list(rng.choice(words, 30, p=np.repeat(row, 8) / 8)) for row in shares]
    price = rng.normal(10, 2, documents)
    metadata = {
        "stars": (shares @ WORTH - 0.5 * (price - 10) + rng.normal(0, 0.3, documents)).tolist(),
        "price": price.tolist(),
        "again": np.where(rng.random(documents) < expit(shares @ (WORTH - 3)), "Yes", "no").tolist(),
        "shop": rng.choice(["north", "south", "west"], documents).tolist(),
    }
    return Corpus.from_tokens(tokens, metadata=metadata), shares


CORPUS, SHARES = simulated(400, 0)
NEW, NEW_SHARES = simulated(60, 1)


def order(fit):
    """The fit's number for each true topic."""
    return np.argsort([words[0] for words in fit.top_words(1)])


@pytest.fixture(scope="module")
def fit():
    blanked = [None if at % 5 == 0 else stars for at, stars in enumerate(CORPUS.metadata["stars"])]
    corpus = CORPUS.labelled(metadata={"stars": blanked})
    return topicframe.fit(corpus, "lda", topics=4, outcome="stars ~ price", iterations=200, rounds=2, **RUN)


def test_correlations_are_the_shares_own(fit):
    rows, true = fit.table("correlations"), np.argsort(order(fit))
    assert list(rows) == ["topic", "other", "estimate", "lower", "upper", "independent"]
    wanted = np.corrcoef(SHARES.T)[true[rows.topic], true[rows.other]]
    assert rows.estimate.to_numpy() == pytest.approx(wanted, abs=0.07)
    assert ((rows.lower < rows.estimate) & (rows.estimate < rows.upper)).all()
    together = rows[rows.lower > rows.independent + 0.2]
    assert sorted(true[together.topic]) == [0, 1]
    narrower = fit.table("correlations", level=0.5)
    assert (narrower.lower > rows.lower).all()


def test_independence_is_a_dirichlet_with_the_same_means(fit):
    rows = fit.table("correlations")
    drawn = np.random.default_rng(0).dirichlet(3 * fit.doc_topic.mean(axis=0), 100_000)
    assert rows.independent.to_numpy() == pytest.approx(
        np.corrcoef(drawn.T)[rows.topic, rows.other], abs=0.02
    )


def test_each_topics_outcome_and_their_contrasts(fit):
    rows, first = fit.table("outcome"), int(order(fit)[0])
    assert list(rows) == ["topic", "estimate", "lower", "upper"]
    assert rows.estimate.to_numpy()[order(fit)] == pytest.approx(WORTH, abs=0.35)
    against, pairs = fit.table("outcome", versus=first), fit.table("outcome", versus="each")
    assert against.estimate.to_numpy() == pytest.approx((rows.estimate - rows.estimate[first]).drop(first))
    assert (against.upper < 0).all()
    assert pairs[pairs.other == first].upper.to_numpy() == pytest.approx(against.upper)
    named = fit.named({"praise": first}).table("outcome", versus="praise")
    assert named.estimate.to_numpy() == pytest.approx(against.estimate)


def test_a_prediction_reads_the_controls_and_never_the_outcome(fit):
    found = fit.predict(NEW)
    assert np.corrcoef(found, NEW.metadata["stars"])[0, 1] > 0.9
    assert found.mean() == pytest.approx(np.mean(NEW.metadata["stars"]), abs=0.2)
    assert np.array_equal(fit.predict(NEW.tokens(), {"price": NEW.metadata["price"]}), found)
    assert np.array_equal(fit.predict(NEW.labelled(metadata={"stars": ["?"] * len(NEW)})), found)
    assert fit.predict(NEW.take([3]))[0] == pytest.approx(found[3])
    with pytest.raises(InputError, match="price"):
        fit.predict(NEW.tokens())


@pytest.mark.parametrize("model", ["lda", "dmm"])
def test_a_yes_and_no(model):
    fit = topicframe.fit(CORPUS, model, topics=4, outcome="again", iterations=80, **RUN)
    rows, found = fit.table("outcome"), fit.predict(NEW)
    assert ((rows.lower > 0) & (rows.upper < 1)).all() and ((found > 0) & (found < 1)).all()
    assert fit.predict(CORPUS).mean() == pytest.approx(CORPUS.metadata["again"].count("Yes") / 400, abs=0.04)
    assert model == "dmm" or rows.estimate[order(fit)[0]] > rows.estimate[order(fit)[1]]
    assert "Yes" in fit.plot("outcome").axes[0].get_xlabel()


def test_a_mixtures_outcome_is_its_groups_mean():
    groups = np.arange(90) % 3
    y = 10.0 * groups + np.random.default_rng(0).normal(size=90)
    corpus = Corpus.from_tokens([[f"w{g}", f"v{g}"] * 3 for g in groups], metadata={"y": y.tolist()})
    rows = topicframe.fit(corpus, "dmm", topics=3, outcome="y", **RUN).table("outcome")
    assert np.sort(rows.estimate) == pytest.approx([y[groups == g].mean() for g in range(3)], abs=0.2)


def test_saving_sharing_and_merging_keep_the_tables(fit, tmp_path):
    for documents in (True, False):
        fit.save(path := tmp_path / f"{documents}.nc", documents=documents)
        loaded = topicframe.load(path)
        assert loaded.predict(NEW) == pytest.approx(fit.predict(NEW), abs=0.02)
        for name in ("correlations", "outcome"):
            pd.testing.assert_frame_equal(loaded.table(name), fit.table(name), atol=1e-4)
            assert loaded.plot(name).axes
    assert COMPONENT not in loaded.parameters
    merged, outcomes = fit.merged(3), fit.table("outcome").estimate
    homes = np.eye(3)[list(setup_of(merged).merging.homes)]
    sizes = fit.topic_shares[:, None] * homes
    assert merged.table("outcome").estimate.to_numpy() == pytest.approx(outcomes @ sizes / sizes.sum(axis=0))
    rows, wanted = merged.table("correlations"), np.corrcoef((SHARES[:, np.argsort(order(fit))] @ homes).T)
    assert rows.estimate.to_numpy() == pytest.approx(wanted[rows.topic, rows.other], abs=0.07)
    assert np.array_equal(merged.predict(NEW), fit.predict(NEW))


def test_a_shared_fit_has_no_kind_or_slope_of_few_documents(tmp_path):
    tokens = [["a", "b"] * 4] * 20 + [["c", "d"] * 4] * 20
    y = [1.0, 2.0] * 10 + [987.0] + [None] * 19
    run = SHORT | {"iterations": 200}  # from a random start, long enough for the two topics to part
    fit = topicframe.fit(Corpus.from_tokens(tokens, metadata={"y": y}), "lda", topics=2, outcome="y", **run)
    fit.save(tmp_path / "shared.nc", documents=False)
    shared = topicframe.load(tmp_path / "shared.nc")
    assert shared.table("outcome").estimate.isna().tolist() == [w[0] in "cd" for w in fit.top_words(1)]
    assert shared.predict([["c", "d"] * 4])[0] == pytest.approx(np.mean(y[:21]), abs=5)
    full, kept = fit.states[-1].means(), shared.states[-1].means()
    rare = np.bincount(full[COMPONENT].astype(int), minlength=len(full[ROWS])) < 5
    assert rare.sum() > 1 and np.ptp(kept[ROWS][rare], axis=0).max() == 0


def test_the_report_says_what_goes_with_what(fit, tmp_path):
    from topicframe.views.report import ReportOptions
    from topicframe.views.report.data import report_data
    from topicframe.views.report.privacy import Reported

    options, (first, second, *_) = ReportOptions(), order(fit)
    assert report_data(Reported(fit, options), options)["topics"][first]["goesWith"][0][0] == second
    fit.merged(3).report(tmp_path / "report.html")
    assert "Goes with" in (tmp_path / "report.html").read_text("utf-8")
    assert "Bian and Tao" in fit.methods() and "stars ~ price" in fit.methods()


def test_the_network_joins_only_what_goes_together(fit):
    assert len(fit.plot("correlations", least=0.3).axes[0].lines) == 1
    assert len(fit.plot("correlations", topics=order(fit)[1:].tolist(), least=0.3).axes[0].lines) == 0
    assert fit.plot("correlations", topics=0).axes and fit.plot("outcome", versus=0).axes


@pytest.mark.parametrize("outcome", [None, "again ~ shop"])
@pytest.mark.parametrize(
    "more", [{}, {"prevalence": "price"}, {"labels": "shop"}, {"keywords": {"first": ["afx"]}}], ids=str
)
def test_threads_stops_and_updates_change_nothing(outcome, more):
    options = {"topics": 4, "correlated": True, "outcome": outcome, "blocks": 32, **more}
    run, corpus = {"warmup": 12, "draws": 4, "progress": False}, CORPUS.take(slice(80))
    whole = topicframe.fit(corpus, "lda", **options, **run, iterations=20, threads=2)
    resumed = topicframe.fit(corpus, "lda", **options, **run, iterations=14, threads=1).resume(6, **RUN)
    assert np.array_equal(np.sort(whole.parameters[ROWS]), np.sort(resumed.parameters[ROWS]))
    unrated = replace(NEW, metadata={n: cells for n, cells in NEW.metadata.items() if n != "again"})
    updated = whole.update(unrated, topics=5, **RUN)
    assert updated.table("correlations").shape[0] == 20
    assert updated.transform(NEW).sum(axis=1) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("outcome", [None, "stars"])
def test_a_disk_and_a_cluster_change_nothing(outcome, tmp_path):
    from distributed import Client, LocalCluster

    pd.DataFrame({"text": map(" ".join, CORPUS.tokens()), **CORPUS.metadata}).to_csv(
        path := tmp_path / "a.csv"
    )
    options = {"topics": 4, "correlated": True, "outcome": outcome, "blocks": 32, **SHORT}
    held, stored = (
        topicframe.read(path, text="text"),
        topicframe.read(path, text="text", store=tmp_path / "store"),
    )
    here, on_disk = (topicframe.fit(corpus, "lda", **options) for corpus in (held, stored))
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address=None,
    )
    with cluster, Client(cluster) as client:
        spread = topicframe.fit(held, "lda", client=client, **options)
    assert stored.folder
    for other in (on_disk, spread):
        pd.testing.assert_frame_equal(other.table("correlations"), here.table("correlations"))


def test_with_content():
    fit = topicframe.fit(CORPUS, "lda", topics=4, correlated=True, content="shop", iterations=60, **RUN)
    rows = fit.table("correlations")
    assert rows.estimate.max() > 0.2 and fit.transform(NEW).shape == (len(NEW), 4)


def test_what_is_refused(fit):
    plain = topicframe.fit(CORPUS, "lda", topics=3, **SHORT)
    for ask, option in [
        (lambda: plain.table("correlations"), "correlated="),
        (lambda: plain.plot("correlations"), "correlated="),
        (lambda: plain.merged(2).table("outcome"), "outcome="),
        (lambda: plain.predict(NEW), "outcome="),
        (lambda: fit.table("effects", of="stars"), "stars"),
    ]:
        with pytest.raises(InputError, match=option):
            ask()
    odd = CORPUS.labelled(metadata={"same": [1.5] * 400, "blank": [None] * 400})
    for options, message in [
        ({"outcome": "shop"}, "two values"),
        ({"outcome": "same"}, "the same"),
        ({"outcome": "blank"}, "blank"),
        ({"outcome": "star"}, "stars"),
        ({"outcome": [1, 2]}, "name a column"),
        ({"outcome": "stars ~ stars"}, "predict itself"),
        ({"outcome": "stars", "prevalence": "stars"}, "predict itself"),
        ({"correlated": "no"}, "True or False"),
        ({"correlated": True, "method": "cavi"}, "gibbs"),
    ]:
        with pytest.raises(InputError, match=message):
            topicframe.fit(odd, "lda", topics=3, **options, **SHORT)


def test_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"text": map(" ".join, CORPUS.tokens()), **CORPUS.metadata})
    frame.to_csv("reviews.csv", index=False)
    frame[["text", "price"]].head(3).to_csv("new.csv", index=False)

    def run(line, *more):
        result = CliRunner().invoke(main, [*line.split(), *more])
        assert result.exit_code == 0, result.output
        return result.stdout

    run("fit reviews.csv --topics 4 --correlated --iterations 30 --out fit.nc --outcome", "stars ~ price")
    assert len(json.loads(run("table fit.nc correlations --json"))) == 12
    assert len(json.loads(run("table fit.nc outcome --versus 2 --json"))) == 3
    run("plot fit.nc correlations --out network.png")
    found = [row["prediction"] for row in json.loads(run("predict fit.nc new.csv --json"))]
    assert found == pytest.approx(topicframe.load("fit.nc").predict("new.csv"), abs=1e-3)
