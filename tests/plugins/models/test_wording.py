"""Two groups' wording of a topic, side by side."""

import warnings

import numpy as np
import pytest

import topicframe
from tests.commands import call
from topicframe import Corpus, InputError

OWN = {"left": "inequality", "right": "burden", "green": "carbon"}


def corpus():
    rng, parties = np.random.default_rng(0), list(OWN) * 30
    themes = [["tax", "budget", "debt"], ["cat", "dog", "mouse"]]
    rows = [
        rng.choice(themes[d % 2] + [OWN[party]] * (1 - d % 2), 20).tolist() for d, party in enumerate(parties)
    ]
    return Corpus.from_tokens(rows, metadata={"party": parties, "year": [2000 + d % 3 for d in range(90)]})


def fitted(**options):
    return topicframe.fit(corpus(), "lda", **{"topics": 2, "iterations": 40} | options, progress=False)


@pytest.fixture(scope="module")
def fit():
    return fitted(content="party")


def test_it_has_each_groups_own_probabilities_and_their_difference(fit):
    topic = int(fit.topic_word[:, fit.vocabulary.index("tax")].argmax())
    table = fit.table("wording", between=["Right", "left"], topics=topic, n=3)
    assert table["word"].iloc[[0, -1]].tolist() == ["burden", "inequality"]
    _, left, right = fit.parameters["slice_word"][:, topic, table["word"].map(fit.vocabulary.index)]
    np.testing.assert_allclose(
        table[["right", "left", "difference"]].T, [right, left, right - left], atol=1e-9
    )
    assert table["lower"].iloc[0] > 0 > table["upper"].iloc[-1]
    mirrored = fit.table("wording", between="left,right", topics=topic, n=3)[::-1]
    np.testing.assert_allclose(mirrored["upper"], -table["lower"])
    (axes,) = fit.plot("wording", between="right,left", topics=topic, n=3).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == table["word"].tolist()
    np.testing.assert_allclose([bar.get_width() for bar in axes.patches], [*-right, *left])


@pytest.mark.parametrize("between", [None, "left", ["left", "LEFT"], ["left", "blue"]])
def test_it_needs_two_groups(fit, between):
    with pytest.raises(InputError, match=r"two different|blue"):
        fit.table("wording", between=between)


def test_periods_default_to_the_first_and_last_also_in_a_shared_fit(tmp_path):
    fitted(content="year").save(path := str(tmp_path / "run.nc"), documents=False)
    assert list(topicframe.load(path).table("wording"))[2:4] == ["2000", "2002"]
    assert "2001" in call("table", path, "wording", "--between", "2001,2002").stdout


def test_a_column_in_both_content_and_prevalence_is_warned_of():
    with pytest.warns(UserWarning, match="in both content= and prevalence="):
        fitted(content="C(year)", prevalence="bs(Year, df=1, degree=1)", iterations=2)
    with warnings.catch_warnings(action="error"):
        fitted(content="party", prevalence="I(year * 2)", iterations=2)
