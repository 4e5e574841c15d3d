import csv
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from topicframe_extras import BackgroundWords, correlated, eras

import topicframe
from topicframe.cli import main
from topicframe.testing import checks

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
