import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import DataConversionWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from tests.views.made import THEMES
from topicframe import InputError
from topicframe.sklearn import TopicTransformer

LABELS = np.arange(60) % 3
TEXTS = [" ".join(np.random.default_rng(n).choice(THEMES[label], 20)) for n, label in enumerate(LABELS)]


def quick(topics=3, **options):
    return TopicTransformer(topics, iterations=20, threads=1, **options)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
@estimator_checks.parametrize_with_checks([quick(2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_checks_of_column_names(check):
    check("TopicTransformer", quick(2))


@pytest.mark.parametrize("first", [[], [CountVectorizer()]])
@pytest.mark.parametrize("model", ["lda", "dmm"])
def test_a_pipeline_classifies_unseen_texts(first, model):
    pipeline = make_pipeline(*first, quick(6, model=model), LogisticRegression())
    assert pipeline.fit(TEXTS[:45], LABELS[:45]).score(TEXTS[45:], LABELS[45:]) == 1


def test_grid_search_finds_the_planted_number_of_topics():
    best_of_four = quick(alpha=0.1, options={"chains": 4})
    search = GridSearchCV(best_of_four, {"topics": [1, 2, 3]}, cv=2, error_score="raise").fit(TEXTS)
    scores = search.cv_results_["mean_test_score"]
    assert search.best_params_ == {"topics": 3}
    np.testing.assert_allclose(scores[[0, 2]], -np.log([12, 4]), atol=0.1)


def test_texts_come_in_any_container_and_a_blank_keeps_its_row():
    texts = [None, *TEXTS]
    expected = quick().fit_transform(texts)
    assert expected.shape == (61, 3)
    for given in (pd.Series(texts), pd.DataFrame({"text": texts}), np.array(texts, object), iter(texts)):
        np.testing.assert_array_equal(quick().fit(given).transform(texts), expected)
    fitted = quick().fit([text.split() for text in TEXTS])
    assert fitted.transform([["cat"], []]).shape == (2, 3)


def test_counts_and_texts_are_not_mixed_up():
    with pytest.raises(InputError, match="fitted on texts"):
        quick().fit(np.eye(3)).fit(TEXTS).transform(np.eye(3))
    with pytest.raises(InputError, match="fitted on counts"):
        quick().fit(np.eye(3)).transform(TEXTS)
    with pytest.raises(InputError, match="list"):
        quick().fit("one text")


def test_weights_are_not_taken_for_counts_silently():
    weights = np.eye(3) * 0.2
    with pytest.warns(DataConversionWarning, match="TF-IDF"):
        assert len(quick().fit(weights).fit_.corpus.words) == 3
    assert weights[0, 0] == 0.2
