"""A mean-field approximation, fitted by stochastic gradients of the evidence lower bound.

A Dirichlet variable gets a Dirichlet factor Dir(λ), which treats all its components alike and is as sparse as
the prior asks. Every other variable gets a Gaussian factor in PyMC's unconstrained coordinates.
"""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array
from scipy.special import exprel

from topicframe import Job, plugins
from topicframe.plugin import resolve
from topicframe_pymc.density import Density

# `python -m tests.benchmarks.constants advi` shows what the first ten do to the bound.
CLIMB = 100  # steps of expectation-maximisation before the stochastic gradients
TRIAL = 40  # steps by which starts are compared
MOST_STARTS = 8  # the best of which goes on, since a climb ends in the optimum nearest its start
TRIES = 4  # candidates for each seed document
START_NOISE = 0.1  # the Gaussians' first deviation, and the squared relative noise of the first counts
ADAM_RATE, NATURAL_RATE = 0.1, 0.3  # the first step sizes, of the Gaussians and of the Dirichlets
HALVING = 100  # steps after the climb, by which both have halved
MOMENTUM, SQUARES = 0.2, 0.02  # the weights of Adam's newest gradient, and of its square
CELLS_PER_UNKNOWN = 20  # cells x topics of likelihood that cost as much as one unknown in a climb
START_WORK = 2e7  # cells x topics that all the starts together may read in one step
LEAST_SHAPE = 1e-3  # of a Dirichlet whose prior is random
LEARN_EVERY = 10  # steps between updates of the learnt priors


def trigamma(x: np.ndarray) -> np.ndarray:
    """ψ'(x) to within 2%, which is enough to scale a step."""
    return 1 / (x * x) + 1 / (x + 0.5)


def log_gammas(shapes: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """log g for g ~ Gamma(λ), and its derivative by λ with the randomness held still.

    g = G · exp(−E/λ), where G ~ Gamma(λ + 1) and E is exponential. At a fixed quantile, d log G / dλ is
    close to log(G/m) / (G − m) with m = λ + 2/3: the two agree up to terms in λ^(−5/2).
    """
    boosted = np.log(rng.standard_gamma(shapes + 1))
    tail = rng.standard_exponential(len(shapes)) / shapes
    middle = shapes + 2 / 3
    return boosted - tail, tail / shapes + 1 / (middle * exprel(boosted - np.log(middle)))


class MeanField:
    """`shapes` is λ. `normals` holds the Gaussians' means, then their log standard deviations."""

    def __init__(self, density: Density, job: Job, batches: int = 1) -> None:
        self.density, self.rows, self.job, self.batches = density, density.rows, job, batches
        self.set_priors({name: prior.value for name, prior in job.priors.items()})
        self.shapes = self.prior + 1
        self.normals = np.stack([density.start, np.full(len(density.start), np.log(START_NOISE))])
        self.moments = np.zeros((2, *self.normals.shape))  # Adam's
        self.steps, self.climb = 0, CLIMB

    @classmethod
    def started(cls, density: Density, job: Job, batches: int = 1) -> "MeanField":
        """The best of several short climbs, or of fewer where the corpus is large."""
        counts, rng, topics = job.corpus.to_matrix(), job.rng, job.model.topics
        work = counts.nnz * topics + CELLS_PER_UNKNOWN * (density.rows.size + len(density.start))
        starts = 1 if job.start else int(np.clip(START_WORK // work, 1, MOST_STARTS))

        def start(number: int) -> tuple[float, MeanField]:
            field = cls(density, job, batches)
            field.normals[0] += rng.normal(0, START_NOISE, len(density.start))
            for block in density.simplexes:
                table = block.of(field.shapes)
                if block.name != "topic_word" or block.shape != (topics, counts.shape[1]):
                    continue
                seeded = job.model.one_topic_per_document or number % 2 == 0
                table += starting_counts(counts, topics, seeded, rng) - 1 + LEAST_SHAPE
                if job.start:  # an earlier fit's topics keep their numbers
                    earlier = job.start.tables["topic_word"].mean()
                    table[:, : earlier.shape[1]] = earlier * len(job.corpus.words) / topics + LEAST_SHAPE
                    table[:, earlier.shape[1] :] = 1 / topics
            bounds = [field.step(rng) for _ in range(TRIAL if starts > 1 else 0)]
            # One step's bound is noisy, and each batch has its own level.
            return float(np.mean(bounds[-max(batches, 5) :] or [0.0])), field

        return max(map(start, range(starts)), key=lambda pair: pair[0])[1]

    def set_priors(self, priors: Mapping[str, np.ndarray]) -> None:
        self.priors = dict(priors)
        self.prior, self.normaliser = self.density.pseudo_counts(priors)
        self.floor = np.where(self.prior > 0, self.prior, LEAST_SHAPE)

    @property
    def climbing(self) -> bool:
        return self.steps < self.climb

    def step(self, rng: np.random.Generator) -> float:
        """One update. Returns the log density while climbing, and afterwards an estimate of the bound."""
        batch, noise = self.steps % self.batches, rng.standard_normal(self.density.start.shape)
        deviations = np.exp(self.normals[1]) * noise
        free, age = self.normals[0] + deviations, max(self.steps - self.climb, 0)
        with np.errstate(all="ignore"):
            log_density, slope = (
                self._climb(free, batch) if self.climbing else self._ascend(free, batch, age, rng)
            )
        self.steps += 1
        # The entropy's part is taken along the draw, so the noise vanishes where the Gaussian is exact.
        slope = np.nan_to_num(slope + noise * np.exp(-self.normals[1]), posinf=0, neginf=0)
        self._adam(np.stack([slope, slope * deviations]), ADAM_RATE / (1 + age / HALVING))
        if not self.climbing and self.steps % LEARN_EVERY == 0:
            self._learn_priors(rng)
        return log_density + self._normal_entropy(noise)

    def _climb(self, free: np.ndarray, batch: int) -> tuple[float, np.ndarray]:
        """λ ← prior + expected counts at the mean. Gradients at draws would settle in the nearest optimum."""
        theta = self.shapes / self.rows.total(self.shapes)
        log_density, counts, slope = self.density(theta, np.log(theta), free, batch, self.batches)
        if np.all(counts >= 0):
            self.shapes += (np.maximum(self.prior + counts, self.floor) - self.shapes) / np.sqrt(self.batches)
        else:  # the model does not use its Dirichlets as weights of a mixture, so these are not counts
            self.climb = self.steps
        return log_density, slope

    def _ascend(
        self, free: np.ndarray, batch: int, age: int, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        """A natural-gradient step: the bound's gradient along a draw, over Dir(λ)'s Fisher information."""
        rows, shapes = self.rows, self.shapes
        logs, drift = log_gammas(shapes, rng)
        theta, logs, _ = rows.softmax(logs)
        log_density, counts, slope = self.density(theta, logs, free, batch, self.batches)
        excess = self.prior + counts - shapes
        # The information is diag(ψ'(λ)) − ψ'(Σλ) 11ᵀ, inverted by Sherman and Morrison's formula.
        scale = 1 / trigamma(shapes)
        change = (excess - theta * rows.total(excess)) * drift * scale
        slack = np.maximum(1 / trigamma(rows.sum(shapes)) - rows.sum(scale), 1.0)
        change += scale * rows.spread(rows.sum(change) / slack)
        rate = NATURAL_RATE / np.sqrt(self.batches) / (1 + age / HALVING)
        change = np.nan_to_num(change, posinf=0, neginf=0) * rate
        self.shapes = np.maximum(shapes + np.clip(change, -shapes / 2, shapes + 1), self.floor)
        return log_density + self._dirichlet_terms(shapes, logs), slope

    def _adam(self, gradient: np.ndarray, rate: float) -> None:
        self.moments[0] += MOMENTUM * (gradient - self.moments[0])
        self.moments[1] += SQUARES * (gradient**2 - self.moments[1])
        size = np.sqrt(self.moments[1] / (1 - (1 - SQUARES) ** self.steps)) + 1e-8
        self.normals += rate * self.moments[0] / (1 - (1 - MOMENTUM) ** self.steps) / size

    def _learn_priors(self, rng: np.random.Generator) -> None:
        """Minka's estimate from the factors' counts, rounded at random to whole ones."""
        priors, counts = dict(self.priors), self.shapes - self.prior
        for name, prior in self.job.priors.items():
            blocks = [block for block in self.density.simplexes if block.prior_name == name]
            if blocks:
                table = np.concatenate([counts[block.cells] for block in blocks]).reshape(
                    -1, len(prior.value)
                )
                rounded = np.floor(table + rng.random(table.shape)).astype(np.int64)
                priors[name] = resolve(plugins().find("estimator", "minka").function)(
                    rounded, priors[name], prior.learn
                )
        if any(priors[name] is not value for name, value in self.priors.items()):
            self.set_priors(priors)
            self.shapes = np.maximum(self.prior + counts, self.floor)

    def _dirichlet_terms(self, shapes: np.ndarray, logs: np.ndarray) -> float:
        """log p − log q of the Dirichlets at a draw."""
        return float((self.prior - shapes) @ logs) + self.normaliser + self.rows.log_beta(shapes)

    def _normal_entropy(self, noise: np.ndarray) -> float:
        return float(np.sum(self.normals[1] + (noise**2 + np.log(2 * np.pi)) / 2))

    def bound(self, rng: np.random.Generator) -> float:
        """The evidence lower bound, estimated from one draw and the whole corpus."""
        theta, logs, _ = self.rows.softmax(log_gammas(self.shapes, rng)[0])
        noise = rng.standard_normal(self.density.start.shape)
        with np.errstate(all="ignore"):
            log_density = self.density(theta, logs, self.normals[0] + np.exp(self.normals[1]) * noise)[0]
        return log_density + self._dirichlet_terms(self.shapes, logs) + self._normal_entropy(noise)


def seed_documents(counts: csr_array, topics: int, rng: np.random.Generator) -> np.ndarray:
    """Documents unlike each other and like many of the rest: greedy k-means++ in Hellinger distance."""
    lengths = counts.sum(axis=1)
    roots = counts.multiply(1 / np.maximum(lengths, 1)[:, None]).sqrt().tocsr()
    distances, seeds = (lengths > 0).astype(np.float64), []
    for _ in range(topics):
        weights = distances**2 + 1e-12
        candidates = rng.choice(len(weights), TRIES, p=weights / weights.sum())
        after = np.minimum(distances[:, None], 1 - roots @ roots[candidates].toarray().T)
        best = np.argmin((after**2).sum(axis=0))
        seeds.append(candidates[best])
        distances = after[:, best]
    return np.array(seeds)


def starting_counts(counts: csr_array, topics: int, seeded: bool, rng: np.random.Generator) -> np.ndarray:
    """Topics x words: the corpus shared out with some noise, and leaning to a seed document if asked."""
    frequencies = counts.sum(axis=0) / topics
    start = frequencies * rng.gamma(1 / START_NOISE, START_NOISE, (topics, len(frequencies)))
    if seeded:
        seeds = counts[seed_documents(counts, topics, rng)].toarray()
        start = (start + seeds * (frequencies.sum() / np.maximum(seeds.sum(axis=1, keepdims=True), 1))) / 2
    return start


def other_methods(job: Job, *unfit: str) -> str:
    """What to use where the corpus is too large for some methods."""
    others = [repr(method.name) for method in plugins().methods(job.model) if method.name not in unfit]
    return f"method={' or '.join(others)}" if others else "a sample of the documents"
