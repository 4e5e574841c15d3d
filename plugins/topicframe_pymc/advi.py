"""Automatic differentiation variational inference (Kucukelbir et al. 2017) as a kernel."""

from collections.abc import Mapping

import numpy as np

from topicframe import Dirichlet, InputError, Job, Kernel, Model, Point
from topicframe.state import Table
from topicframe_pymc import ADVIOptions
from topicframe_pymc.density import density_of
from topicframe_pymc.variational import MeanField, log_gammas, other_methods

MOST_UNKNOWNS = 50_000_000  # a step holds a dozen doubles for each, which is about 5 GB
# Every step draws every parameter, and one draw costs as much as this many cells x topics of likelihood.
CELLS_PER_UNKNOWN = 30
LEAST_BATCH = 200_000  # non-zero counts, under which a step's fixed costs outweigh its likelihood's
MEMORY = 0.05  # the weight of the newest step in the running average that is reported


class ADVI(Kernel[Model, ADVIOptions]):
    # One step's bound is noisy, so convergence is judged on means of a hundred.
    trace_every = 10
    patience = 10

    def __init__(self, job: Job[Model, ADVIOptions]) -> None:
        super().__init__(job)
        corpus, topics = job.corpus, job.model.topics
        if topics * (len(corpus) + len(corpus.vocabulary)) > MOST_UNKNOWNS:
            raise InputError(
                f"ADVI takes up to {MOST_UNKNOWNS:,} for topics x (documents + words). Use fewer topics or"
                f" words, or {other_methods(job, 'advi', 'nuts')}."
            )
        self.density = density = density_of(job.model, corpus)
        cells = sum(words.counts.nnz for words in density.likelihoods)
        batch = max(CELLS_PER_UNKNOWN * (density.rows.size + len(density.start)) // topics, LEAST_BATCH)
        batches = min(job.options.batches or max(cells // batch, 1), max(cells, 1))
        if job.saved is None:
            self.field = field = MeanField.started(density, job, batches)
            self.counts, self.normals = field.shapes - field.prior, field.normals.copy()
            self.bounds = np.zeros(0)
        else:
            self.field = field = MeanField(density, job, batches)
            field.shapes, field.normals, field.moments, self.counts, self.normals, self.bounds = (
                np.array(job.saved[name]) for name in _SAVED
            )
            field.steps, field.climb = map(int, job.saved["steps"])
        self.priors = field.priors

    def step(self, rng: np.random.Generator) -> None:
        field = self.field
        climbing = field.climbing
        log_density = field.step(rng)
        self.priors = field.priors
        weight = max(MEMORY / field.batches, 1 / max(field.steps - field.climb, 1))
        self.counts += weight * (field.shapes - field.prior - self.counts)
        self.normals += weight * (field.normals - self.normals)
        if not climbing:  # whole passes, since each batch has its own level
            self.bounds = np.append(self.bounds, log_density)[
                -field.batches * -(-self.trace_every // field.batches) :
            ]

    def _rng(self) -> np.random.Generator:
        """For what is reported between steps: it must not depend on how often that is asked for."""
        return np.random.default_rng(self.field.steps)

    def objective(self) -> float:
        bound = float(self.bounds.mean()) if len(self.bounds) else self.field.bound(self._rng())
        if not np.isfinite(bound):
            raise InputError("The PyMC model's log density is not finite. Its debug() method can say why.")
        return bound

    def draw(self) -> Mapping[str, Table]:
        return self.last_draws(1)[0]

    def last_draws(self, number: int) -> list[Mapping[str, Table]]:
        """The Dirichlet factors as they are, and `number` draws of whatever else the model names."""
        density, field, rng = self.density, self.field, self._rng()
        shapes = np.maximum(self.counts + field.prior, field.floor)
        factors: dict[str, Table] = {}
        for block in density.simplexes:
            prior = block.of(field.prior)
            if block.name in density.names and prior.ndim == 2:
                least = prior.min(axis=0)
                factors[block.name] = Dirichlet(block.of(shapes) - least, least, block.prior_name)
        drawn = [name for name in density.names if name not in factors]
        if not drawn:
            return [{density.tables[name]: table for name, table in factors.items()}]
        factors = {name: table for name, table in factors.items() if not density.feeds(name, drawn)}
        draws: list[Mapping[str, Table]] = []
        # Opposite pairs, so that the draws' mean is near the approximation's.
        for noise in rng.standard_normal((-(-number // 2), self.normals.shape[1])):
            for sign in (1, -1):
                theta, logs, _ = density.rows.softmax(log_gammas(shapes, rng)[0])
                tables = density.parameters(
                    theta, logs, self.normals[0] + sign * np.exp(self.normals[1]) * noise
                )
                draws.append(
                    {density.tables[name]: factors.get(name) or Point(t) for name, t in tables.items()}
                )
        return draws[:number]

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        field = self.field
        arrays = field.shapes, field.normals, field.moments, self.counts, self.normals, self.bounds
        saved = {name: array.copy() for name, array in zip(_SAVED, arrays, strict=True)}
        return saved | {"steps": np.array([field.steps, field.climb])}


_SAVED = ("shapes", "normals", "moments", "mean_counts", "mean_normals", "heights")
