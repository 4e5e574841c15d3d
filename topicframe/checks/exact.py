"""The exact posterior of a tiny corpus, from every assignment of its hidden variables."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from topicframe.contracts.model import ENUMERATION, Model
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError
from topicframe.results.create import EXACT
from topicframe.results.fit import Fit
from topicframe.running.chain import Chain
from topicframe.running.setup import Settings, Setup
from topicframe.state import State

MAX_ASSIGNMENTS = 300_000  # each costs a call of the model's `log_joint`, in Python


def can_enumerate(model: Model) -> bool:
    return not model.lacks(*ENUMERATION)


def has_few_assignments(model: Model, corpus: Corpus, most: int) -> bool:
    """Compared as logarithms, because the number itself can have millions of digits."""
    # The half allows for rounding.
    return bool(np.log(np.asarray(model.choices(corpus), np.float64)).sum() <= np.log(most + 0.5))


@dataclass(frozen=True, eq=False)
class ExactPosterior:
    """Row i of `assignments` has log p(words, assignments) `log_joints[i]`."""

    model: Model
    corpus: Corpus
    priors: Mapping[str, np.ndarray]
    assignments: np.ndarray
    log_joints: np.ndarray

    @cached_property
    def log_evidence(self) -> float:
        """log p(words)."""
        return float(logsumexp(self.log_joints))

    @cached_property
    def probabilities(self) -> np.ndarray:
        return np.exp(self.log_joints - self.log_evidence)

    @cached_property
    def states(self) -> list[State]:
        """The distribution of the parameters given each row of assignments."""
        return [
            State(self.model.conditional(self.corpus, row, self.priors), self.priors)
            for row in self.assignments
        ]

    def mean(self, name: str) -> np.ndarray:
        """The posterior mean of a table, over all labellings of the topics."""
        return np.tensordot(self.probabilities, [state.tables[name].mean() for state in self.states], 1)

    def to_fit(self, draws: int = 1000, chains: int = 4, seed: int = 0) -> Fit:
        """Independent draws, as an ordinary Fit."""
        settings = Settings(iterations=draws, warmup=0, draws=draws, chains=chains, seed=seed)
        picks = np.random.default_rng(seed).choice(len(self.states), (chains, draws), p=self.probabilities)
        runs = [
            Chain(
                draws,
                [replace(self.states[row], iteration=step) for step, row in enumerate(rows, 1)],
                [{"iteration": step, "log_joint": self.log_joints[row]} for step, row in enumerate(rows, 1)],
            )
            for rows in picks
        ]
        return Fit(Setup(self.corpus, self.model, EXACT, EXACT.options(), settings), runs)


def exact_posterior(model: Model, corpus: Corpus) -> ExactPosterior:
    """Enumerate a model object whose priors are fixed."""
    if isinstance(model, type) or not can_enumerate(model):
        raise InputError("Enumeration needs a model object with choices, log_joint and conditional.")
    priors = model.priors(corpus)
    if learnt := [name for name, prior in priors.items() if prior.learn]:
        raise InputError(f"Enumeration needs fixed priors. Give numbers for {' and '.join(learnt)}.")
    if not has_few_assignments(model, corpus, MAX_ASSIGNMENTS):
        raise InputError(
            f"There are more than {MAX_ASSIGNMENTS:,} assignments to enumerate. Use fewer tokens or topics."
        )
    values = {name: prior.value for name, prior in priors.items()}
    assignments = np.array(list(itertools.product(*map(range, model.choices(corpus)))), np.int64)
    log_joints = np.array([model.log_joint(corpus, row, values) for row in assignments], np.float64)
    if not np.isfinite(log_joints.max()):
        raise PluginError("log_joint must be finite for some assignment, and never NaN or +inf.")
    possible = log_joints > -np.inf
    return ExactPosterior(model, corpus, values, assignments[possible], log_joints[possible])
