"""Joining topics, against the same rule worked out afresh after every join."""

import numpy as np
import pytest
from scipy import sparse

from topicframe.compute import merging
from topicframe.plugin import Pool, merge_homes, merged


def test_merging_joins_twins_and_keeps_every_count():
    rng = np.random.default_rng(0)
    documents, words = rng.gamma(0.1, 9, (50, 5)), rng.gamma(0.1, 9, (80, 5))
    words[:, 3] = words[:, 1]  # the same words
    documents[:, 4] = documents[:, 0] / 2  # always together
    *tables, homes = merged(documents, words, 3)
    assert homes.tolist() == [0, 1, 2, 1, 0]
    for found, given_ in zip(tables, (documents, words), strict=True):
        np.testing.assert_allclose(found, given_ @ np.eye(3)[homes])


@pytest.mark.parametrize("filled", [0.05, 0.17, 0.9])
def test_overlaps_are_the_same_by_either_route(filled):
    rng = np.random.default_rng(0)
    counts = rng.gamma(1, 3, (300, 40)) * (rng.random((300, 40)) < filled)
    merging._add_overlaps(counts, overlaps := np.zeros((counts.shape[1],) * 2, np.float32))
    np.testing.assert_allclose(overlaps, np.sqrt(counts).T @ np.sqrt(counts), rtol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_each_join_is_the_cheapest(seed):
    rng = np.random.default_rng(seed)
    tables = [rng.gamma(0.2, 9, (rows, 30)) * rng.gamma(2, 1, 30) for rows in (60, 90)]
    roots, homes = [np.sqrt(table) for table in tables], np.arange(30)
    for _ in range(22):
        sizes = (roots[1] ** 2).sum(axis=0)
        costs = sizes * sizes[:, None] / (sizes + sizes[:, None])
        for table in roots:
            units = table / np.linalg.norm(table, axis=0)
            costs *= 1 - units.T @ units
        costs[np.tril_indices(len(costs))] = costs[:2] = np.inf
        into, other = np.unravel_index(costs.argmin(), costs.shape)
        for table in roots:
            both = table[:, into] + table[:, other]
            table[:, into] = both * np.linalg.norm(table[:, [into, other]]) / np.linalg.norm(both)
        roots = [np.delete(table, other, axis=1) for table in roots]
        homes = np.where(homes == other, into, homes - (homes > other))
    assert merge_homes(*tables, 8, pinned=2).tolist() == homes.tolist()


@pytest.mark.parametrize("room", [1024, 0])
def test_a_pool_keeps_what_most_searches_found_and_pinned_topics_in_place(room, monkeypatch):
    monkeypatch.setattr(merging, "MOST_POOLED", room)
    truth = np.kron(np.eye(4), np.full((5, 1), 10)).astype(np.float32)
    mistaken = np.column_stack([truth[:, 0], truth[:, 1] + truth[:, 2], truth[:, 3] / 2, truth[:, 3] / 2])
    orders, pool = [[0, *np.roll([1, 2, 3], turn)] for turn in range(5)], Pool(4, pinned=1)
    for found in (mistaken, *(truth[:, order] for order in orders)):
        pool.add(sparse.csr_array(found), sparse.csr_array(found))
    wrong, *right = pool.homes(4)
    assert sorted(right[0]) == [0, 1, 2, 3]
    assert all(homes.tolist() == right[0][order].tolist() for homes, order in zip(right, orders, strict=True))
    assert wrong[[0, 2, 3]].tolist() == right[0][[0, 3, 3]].tolist()
    assert wrong[0] == 0
    documents, words = pool.counts()
    np.testing.assert_allclose(words.sum(axis=1), truth.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(documents[:, 0], truth[:, 0], rtol=1e-5)
