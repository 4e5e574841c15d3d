"""Which of a fit's topics independent runs find, and what those runs made of the others."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from topicframe.analysis.matched_chains import MatchedChain, match_chains
from topicframe.matching import RELATED, TOP, Comparison, Profiles
from topicframe.results.record import Record, has_associated_words, once_per_fit, setup_of, topic_profiles
from topicframe.state import Array, dense

STABLE, UNSTABLE, UNUSED, NOT_KNOWN = "stable", "unstable", "unused", "not known"
OF_CHAINS = 3 / 4  # must find a stable topic. Searches declare their own share, in `Outline.quorum`
LEAST_SEARCHES = 2  # since one may be where the topic came from
LARGEST_SET = 4  # of topics that are taken together
LEAST_PART = 0.15  # of a set's tokens, or the set would be stable whatever became of that topic


class Variant(NamedTuple):
    """What one run has in place of a topic. `how` is split, merged, changed or lost."""

    how: str
    words: list[list[int]]  # the top words of each topic there, as positions in the vocabulary
    others: list[int]  # the fit's topics that it was merged with


class Stability:
    """Arrays have an entry for each topic. `fit.stability` is the one to use."""

    def __init__(self, fit: Record) -> None:
        self._unused = fit.unused
        searches = [outline for chain in fit.chains for outline in chain.searches]
        self._others: list[MatchedChain] = []
        # The chains of an update all start from the same topics.
        if len(fit.chains) > 1 and setup_of(fit).start is None and not fit.interrupted:
            self._others = [chain for chain in match_chains(fit) if chain.number != fit.best_chain]
        self.searches, self.chains = len(searches), len(self._others)
        self._quorum = max((outline.quorum for outline in searches), default=0)
        # Runs can agree on the accidents of a small corpus, so there must be more than those to find.
        self.is_noise = self.known and not has_associated_words(fit)
        self._shares = fit.topic_shares
        runs = [Profiles(outline, topic_profiles(fit).usual) for outline in searches]
        runs += [chain.profiles for chain in self._others]
        self._comparisons = [Comparison(topic_profiles(fit), run) for run in runs]
        self._found = np.reshape([run.found for run in self._comparisons], (self.runs, fit.model.topics))

    @property
    def runs(self) -> int:
        """How many independent runs the fit is compared with: its searches, and its other chains."""
        return self.searches + self.chains

    @property
    def known(self) -> bool:
        return self.runs > 0

    @property
    def found(self) -> np.ndarray:
        """How many of the runs found each topic."""
        return self._found.sum(axis=0, dtype=int)

    @property
    def found_by_chains(self) -> np.ndarray:
        return self._found[self.searches :].sum(axis=0, dtype=int)

    @property
    def shared_words(self) -> np.ndarray:
        """How many of a topic's top ten words its match has, on average over the runs."""
        if not self.known:
            return np.full(len(self._unused), np.nan)
        return np.mean([run.shared for run in self._comparisons], axis=0)

    @cached_property
    def stable(self) -> np.ndarray:
        """True for each topic to rely on. All False where nothing is `known`."""
        return self._enough(self._found) & ~self._unused & (self.known and not self.is_noise)

    @property
    def unstable(self) -> np.ndarray:
        """True for each topic in use that was checked, and failed."""
        return ~self.stable & ~self._unused & self.known

    @cached_property
    def marks(self) -> list[str]:
        """For each topic: stable, unstable, unused or not known."""
        return np.select(
            [self._unused, self.stable, self.unstable], [UNUSED, STABLE, UNSTABLE], NOT_KNOWN
        ).tolist()

    @property
    def source(self) -> str:
        """The runs in words, such as "4 independent searches"."""
        searches = f"{self.searches} independent searches"
        chains = f"{self.chains} other chain{'s' * (self.chains != 1)}"
        return " and ".join([searches] * bool(self.searches) + [chains] * bool(self.chains))

    @property
    def needed(self) -> tuple[int, int]:
        """How many of the searches, and of the other chains, must find a stable topic."""
        searches = self.searches and max(math.ceil(self._quorum * self.searches), LEAST_SEARCHES)
        return searches, math.ceil(OF_CHAINS * self.chains)

    def _enough(self, found: np.ndarray) -> np.ndarray:
        searches, chains = found[: self.searches].sum(axis=0), found[self.searches :].sum(axis=0)
        least_searches, least_chains = self.needed
        return (searches >= least_searches) & (chains >= least_chains)

    def other_chains(self) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """Each one's number, its match for each of the fit's topics, and whether the two are the same."""
        pairs = zip(self._others, self._comparisons[self.searches :], strict=True)
        return [(chain.number, chain.orders[-1][run.matches], run.found) for chain, run in pairs]

    def variants(self, topic: int) -> list[Variant]:
        """What each run that missed a topic has in its place."""
        return [_variant(run, topic) for run in self._comparisons if not run.found[topic]]

    @cached_property
    def together(self) -> list[tuple[int, ...]]:
        """Sets of topics, each with an unstable one, whose sum is stable. No topic is in two."""
        if self.is_noise or not self.unstable.any():
            return []
        sets: list[tuple[int, ...]] = []
        free, shares = ~self._unused, self._shares
        for topic in sorted(np.flatnonzero(self.unstable).tolist(), key=lambda topic: -shares[topic]):
            members = [topic]
            while free[topic] and len(members) < LARGEST_SET:
                links = np.mean([run.links(members) for run in self._comparisons], axis=0) * free
                links[members] = 0
                members.append(int(links.argmax()))
                if links.max() < RELATED or shares[members].min() < LEAST_PART * shares[members].sum():
                    break
                if self._enough(np.array([run.finds_sum(members) for run in self._comparisons])):
                    sets.append(tuple(sorted(members)))
                    free[members] = False
        return sorted(sets)

    def stable_themes(self, themes: Array) -> np.ndarray:
        """For each column of a topics x themes table: whether its topics are stable, alone or together."""
        stable = []
        for column in dense(themes).T:
            topics = np.flatnonzero(column).tolist()
            found = np.array([run.finds_sum(topics) for run in self._comparisons if len(topics) > 1])
            as_one = len(found) > 0 and not self.is_noise and self._enough(found)
            stable.append(self.stable[topics].all() or as_one)
        return np.array(stable, bool)

    def partners(self, topic: int) -> list[int]:
        """The topics that this one is stable together with."""
        return [other for members in self.together if topic in members for other in members if other != topic]

    def instead(self, topic: int, vocabulary: Sequence[str], shown: np.ndarray | None = None) -> list[str]:
        """The variants of an unstable topic in words: the first of each fate, the commonest first."""

        def spelt(words: list[int]) -> str:
            return " ".join([vocabulary[word] for word in words if shown is None or shown[word]][:5])

        variants = self.variants(topic) if self.unstable[topic] else []
        fates = [variant.how for variant in variants]
        said = []
        for how in sorted(dict.fromkeys(fates), key=fates.count, reverse=True):
            _, words, others = variants[fates.index(how)]
            opening = {
                "split": "split into", "merged": f"merged with {', '.join(map(str, others))} as",
                "changed": "changed to", "lost": "nothing like it",
            }[how]  # fmt: skip
            said.append(f"{opening} {' + '.join(f'({spelt(part)})' for part in words)}".strip())
        return said


def _variant(run: Comparison, topic: int) -> Variant:
    how, theirs, others = run.counterpart(topic)
    return Variant(how, [run.theirs.words[other, :TOP].tolist() for other in theirs[:3]], others)


@once_per_fit
def stability_of(fit: Record) -> Stability:
    return Stability(fit)
