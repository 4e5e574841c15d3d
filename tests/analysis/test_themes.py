import numpy as np
import pytest

import topicframe
from tests.planted import tokens_on


@pytest.fixture(scope="module")
def fit():
    """Every document on the left is about war or tax, so their sum is sure where each alone is not."""
    rng = np.random.default_rng(0)
    themes = [*rng.choice(["war", "tax"], 60), *rng.choice(["war", "tax", "art", "art"], 60)]
    metadata = {"side": ["left"] * 60 + ["right"] * 60, "year": [2000 + d // 10 for d in range(120)]}
    corpus = topicframe.Corpus.from_tokens(tokens_on(themes), metadata=metadata)
    found = topicframe.fit(corpus, topics=3, iterations=200, progress=False)
    return found.named({"State": [k for k, words in enumerate(found.top_words(1)) if words[0][:3] != "art"]})


@pytest.mark.parametrize(
    ("name", "options", "figure"),
    [("prevalence", {"by": "side"}, "share"), ("effects", {"of": "side"}, "estimate")],
)
def test_a_theme_is_its_topics_sum_with_an_interval_of_its_own(fit, name, options, figure):
    merged, apart = (fit.table(name, themes=way, **options) for way in (True, False))
    theme, topics = merged[merged["name"] == "State"].iloc[0], apart[apart["name"] == "State"].iloc[:2]
    assert theme[figure] == pytest.approx(topics[figure].sum(), abs=0.005)
    assert theme["upper"] - theme["lower"] < 0.7 * (topics["upper"] - topics["lower"]).sum()
    assert theme["topics"] == ", ".join(map(str, topics["topic"])) and merged["topic"].isna().mean() == 0.5
    if name == "effects":  # the rest is the theme's mirror image
        rest = merged[merged["name"].isna()].iloc[0]
        assert (theme["lower"], theme["upper"]) == pytest.approx((-rest["upper"], -rest["lower"]), abs=1e-6)


def test_the_table_of_themes_and_the_plots(fit):
    row = fit.table("themes").set_index("name").loc["State"]
    assert row["share"] == pytest.approx(fit.topic_shares[[name == "State" for name in fit.names]].sum())
    assert row["lower"] < row["share"] < row["upper"] and row["prevalence"] == pytest.approx(
        row["share"], abs=0.02
    )
    assert set(fit.table("trend", by="year")["name"].dropna()) == {"State"}
    assert len(fit.plot("prevalence", by="year").axes) == 2
    assert fit.plot("prevalence", by="year", topics="State").axes[0].get_title("left").startswith("State (")
    assert len(fit.plot("effects", of="side").axes[0].get_yticks()) == 2
