import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from topicframe import Corpus, InputError
from topicframe.compute import ragged

WORDS = ["ant", "bee", "cat", "dog"]
documents = st.lists(st.lists(st.sampled_from(WORDS), max_size=6), min_size=1, max_size=8)


@given(documents)
def test_tokens_and_counts_come_back(rows):
    corpus = Corpus.from_tokens(rows)
    assert corpus.tokens() == rows
    assert corpus.to_matrix().toarray().tolist() == [
        [row.count(w) for w in corpus.vocabulary] for row in rows
    ]
    assert Corpus.from_matrix(corpus.to_matrix(), corpus.vocabulary).tokens() == list(map(sorted, rows))


@given(documents, st.data())
def test_taking_documents_keeps_their_labels(rows, data):
    chosen = data.draw(st.lists(st.integers(0, len(rows) - 1), min_size=1))
    taken = Corpus.from_tokens(rows, rows, metadata={"size": map(len, rows)}).take(chosen)
    assert (taken.ids, taken.tokens()) == (chosen, [rows[at] for at in chosen])
    assert taken.authors == [list(dict.fromkeys(rows[at])) for at in chosen]
    assert taken.metadata["size"] == taken.lengths.tolist()


@given(documents, st.permutations(WORDS), st.integers(1, 9))
def test_words_are_matched_by_spelling_in_runs_of_any_size(rows, order, run):
    corpus, kept = Corpus.from_tokens(rows), order[:3]
    expected = [[word for word in row if word in kept] for row in rows]
    assert corpus.reindex(kept).tokens() == expected
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ragged, "_RUN", run)
        holding = ragged.rows_holding(corpus.words, corpus.offsets, len(corpus.vocabulary))
        parts = ragged.renumber(
            corpus.words.copy(), corpus.offsets, ragged.positions(corpus.vocabulary, kept)
        )
    assert holding.tolist() == [sum(word in row for row in rows) for word in corpus.vocabulary]
    assert ragged.decode(*parts, kept) == expected


def test_narrow_counts_do_not_wrap():
    cells = sparse.coo_array((np.array([60_000, 60_000], np.uint16), ([0, 0], [0, 0])))
    assert Corpus.from_matrix(cells, ["ant"]).word_counts.tolist() == [120_000]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Corpus.from_tokens(["ant bee"]), "from_texts"),
        (lambda: Corpus.from_tokens("ant"), "list of strings"),
        (lambda: Corpus.from_tokens([[1]]), "strings"),
        (lambda: Corpus.from_tokens([["ant"]], ["Ann"]), "Wrap"),
        (lambda: Corpus.from_tokens([["ant"]], ids="a"), "one entry per document"),
        (lambda: Corpus.from_tokens([["ant"]], metadata={"year": [1, 2]}), "year"),
        (lambda: Corpus.from_matrix([[1, 1]], "ab"), "list of strings"),
        (lambda: Corpus.from_matrix([[1, 1]], ["ant", "ant"]), "twice"),
        (lambda: Corpus.from_matrix([[1, 1]], ["ant"]), "columns"),
        (lambda: Corpus.from_matrix([[0.5]], ["ant"]), "whole"),
        (lambda: Corpus.from_matrix([[-1]], ["ant"]), "whole"),
        (lambda: Corpus.from_matrix([[2**31]], ["ant"]), "limit"),
        (lambda: Corpus(np.array([1]), np.array([0, 1]), ["ant"]), "numbered"),
        (lambda: Corpus(np.array([0]), np.array([0, 2]), ["ant"]), "offsets"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
