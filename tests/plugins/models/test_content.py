"""Words that vary by slice, from the column to every result that uses them."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import topicframe
from topicframe import Corpus, InputError
from topicframe.cli import main
from topicframe.corpus import folder
from topicframe.corpus.covariates import Covariate
from topicframe.matching import match_topics
from topicframe.nested import Nested
from topicframe.results.record import setup_of
from topicframe.testing import check_contract
from topicframe_models import LDA
from topicframe_models.parts.slicing import Slicing

QUICK = {"iterations": 60, "progress": False}


@pytest.fixture(scope="module")
def planted():
    """Each party has a word of its own in each topic, and w20 is the left's tax but the right's war."""
    tables = np.full((2, 2, 21), 0.002)
    tables[:, 0, :8] = tables[:, 1, 10:18] = 1
    tables[0, 0, [8, 20]] = tables[1, 0, 9] = tables[0, 1, 18] = tables[1, 1, [19, 20]] = 2
    tables /= tables.sum(axis=2, keepdims=True)
    metadata = {"party": ["left", "right"] * 100, "age": np.arange(200.0)}
    model = LDA(topics=2, alpha=0.3, content="party")
    corpus, _ = model.simulate(200, 40, 21, metadata=metadata, slice_word=tables)
    fit = topicframe.fit(corpus, "lda", topics=2, content="party", iterations=100, progress=False)
    return fit, tables[:, match_topics(fit.topic_word, tables.mean(axis=0))[0]]


def sliced(values, most=32):
    column = Covariate.of("when", values)
    return Slicing.learn(column, column.holds_numbers(), most)


def test_each_slice_gets_its_own_words(planted):
    fit, truth = planted
    assert fit.topic_word.shape == (2, 21)
    assert fit.parameters["slice_word"] == pytest.approx(truth, abs=0.03)
    assert fit.topic_shares == pytest.approx(fit.doc_topic.mean(axis=0), abs=0.01)
    words = fit.table("words", by="Party", n=9)
    assert list(words) == ["party", "topic", "rank", "word", "probability", "lower", "upper"]
    true = truth[(words.party == "right") * 1, words.topic, words.word.str[1:].astype(int)]
    assert ((words.lower < true) & (true < words.upper)).mean() > 0.85
    assert list(fit.table("words"))[:3] == ["topic", "rank", "word"]
    apart = fit.table("distinctive", n=2).query("lower > 0.05")
    assert apart.groupby("party").word.agg(sorted).to_dict() == {
        "left": ["w08", "w18", "w20"], "right": ["w09", "w19", "w20"],
    }  # fmt: skip
    with pytest.raises(InputError, match="vary by 'party'"):
        fit.table("words", by="age")


def test_transform_and_scores_use_each_documents_slice(planted):
    fit, truth = planted
    rows = fit.transform([["w20"] * 9] * 2, metadata={"party": ["Left", "right"]})
    assert rows[[0, 1], truth[:, :, 20].argmax(axis=1)].min() > 0.9
    corpus, logs = fit.corpus, []
    for state in fit.states:
        theta, phi = (state.tables[name].mean() for name in ("doc_topic", "slice_word"))
        documents = corpus.token_documents
        logs.append((theta[documents] * phi[documents % 2, :, corpus.words]).sum(axis=1))
    wanted = np.exp(-np.log(np.mean(logs, axis=0)).mean())
    assert fit.evaluate(method="training").value == pytest.approx(wanted)
    new = fit.model.simulate(like=corpus, slice_word=truth, seed=5)[0]
    swapped = {"party": ["right", "left"] * 100}
    assert fit.evaluate(corpus=new).value < 0.7 * fit.evaluate(corpus=new, metadata=swapped).value
    with pytest.raises(InputError, match="party"):
        fit.transform([["w20"]])
    with pytest.raises(InputError, match="centre"):
        fit.transform([["w20"]], metadata={"party": ["centre"]})
    with pytest.raises(InputError, match="Left-to-right"):
        fit.evaluate(corpus=new, method="left-to-right")


def test_arviz_has_each_slice_and_scores_tokens_by_it(planted):
    fit, truth = planted
    data, documents = fit.to_arviz(log_likelihood=True, posterior_predictive=True), fit.corpus.token_documents
    theta, phi = (data.posterior[name].values[0, 3] for name in ("doc_topic", "slice_word"))
    wanted = np.log((theta[documents] * phi[documents % 2, :, fit.corpus.words]).sum(axis=1))
    assert data.log_likelihood["words"].values[0, 3] == pytest.approx(wanted)
    leftist = data.posterior_predictive["words"].values[0] == 8
    assert leftist[:, documents % 2 == 0].mean() > 20 * leftist[:, documents % 2 == 1].mean()
    few = fit.to_arviz(words=["w20", "w08"]).posterior["slice_word"].sel(slice="left")
    assert few.mean(["chain", "draw"]).values == pytest.approx(truth[0][:, [20, 8]], abs=0.03)


def test_a_word_that_one_document_repeats_sets_no_slice_apart(planted):
    tokens = [list(own) for own in planted[0].corpus.tokens()]
    tokens[0] += ["rwanda"] * 60
    corpus = Corpus.from_tokens(tokens, metadata=planted[0].corpus.metadata)
    apart = topicframe.fit(corpus, topics=2, content="party", **QUICK).table("distinctive", n=22)
    sure = set(apart.query("lower > 0").word)
    assert "w08" in sure and "rwanda" not in sure


def test_the_command_line(planted, tmp_path):
    corpus, source, run = planted[0].corpus, tmp_path / "texts.csv", tmp_path / "run.nc"
    texts = [" ".join("word" + chr(97 + int(word[1:])) for word in own) for own in corpus.tokens()]
    pd.DataFrame({"text": texts, "party": corpus.metadata["party"]}).to_csv(source, index=False)
    for line in (
        f"fit {source} --text text --topics 2 --content party --iterations 20 --out {run}",
        f"table {run} words --by party",
        f"table {run} word_path --words wordu,worda",
        f"transform {run} {source} --text text",
        f"plot {run} word_path --words wordu,worda --out {tmp_path / 'path.png'}",
    ):
        done = CliRunner().invoke(main, line.split())
        assert done.exit_code == 0 and ("right" in done.output or not line.startswith("table")), done.output


def test_no_result_needs_the_dense_table(planted, monkeypatch, tmp_path):
    monkeypatch.setattr(Nested, "mean", None)
    fit = topicframe.Fit(setup_of(planted[0]), planted[0].chains)
    fit.save(tmp_path / "run.nc", documents=False)
    shared = topicframe.load(tmp_path / "run.nc")
    assert np.array_equal(shared.transform(fit.corpus), fit.transform(fit.corpus))
    pd.testing.assert_frame_equal(shared.table("words", by="party"), fit.table("words", by="party"))
    pd.testing.assert_frame_equal(shared.table("distinctive"), fit.table("distinctive"))
    assert shared.evaluate(corpus=fit.corpus).value < 15 and fit.evaluate(method="training").value < 15
    assert len(fit.plot("word_path", words="w08,w20").axes) == 2
    assert fit.diagnose() and len(fit.table("closeness")) == 2
    fit.report(tmp_path / "report.html")


def test_slices_of_few_documents_are_not_shared(tmp_path):
    corpus = Corpus.from_tokens([["a", "b"]] * 9 + [[]], metadata={"who": [*"xxxxxyyyyz"]})
    fit = topicframe.fit(corpus, "lda", topics=2, content="who", iterations=4, progress=False)
    assert fit.doc_topic[9] == pytest.approx(fit.alpha / fit.alpha.sum())
    with pytest.raises(InputError, match="no two left"):
        fit.save(tmp_path / "run.nc", documents=False)


def test_an_update_brings_new_slices_and_words(planted):
    fit = planted[0]
    more = fit.update([["w00", "w01", "green"] * 9] * 9, metadata={"party": ["green"] * 9}, **QUICK)
    assert more.parameters["slice_word"].shape == (3, 2, 22)
    assert match_topics(fit.topic_word, more.topic_word[:, :21])[0].tolist() == [0, 1]
    assert "green" in more.table("distinctive", n=1).query("party == 'green' and lower > 0").word.tolist()


def test_it_keeps_the_contract_with_prevalence():
    check_contract(LDA(topics=3, content="year", prevalence="age"), "gibbs")


def test_keywords_keep_their_topic_in_every_slice(planted):
    fit = topicframe.fit(
        planted[0].corpus, topics=2, content="party", keywords={"War": ["w18", "w19"]}, **QUICK
    )
    best = fit.table("distinctive", n=2).query("name == 'War' and lower > 0")
    assert {("left", "w18"), ("right", "w19")} <= set(zip(best.party, best.word, strict=True))


def test_threads_disk_and_many_shards_change_nothing(planted, tmp_path):
    corpus, options = planted[0].corpus, {"topics": 3, "content": "age", "slices": 6, "blocks": 20}
    options |= {"prevalence": "party", "iterations": 12, "progress": False}
    folder.write(corpus, tmp_path / "corpus")
    one = topicframe.fit(corpus, threads=1, **options)
    other = topicframe.fit(topicframe.read(tmp_path / "corpus"), threads=3, **options)
    for name in ("doc_topic", "slice_word", "coefficients"):
        assert np.array_equal(one.parameters[name], other.parameters[name])
    assert np.array_equal(one.states[-1].tables["doc_topic"].sizes(), corpus.lengths)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"method": way}, "does not serve.*content=") for way in ("cvb0", "cavi", "svi")],
        ({"content": "parti"}, "party"),
        ({"content": ["party"]}, "one column"),
        ({"content": "age", "slices": 1}, "slices"),
    ],
)
def test_refusals(planted, options, message):
    with pytest.raises(InputError, match=message):
        topicframe.fit(planted[0].corpus, "lda", **{"topics": 2, "content": "party", **options})


def test_many_values_are_binned_by_round_widths():
    assert sliced([2001, 1999.0, 2001]).labels == [1999, 2001]
    assert sliced(list(range(1946, 2024))).labels[:2] == ["1946 to 1949", "1950 to 1954"]
    days = np.arange("2020-01-15", "2021-06-01", dtype="datetime64[D]").astype(str).tolist()
    assert sliced(days).labels[:2] == ["2020-01-15 to 2020-01-31", "2020-02-01 to 2020-02-29"]
    assert len(sliced([1.1**power for power in range(100)], most=10).labels) == 10  # by quantile
    with pytest.raises(InputError, match="2 to 1,000 values"):
        sliced([7, 7])


def test_a_new_number_gets_the_nearest_slice_unless_it_is_far():
    slicing = sliced([1990, 1995, 2000])
    assert slicing.index(Covariate.of("when", [1986, 1993, "1999", 2005])).tolist() == [0, 1, 2, 2]
    with pytest.raises(InputError, match="2006, far outside"):
        slicing.index(Covariate.of("when", [2006]))


@given(st.lists(st.integers(-(10**6), 10**6), min_size=2, max_size=80, unique=True), st.integers(2, 40))
def test_slices_are_runs_under_one_root(values, most):
    slicing = sliced([value / 8 for value in values], most)
    index = slicing.index(Covariate.of("when", [value / 8 for value in sorted(values)]))
    assert index[0] == 0 and set(np.diff(index)) <= {0, 1} and index[-1] + 1 == len(slicing.labels) <= most
    above = 1
    for level in slicing.levels():
        assert np.array_equal(np.unique(level), np.arange(above)) and np.all(np.diff(level) >= 0)
        above = len(level)
    assert above == len(slicing.labels)


def test_the_moments_of_a_nested_table_are_those_of_its_draws():
    rng, parents = np.random.default_rng(0), np.array([-1, 0, 0, 1, 1, 2])
    counts = sparse.csr_array(rng.poisson(1.0, (6, 4)))
    copies = counts[np.repeat(np.arange(6), 50_000)]  # each row is one more draw
    table = Nested(copies, np.full(4, 0.4), parents, np.tile([[1.0], [3], [9], [2], [6], [20]], 50_000))
    draws = table.sample(rng, columns=np.array([2, 0]))
    means, loadings, noise = table.moments(0, np.array([2, 0]))
    assert draws.mean(axis=1) == pytest.approx(means, abs=0.004)
    assert table.leaf(2)[0, [2, 0]] == pytest.approx(means[2])
    for weights in np.array([[1, 0, 0], [1, -1, 0], [-0.5, -0.5, 1]]):
        assert np.tensordot(weights, draws, 1).var(axis=0) == pytest.approx(
            (weights @ loadings) ** 2 @ noise, rel=0.05
        )
