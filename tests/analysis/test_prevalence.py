from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.views.made import assigned, themed
from topicframe import Corpus, InputError
from topicframe.analysis.axes import Axis
from topicframe.analysis.population import Population
from topicframe.analysis.prevalence import OTHERS, prevalence
from topicframe.analysis.shrinkage import Shares
from topicframe.analysis.trends import trends


def having(**columns):
    return Corpus.from_tokens([["a"]] * len(next(iter(columns.values()))), metadata=columns)


def two_topics(first):
    return Shares(np.column_stack([first, 1 - np.asarray(first)]))


def levels(column, bins=None):
    found = prevalence(having(x=column), Shares(np.ones((len(column), 1))), "X", bins)
    (cells,) = found.topics
    return {found.values(0)[code]: n for code, n in zip(cells.codes[0], cells.documents, strict=True)}


def test_values_are_ordered_and_merged_by_their_kind():
    assert list(levels([10, 9, 100, None])) == [9, 10, 100]
    assert levels(list(range(1795, 1815)), 3) == {"1790 to 1799": 5, "1800 to 1809": 10, "1810 to 1819": 5}
    assert levels([0.1, 0.15, 0.2, 0.3, 0.35], 3) == {"0.1 to 0.2": 2, "0.2 to 0.3": 1, "0.3 to 0.4": 2}
    assert levels(["2020-01-05", "2020-01-09 10:00", "2020-03-01"], 2) == {"2020-01": 2, "2020-03": 1}
    assert levels(["2020-01-05", "2020-02-09", "2021-03-01"], 2) == {2020: 2, 2021: 1}
    assert levels(list("zzzyyab"), 3) == {"y": 2, "z": 3, OTHERS: 2}
    assert levels([["a", "b", "a"], ["b"], [], ""]) == {"a": 1, "b": 2}
    assert levels(["Whig", "whig ", "Whig"]) == {"Whig": 3}
    assert levels([True, False, True]) == {"False": 1, "True": 2}
    with pytest.raises(InputError, match="empty"):
        levels([None, ""])


@given(st.lists(st.floats(-1e18, 1e18) | st.integers(-(10**20), 10**20), min_size=1), st.integers(2, 9))
def test_merging_numbers_loses_no_document(numbers, bins):
    found = levels(numbers, bins)
    assert len(found) <= bins
    assert sum(found.values()) == len(numbers)


def test_each_topic_keeps_the_values_where_it_is_high_and_one_that_fills_the_corpus():
    country = np.repeat(np.arange(40), [900, *[20] * 37, 6, 6])
    first = np.where(country == 38, 0.8, np.where(country == 39, 0.01, 0.2))
    first = first + np.random.default_rng(0).uniform(0, 0.02, len(first))
    found = prevalence(having(country=[f"c{n}" for n in country]), two_topics(first), "country", 5)
    kept = [{found.values(0)[code] for code in cells.codes[0]} for cells in found.topics]
    assert {"c0", "c38", OTHERS} <= kept[0] and {"c0", "c39", OTHERS} <= kept[1] and len(kept[0]) == 5
    cells = found.topics[0]
    assert cells.documents @ cells.share == pytest.approx(first.sum())


def test_two_columns_cross_even_where_cells_are_lists():
    corpus = having(year=[1, 1, 2, 2, None], tags=[["a", "b"], ["a"], ["b"], [], ["a"]])
    (cells, _) = prevalence(corpus, two_topics([0.2, 0.4, 0.9, 0, 0]), ["year", "tags"]).topics
    assert cells.codes.T.tolist() == [[0, 0], [0, 1], [1, 1]] and cells.documents.tolist() == [2, 1, 1]
    np.testing.assert_allclose(cells.share, [0.3, 0.2, 0.9])


def test_shares_of_groups_have_wilsons_interval():
    hits = np.arange(2000) < 12
    cells = prevalence(having(x=["a"] * 2000), two_topics(hits * 1.0), "x").topics[0]
    exact = stats.binomtest(12, 2000).proportion_ci(method="wilson")
    np.testing.assert_allclose([cells.lower.item(), cells.upper.item()], [exact.low, exact.high], rtol=3e-3)


@pytest.mark.parametrize(("size", "most"), [(1, 1), (3, 1), (10, 0.995), (100, 0.975)])
def test_intervals_cover_the_mean_of_skewed_shares(size, most):
    sets = np.repeat(np.arange(2000), size)
    shares = np.random.default_rng(0).beta(0.1, 1.9, len(sets))
    cells = prevalence(having(x=sets), two_topics(shares), "x").topics[0]
    assert (
        0.95 - 3 * (0.05 * 0.95 / 2000) ** 0.5
        <= np.mean((cells.lower <= 0.05) & (cells.upper >= 0.05))
        <= most
    )


def test_a_topic_that_is_large_elsewhere_does_not_inflate_a_band():
    means = np.repeat([0.003] * 10 + [0.5] * 10, 10)
    shares = np.random.default_rng(0).beta(50 * means, 50 * (1 - means))
    assert (
        prevalence(having(x=np.arange(200) // 10), two_topics(shares), "x").topics[0].upper[:10].max() < 0.03
    )


def test_parts_and_clusters_do_not_narrow_the_intervals():
    shares = np.random.default_rng(0).dirichlet([1, 1], 24)
    whole, parts = having(party=list("xy") * 12, speaker=range(24)), np.repeat(np.arange(24), 5)
    plain = prevalence(whole, Shares(shares), "party").topics[0]
    split = whole.labelled(metadata={"source_document": range(24)}).take(parts)
    np.testing.assert_allclose(prevalence(split, Shares(shares[parts]), "party").topics[0][1:], plain[1:])
    clustered = prevalence(whole.take(parts), Shares(shares[parts]), "party", cluster="speaker").topics[0]
    np.testing.assert_allclose(clustered[2:], plain[2:])


def test_each_groups_trend_covers_its_own_curve():
    rng, covered = np.random.default_rng(0), []
    year, group = np.tile(np.arange(1950, 2000), 8), np.repeat([0, 1], 200)
    corpus = having(year=year, group=np.array(["flat", "hill"])[group])

    def truth(year, group):
        return 0.2 + 0.3 * group * np.exp(-(((year - 1975) / 10) ** 2))

    expected = truth(year, group)[:, None]
    shares = Shares(rng.beta(4 * expected, 4 * (1 - expected), (400, 300)))
    for code, curve in trends(
        Population.of(corpus), shares, Axis.of(corpus, "year"), Axis.of(corpus, "group")
    ).items():
        target = truth(curve.positions, code)[:, None]
        covered.append(((curve.figures.lower <= target) & (target <= curve.figures.upper)).mean())
        assert abs(curve.figures.share.mean(axis=1) - target[:, 0]).max() < 0.02
    assert len(covered) == 2 and min(covered) > 0.93 and max(covered) < 0.985


def test_tables_name_their_columns_and_the_plot_draws_the_trend():
    fit = themed(metadata={"year": range(2000, 2031), "topic": ["a", "b"] * 15 + ["a"]})
    frame = fit.table("prevalence", by="year,topic", bins=4)
    assert list(frame) == [
        "year",
        "topic_",
        "documents",
        "topic",
        "share",
        "lower",
        "upper",
        "depends_on_run",
    ]
    trend = fit.table("trend", by=["topic", "year"]).query("topic == 1 and topic_ == 'b'")
    (axes,) = fit.plot("prevalence", by=["topic", "year"], topics=1).axes
    np.testing.assert_allclose(axes.lines[3].get_xydata(), trend[["year", "share"]], atol=1e-12)
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["a", "b"]
    with pytest.raises(InputError, match="numbers or dates"):
        fit.table("trend", by="topic")


def test_a_model_whose_shrinkage_cannot_be_undone_says_so(tmp_path):
    fit = assigned(themed().corpus, 2, [themed().corpus.words % 2])
    with pytest.warns(UserWarning, match="too small"):
        fit.table("prevalence", by="party")
    fit.report(tmp_path / "at.html", by="party")
    assert "too small" in (tmp_path / "at.html").read_text(encoding="utf-8")


def test_an_anonymous_report_keeps_no_rare_value_for_being_high(tmp_path):
    names = ["rare-person"] * 2 + [f"crowd{n % 4}" for n in range(40)]
    corpus = replace(having(who=names), vocabulary=["a"])
    fit, path = assigned(corpus, 2, [(np.arange(42) < 2) * 1] * 2), tmp_path / "r.html"
    fit.report(path, by="who", bins=3)
    assert "rare-person" in path.read_text(encoding="utf-8")
    fit.report(path, by="who", bins=3, excerpts=False, document_ids=False, author_names=False)
    assert "rare-person" not in path.read_text(encoding="utf-8")


def test_shares_stay_within_0_and_1_and_add_up():
    values = np.array([[-0.2, 0.6, 0.6], [0, 0.5, 0.5], [1.3, -0.1, -0.2], [1.1, 0.1, -0.2]])
    found = prevalence(having(x=list("aabb")), Shares(values), "x")
    share, lower, upper = np.array([cells[2:] for cells in found.topics]).transpose(1, 2, 0)
    np.testing.assert_allclose(share, [[0, 0.5, 0.5], [1, 0, 0]], atol=1e-12)
    assert np.all((lower >= 0) & (lower <= share) & (share <= upper) & (upper <= 1))
