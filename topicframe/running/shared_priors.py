"""One set of priors for all chains. Under different ones they would sample different posteriors."""

from collections.abc import Mapping, Sequence

import numpy as np

from topicframe.priors import Prior


def shared_priors(
    learnt: Sequence[Mapping[str, np.ndarray]], chain: int, priors: Mapping[str, Prior], pinned: int
) -> dict[str, np.ndarray]:
    """The median over chains of each prior that is learnt, under this chain's topic numbers.

    Chains number their topics differently, so α is shared by rank. They then have one posterior, up to the
    numbers of the topics past the `pinned` ones.
    """
    shared = {}
    for name in (name for name, prior in priors.items() if prior.learn):
        values = np.array([of_chain[name] for of_chain in learnt])
        places = np.tile(np.arange(values.shape[1]), (len(values), 1))
        if name == "alpha":
            places[:, pinned:] = pinned + np.argsort(values[:, pinned:], axis=1, kind="stable")
        shared[name] = np.empty_like(values[chain])
        shared[name][places[chain]] = np.median(np.take_along_axis(values, places, axis=1), axis=0)
    return shared
