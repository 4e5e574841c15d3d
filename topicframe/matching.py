"""Which topic is which, between two sets of topics and across the draws and chains of a fit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from topicframe.errors import InputError
from topicframe.state import State, Table, average

if TYPE_CHECKING:
    from topicframe.results.record import Record

SAME_FROM = 0.8  # the least overlap of two topics that count as the same one
KEY_WORDS = 2000  # about how many words the draws of one chain are matched on
MOST_ROUNDS = 10


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Σ_w √(p_w q_w) for each pair of rows (Bhattacharyya): 1 if they are equal, 0 if they share no word."""
    if first.shape[1] != second.shape[1]:
        raise InputError("Topics can be compared only over the same vocabulary.")
    kind = np.float32 if first.size > 1_000_000 else np.float64
    return np.minimum(np.sqrt(first, dtype=kind) @ np.sqrt(second, dtype=kind).T, 1, dtype=np.float64)


def match_topics(reference: np.ndarray, topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order that puts `topics[order[k]]` beside `reference[k]`, and the overlap of each such pair."""
    if len(topics) < len(reference):
        raise InputError(f"{len(reference)} topics cannot each be matched among {len(topics)}. Swap the two.")
    table = overlaps(reference, topics)
    # Where nothing tells topics apart, as with empty ones, they keep their numbers.
    order = best_matches(table + 1e-6 * np.eye(*table.shape))
    return order, table[np.arange(len(order)), order]


def best_matches(scores: np.ndarray) -> np.ndarray:
    """A different column for each row, such that the scores' sum is the greatest."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    return linear_sum_assignment(scores, maximize=True)[1]


@dataclass(frozen=True, eq=False)
class MatchedChain:
    """The Fit's topic k is topic `orders[draw, k]` of `states[draw]`."""

    number: int
    states: list[State]
    orders: np.ndarray
    overlap: np.ndarray  # of each topic with the best chain's
    same: np.ndarray  # whether that is enough to call it the same topic

    def topic_word(self, draws: slice = slice(None)) -> np.ndarray:
        """The chain's mean topics, under the Fit's numbers."""
        return _mean_topics(self.states[draws], self.orders[draws])

    def shares(self, fit: "Record") -> np.ndarray:
        """Draws x topics: the share of all tokens in each topic, under the Fit's numbers."""
        sizes = np.array([fit.state_topic_sizes(state) for state in self.states], np.float64)
        return np.take_along_axis(sizes / sizes.sum(axis=1, keepdims=True), self.orders, axis=1)


def comparable_states(fit: "Record") -> dict[int, list[State]]:
    """Equally many states of each chain. After Ctrl-C, a chain with under half the best one's is left out."""
    warmup = fit.setup.schedule.warmup if fit.setup.is_sampler else -1
    kept = {n: [s for s in chain.states if s.iteration > warmup] for n, chain in enumerate(fit.chains)}
    if not kept[fit.best_chain]:
        return {fit.best_chain: fit.states}
    kept = {number: states for number, states in kept.items() if 2 * len(states) >= len(kept[fit.best_chain])}
    shortest = min(map(len, kept.values()))
    return {number: states[-shortest:] for number, states in kept.items()}


def match_chains(fit: "Record") -> list[MatchedChain]:
    """Match the draws within each chain, then each chain with the best one, which keeps the Fit's numbers."""
    states = comparable_states(fit)
    topics = fit.model.topics
    orders = {number: _match_draws(own) for number, own in states.items()}
    best = fit.best_chain
    still = np.all(orders[best] == np.arange(topics)) and len(states[best]) == len(fit.states)
    reference = fit.topic_word if still else _mean_topics(states[best], orders[best])
    chains = []
    needed = enough_overlap(reference, fit.unused) if len(states) > 1 else 1.0
    for number, own in states.items():
        order, overlap = np.arange(topics), np.ones(topics)
        if number != best:
            order, overlap = match_topics(reference, _mean_topics(own, orders[number]))
        chains.append(MatchedChain(number, own, orders[number][:, order], overlap, overlap >= needed))
    return chains


def enough_overlap(topics: np.ndarray, unused: np.ndarray) -> np.ndarray:
    """What a topic's double must reach: SAME_FROM, and more than any other topic of its own set does."""
    table = overlaps(topics, topics)
    np.fill_diagonal(table, 0)
    return np.clip(table[:, ~unused].max(axis=1, initial=0), SAME_FROM, 0.99)


def _match_draws(states: list[State]) -> np.ndarray:
    """Match each draw with the mean of the matched draws, until nothing moves (Stephens 2000)."""
    tables = [state.tables["topic_word"] for state in states]
    topics, words = tables[0].shape
    orders = np.tile(np.arange(topics), (len(states), 1))
    if len(states) == 1:
        return orders
    keys = np.arange(words)
    if words > KEY_WORDS:
        each = max(KEY_WORDS // topics, 4)
        keys = np.unique(np.argpartition(tables[-1].mean(), -each, axis=1)[:, -each:])

    def short(table: Table) -> np.ndarray:
        """The key words, and all the others as one."""
        part = table.mean(columns=keys)
        return np.column_stack([part, np.maximum(1 - part.sum(axis=1), 0)]).astype(np.float32)

    draws = [short(table) for table in tables]
    for _ in range(MOST_ROUNDS):
        centre = np.mean([draw[order] for draw, order in zip(draws, orders, strict=True)], axis=0)
        before, orders = orders, np.array([match_topics(centre, draw)[0] for draw in draws])
        if np.mean(orders != before) < 0.01:
            break
    return orders


def _mean_topics(states: list[State], orders: np.ndarray) -> np.ndarray:
    def ordered(table: Table, order: np.ndarray) -> Table:
        return table if np.all(order == np.arange(len(order))) else table.take(order)

    return average([ordered(s.tables["topic_word"], o) for s, o in zip(states, orders, strict=True)])
