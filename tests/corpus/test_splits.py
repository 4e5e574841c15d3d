from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topicframe import Corpus, InputError, splits

token_lists = st.lists(st.lists(st.sampled_from("abcdef"), max_size=10), max_size=12).map(
    lambda lists: [*lists, list("abcdefabcdef"), list("aabbccddeeff"), ["a"]]
)


@given(token_lists, st.floats(0.1, 0.99), st.integers(0, 99))
def test_splits_lose_and_repeat_nothing(lists, fraction, seed):
    corpus = Corpus.from_tokens(lists)
    train, test = corpus.split(fraction, seed)
    assert len(train) and len(test)
    assert sorted(zip(train.ids + test.ids, train.tokens() + test.tokens(), strict=True)) == list(
        enumerate(lists)
    )
    train, test = corpus.split(fraction, seed, by="tokens")
    for whole, kept, held in zip(lists, train.tokens(), test.tokens(), strict=True):
        assert Counter(kept + held) == Counter(whole)
        assert abs(len(held) - fraction * len(whole)) < 1 + 1e-9
        assert kept or not whole


@pytest.mark.parametrize("by", splits.UNITS)
def test_the_seed_decides(by):
    corpus = Corpus.from_tokens([[f"w{d}-{n}" for n in range(10)] for d in range(30)])
    first, again, other = (corpus.split(0.2, seed, by)[1].tokens() for seed in (0, 0, 1))
    assert first == again != other
    assert sum(map(len, first)) == 60


def test_every_place_is_held_out_equally_often():
    corpus = Corpus.from_matrix(np.ones((4000, 5)), list("abcde"))
    tests = [corpus.split(0.3, by="tokens")[1], next(splits.folds(corpus, 3, by="tokens"))[1]]
    for test, share in zip(tests, (0.3, 1 / 3), strict=True):
        np.testing.assert_allclose(test.word_counts / 4000, share, atol=4 * np.sqrt(0.22 / 4000))


@given(token_lists, st.integers(2, 3))
def test_folds_hold_everything_out_once(lists, count):
    corpus = Corpus.from_tokens(lists)
    made = list(splits.folds(corpus, count))
    assert sorted(label for _, test in made for label in test.ids) == corpus.ids
    assert all(sorted(train.ids + test.ids) == corpus.ids for train, test in made)
    held = [test for _, test in splits.folds(corpus, count, by="tokens")]
    assert (sum(test.to_matrix() for test in held) != corpus.to_matrix()).nnz == 0
    assert np.ptp([test.lengths for test in held], axis=0).max() <= 1


@pytest.mark.parametrize("seed", range(5))
def test_test_authors_stay_in_training(seed):
    authors = (
        [[f"pair{d // 2}"] for d in range(20)] + [[f"lone{d}", "pair0"] for d in range(10)] + [["lone0"]]
    )
    corpus = Corpus.from_tokens([["a"]] * 30 + [[]], authors)

    def newcomers(train, test):
        def names(part):
            return {name for team in part.take(part.lengths > 0).authors for name in team}

        return names(test) - names(train)

    train, test = corpus.split(0.3, seed)
    assert (len(test), newcomers(train, test)) == (9, set())
    assert len(corpus.split(0.9, seed)[1]) == 28  # the size holds where the authors cannot
    for train, test in splits.folds(corpus, 3, seed):
        assert all(name.startswith("lone") for name in newcomers(train, test))
        assert 9 <= len(test) <= 12


@pytest.mark.parametrize(
    ("lists", "options", "message"),
    [
        ([["a"], ["b"]], {"fraction": 10}, "between 0 and 1"),
        ([["a"], ["b"]], {"fraction": float("nan")}, "between 0 and 1"),
        ([["a"], ["b"]], {"by": "token"}, "Did you mean 'tokens'"),
        ([["a"], ["b"]], {"by": "tokens"}, "No token was held out"),
        ([["a"], ["b"]], {"seed": -1}, "seed"),
        ([["a"]], {}, "two documents"),
    ],
)
def test_bad_splits(lists, options, message):
    with pytest.raises(InputError, match=message):
        Corpus.from_tokens(lists).split(**options)


@pytest.mark.parametrize("authors", [None, [["Ann"], ["Ann"], ["Bo"], ["Bo"], ["Cy"], ["Ann", "Bo"]]])
def test_the_parts_of_a_document_are_held_out_together(authors):
    corpus = Corpus.from_texts(["ant bee " * n for n in range(1, 7)], authors, split_words=2)
    halves = [*splits.folds(corpus, 3), *(corpus.split(0.34, seed) for seed in range(8))]
    for train, test in halves:
        assert set(train.metadata["source_document"]).isdisjoint(test.metadata["source_document"])
        assert (train.whole_count, test.whole_count, len(train) + len(test)) == (4, 2, len(corpus))
    assert not any(["Cy"] in (test.authors or []) for _, test in halves[3:])
    with pytest.raises(InputError, match="7 folds"):
        splits.folds(corpus, 7)
