"""The run loop of one chain: warm-up, learning priors, keeping draws, convergence and stopping."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from topicframe.compute import disk
from topicframe.compute.workers import Workers
from topicframe.contracts.method import Job, Kernel, Searches
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.errors import PluginError
from topicframe.matching import Outline
from topicframe.priors import Prior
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
    learning: int  # likewise


@dataclass(eq=False)
class Chain:
    """What one chain has done so far."""

    iteration: int = 0
    states: list[State] = field(default_factory=list)
    trace: list[dict[str, float]] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    converged: bool | None = None  # None for a sampler: ask `diagnose`
    searches: Searches = ()
    # The priors that it had learnt on its own, at the step when the chains came to share theirs.
    learnt: Mapping[str, np.ndarray] = field(default_factory=dict)
    learnt_at: int = 0
    shown: bool = False  # whether the fit's topics, with their numbers and names, are this chain's
    # While the shown chain is being made longer, its topics as they were before.
    earlier_topics: Outline | None = None

    def mean_objective(self, name: str) -> float:
        """Over the kept states."""
        kept = {state.iteration for state in self.states}
        return float(np.mean([row[name] for row in self.trace if row["iteration"] in kept] or [-np.inf]))

    def has_reached(self, iteration: int) -> bool:
        return self.iteration >= iteration or bool(self.converged)


def rewound(chain: Chain, schedule: Schedule) -> Chain:
    """The latest point of `chain` that a run on this schedule from the start would also have passed."""
    kept = {state.iteration for state in chain.states}
    for point in sorted(chain.checkpoints, key=lambda point: -point.iteration):
        done = point.iteration
        # Warm-up steps may learn priors, or make moves that later steps do not.
        same_steps = min(done, point.warmup) == min(done, schedule.warmup)
        same_steps &= min(done, point.learning) == min(done, schedule.learning)
        if same_steps and all(draw in kept for draw in schedule.draw_iterations if draw <= done):
            draws = {draw for draw in schedule.draw_iterations if draw <= done}
            return replace(
                chain,
                iteration=done,
                states=[state for state in chain.states if state.iteration in draws],
                trace=[row for row in chain.trace if row["iteration"] <= done],
                checkpoints=[
                    point,
                    *(p for p in chain.checkpoints if p.iteration == schedule.learning < done),
                ],
            )
    return Chain()


def shared_priors(
    learnt: Sequence[Mapping[str, np.ndarray]], chain: int, priors: Mapping[str, Prior], pinned: int
) -> dict[str, np.ndarray]:
    """The median over chains of each prior that is learnt, under this chain's topic numbers.

    Under different priors, chains would sample different posteriors.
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
        chain.trace = [row for row in chain.trace if self._traces(int(row["iteration"]))]
        chain.searches = chain.searches or self.kernel.searches
        self.all_learnt: Sequence[Mapping[str, np.ndarray]] = ()
        self._note_learnt()

    def hear(self, all_learnt: Sequence[Mapping[str, np.ndarray]]) -> None:
        """Take the priors that every chain learnt, which it needs before it can go past that step."""
        self.all_learnt = all_learnt

    def _note_learnt(self) -> None:
        if self.schedule.shares_priors and self.chain.iteration == self.schedule.learning:
            self.chain.learnt, self.chain.learnt_at = dict(self.kernel.priors), self.chain.iteration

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
        if schedule.shares_priors and chain.iteration == schedule.learning:
            shared = shared_priors(self.all_learnt, self.number, self.setup.priors, self.kernel.pinned)
            self.kernel.priors = {**self.kernel.priors, **shared}
        chain.iteration += 1
        self.kernel.step(self._rng(chain.iteration))
        if chain.iteration <= schedule.learning and self.kernel.learns_priors_after(chain.iteration):
            self._learn_priors()
        if self._traces(chain.iteration):
            chain.trace.append(self._record())
            if not self.setup.is_sampler:
                chain.converged = schedule.has_settled(chain.trace, self.kernel.patience)
        if chain.iteration in schedule.draw_iterations:
            chain.states.append(self.overflow.keep(self._state(self.kernel.draw())))
        if chain.iteration == schedule.learning:
            chain.checkpoints = self._checkpoint()
            self._note_learnt()

    def snapshot(self) -> Chain:
        """The chain as it stands. Before its first draw, the present state stands in."""
        chain = self.chain
        trace = list(chain.trace)
        if not trace or trace[-1]["iteration"] != chain.iteration:
            trace.append(self._record())
        # A longer run learns for longer, so it goes on from where this one stopped learning.
        warm = [
            point
            for point in chain.checkpoints
            if point.iteration == self.schedule.learning < chain.iteration
        ]
        states = list(chain.states) or disk.moved_to_disk(
            list(map(self._state, self.kernel.last_draws(self.setup.settings.draws))), self.folder
        )
        return replace(chain, states=states, trace=trace, checkpoints=self._checkpoint() + warm)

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
        priors, schedule = dict(self.kernel.priors), self.schedule
        return [Checkpoint(self.chain.iteration, arrays, priors, schedule.warmup, schedule.learning)]

    def _learn_priors(self) -> None:
        if any(prior.learn for prior in self.setup.priors.values()):
            self.kernel.learn_priors(
                resolve(plugins().find("estimator", self.setup.settings.estimator).function)
            )

    def _record(self) -> dict[str, float]:
        row = {"iteration": self.chain.iteration, self.setup.method.objective: float(self.kernel.objective())}
        sums = {f"{name}_sum": float(value.sum()) for name, value in self.kernel.priors.items()}
        return row | sums | {name: float(value) for name, value in self.kernel.statistics().items()}
