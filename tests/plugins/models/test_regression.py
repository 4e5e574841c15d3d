"""`prevalence=`: coefficients that are drawn in the sampler."""

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import sparse, stats
from scipy.special import gammaln, softmax

import topicframe
from tests.toy_plugin import assert_same_fit
from topicframe import Corpus, InputError
from topicframe.cli import main
from topicframe.testing import check_contract
from topicframe_models import DMM, LDA

pytestmark = pytest.mark.filterwarnings("ignore:No word|The language")
TOPICS = np.kron(np.eye(3), np.full(6, 0.9 / 6)) + 0.1 / 18
EFFECT = np.array([[1.2, 0, -1.2]])


def planted(model, documents=1500, length=15, seed=0):
    """A treatment that raises topic 0 and lowers topic 2."""
    coefficients = EFFECT if model is DMM else np.vstack([np.zeros(3), EFFECT])
    given = {
        "topic_word": TOPICS,
        "coefficients": coefficients,
        "metadata": {"arm": ["a", "b"] * (documents // 2)},
    }
    return model(topics=3, alpha=50 if model is DMM else 0.3, prevalence="arm").simulate(
        documents, length, seed=seed, **given
    )[0]


def test_the_coefficients_follow_their_posterior_on_a_grid():
    """With one topic's coefficients in two dimensions, and the scales summed out as Student's t."""
    arms, counts = np.array([0, 0, 1, 1, 1]), np.array([[4, 1], [6, 0], [1, 3], [0, 2], [2, 5]])
    corpus = Corpus.from_matrix(counts, ["x", "y"], metadata={"arm": np.array(["a", "b"])[arms]})
    whole = LDA(topics=2, alpha=0.7, prevalence="arm").compose(corpus)
    values, rng, draws = {"alpha": np.full(2, 0.7), **whole.start()}, np.random.default_rng(0), []
    for _ in range(6000):
        values |= whole.updates(values, rng).of_weights(sparse.csr_array(counts))
        draws.append(values["coefficients"].ravel())

    grid = np.stack(np.meshgrid(*[np.linspace(-6, 6, 25)] * 4), axis=-1).reshape(-1, 4)
    alpha = 0.7 * np.exp(grid[:, None, :2] + arms[:, None] * grid[:, None, 2:])
    logs = (gammaln(alpha + counts) - gammaln(alpha)).sum(axis=(1, 2)) + stats.t(6).logpdf(grid).sum(axis=1)
    logs -= (gammaln((alpha + counts).sum(axis=2)) - gammaln(alpha.sum(axis=2))).sum(axis=1)
    for moment in (np.array, np.abs):
        batches = moment(draws).reshape(30, -1, 4).mean(axis=1)
        error = batches.std(axis=0, ddof=1) / 30**0.5
        slack = 0.025 * (moment is np.abs)  # the grid's own, at the kink
        assert np.all(np.abs(batches.mean(axis=0) - softmax(logs) @ moment(grid)) < 4 * error + slack)


@pytest.mark.parametrize(("model", "method"), [(LDA, "gibbs"), (DMM, "gibbs"), (LDA, "cvb0")])
def test_every_method_finds_the_effect_and_transform_uses_it(model, method):
    fit = topicframe.fit(planted(model), model, topics=3, prevalence="arm", method=method, progress=False)
    order = topicframe.matching.match_topics(TOPICS, fit.topic_word)[0]
    found = fit.parameters["coefficients"][-1, order]
    assert found - found.mean() == pytest.approx(EFFECT[0], abs=0.3)
    untreated, treated = fit.transform([[], []], metadata={"arm": ["a", "B "]})[:, order]
    assert untreated == pytest.approx(1 / 3, abs=0.06)
    assert treated == pytest.approx(softmax(EFFECT[0]), abs=0.06)


@pytest.mark.parametrize("model", [LDA, DMM])
def test_the_contract_holds(model):
    check_contract(model(topics=3, prevalence="x"), "gibbs")


@pytest.fixture(scope="module")
def fit():
    corpus = planted(LDA, 200).labelled(metadata={"year": range(1800, 2000)})
    return topicframe.fit(corpus, topics=3, prevalence="arm + bs(year, df=4)", iterations=60, progress=False)


def test_encodings_are_saved_and_reused(fit, tmp_path):
    texts, columns = [["w00", "w07"]] * 2, {"arm": ["b", "a"], "year": [1900, 1950]}
    rows = fit.transform(texts, metadata=columns)
    # A shared fit blurs the spline's knots and extremes, which are single documents' values.
    for documents, tolerance in ((True, 0), (False, 1e-3)):
        fit.save(tmp_path / "run.nc", documents=documents)
        alone = {name: column[:1] for name, column in columns.items()}
        again = topicframe.load(tmp_path / "run.nc").transform(texts[:1], metadata=alone)
        assert np.abs(again - rows[:1]).max() <= tolerance
    for method in ("gibbs", "cvb0"):
        later = fit.update(texts, metadata=columns, method=method, iterations=20, progress=False)
        assert later.model.encodings == fit.model.encodings
        assert later.topic_word == pytest.approx(fit.topic_word, abs=0.03)


@pytest.mark.parametrize(
    ("columns", "message"),
    [(None, "arm"), ({"arm": ["c"], "year": [1900]}, "'c'"), ({"arm": ["a"], "year": [None]}, "year")],
)
def test_new_documents_need_their_covariates(fit, columns, message):
    for use in (fit.transform, fit.update):
        with pytest.raises(InputError, match=message):
            use([["w00"]], metadata=columns)


def test_covariates_help_to_predict():
    corpus = planted(LDA, 3000, 4)
    selection = topicframe.select(
        corpus, [LDA(topics=3), LDA(topics=3, prevalence="arm")], iterations=100, progress=False
    )
    plain, informed = (candidate.perplexity for candidate in selection.candidates)
    assert informed.compare(plain).better == "first"


def test_threads_and_disk_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("topicframe.compute.disk.HELD_BYTES", 0)
    texts = [" ".join(tokens) for tokens in planted(LDA, 2000, 30).tokens()]
    frame = pytest.importorskip("pandas").DataFrame({"text": texts, "x": np.linspace(0, 1, 2000)})
    options = {"topics": 3, "prevalence": "x", "iterations": 30, "blocks": 16, "progress": False}
    stored = topicframe.read(frame, store=tmp_path / "corpus")
    assert_same_fit(
        topicframe.fit(stored, threads=3, **options),
        topicframe.fit(topicframe.read(frame), threads=1, **options),
    )


def test_a_method_written_for_plain_lda_refuses_a_formula(fit):
    class Plain:
        @topicframe.hookimpl
        def topicframe_methods(self):
            return [topicframe.Method(name="mine", summary="", kernel=None, models=("lda",))]

    with (
        topicframe.contracts.registry.registered(Plain()),
        pytest.raises(InputError, match="with prevalence="),
    ):
        topicframe.fit(fit.corpus, topics=3, prevalence="arm", method="mine")


def test_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = planted(LDA, 60)
    rows = [
        f"{' '.join(tokens)},{arm}"
        for tokens, arm in zip(corpus.tokens(), corpus.metadata["arm"], strict=True)
    ]
    (tmp_path / "in.csv").write_text("\n".join(["text,arm", *rows]))
    for command in (
        "fit in.csv --topics 3 --prevalence arm --iterations 40 --out run.nc --report run.html",
        "transform run.nc in.csv",
    ):
        result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
    assert topicframe.load("run.nc").model.prevalence == "arm"
