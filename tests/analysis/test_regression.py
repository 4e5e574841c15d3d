"""The one regression, against its definition in matrices and against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, sparse
from statsmodels.stats.multitest import multipletests

from topicframe import Corpus, InputError
from topicframe.analysis.axes import Axis
from topicframe.analysis.effects import Comparison
from topicframe.analysis.intervals import holm
from topicframe.analysis.population import Population
from topicframe.analysis.prevalence import prevalence
from topicframe.analysis.regression import Regression
from topicframe.analysis.sample import Sample
from topicframe.analysis.sandwich import Rows
from topicframe.analysis.shrinkage import Shares
from topicframe.analysis.trends import trends


def having(authors=None, **columns):
    size = len(next(iter(columns.values())))
    return Corpus.from_tokens([["a"]] * size, authors=authors, metadata=columns)


def survey(size=600, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "treatment": rng.integers(2, size=size), "party": rng.choice(["centre", "left", "right"], size),
            "age": rng.uniform(18, 80, size).round(1), "scale": rng.integers(1, 8, size),
            "w": rng.lognormal(0, 0.5, size), "town": rng.integers(60, size=size),
        }
    )  # fmt: skip
    mean = 0.3 + 0.1 * frame["treatment"] * (frame["party"] == "left") + 0.002 * frame["age"]
    frame["y"] = mean + rng.normal(0, 0.03 + 0.03 * frame["treatment"])
    return frame, having(**frame.to_dict("list")), Shares(frame[["y"]].to_numpy())


@pytest.mark.parametrize(("clusters", "contrasts"), [(9, 1), (9, 12), (60, 1)])
@pytest.mark.parametrize(("width", "wanted"), [(0, [0, 1, 0]), (0, [-1, 1, 0]), (2, [-1, 0, 1, 1, 0.5])])
def test_the_errors_are_bell_and_mccaffreys(clusters, contrasts, width, wanted, monkeypatch):
    monkeypatch.setattr("topicframe.compute.disk.PIECE", 50)
    rng, wanted = np.random.default_rng(0), np.array([wanted] * contrasts, float)
    owners = np.sort(np.r_[np.arange(clusters), rng.integers(clusters, size=60 - clusters)])
    cells, z, y = rng.integers(3, size=60), rng.normal(size=(60, width)), rng.random((60, 2))
    sample = Sample.of(having(x=owners), np.arange(60), [], owners)
    needless = min(width, 1)  # a column that the others determine
    rows = Rows(sparse.csr_array(wanted[:, :3]), np.c_[wanted[:, 3:], 2 * wanted[:, 3 : 3 + needless]])
    found = Regression(sample, cells, np.c_[z, 2 * z[:, :needless]]).contrasts(rows, y)
    x = np.c_[np.eye(3)[cells], z]
    weights, left = (wanted @ np.linalg.pinv(x))[0], np.eye(60) - x @ np.linalg.pinv(x)
    terms = np.array(
        [
            weights[own] @ linalg.fractional_matrix_power(left[np.ix_(own, own)], -0.5) @ left[own]
            for own in (np.flatnonzero(owners == cluster) for cluster in range(clusters))
        ]
    )
    values = np.linalg.eigvalsh(terms @ terms.T)
    np.testing.assert_allclose(found.estimate[0], weights @ y)
    np.testing.assert_allclose(found.spread.variance[0], ((terms @ y) ** 2).sum(axis=0))
    np.testing.assert_allclose(found.spread.freedom, values.sum() ** 2 / (values**2).sum())


@pytest.mark.parametrize("weights", [None, "w"])
def test_interactions_and_groups_have_the_errors_of_statsmodels(weights):
    frame, corpus, shares = survey()
    exact = smf.wls("y ~ treatment * party + age", frame, weights=frame["w"] if weights else 1.0).fit(
        cov_type="HC2"
    )
    names = ["treatment:party[T.left]", "treatment:party[T.right]"]
    found = Comparison(corpus, "treatment:party", "age", weights=weights).effects(shares)
    assert (found.values, found.baseline) == (["1:left", "1:right"], "0:centre")
    np.testing.assert_allclose(
        [found.estimate[:, 0], found.stderr[:, 0]], [exact.params[names], exact.bse[names]]
    )
    comparison = Comparison(corpus, "treatment", "age", by="party", weights=weights)
    within = comparison.effects(shares)
    tests = exact.t_test(["treatment", *(f"treatment + {name}" for name in names)])
    np.testing.assert_allclose([within.estimate[:, 0], within.stderr[:, 0]], [tests.effect, tests.sd])
    np.testing.assert_allclose(within.p[[0, 2], 0], tests.pvalue[[0, 2]], rtol=0.1)
    assert comparison.documents.tolist() == frame["party"].value_counts().sort_index().tolist()


def test_an_effect_at_values_of_a_number_and_its_slope():
    frame, corpus, shares = survey()
    exact = smf.ols("y ~ treatment * age", frame).fit(cov_type="HC2")
    with pytest.warns(UserWarning, match="outside"):
        found = Comparison(corpus, "treatment", by="age", at="30, 70,200").effects(shares)
    tests = exact.t_test([f"treatment + {age} * treatment:age" for age in (30, 70)])
    np.testing.assert_allclose([found.estimate[:2, 0], found.stderr[:2, 0]], [tests.effect, tests.sd])
    assert np.isnan(found.estimate[2, 0]) and [bool(reason) for reason in found.reasons] == [
        False,
        False,
        True,
    ]
    slope = Comparison(corpus, "treatment:age").effects(shares)
    np.testing.assert_allclose(
        [slope.estimate.item(), slope.stderr.item()],
        [exact.params["treatment:age"], exact.bse["treatment:age"]],
    )
    assert Comparison(corpus, "treatment", by="scale").groups == [(point,) for point in range(1, 8)]
    assert len(Comparison(corpus, "treatment", by="age").groups) == 3
    assert len(Comparison(corpus, "treatment", by="party, C(scale)").groups) == 21
    arms = Comparison(corpus, "age", "age * treatment", by="treatment")
    assert arms.documents.tolist() == np.bincount(frame["treatment"]).tolist()


def test_clustered_errors_are_close_to_statsmodels():
    frame, corpus, shares = survey(3000)
    exact = smf.wls("y ~ party + age", frame, weights=frame["w"]).fit(
        cov_type="cluster", cov_kwds={"groups": frame["town"]}
    )
    found = Comparison(corpus, "party", "age", "town", weights="w").effects(shares)
    np.testing.assert_allclose(found.stderr[:, 0], exact.bse[1:3], rtol=0.02)
    assert np.all((found.df > 45) & (found.df < 60))


@pytest.mark.parametrize(
    ("of", "formula"), [("C(scale)", "C(scale)"), ("poly(age, 3)", "age + I(age**2) + I(age**3)")]
)
def test_the_joint_test_is_an_f_test(of, formula):
    frame, corpus, _ = survey(2000)
    frame["y"] = np.random.default_rng(1).normal(0.5 + 0.002 * frame["scale"] + 2e-4 * frame["age"], 0.1)
    model, shares = smf.ols(f"y ~ {formula}", frame), Shares(frame[["y"]].to_numpy())
    exact = max(model.fit(cov_type="HC2").f_pvalue, model.fit().f_pvalue)
    comparison = Comparison(corpus, of)
    assert comparison.joint_p(shares, comparison.effects(shares).p).item() == pytest.approx(exact, rel=0.1)


def test_adjusted_shares_and_lines_are_statsmodels_predictions():
    frame, corpus, shares = survey()
    exact = smf.wls("y ~ party + age", frame, weights=frame["w"]).fit()
    found = prevalence(corpus, shares, "party", given="age + party", weights="w").topics[0]
    margins = [
        np.average(exact.predict(frame.assign(party=p)), weights=frame["w"])
        for p in np.unique(frame["party"])
    ]
    np.testing.assert_allclose(found.share, margins)
    population = Population.adjusted(corpus, ["scale", "party"], "age")
    curves = trends(population, shares, Axis.of(corpus, "scale"), Axis.of(corpus, "party"), df=1)
    points = pd.DataFrame({"scale": curves[1].positions, "party": "left", "age": frame["age"].mean()})
    np.testing.assert_allclose(
        curves[1].figures.share[:, 0], smf.ols("y ~ scale * party + age", frame).fit().predict(points)
    )
    with pytest.raises(InputError, match="interact"):
        prevalence(corpus, shares, "party", given="age * party")


def test_a_curve_bends_only_where_the_documents_show_it():
    rng, scale = np.random.default_rng(0), np.arange(350) % 7
    corpus = having(scale=scale)

    def freedoms(truth):
        drawn = (Shares(truth[:, None] + rng.normal(0, 0.1, (350, 3))) for _ in range(20))
        return np.array([trends(Population.of(corpus), own, Axis.of(corpus, "scale"))[0].df for own in drawn])

    assert np.mean(freedoms(0.2 + 0.05 * scale) == 1) >= 0.7
    assert np.median(freedoms(0.6 - 0.03 * (scale - 3) ** 2)) == 3


def test_a_curve_over_few_clusters_shows_an_episode_and_no_noise():
    rng, year = np.random.default_rng(0), np.repeat(np.arange(28), 20)
    corpus = having(year=year, speech=year)
    population, axis = Population.of(corpus, cluster="speech"), Axis.of(corpus, "year")

    def curves(first):
        for _ in range(20):
            means = np.column_stack([first, np.full((28, 9), 0.1)]) * rng.lognormal(0, 0.3, (28, 10))
            drawn = rng.standard_gamma(3 * means[year]) + 1e-12
            yield trends(population, Shares(drawn / drawn.sum(axis=1, keepdims=True)), axis)[0]

    episode = 0.02 + 0.3 * np.exp(-(((np.arange(28) - 10) / 3.5) ** 2))
    shares = np.array([curve.figures.share[:, 0] for curve in curves(episode)])
    assert np.mean((shares[:, 18] > 0.15) & (shares[:, [0, 35]].max(axis=1) < 0.08)) >= 0.8
    assert np.mean([curve.df == 1 for curve in curves(np.linspace(0.05, 0.2, 28))]) >= 0.6


def test_breaks_start_ranges_of_numbers_and_dates():
    corpus = having(
        age=[17, 18, 40, 65, 90], day=["2019-12-31", "2020-01-01", "2020-06-01", "2021-01-01", None]
    )
    shares = Shares(np.ones((5, 1)))
    found = prevalence(corpus, shares, "age", breaks=[18, 65])
    assert found.axes[0].values == ["under 18", "18 to under 65", "65 and over"]
    assert found.topics[0].documents.tolist() == [1, 2, 2]
    assert prevalence(corpus, shares, "day", breaks="2020-01-01").topics[0].documents.tolist() == [1, 3]
    with pytest.raises(InputError, match="must rise"):
        prevalence(corpus, shares, "age", breaks=[65, 18])


@settings(max_examples=20, derandomize=True)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_the_adjustment_is_holms(p):
    adjusted = holm(np.array([np.nan, *p]))
    assert np.isnan(adjusted[0])
    np.testing.assert_allclose(adjusted[1:], multipletests(p, method="holm")[1])


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_an_interval_leaves_out_0_exactly_when_p_is_small(level):
    values = np.random.default_rng(0).beta(0.1, 1.9, (120, 1000))
    found = Comparison(having(x=np.arange(120) < 15), "x").effects(Shares(values), level)
    np.testing.assert_array_equal(found.p < 1 - level, (found.lower > 0) | (found.upper < 0))


def test_a_group_without_both_values_is_blank_with_its_reason():
    corpus = having(x=list("ab") * 6 + list("aaaa"), group=list("pppqqq") * 2 + list("rrrr"))
    with pytest.warns(UserWarning, match="where group is 'r' against 'a' has no estimate"):
        found = Comparison(corpus, "x", by="group").effects(Shares(np.random.default_rng(0).random((16, 2))))
    assert np.isnan([found.estimate, found.stderr, found.p_adjusted]).all(axis=(0, 2)).tolist() == [0, 0, 1]
    assert found.reasons[:2] == [None, None] and "never occur" in found.reasons[2]


def test_a_factor_may_have_more_levels_than_a_formula_has_columns():
    rng, levels = np.random.default_rng(0), np.arange(150_000) % 1200
    values = rng.random((len(levels), 1))
    found = Comparison(having(x=levels), "C(x)").effects(Shares(values))
    means = np.bincount(levels, values[:, 0]) / np.bincount(levels)
    np.testing.assert_allclose(found.estimate[:, 0], means[1:] - means[0], atol=1e-12)
    np.testing.assert_allclose(found.df, 248, rtol=0.01)


def blogs(topics):
    rng, blog = np.random.default_rng(0), np.repeat(np.arange(12), 25)
    means = rng.beta(6, 14, (12, topics))[blog]
    return blog, Shares(rng.beta(2 * means, 2 - 2 * means))


def test_a_property_of_authors_is_clustered_by_them():
    blog, shares = blogs(1500)
    columns = {
        "party": blog % 2,
        "born": 1950 + blog % 7,
        "turn": np.arange(300) % 2,
        "who": [f"n{b}" for b in blog],
    }
    corpus = having([[f"writer {number}"] for number in blog], **columns)
    for of in ("party", "born"):
        found = Comparison(corpus, of).effects(shares)
        assert 0.93 <= np.mean(found.p > 0.05) <= 0.98
    assert [Comparison(corpus, of).cluster for of in columns] == ["authors", "authors", None, None]
    assert Comparison(corpus, "party", cluster="").cluster is None
    assert prevalence(corpus, shares.of([0]), "party").population.cluster == "authors"


def test_first_authors_stand_in_where_coauthors_join_everything():
    lead = np.arange(200) // 5
    corpus = having([[f"a{own}", f"a{(own + 2) % 40}"] for own in lead], field=lead % 2)
    assert Comparison(corpus, "field").cluster == "first authors"


def test_a_column_that_holds_the_compared_one_is_named_if_its_groups_differ():
    blog, shares = blogs(5)
    corpus = having(party=blog % 2, blog=blog, page=blog % 2 + 2 * (np.arange(300) % 6), row=range(300))
    with pytest.warns(UserWarning, match="party is the same within each blog, .* cluster='blog'"):
        Comparison(corpus, "party").warn_of_overlooked_groups(shares)
    assert Comparison(corpus, "party", cluster="blog").warn_of_overlooked_groups(shares) is None
    alike = Shares(np.random.default_rng(1).random((300, 5)))
    assert Comparison(corpus, "party").warn_of_overlooked_groups(alike) is None
