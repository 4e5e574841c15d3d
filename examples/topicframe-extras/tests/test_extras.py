import csv
import json
from pathlib import Path

import numpy as np
import pytest
import topicframe
from click.testing import CliRunner
from scipy.special import softmax
from topicframe.cli import main
from topicframe.matching import match_topics
from topicframe.testing import checks
from topicframe_models import LDA

from topicframe_extras import BackgroundWords, correlated, eras, over_time, rating, walk

THEMES = {
    "art": ["paint", "canvas", "brush"],
    "law": ["court", "judge", "trial"],
    "music": ["piano", "chord", "melody"],
    "sea": ["ship", "wave", "harbour"],
}


def themed(documents=60):
    """Token lists and their labels. Art goes with music, and law with the sea."""
    rng = np.random.default_rng(0)
    labels = [["art", "music"] if d % 2 else ["law", "sea"] for d in range(documents)]
    labels = [pair[d % 3 :][:2] or pair[:1] for d, pair in enumerate(labels)]
    return [[str(rng.choice(THEMES[rng.choice(own)])) for _ in range(40)] for own in labels], labels


@pytest.mark.parametrize(
    "check", checks("eras", "gibbs", only=["contract", "enumeration", "calibration"]), ids=str
)
def test_the_sampler_conforms(check):
    check()


@pytest.mark.parametrize("check", checks("background", "gibbs", only=["contract", "enumeration"]), ids=str)
def test_the_background_sampler_conforms(check):
    check()


def test_background_words_get_their_true_perplexity():
    """Half of all tokens are five background words, to which no topic gives weight."""
    topics = np.hstack([np.zeros((3, 5)), np.kron(np.eye(3), np.full(10, 0.1))])
    given = {
        "topic_word": topics,
        "background": np.repeat([[0.2, 0]], [5, 30], 1),
        "switch": np.full((1, 2), 0.5),
    }
    model = BackgroundWords(topics=3, alpha=0.1, beta=0.05)
    train, (test, truth) = model.simulate(100, 100, 35, **given)[0], model.simulate(100, 200, 35, 1, **given)
    chances = np.matmul(*model.word_mixture(truth, test))[test.token_documents, test.words]
    fit = topicframe.fit(train, model, iterations=300, draws=4, progress=False)
    assert fit.evaluate("perplexity", test).value == pytest.approx(np.exp(-np.log(chances).mean()), rel=0.03)
    assert fit.table("switch")["source"].tolist() == ["topics", "background"]


def test_the_log_joint_is_normalised():
    topicframe.testing.check_evidence("eras", topics=3)


def test_the_topics_come_in_the_order_of_their_eras():
    tokens = [words * 5 for words in THEMES.values() for _ in range(10)]
    corpus = topicframe.Corpus.from_tokens(tokens, metadata={"year": list(range(1980, 2020))})
    fit = topicframe.fit(corpus, "eras", topics=4, iterations=300, progress=False)
    assert list(map(set, fit.top_words(3))) == list(map(set, THEMES.values()))
    assert fit.names[::3] == ["Around 1980", "Around 2019"]
    with pytest.raises(topicframe.InputError, match="'date'"):
        topicframe.fit(corpus, "eras", topics=4, time="date")


def test_a_pymc_only_model_takes_under_40_lines():
    assert len(Path(correlated.__file__).read_text().splitlines()) < 40


def test_a_model_of_parts_takes_at_most_60_lines():
    assert len(Path(eras.__file__).read_text().splitlines()) <= 60


@pytest.mark.parametrize("model", ["ctm", "eras"])
def test_the_command_line_storage_scores_and_arviz(model, tmp_path):
    source, run = tmp_path / "texts.csv", str(tmp_path / "run.nc")
    with source.open("w", newline="") as file:
        rows = [(" ".join(tokens), 2000) for tokens in themed()[0]]
        csv.writer(file).writerows([("text", "year"), *rows])
    flags = ["--text", "text", "--model", model, "--topics", "4", "--iterations", "800", "--out", run]
    fitted = CliRunner().invoke(main, ["fit", str(source), *flags], catch_exceptions=False)
    assert fitted.exit_code == 0, fitted.output
    assert len(json.loads(CliRunner().invoke(main, ["topics", run, "--json"]).stdout)) == 4

    fit = topicframe.load(run)
    assert sorted(map(sorted, fit.top_words(3))) == sorted(map(sorted, THEMES.values()))
    assert (
        fit.evaluate("perplexity", themed(70)[0][60:], {"year": [2000] * 10}).value < 7
    )  # 12 with no topics, at most 6 with them
    assert fit.to_arviz().posterior["topic_word"].shape[2:] == (4, 12)
    if model == "ctm":
        topic = {name: fit.topic_word[:, fit.vocabulary.index(w[0])].argmax() for name, w in THEMES.items()}
        with_art = fit.parameters["covariance"][topic["art"]]
        assert with_art[topic["music"]] > max(with_art[topic["law"]], with_art[topic["sea"]])


WRITTEN_ONCE = {"walk": walk, "rated": rating, "tot": over_time}


@pytest.mark.parametrize("module", WRITTEN_ONCE.values(), ids=WRITTEN_ONCE)
def test_a_part_written_in_pymc_takes_under_30_lines(module):
    assert len(Path(module.__file__).read_text().splitlines()) < 30


@pytest.mark.slow
@pytest.mark.parametrize("model", WRITTEN_ONCE)
def test_it_finds_what_was_planted_and_gets_all_that_lda_has(model, tmp_path):
    """Topic 0 gives way to topic 2 over the years, and only topic 2 earns stars."""
    rng, topics = np.random.default_rng(0), np.kron(np.eye(3), np.full(10, 0.1))
    years = np.arange(400) // 40
    shares = np.array([rng.dirichlet([2 - year / 5, 0.6, 0.2 + year / 5]) for year in years])
    stars = (1 + 4 * shares[:, 2] + rng.normal(0, 0.3, len(years))).tolist()
    corpus = LDA(topics=3).simulate(length=30, topic_word=topics, doc_topic=shares)[0]
    train, test = corpus.labelled(metadata={"year": 2000 + years, "stars": [None, *stars[1:]]}).split(0.1)
    fit = topicframe.fit(train, model, topics=3, iterations=120, threads=1, progress=False)
    order = match_topics(topics, fit.topic_word)[0]
    if model == "walk":
        weights = softmax(fit.parameters["log_weights"][:, order], axis=1)
        assert weights[[0, -1]] == pytest.approx(np.array([[2, 0.6, 0.2], [0.2, 0.6, 2]]) / 2.8, abs=0.12)
    elif model == "rated":
        assert fit.parameters["topic_rating"][order] == pytest.approx([1, 1, 5], abs=0.25)
    else:
        early, late = fit.parameters["time_shapes"][:, order]
        assert np.all(np.diff(early / (early + late)) > 0.1)
    plain = topicframe.fit(train, topics=3, iterations=20, threads=1, progress=False)
    assert fit.stability.stable.sum() == plain.stability.stable.sum() >= 2
    assert fit.evaluate("perplexity", test).value < 22  # 30 with no topics
    fit.save(tmp_path / "run.nc")
    assert np.array_equal(topicframe.load(tmp_path / "run.nc").transform(test), fit.transform(test))
    fit.save(tmp_path / "shared.nc", documents=False)
    assert topicframe.load(tmp_path / "shared.nc").transform(test) == pytest.approx(
        fit.transform(test), abs=0.05
    )
