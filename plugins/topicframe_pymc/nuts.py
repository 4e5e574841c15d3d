"""PyMC's No-U-Turn sampler (Hoffman and Gelman 2014) as a kernel."""

from collections.abc import Mapping

import numpy as np
from scipy.special import wrightomega

from topicframe import InputError, Job, Kernel, Model, Point
from topicframe.plugin import Tensor
from topicframe.state import Table
from topicframe_pymc import NUTSOptions
from topicframe_pymc.backend import INTERPRETED, compiling, pm, pt, pytensor
from topicframe_pymc.density import Density, density_of
from topicframe_pymc.variational import CLIMB, MeanField, log_gammas, other_methods, trigamma

# A step takes up to a thousand gradients, so these two bound its time.
MOST_UNKNOWNS = 50_000
MOST_WORK = 5_000_000  # non-zero counts x topics, which every gradient reads
SETTLE = 100  # steps of ADVI after its climb, for the start, the scales and learnt priors
NATIVE_FROM = 300  # steps of warm-up from which compiling a model's own graph pays
FIRST_WEIGHT = 10  # draws' worth of trust in ADVI's variances, as PyMC gives its own first guess


def stretch(u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """log g = u − exp(−u), and exp(−u). Under Gamma(0.01), log g spans hundreds and u about 7."""
    bend = np.exp(-u)
    return u - bend, bend


def unstretch(logs: np.ndarray) -> np.ndarray:
    bend = wrightomega(-logs)
    return np.where(logs < 0, -np.log(np.maximum(bend, 1e-300)), logs + bend)


class Target:
    """The density that NUTS explores: each Dirichlet row is g / Σg, with one coordinate for each g.

    Σg is free to have any law. Given Gamma(`totals`), near the row's pseudo-counts plus tokens, the g are
    close to independent, which is what a diagonal mass matrix needs.
    """

    def __init__(self, density: Density, field: MeanField, native: bool) -> None:
        self.density, self.rows, self.native = density, density.rows, native
        self.prior, self.normaliser = field.prior, field.normaliser
        self.totals = np.maximum(self.rows.sum(field.shapes), 1.0)

    def split(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Probabilities, their logs, and the other variables."""
        theta, logs, _ = self.rows.softmax(stretch(position[: self.rows.size])[0])
        return theta, logs, position[self.rows.size :]

    def __call__(self, position: np.ndarray) -> tuple[float, np.ndarray]:
        rows = self.rows
        logs, bend = stretch(position[: rows.size])
        theta, logs, log_sums = rows.softmax(logs)
        log_density, counts, slope = self.density(theta, logs, position[rows.size :], native=self.native)
        counts += self.prior
        sums, steepness = np.exp(log_sums), 1 + bend
        log_density += self.prior @ logs + self.totals @ log_sums - sums.sum() + np.log(steepness).sum()
        by_logs = counts - theta * rows.spread(rows.sum(counts) - self.totals + sums)
        return log_density, np.concatenate([by_logs * steepness - bend / steepness, slope])


class NUTS(Kernel[Model, NUTSOptions]):
    def __init__(self, job: Job[Model, NUTSOptions]) -> None:
        super().__init__(job)
        topics = job.model.topics
        _refuse_above(job, "unknowns", topics * len(job.corpus.vocabulary), MOST_UNKNOWNS)
        _refuse_above(job, "topics x non-zero counts", topics * job.corpus.to_matrix().nnz, MOST_WORK)
        density = density_of(job.model, job.corpus)
        _refuse_above(job, "unknowns", density.rows.size + len(density.start), MOST_UNKNOWNS)
        field = MeanField.started(density, job)
        while field.steps < CLIMB + SETTLE:
            field.step(job.rng)
        self.priors = field.priors
        self.target = Target(density, field, native=job.warmup >= NATIVE_FROM and bool(density.others))
        spread = np.exp(field.normals[1])
        free = job.rng.normal(field.normals[0], spread)
        self.position = np.concatenate([unstretch(log_gammas(field.shapes, job.rng)[0]), free])
        with np.errstate(all="ignore"), compiling():
            if not np.isfinite(self.target(self.position)[0]):
                raise InputError(
                    "The PyMC model's log density is not finite. Its debug() method can say why."
                )
            variances = np.concatenate([np.minimum(trigamma(field.shapes), 1.0), spread**2])
            self.sampler = _sampler(self.target, self.position, variances, job)
        self.steps = 0
        self.latest: dict[str, float] = {}

    def step(self, rng: np.random.Generator) -> None:
        self.sampler.rng = self.sampler.potential.rng = rng
        self.sampler.tune = self.steps < self.job.warmup
        with np.errstate(all="ignore"):  # a trajectory that overflows is a divergence, which is counted
            point, (self.latest,) = self.sampler.step({"position": self.position})
        self.position = point["position"]
        self.steps += 1

    def draw(self) -> Mapping[str, Table]:
        tables = self.target.density.parameters(*self.target.split(self.position))
        if "doc_topic" not in tables:
            tables["doc_topic"] = self.job.model.doc_topic(tables, self.job.corpus)
        return {self.target.density.tables.get(name, name): Point(table) for name, table in tables.items()}

    def objective(self) -> float:
        """The log posterior density, up to a constant, with each Dirichlet in log-ratio coordinates."""
        target = self.target
        theta, logs, free = target.split(self.position)
        with np.errstate(all="ignore"):
            log_density = target.density(theta, logs, free, native=target.native)[0]
        return log_density + target.prior @ logs + target.normaliser

    def statistics(self) -> Mapping[str, float]:
        latest = self.latest
        return {
            "diverging": latest["diverging"],
            "energy": latest["energy"],
            "tree_depth": latest["depth"],
            "n_steps": latest["tree_size"],
            "step_size": self.sampler.step_size,
            "acceptance_rate": latest["mean_tree_accept"],
        }

    def learns_priors_after(self, iteration: int) -> bool:
        return False  # they were learnt with the start, so that NUTS is tuned to one density


class _LogDensity(pytensor.graph.Op):
    """A Target and its gradient as one node of a PyTensor graph."""

    itypes, otypes = (pt.dvector,), (pt.dscalar, pt.dvector)

    def __init__(self, target: Target) -> None:
        self.target = target

    def perform(self, node: object, inputs: list[np.ndarray], outputs: list[list[np.ndarray]]) -> None:
        value, outputs[1][0] = self.target(inputs[0])
        outputs[0][0] = np.asarray(value)

    def pullback(self, inputs: list[Tensor], outputs: list[Tensor], slopes: list[Tensor]) -> list[Tensor]:
        return [slopes[0] * outputs[1]]

    L_op = pullback  # its name before PyTensor 3


def _sampler(
    target: Target, position: np.ndarray, variances: np.ndarray, job: Job[Model, NUTSOptions]
) -> pm.NUTS:
    """PyMC's step method for a model of one flat vector, whose log density is `target`."""
    adapt = pm.step_methods.hmc.quadpotential.QuadPotentialDiagAdapt
    with pm.Model(model=None):
        pm.Potential("target", _LogDensity(target)(pm.Flat("position", shape=len(position)))[0])
        return pm.NUTS(
            initial_point={"position": position},
            potential=adapt(len(position), position, variances, FIRST_WEIGHT, dtype="float64"),
            target_accept=job.options.target_accept,
            compile_kwargs={"mode": INTERPRETED},
        )


def _refuse_above(job: Job, what: str, size: int, most: int) -> None:
    if size > most:
        raise InputError(
            f"This is too large for NUTS: {size:,} {what}, and the limit is {most:,}. Use"
            f" {other_methods(job, 'nuts')}, which topicframe.crosscheck can check on a small sample."
        )
