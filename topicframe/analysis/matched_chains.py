"""Every draw of every chain under the fit's topic numbers."""

from dataclasses import dataclass

import numpy as np

from topicframe.compute.workers import single_threaded_libraries
from topicframe.matching import Comparison, Profiles, match_topics
from topicframe.results.record import Record, once_per_fit, profiles_of, setup_of, state_topic_sizes
from topicframe.state import State, Table, average

KEY_WORDS = 2000  # about how many words the draws of one chain are matched on, to keep that quick
MOST_ROUNDS = 10  # of matching draws to their mean; it stops once hardly any order changes


@dataclass(frozen=True, eq=False)
class MatchedChain:
    """The fit's topic k is topic `orders[draw, k]` of `states[draw]`."""

    number: int
    states: list[State]
    orders: np.ndarray
    shares: np.ndarray  # draws x topics: the share of all tokens in each topic
    profiles: Profiles  # of its mean topics
    overlap: np.ndarray  # of each topic with the fit's
    same: np.ndarray  # whether the chain has each of the fit's topics


def shown_chain(fit: Record) -> MatchedChain:
    return next(chain for chain in match_chains(fit) if chain.number == fit.best_chain)


@once_per_fit
@single_threaded_libraries()
def match_chains(fit: Record) -> list[MatchedChain]:
    """The chains that can be compared: draws are matched within each, and then each with the shown one."""
    kept, numbers = _comparable_states(fit), np.arange(fit.model.topics)
    chains: dict[int, MatchedChain] = {}
    for number in sorted(kept, key=lambda number: number != fit.best_chain):
        states, is_shown = kept[number], number == fit.best_chain
        orders = _match_draws(states)
        as_shown = is_shown and np.all(orders == numbers) and len(states) == len(fit.states)
        topics = fit.topic_word if as_shown else _mean_topics(states, orders)
        sizes = np.array([state_topic_sizes(fit, state) for state in states], np.float64)
        shares = np.take_along_axis(sizes / sizes.sum(axis=1, keepdims=True), orders, axis=1)
        profiles = profiles_of(fit, topics, shares.mean(axis=0))
        if is_shown:
            reference, shown_profiles = topics, profiles
            order, overlap, same = numbers, np.ones(len(numbers)), np.ones(len(numbers), bool)
        else:
            comparison = Comparison(shown_profiles, profiles)
            order, same = comparison.matches, comparison.found
            overlap = np.array([np.sqrt(reference[k] * topics[order[k]]).sum() for k in numbers]).clip(0, 1)
        chains[number] = MatchedChain(
            number, states, orders[:, order], shares[:, order], profiles.take(order), overlap, same
        )
    return [chains[number] for number in kept]


def _comparable_states(fit: Record) -> dict[int, list[State]]:
    """Equally many states of each chain. After Ctrl-C, one with under half the shown one's is left out."""
    warmup = setup_of(fit).schedule.warmup if setup_of(fit).is_sampler else -1
    kept = {n: [s for s in chain.states if s.iteration > warmup] for n, chain in enumerate(fit.chains)}
    if not kept[fit.best_chain]:
        return {fit.best_chain: fit.states}
    kept = {number: states for number, states in kept.items() if 2 * len(states) >= len(kept[fit.best_chain])}
    shortest = min(map(len, kept.values()))
    return {number: states[-shortest:] for number, states in kept.items()}


def _match_draws(states: list[State]) -> np.ndarray:
    """Match each draw with the mean of the matched draws, until nothing moves (Stephens 2000)."""
    tables = [state.tables["topic_word"] for state in states]
    topics, words = tables[0].shape
    orders = np.tile(np.arange(topics), (len(states), 1))
    if len(states) == 1:
        return orders
    keys = np.arange(words)
    if words > KEY_WORDS:
        each = max(KEY_WORDS // topics, 4)  # since topics may share their first word or two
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
