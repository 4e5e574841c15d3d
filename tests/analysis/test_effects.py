from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import topicframe
from tests.benchmarks.effects_data import World, order
from tests.views.made import assigned, themed
from topicframe import Corpus, InputError
from topicframe.analysis.clusters import clusters_of
from topicframe.analysis.effects import Comparison
from topicframe.analysis.shrinkage import Shares, unshrunk


def blank(**columns):
    corpus = Corpus.from_tokens([["a"]] * len(next(iter(columns.values()))), metadata=columns)
    return assigned(corpus, 2, [0 * corpus.words])


def effects(fit, shares, *given, **options):
    return Comparison.of(fit, *given, **options).effects(Shares(np.reshape(shares, (len(shares), -1))))


def test_two_even_groups_get_students_interval():
    shares = np.random.default_rng(0).normal(0.5, 0.01, 20)
    found = effects(blank(x=["a"] * 10 + ["b"] * 10), shares, "x")
    exact = stats.ttest_ind(shares[10:], shares[:10]).confidence_interval()
    np.testing.assert_allclose([found.lower.item(), found.upper.item()], exact, atol=1e-5)


@pytest.mark.parametrize("case", ["small group", "few clusters"])
def test_intervals_cover_no_effect_in_hard_cases(case):
    rng, cluster = np.random.default_rng(0), np.repeat(np.arange(8), [5, 10, 20, 65] * 2)
    if case == "small group":
        found = effects(blank(x=np.arange(200) < 15), rng.beta(0.1, 1.9, (200, 2000)), "x")
    else:
        means = rng.beta(6, 14, (8, 2000))[cluster]
        found = effects(blank(x=cluster < 4, c=cluster), rng.beta(2 * means, 2 - 2 * means), "x", cluster="c")
    assert 0.93 <= np.mean((found.lower <= 0) & (found.upper >= 0)) <= 0.99


def test_effects_average_over_the_other_covariates():
    rng = np.random.default_rng(0)
    year = rng.integers(1990, 2020, 300)
    left = rng.random(300) < (year - 1985) / 40
    fit = blank(Party=np.where(left, "left", "centre"), year=year, flag=left * 1, **{"in office": year})
    shares = 0.1 + 0.002 * (year - 1990) + left * 0.001 * (year - 1990)
    found = effects(fit, shares, "party", "~ PARTY * bs(year, df=4)")
    assert (found.values, found.baseline) == (["left"], "centre")
    assert found.estimate.item() == pytest.approx(0.001 * (year - 1990).mean())
    slope = effects(fit, shares, "year", "party * year")
    assert slope.estimate.item() == pytest.approx(0.002 + 0.001 * left.mean()) and slope.baseline is None
    additive = effects(fit, shares, "party", "year").estimate
    for given in (["year"], "in office", "year, in office"):
        assert effects(fit, shares, "party", given, baseline=" LEFT").estimate == pytest.approx(-additive)
    assert effects(fit, shares, "flag", "year").values == [1]
    assert len(effects(fit, shares, "year", baseline="2000").values) == 29
    assert effects(fit, shares, "C(year)").baseline == 1990
    assert effects(fit, (year > 2005) * 1.0, "year", "I(year > 2005)").estimate > 0.01


def test_parts_of_a_document_count_as_that_one():
    fit, parts = blank(x=list("ab") * 10, source_document=range(20)), np.repeat(np.arange(20), range(1, 21))
    shares = np.random.default_rng(0).random(20)
    split = assigned(fit.corpus.take(parts), 2, [0 * parts])
    whole, pieces = effects(fit, shares, "x"), effects(split, shares[parts], "x")
    np.testing.assert_allclose([pieces.lower, pieces.upper], [whole.lower, whole.upper])


def test_documents_that_share_an_author_are_one_cluster():
    corpus = blank(x=range(5)).corpus.labelled([["Ann"], ["Bo"], ["Ann", "Cy"], ["Cy"], []])
    assert clusters_of(corpus, "Authors").of_documents.tolist() == [0, 1, 0, 0, 2]
    with pytest.raises(InputError, match='give "authors"'):
        clusters_of(corpus, "speaker")


def test_what_the_documents_cannot_tell_is_not_guessed():
    shares = np.random.default_rng(0).random(12)
    fit = blank(x=list("aaaabbbbcccc"), c=list("ppqqrrsstttt"), gaps=[None, *range(11)], one=[1] * 12)
    with pytest.warns(UserWarning, match="at 'c' against 'a' has no interval"):
        found = effects(fit, shares, "x", cluster="c")
    assert np.isfinite(found.estimate).all() and np.isnan(found.lower[:, 0]).tolist() == [False, True]
    with pytest.warns(UserWarning, match="no value for gaps"):
        effects(fit, shares, "x", "gaps")
    for options, message in [
        ({"given": "c"}, "no estimate"), ({"cluster": "gaps"}, "no value"), ({"baseline": "z"}, "'z'"),
        ({"given": 3}, "must be a formula"), ({"given": "yaer"}, "no metadata column"),
        ({"given": "one"}, "same in every"),
    ]:  # fmt: skip
        with pytest.raises(InputError, match=message):
            effects(fit, shares, "x", **options)


@pytest.mark.parametrize(
    ("world", "options"),
    [
        (World(documents=4000), {"iterations": 100}),
        (World(documents=4000), {"method": "cvb0"}),
        (World(documents=4000), {"iterations": 100, "prevalence": "x"}),
        (World(documents=6000, law="one topic", length=3, beta=0.3), {"model": "dmm"}),
        (World(documents=6000, law="one topic", length=3, beta=0.3), {"model": "dmm", "prevalence": "x"}),
    ],
)
def test_short_texts_give_the_difference_of_their_true_shares(world, options):
    corpus, topics, _, shares = replace(world, effect=1.5).simulate(1)
    fit = topicframe.fit(corpus, topics=5, progress=False, **options)
    treated, places = np.array(corpus.metadata["x"]) == "treated", order(topics, fit.topic_word)
    truth, plain = (
        own[treated].mean(axis=0) - own[~treated].mean(axis=0) for own in (shares, fit.doc_topic[:, places])
    )
    table = fit.table("effects", of="x")
    assert list(table)[:6] == ["value", "baseline", "topic", "estimate", "lower", "upper"]
    assert table["estimate"].to_numpy()[places] @ truth / (truth @ truth) == pytest.approx(1, abs=0.07)
    assert "prevalence" in options or plain @ truth / (truth @ truth) < 0.9
    assert table["estimate"].sum() == pytest.approx(0, abs=1e-6)
    levels = fit.table("prevalence", by="x").pivot(index="topic", columns="x", values="share")
    np.testing.assert_allclose(levels["treated"] - levels["control"], table["estimate"], atol=1e-9)


@pytest.mark.slow
def test_shares_of_short_texts_with_overlapping_topics_are_covered():
    """The draws' own variation covers three in four. Of 80 at 95%, 68 is four errors short."""
    covered = 0
    for seed in range(8):
        corpus, topics, expected, _ = World(beta=0.3, law="logistic-normal").simulate(seed)
        fit = topicframe.fit(corpus, topics=5, iterations=200, threads=1, progress=False)
        bounds = fit.table("prevalence", by="x").pivot(index="x", columns="topic", values=["lower", "upper"])
        lower, upper = (
            bounds[side].to_numpy()[:, order(topics, fit.topic_word)] for side in ("lower", "upper")
        )
        covered += np.count_nonzero((lower <= expected) & (expected <= upper))
    assert covered >= 68


def test_a_variational_fit_names_the_method_whose_intervals_hold():
    fit = topicframe.fit(World(documents=200).simulate(0)[0], topics=3, method="cavi", progress=False)
    with pytest.warns(UserWarning, match="default method, 'gibbs'"):
        fit.table("prevalence", by="x")


def test_themes_chains_and_saved_fits(tmp_path):
    corpus = World(documents=300).simulate(0)[0]
    fit = topicframe.fit(corpus, topics=5, iterations=60, chains=2, progress=False)
    themes = np.eye(3)[[0, 0, 1, 2, 2]]
    np.testing.assert_allclose(unshrunk(fit, themes=themes).values, unshrunk(fit).values @ themes, atol=1e-12)
    other = unshrunk(fit, fit.chains[1 - fit.best_chain].states)
    assert not other.shrunk and not np.allclose(other.values, unshrunk(fit).values)
    fit.save(tmp_path / "run.nc")
    assert topicframe.load(tmp_path / "run.nc").table("effects", of="z").equals(fit.table("effects", of="z"))


@pytest.mark.parametrize(
    "options",
    [{"method": "cavi", "beta": 0}, {"model": "dmm", "method": "cavi", "beta": 0}, {"iterations": 1}],
)
def test_a_fit_without_draws_of_its_own_gets_some(options):
    fit = topicframe.fit(World(documents=200).simulate(0)[0], topics=3, progress=False, **options)
    assert not unshrunk(fit).shrunk
    assert fit.table("effects", of="x").eval("lower < estimate < upper").all()


def test_the_plot_draws_the_table():
    fit = themed()
    (axes,) = fit.plot("effects", of="party").axes
    table = fit.table("effects", of="party").query("topic < 3").sort_values("estimate", ascending=False)
    np.testing.assert_allclose(axes.collections[1].get_offsets()[:, 0], 100 * table["estimate"])
    assert [int(label.get_text().split()[0]) for label in axes.get_yticklabels()] == table["topic"].tolist()
    assert axes.get_title("left") == "right minus left"
