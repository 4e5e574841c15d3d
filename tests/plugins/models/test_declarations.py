"""The framework reads what a plugin declares, refuses the rest, and convicts no right sampler."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import digamma, gammaln, softmax

import topicframe
from tests.checks.outside import AllAtOnce, Diluted, Switch
from tests.plugins.models.combinations import CORPUS, Rated, Slopes, with_parts
from topicframe import Corpus, InputError, Method, Part, PluginError
from topicframe.contracts.registry import registered
from topicframe.priors import RowPrior, Weights
from topicframe.testing import Skipped, check_calibration, check_nuts, small_corpus
from topicframe_gibbs.blocked.owners import PINNING_TOKENS
from topicframe_models import DMM, LDA, AuthorTopic
from topicframe_models.updates import Tallies

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
model_class = dataclass(frozen=True, kw_only=True, eq=False)
QUIET = {"threads": 1, "progress": False}
KEYWORDS = {"first": ["a"]}


@model_class
class Sticky(LDA):
    """Neighbouring tokens like to share a topic."""

    name = "sticky"

    def log_joint(self, corpus, assignments, priors):
        return super().log_joint(corpus, assignments, priors) + np.sum(np.diff(assignments) == 0)


@model_class
class Unstated(LDA):
    """Only its kernel knows what its levels are."""

    name = "unstated"
    dims = {**LDA.dims, "levels": ("side", "topic")}  # noqa: RUF012


class Plugin:
    @topicframe.hookimpl
    def topicframe_models(self):
        return [Sticky, Unstated]

    @topicframe.hookimpl
    def topicframe_methods(self):
        models = ("sticky", "unstated")
        return [Method(name="own", summary="", models=models, kernel=AllAtOnce, options=Switch, default=True)]


@pytest.fixture(autouse=True)
def plugin():
    with registered(Plugin()):
        yield


def test_a_class_with_its_own_mathematics_inherits_no_other():
    assert [method.name for method in topicframe.plugins().methods(Sticky(topics=2))] == ["own"]
    for model, members in ((Sticky, ["pymc_model", "simulate"]), (Diluted, ["log_joint", "simulate"])):
        assert not any(hasattr(model(topics=2), member) for member in members)
    with pytest.raises(Skipped, match="lacks pymc_model"):
        check_nuts("sticky")


@pytest.mark.parametrize("model", [Sticky, Diluted])
@pytest.mark.parametrize("option", [{"keywords": KEYWORDS}, {"prevalence": "x"}])
def test_it_refuses_its_parents_options(model, option):
    with pytest.raises(InputError, match=f"states its own mathematics, which {next(iter(option))}="):
        topicframe.fit(CORPUS, model, topics=2, **option)


def test_unless_it_lists_them():
    @model_class
    class Extended(LDA):
        optional_parts = LDA.optional_parts

        def pymc_model(self, corpus, priors):
            return super().pymc_model(corpus, priors)

    assert topicframe.plugins().method(None, Extended(topics=2, keywords=KEYWORDS)).name == "advi"


def test_with_no_valid_reference_the_verdict_says_so():
    result = topicframe.crosscheck(small_corpus(), "unstated", topics=2, progress=False)
    assert result.verdict == "inconclusive"
    assert "no valid reference: no part states the model's 'levels'" in result.reason


def ones(self, values=None):
    return np.ones((len(self.corpus), self.topics))


SCALE = {"dims": {"scale": ("topic",)}}


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"weigths": ones}, "Did you mean weights"),
        ({"weights": ones, "boost": ones}, "Did you mean boosts"),
        ({"weights": ones, "topic_name": ones}, "Did you mean topic_names"),
        ({"weights": ones, "read_new_documents": False}, "Did you mean reads_new_documents"),
        ({"lean": ones}, "would change nothing"),
        ({"slices": ones}, "must subclass Content"),
        ({"boosts": lambda self: 0, "start": ones, "draw": ones, **SCALE}, r"boosts\(self, values\)"),
        ({"weights": ones, **SCALE}, "needs start and draw, or pymc_weights"),
        ({"pymc_weights": ones, "pymc_observe": ones}, "two parts"),
    ],
)
def test_an_ill_formed_part_is_refused(members, message):
    with pytest.raises(PluginError, match=message):
        topicframe.fit(CORPUS, with_parts(LDA, (type("Odd", (Part,), members),)), topics=2)


def test_a_helper_may_have_any_name():
    class Helped(Part):
        def boost(self):
            return 2.0

        def weights(self, values):
            return ones(self) * self.boost()

    assert Helped.kinds() == {"weights"}


def test_a_refusal_names_only_methods_that_serve():
    class ByHand(Part):
        dims = SCALE["dims"]
        weights = ones

        def start(self):
            return {"scale": np.ones(self.topics)}

        def draw(self, tally, values, rng):
            return {"scale": rng.gamma(1, size=self.topics)}

    for method in ("cavi", "nuts"):
        with pytest.raises(InputError, match=r"Choose from: gibbs\.$"):
            topicframe.fit(CORPUS, with_parts(DMM, (ByHand,)), topics=2, method=method)
    with pytest.raises(InputError, match="Without content=, 'gibbs' does"):
        topicframe.fit(CORPUS, with_parts(LDA, (ByHand, Rated)), topics=2, content="side")


class Moods(Part):
    """Each document leans its own way."""

    dims = {"mood": ("row",)}  # noqa: RUF012

    def pymc_weights(self):
        import pymc as pm

        return pm.math.exp(pm.Normal("mood", shape=len(self.corpus))[:, None] * np.array([1.5, -1.5]))


@pytest.mark.slow
def test_a_documents_own_parameters_are_inferred_afresh():
    texts = [["a"] * 12, ["b"] * 12] * 3
    fit = topicframe.fit(
        Corpus.from_tokens(texts),
        with_parts(LDA, (Moods,)),
        topics=2,
        alpha=3,
        beta=0.1,
        iterations=60,
        **QUIET,
    )
    rows = fit.transform([["a", "a", "b"]] * len(texts))
    assert rows == pytest.approx(np.tile(rows[0], (len(texts), 1)))
    rng = np.random.default_rng(0)
    gammas = rng.gamma(3 * np.exp(rng.normal(size=(100_000, 1)) * [1.5, -1.5])) + 1e-300
    shares = gammas / gammas.sum(axis=1, keepdims=True)
    weights = (shares @ fit.topic_word[:, [0, 0, 1]]).prod(axis=1)
    assert rows[0] == pytest.approx(weights @ shares / weights.sum(), abs=0.05)
    assert fit.update([["a", "b"]], **QUIET).parameters["mood"].shape == (len(texts) + 1,)


@pytest.mark.slow
def test_observed_data_reach_arviz_and_are_no_cause_of_topics():
    corpus = CORPUS.take(np.tile(np.arange(4), 10))
    fit = topicframe.fit(corpus, with_parts(LDA, (Rated,)), topics=2, iterations=60, draws=30, **QUIET)
    data = fit.to_arviz(log_likelihood=True, posterior_predictive=True, prior_predictive=True)
    y, drawn = np.array(corpus.metadata["y"], float), data.posterior.isel(chain=0)
    np.testing.assert_array_equal(data.observed_data["y"], y)
    expected = (drawn["doc_topic"] * drawn["worth"]).sum("topic").values
    wanted = np.nan_to_num(stats.norm.logpdf(y, expected, 1.2))
    np.testing.assert_allclose(data.log_likelihood["y"][0], wanted, atol=1e-5)
    assert np.nanstd(data.posterior_predictive["y"][0].values - expected) == pytest.approx(1.2, rel=0.12)
    assert data.prior_predictive["y"].shape == (1, 30, 40)
    assert fit.model.observed_columns(fit.corpus) == {"y"}
    with pytest.raises(InputError, match="circular"):
        fit.table("effects", of="y")


def test_imagined_tokens_give_the_posterior_of_a_weight_given_the_shares():
    """A Gamma(2, 2) prior on the first of two pseudo-counts, against its posterior on a grid."""
    rng = np.random.default_rng(0)
    shares, rows = rng.dirichlet([0.4, 1.0], 6), np.zeros(6, np.int64)
    grid = np.linspace(0.005, 6, 3000)
    logs = stats.gamma.logpdf(grid, 2, scale=0.5) + 6 * (gammaln(grid + 1) - gammaln(grid))
    wanted = softmax(logs + grid * np.log(shares[:, 0]).sum()) @ grid
    alpha, draws = 1.0, []
    for _ in range(3000):
        counts = sparse.csr_array(rng.multinomial(PINNING_TOKENS, shares))
        tally = Tallies(counts, rows, rows[:1], RowPrior(np.array([alpha, 1.0])), rng)
        draws.append(alpha := rng.gamma(2 + tally.seen[0, 0]) / (2 + tally.expected[0, 0] / alpha))
    batches = np.reshape(draws, (15, -1)).mean(axis=1)
    assert abs(batches.mean() - wanted) < 4 * stats.sem(batches) < 0.2 * wanted


@pytest.mark.parametrize("alpha", [0.01, 0.5, 30.0])
def test_large_counts_open_as_many_tables_as_they_should(alpha):
    cells, rows = sparse.csr_array(np.full((2000, 1), 100_000)), np.arange(2000)
    prior = RowPrior(np.array([alpha]), [Weights(rows, np.ones((2000, 1)))])
    seen = Tallies(cells, rows, rows, prior, np.random.default_rng(0)).seen
    assert abs(seen.mean() - alpha * (digamma(alpha + 100_000) - digamma(alpha))) < 4 * stats.sem(
        seen.ravel()
    )


class Camps(Part):
    """Each document is in one of two camps, which favour different topics."""

    dims = {"camp": ("document",)}  # noqa: RUF012
    ROWS = np.array([[4.0, 0.5], [0.3, 1.0]])

    def start(self):
        return {"camp": np.zeros(len(self.corpus))}

    def weights(self, values):
        return Weights(values["camp"].astype(int), self.ROWS)

    def draw(self, tally, values, rng):
        return {}

    def draw_index(self, counts, others, values, rng):
        rows, counts = others.base * self.ROWS, counts.toarray()
        logs = np.array([stats.dirichlet_multinomial.logpmf(counts, row, counts.sum(axis=1)) for row in rows])
        return {"camp": np.argmax(logs + rng.gumbel(size=logs.shape), axis=0).astype(float)}


def test_a_row_of_weights_may_be_drawn_for_each_document():
    run = {"iterations": 1250, "warmup": 50, "draws": 1200}
    fit = topicframe.fit(
        CORPUS,
        with_parts(LDA, (Camps,)),
        topics=2,
        alpha=1,
        beta=1,
        keywords=KEYWORDS,
        confine=False,
        **run,
        **QUIET,
    )
    rng = np.random.default_rng(0)
    camps = rng.integers(2, size=(200_000, 4))
    gammas = rng.gamma(Camps.ROWS[camps])
    topics = np.stack([rng.dirichlet(row, len(camps)) for row in ([11, 1, 1], [1, 1, 1])], axis=1)
    chances = gammas / gammas.sum(axis=2, keepdims=True) @ topics
    weights = (chances ** CORPUS.to_matrix().toarray()).prod(axis=(1, 2))
    assert fit.parameters["camp"] == pytest.approx(weights @ camps / weights.sum(), abs=0.08)


def test_an_authors_covariate_moves_their_shares_and_a_new_authors():
    rng, topics = np.random.default_rng(0), np.kron(np.eye(2), np.full(10, 0.1))
    writers = np.arange(600) % 150
    party = np.array(["left", "right"])[np.arange(150) % 2]
    interests = np.array([rng.dirichlet([3, 1] if side == "left" else [1, 3]) for side in party])
    corpus = AuthorTopic(topics=2).simulate(
        length=20, authors=[[f"a{a:03}"] for a in writers], topic_word=topics, author_topic=interests
    )[0]
    corpus = corpus.labelled(metadata={"party": party[writers].tolist()})
    fit = topicframe.fit(corpus, "at", topics=2, prevalence="party", **QUIET)
    first = fit.topic_word[:, 0].argmax()
    for bylines in ([["new"]] * 2, [["new", "newer"]] * 2):
        rows = fit.transform([[], []], authors=bylines, metadata={"party": ["left", "right"]})
        assert rows[:, first] == pytest.approx([0.75, 0.25], abs=0.07)


@pytest.mark.parametrize("model", ["lda", pytest.param("at", marks=pytest.mark.slow)])
def test_keywords_are_not_convicted(model):
    """Both sides must have one classifier, though it was trained on more than the sample."""
    corpus, keywords = small_corpus(documents=200, length=30, words=30), {"first": ["word3", "word7"]}
    result = topicframe.crosscheck(
        corpus, model, topics=2, keywords=keywords, reference="exact", draws=600, progress=False
    )
    assert result.verdict == "pass"
    assert result.fit.model.encodings == result.source.model.encodings


@pytest.mark.slow
def test_a_wrong_draw_is_convicted_by_the_pymc_member_beside_it():
    class Hasty(Slopes):
        def draw(self, tally, values, rng):
            return {
                "slopes": rng.normal(np.linspace(1, -1, self.topics), 0.7)
            }  # the prior, whatever was seen

    run = {"topics": 2, "alpha": 1.5, "beta": 1.5, "draws": 500, "warmup": 50}
    corpus = Corpus.from_tokens([list("aaab"), list("bbbc")] * 6, metadata={"x": [-1.0, 1.0] * 6})
    with pytest.raises(AssertionError, match=r"^fail"):
        check_nuts(
            with_parts(LDA, (Hasty,)), "gibbs", corpus, reference_options={"draws": 400, "warmup": 100}, **run
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [DMM(topics=2, content="side"), AuthorTopic(topics=2, prevalence="x")], ids=["dmm", "at"]
)
def test_the_new_combinations_are_calibrated(model):
    check_calibration(model, "gibbs", replicates=50, iterations=24, warmup=12, draws=6)
