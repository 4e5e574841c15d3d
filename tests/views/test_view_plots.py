import io
import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from matplotlib import rc_context

import topicframe
from tests.views.made import Grouped, assigned, themed
from topicframe import Corpus, InputError

AWKWARD = ["$\\broken{$", "$5_to_$9", "</script><b>", "a&b"]


def awkward_fit():
    corpus = Corpus.from_tokens([AWKWARD] * 4, ids=AWKWARD, metadata={"$x^$": AWKWARD, "$y^$": [1, 2, 3, 4]})
    return assigned(corpus, 2, [np.arange(16) // 8], Grouped(topics=2, names=["$\\no$<i>", None]))


@pytest.mark.parametrize(
    ("name", "options"),
    [("topics", {}), ("words", {}), ("prevalence", {"by": "$x^$"}), ("prevalence", {"by": "$y^$"})],
)
def test_plots_show_users_text_as_it_is(name, options):
    image = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        awkward_fit().plot(name, **options).savefig(image, format="svg")
    assert "$\\broken{$" in "".join(ET.fromstring(image.getvalue()).itertext())


def test_plots_draw_the_fits_numbers_under_its_topic_numbers():
    fit = themed()
    (axes,) = fit.plot("topics").axes
    assert [label.get_text().split()[0] for label in axes.get_yticklabels()] == ["1", "2", "0"]
    np.testing.assert_allclose([bar.get_width() for bar in axes.patches], fit.topic_shares[[1, 2, 0]])
    (axes,) = fit.plot("words", topics=2, n=3).axes
    assert axes.get_title("left") == "Topic 2"
    assert [label.get_text() for label in axes.get_yticklabels()] == fit.top_words(3)[2]
    (axes,) = fit.plot("prevalence", by="year", topics=[1]).axes
    expected = fit.table("prevalence", by="year").query("topic == 1")
    np.testing.assert_allclose(axes.lines[0].get_xydata(), expected[["year", "share"]])
    assert [text.get_text() for text in fit.plot("map").axes[0].texts] == ["1", "2", "0"]
    np.testing.assert_array_equal(fit.plot("trace").axes[0].lines[0].get_ydata(), fit.trace["log_joint"])


def test_one_topic_draws_in_a_notebook():
    assert themed(topics=1).plot("map")._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("topics", [4, -1, [], "a"])
def test_a_wrong_topic_is_refused(topics):
    with pytest.raises(InputError, match="topic"):
        themed().plot("words", topics=topics)


def test_notebook_displays_show_text_as_text():
    fit = awkward_fit()
    for shown in (fit, fit.corpus):
        text = "".join(ET.fromstring(shown._repr_html_()).itertext())
        assert all(word in text for word in AWKWARD)
    assert "0 $\\no$&lt;i&gt;" in fit._repr_html_()
    assert "0 documents" in Corpus.from_tokens([])._repr_html_()
    assert "30 largest of 500" in themed(topics=500)._repr_html_()


def page_data(fit, **options):
    pytest.importorskip("pyLDAvis")
    text = fit.to_pyldavis(lambda_step=0.5, **options).to_json()
    assert "<" not in text
    return json.loads(text, parse_constant=pytest.fail)


def test_pyldavis_keeps_our_topic_numbers():
    fit = themed()
    page = page_data(fit)
    assert page["mdsDat"]["topics"] == [0, 1, 2, 3]
    np.testing.assert_allclose(page["mdsDat"]["Freq"], 100 * fit.topic_shares, atol=1e-6)
    for topic, (word,) in enumerate(fit.top_words(1)[:3]):
        assert (
            page["tinfo"]["Term"][page["tinfo"]["Category"].index(f"Topic{topic}")] in fit.top_words(4)[topic]
        )
        # The page lights the circle at this position, counting from 1.
        assert page["token.table"]["Topic"][page["token.table"]["Term"].index(word)] == topic + 1


@pytest.mark.parametrize("topics", [[[1, 2, 0, 0]], [[1, 2, 0, 0]] * 2])
def test_pyldavis_takes_one_topic_or_identical_ones(topics):
    assert page_data(topicframe.from_topics(topics, AWKWARD))["mdsDat"]["topics"] == list(range(len(topics)))


def test_pyldavis_can_draw_its_own_map_and_count_from_one():
    page = page_data(themed(), mds="pcoa", start_index=1)
    assert page["mdsDat"]["topics"] == [1, 2, 3, 4]
    assert page["token.table"]["Topic"][page["token.table"]["Term"].index("cat")] == 1
