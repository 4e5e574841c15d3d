"""How long a run is: its warm-up, the steps that it keeps, when it stops, and how it is made longer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from topicframe.errors import InputError, whole_number

if TYPE_CHECKING:
    from topicframe.running.chain import Chain
    from topicframe.running.setup import Settings, Setup

# Tokens x sweeps. A shorter run saves little time, and its draws are so alike that their mean predicts
# worse. `python -m tests.benchmarks default` measures both.
LEAST_WORK = 1 << 25
SETTLING = 4  # chains spend one part in so many of their warm-up getting used to the priors that they share


class Schedule:
    """A setup's settings, with the method's defaults. An open-ended run doubles until it settles."""

    def __init__(self, setup: "Setup") -> None:
        self.setup = setup
        settings, method = setup.settings, setup.method
        given = settings.iterations is not None or settings.warmup is not None
        self.is_open_ended = setup.is_sampler and method.shortest is not None and not given
        self.longest = method.longest or method.iterations
        if self.is_open_ended:
            self.iterations = setup.length or self._first_length()
        else:
            self.iterations = settings.iterations or method.iterations
        self.may_grow = self.is_open_ended and self.iterations < self.longest
        warmup = self.iterations // 2 if settings.warmup is None else settings.warmup
        self.warmup = warmup if setup.is_sampler else 0
        self.tolerance = method.tolerance if settings.tolerance is None else settings.tolerance

    @cached_property
    def shares_priors(self) -> bool:
        several = self.setup.settings.chains > 1 and self.warmup > 0
        return several and any(prior.learn for prior in self.setup.priors.values())

    @property
    def learning(self) -> int:
        """The last step at which a chain learns priors. Several then settle under those that they share."""
        return self.warmup - self.warmup // SETTLING * self.shares_priors

    def learnt(self, chains: Sequence["Chain"]) -> list[Mapping[str, np.ndarray]]:
        """The priors that each chain learnt on its own, once all have, if they are to be shared."""
        ready = self.shares_priors and all(chain.learnt_at == self.learning for chain in chains)
        return [chain.learnt for chain in chains] if ready else []

    def _first_length(self) -> int:
        method, corpus = self.setup.method, self.setup.corpus
        length, ample = method.shortest or 1, method.ample_documents
        is_ample = ample is not None and np.count_nonzero(corpus.lengths) >= ample
        while not is_ample and length * len(corpus.words) < LEAST_WORK and length < self.longest:
            length *= 2
        # Half of a run is warm-up, and the rest must have a step for each draw.
        while length < min(2 * self.setup.settings.draws, method.iterations):
            length *= 2
        return length

    @cached_property
    def draw_iterations(self) -> frozenset[int]:
        """The steps whose states a sampler keeps: evenly spaced after warm-up, the last one included."""
        span = self.iterations - self.warmup
        draws = min(self.setup.settings.draws, span) if self.setup.is_sampler else 0
        return frozenset(self.warmup + span * draw // draws for draw in range(1, draws + 1))

    def after_warmup(self, chain: "Chain") -> list[dict[str, float]]:
        return [row for row in chain.trace if row["iteration"] > self.warmup]

    def is_finished(self, chains: Sequence["Chain"]) -> bool:
        return all(chain.has_reached(self.iterations) for chain in chains)

    def next_stop(self, chains: Sequence["Chain"]) -> int:
        """The step to run to. Chains meet when they have learnt, to share priors and to let the run grow."""
        undecided = self.may_grow and any(chain.iteration < self.learning for chain in chains)
        unshared = self.shares_priors and not self.learnt(chains)
        return self.learning if undecided or unshared else self.iterations

    def has_settled(self, trace: Sequence[Mapping[str, float]], span: int) -> bool:
        """Whether the last `span` records of the objective gained too little on the `span` before them."""
        if not self.tolerance or not 0 < 2 * span <= len(trace):
            return False
        values = [row[self.setup.method.objective] for row in trace[-2 * span :]]
        before, now = np.mean(values[:span]), np.mean(values[span:])
        return bool(now - before <= self.tolerance * abs(now))

    def _alpha_rests(self, trace: Sequence[Mapping[str, float]]) -> bool:
        """Where topics overlap much, the objective is level while α, and with it the shares, still moves."""
        drift = self.setup.method.alpha_drift
        return drift is None or abs((1 + trace[-1]["alpha_sum"]) / (1 + trace[0]["alpha_sum"]) - 1) < drift

    def grown(self, chains: Sequence["Chain"]) -> "Setup":
        """The setup, doubled for as long as some chain was still climbing when it stopped learning."""
        if self.may_grow and all(chain.iteration >= self.learning for chain in chains):
            end = self.learning
            late = ([r for r in c.trace if end / 2 < r["iteration"] < end] for c in chains)
            if not all(self.has_settled(rows, len(rows) // 2) and self._alpha_rests(rows) for rows in late):
                return replace(self.setup, length=2 * self.iterations).schedule.grown(chains)
        return self.setup

    def extended(self, chains: Sequence["Chain"], iterations: int | None) -> "Setup":
        """The setup with this many more iterations than the chains have done. None finishes it as it is."""
        if iterations is None:
            if self.is_finished(chains):
                raise InputError("This run is finished. Give iterations= to make it longer.")
            return self.setup
        total = max(chain.iteration for chain in chains) + whole_number("iterations", iterations)
        return replace(self.setup, settings=replace(self.setup.settings, iterations=total))

    def settings_to_save(self) -> "Settings":
        """Written out in full, so that a later release's defaults cannot change this run."""
        return replace(self.setup.settings, iterations=self.iterations, tolerance=self.tolerance)

    def reopened(self) -> "Setup":
        """The open-ended setup that had grown to this saved one."""
        settings = replace(self.setup.settings, iterations=None)
        return replace(self.setup, settings=settings, length=self.iterations)
