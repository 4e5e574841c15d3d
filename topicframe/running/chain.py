"""The run loop of one chain: warm-up, learning priors, keeping draws, convergence and stopping."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from topicframe.compute import disk
from topicframe.compute.workers import Workers
from topicframe.contracts.method import Job, Kernel
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.errors import PluginError
from topicframe.running.schedule import Schedule
from topicframe.running.setup import Setup
from topicframe.state import State, Table


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """What a kernel needs to go on from a given step."""

    iteration: int
    arrays: Mapping[str, np.ndarray]
    priors: Mapping[str, np.ndarray]
    warmup: int  # of the run that made it


@dataclass(eq=False)
class Chain:
    """What one chain has done so far."""

    iteration: int = 0
    states: list[State] = field(default_factory=list)
    trace: list[dict[str, Any]] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    converged: bool | None = None  # None for a sampler: ask `diagnose`

    def has_reached(self, iteration: int) -> bool:
        return self.iteration >= iteration or bool(self.converged)


def rewound(chain: Chain, schedule: Schedule) -> Chain:
    """The latest point of `chain` that a run on this schedule from the start would also have passed."""
    kept = {state.iteration for state in chain.states}
    for point in sorted(chain.checkpoints, key=lambda point: -point.iteration):
        done = point.iteration
        # Warm-up steps may learn priors, or make moves that later steps do not.
        same_steps = min(done, point.warmup) == min(done, schedule.warmup)
        if same_steps and all(draw in kept for draw in schedule.draw_iterations if draw <= done):
            return Chain(
                done,
                [s for s in chain.states if s.iteration <= done and s.iteration in schedule.draw_iterations],
                [row for row in chain.trace if row["iteration"] <= done],
                [point, *(p for p in chain.checkpoints if p.iteration == schedule.warmup < done)],
                chain.converged,
            )
    return Chain()


class Runner:
    """Takes one chain from where it stands to the end of its setup."""

    def __init__(self, setup: Setup, number: int, chain: Chain, workers: Workers) -> None:
        self.setup, self.schedule, self.number, self.chain = setup, setup.schedule, number, chain
        self.folder = setup.corpus.folder
        self.overflow = workers.overflow = disk.Overflow(
            self.folder, disk.HELD_BYTES // setup.settings.chains
        )
        priors, saved = setup.priors, None
        if chain.checkpoints:
            point = chain.checkpoints[0]
            priors = {name: replace(prior, value=point.priors[name]) for name, prior in priors.items()}
            saved = point.arrays
        job = Job(
            setup.model, setup.corpus, setup.options, priors, self._rng(0), workers,
            self.schedule.warmup, chain.iteration, saved, setup.start,
        )  # fmt: skip
        self.kernel: Kernel = resolve(setup.method.kernel)(job)
        chain.trace = [row for row in chain.trace if self._traces(row["iteration"])]

    def advance(self, seconds: float, until: int) -> tuple[int, bool]:
        """Step once, or more until the time is up. Returns the steps behind it, and whether that is all."""
        deadline = time.monotonic() + seconds
        while not self.chain.has_reached(until):
            self._step()
            if time.monotonic() >= deadline:
                break
        return self.chain.iteration, self.chain.has_reached(until)

    def _step(self) -> None:
        schedule, chain = self.schedule, self.chain
        chain.iteration += 1
        self.kernel.step(self._rng(chain.iteration))
        if chain.iteration <= schedule.warmup and self.kernel.learns_priors_after(chain.iteration):
            self._learn_priors()
        if self._traces(chain.iteration):
            chain.trace.append(self._record())
            if not self.setup.is_sampler:
                chain.converged = schedule.has_settled(chain.trace, self.kernel.patience)
        if chain.iteration in schedule.draw_iterations:
            chain.states.append(self.overflow.keep(self._state(self.kernel.draw())))
        if chain.iteration == schedule.warmup:
            chain.checkpoints = self._checkpoint()

    def snapshot(self) -> Chain:
        """The chain as it stands. Before its first draw, the present state stands in."""
        chain = self.chain
        trace = list(chain.trace)
        if not trace or trace[-1]["iteration"] != chain.iteration:
            trace.append(self._record())
        # A longer run warms up for longer, so it goes on from the end of this run's warm-up.
        warm = [
            point for point in chain.checkpoints if point.iteration == self.schedule.warmup < chain.iteration
        ]
        states = list(chain.states) or disk.moved_to_disk(
            list(map(self._state, self.kernel.last_draws(self.setup.settings.draws))), self.folder
        )
        return Chain(chain.iteration, states, trace, self._checkpoint() + warm, chain.converged)

    def _rng(self, iteration: int) -> np.random.Generator:
        """A generator for each step, so that a checkpoint need hold no random state."""
        seed = np.random.SeedSequence(self.setup.settings.seed, spawn_key=(self.number, iteration))
        return np.random.default_rng(seed)

    def _traces(self, iteration: int) -> bool:
        return iteration % self.kernel.trace_every == 0 or iteration in self.schedule.draw_iterations

    def _state(self, drawn: Mapping[str, Table]) -> State:
        tables = dict(drawn)
        expected = (self.setup.model.topics, len(self.setup.corpus.vocabulary))
        if "topic_word" not in tables or tables["topic_word"].shape != expected:
            raise PluginError(
                f"{self.setup.method.name!r} must draw a 'topic_word' table of shape {expected}."
            )
        return State(tables, dict(self.kernel.priors), self.chain.iteration)

    def _checkpoint(self) -> list[Checkpoint]:
        arrays = disk.moved_to_disk(self.kernel.checkpoint(), self.folder)
        if arrays is None:
            return []
        return [Checkpoint(self.chain.iteration, arrays, dict(self.kernel.priors), self.schedule.warmup)]

    def _learn_priors(self) -> None:
        if any(prior.learn for prior in self.setup.priors.values()):
            self.kernel.learn_priors(
                resolve(plugins().find("estimator", self.setup.settings.estimator).function)
            )

    def _record(self) -> dict[str, Any]:
        row = {"iteration": self.chain.iteration, self.setup.method.objective: float(self.kernel.objective())}
        sums = {f"{name}_sum": float(value.sum()) for name, value in self.kernel.priors.items()}
        return row | sums | {name: float(value) for name, value in self.kernel.statistics().items()}
