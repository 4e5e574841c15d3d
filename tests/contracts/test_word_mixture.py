import numpy as np
import pytest

from topicframe import Corpus, Point
from topicframe.plugin import WordMixture


def test_a_group_that_is_ruled_out_stays_so_however_well_it_suits_a_long_document():
    corpus = Corpus.from_matrix(np.array([[1000, 0]]), ["a", "b"])
    mixture = WordMixture(np.array([[0.0, 1.0]]), Point(np.array([[0.9, 0.1], [0.1, 0.9]])), grouped=True)
    assert np.logaddexp.reduce(mixture.of_groups(corpus), axis=1) == pytest.approx([1000 * np.log(0.1)])
