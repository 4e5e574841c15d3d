"""Invented messages on six subjects, which pair up into three families."""

import numpy as np
import pytest

import topicframe
from tests.messages import messages, vectors_of
from topicframe import Corpus

QUIET = {"threads": 1, "progress": False}


@pytest.fixture(scope="package")
def planted():
    texts, subjects = messages(900)
    side = np.where(np.random.default_rng(0).random(900) < np.where(subjects < 2, 0.8, 0.3), "app", "phone")
    return Corpus.from_texts(texts, metadata={"channel": side.tolist()}), subjects


@pytest.fixture(scope="package")
def by_vectors(planted):
    return topicframe.fit(planted[0], topics=6, embeddings=vectors_of, **QUIET)


@pytest.fixture(scope="package")
def by_words(planted):
    return topicframe.fit(planted[0], "dmm", topics=6, **QUIET)


@pytest.fixture(scope="package")
def mixed(planted):
    return topicframe.fit(planted[0], topics=6, iterations=100, **QUIET)


@pytest.fixture(params=["by_vectors", "by_words", "mixed"])
def fit(request):
    return request.getfixturevalue(request.param)
