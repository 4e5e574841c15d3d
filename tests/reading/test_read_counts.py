import warnings

import numpy as np
import pandas as pd
import pytest

from topicframe import InputError, read

WORDS = ["cat", "dog", "fish", "bird", "bank", "loan", "debt", "bond", "rain", "snow", "wind", "hail"]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(0.4, (20, len(WORDS))), columns=WORDS)
    counts["report"] = rng.integers(1, 4, len(counts))  # a word that every document has
    return counts


@pytest.mark.parametrize("largest", [3, 9, 500])
@pytest.mark.parametrize("others", [["pages"], ["pages", "age"], []])
def test_an_exact_total_shows_which_columns_are_words(table, largest, others):
    rng = np.random.default_rng(1)
    beside = {"Total": table.sum(axis=1)} | {name: rng.integers(1, largest, len(table)) for name in others}
    table.assign(**beside).to_csv("counts.csv", index=False)
    with warnings.catch_warnings(action="error"):
        corpus = read("counts.csv")
    assert corpus.vocabulary == list(table)
    assert np.array_equal(corpus.to_matrix().toarray(), table)
    assert corpus.metadata == {name: list(cells) for name, cells in beside.items()}


@pytest.mark.parametrize("largest", [3, 9])
def test_a_total_that_does_not_add_up_leaves_a_doubt_that_is_refused(table, largest):
    rng, words = np.random.default_rng(1), table[WORDS]
    total, pages = words.sum(axis=1) + rng.integers(3, 9, len(words)), rng.integers(1, largest, len(words))
    words.assign(Total=total, pages=pages).to_csv("counts.csv", index=False)
    with pytest.raises(InputError, match=r"'Total' is too large.*'pages'.*as_typed="):
        read("counts.csv")
    assert read("counts.csv", as_typed=["Total", "pages"]).vocabulary == WORDS


def test_columns_that_each_outweigh_all_words_are_metadata(table):
    words = table[WORDS]
    assert read(words.assign(Total=words.sum(axis=1) + 3, readers=range(500, 520))).vocabulary == WORDS


def test_without_a_total_a_column_that_is_never_zero_is_a_word(table):
    with pytest.warns(UserWarning, match="never 0: 'report'"):
        assert read(table).vocabulary == list(table)


def test_missing_counts_in_a_frame_are_zero(table):
    frame = table[WORDS].astype("Int64").replace(0, pd.NA)
    assert np.array_equal(read(frame).to_matrix().toarray(), table[WORDS])
