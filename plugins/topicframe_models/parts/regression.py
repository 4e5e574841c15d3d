"""Prevalence that depends on covariates: α_dk is multiplied by exp(x_d · λ_k) (Mimno and McCallum 2008).

Each term of the formula has a scale for each topic: λ ~ N(0, scale²), with 1 / scale² ~ Gamma(3, 3). So the
levels of a factor, or the pieces of a spline, share strength. Given a tally, each topic's λ is a Poisson
regression, and takes a step of Hamiltonian Monte Carlo whose mass matrix is the information in the tally.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from topicframe import InputError, Part, Point, State, plugin
from topicframe.plugin import Columns, Encoding, Tally, Tensor, Values, Wording, disk
from topicframe.priors import Weights
from topicframe.privacy import Crowd, Shared
from topicframe_models.parts.glm import Glm

if TYPE_CHECKING:
    from topicframe.results.record import Record
    from topicframe_models.composed import Composed

INTERCEPT = "Intercept"
# `python -m tests.benchmarks.constants prevalence` varies these.
SHAPE = RATE = 3.0  # of each precision's gamma prior: scales near 1, which a term's coefficients can overrule
LEAPFROGS = 3  # steps in one Hamiltonian proposal, each of which costs a gradient
STEP = 0.3, 0.7  # in posterior standard deviations: LEAPFROGS of them make about a quarter turn, π / 2
LONGEST_MOVE = 2.0  # of any log α in one step towards the mode, since Newton's method overshoots on exp


class Regression(Part["Composed"]):
    option = "prevalence"
    scales_alpha = True
    wording = Wording(
        "The prior of each document's topics was log-linear in {prevalence} (Mimno and McCallum 2008).",
        (
            "Mimno and McCallum (2008). Topic models conditioned on arbitrary features with"
            " Dirichlet-multinomial regression. UAI.",
        ),
    )
    dims: ClassVar = {"coefficients": ("covariate", "topic"), "coefficient_scales": ("term", "topic")}

    @classmethod
    def prior_formula(cls, model: "Composed") -> str | None:
        return model.prevalence

    def encode(self) -> Encoding:
        if not isinstance(self.given, str):
            raise InputError(f"prevalence must be a formula such as 'party + year', not {self.given!r:.40}.")
        return plugin.Design.learn(self.given, self.corpus).to_json()

    def extended(self) -> Encoding:
        return self._design.extended(self.corpus).to_json()

    @cached_property
    def _design(self) -> "plugin.Design":
        return plugin.Design.from_json(self.encoding)

    @cached_property
    def _intercept(self) -> list[str]:
        """A mixture has none, since its own weights are that."""
        return [] if self.model.one_topic_per_document else [INTERCEPT]

    @cached_property
    def _rows(self) -> Weights:
        rows = Weights.of(self._design.matrix(self.corpus))
        return Weights(
            rows.index, np.hstack([np.ones((len(rows.values), len(self._intercept))), rows.values])
        )

    @cached_property
    def _terms(self) -> np.ndarray:
        """Terms x columns, with a 1 where the column belongs to the term."""
        of_columns = np.array([*self._intercept, *self._design.terms])
        return (np.array(self.coordinates()["term"])[:, None] == of_columns).astype(np.float64)

    def coordinates(self) -> Mapping[str, Sequence[object]]:
        names, terms = self._design.names, dict.fromkeys(self._design.terms)
        return {"covariate": [*self._intercept, *names], "term": [*self._intercept, *terms]}

    def weights(self, values: Values) -> Weights:
        return Weights(self._rows.index, self._rows.values, values["coefficients"])

    def for_sharing(self, fit: "Record") -> Shared:
        columns = list(self._design.variables)
        from topicframe_models.parts.shared_design import shared_design  # which loads pandas

        if (shared := shared_design(self._design, Crowd(self.corpus))) is None:
            return Shared(columns=columns)

        def tables(state: State) -> dict[str, Point]:
            coefficients = state.tables["coefficients"].mean()
            if self._intercept:
                return {"coefficients": Point(shared.change @ coefficients)}
            moved = shared.change[:, 1:] @ coefficients
            weights = state.tables["weights"].mean() * np.exp(moved[0] - moved[0].max())
            return {"coefficients": Point(moved[1:]), "weights": Point(weights / weights.sum())}

        return Shared(encoding=shared.design.to_json(), tables=tables, columns=columns)

    def start(self) -> Values:
        terms, columns = self._terms.shape
        return {
            "coefficients": np.zeros((columns, self.topics)),
            "coefficient_scales": np.ones((terms, self.topics)),
        }

    def log_prior(self, values: Values) -> float:
        precisions = values["coefficient_scales"] ** -2
        shapes, rates = self._posterior_of_precisions(values["coefficients"])
        return float((shapes * np.log(precisions) - rates * precisions).sum())

    def simulate(self, rng: np.random.Generator) -> Values:
        scales = rng.gamma(SHAPE, 1 / RATE, (len(self._terms), self.topics)) ** -0.5
        return {"coefficients": rng.normal(0, self._terms.T @ scales), "coefficient_scales": scales}

    def pymc_weights(self) -> Tensor:
        import pymc as pm

        terms, columns = self._terms.shape
        precisions = pm.Gamma("precisions", SHAPE, RATE, shape=(terms, self.topics))
        scales = pm.Deterministic("coefficient_scales", precisions**-0.5)
        noise = pm.Normal("standard_coefficients", shape=(columns, self.topics))
        coefficients = pm.Deterministic("coefficients", noise * scales[self._terms.argmax(axis=0)])
        return pm.math.exp(self._rows.values @ coefficients)[self._rows.index]

    @classmethod
    def made_up_columns(cls, model: "Composed", documents: int, rng: np.random.Generator) -> Columns:
        names = plugin.Design.variables_of(str(model.prevalence))
        return {name: rng.normal(size=documents) for name in names}

    def _posterior_of_precisions(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return SHAPE + self._terms.sum(axis=1, keepdims=True) / 2, RATE + self._terms @ coefficients**2 / 2

    def draw(self, tally: Tally, values: Values, rng: np.random.Generator) -> Values:
        coefficients = self._moved(partial(_hamiltonian_step, rng=rng), tally, values)
        shapes, rates = self._posterior_of_precisions(coefficients)
        return {"coefficients": coefficients, "coefficient_scales": rng.gamma(shapes, 1 / rates) ** -0.5}

    def improve(self, tally: Tally, values: Values) -> Values:
        coefficients = self._moved(_newton_step, tally, values)
        shapes, rates = self._posterior_of_precisions(coefficients)
        return {"coefficients": coefficients, "coefficient_scales": np.sqrt(rates / shapes)}

    def _moved(self, step: Callable[..., np.ndarray], tally: Tally, values: Values) -> np.ndarray:
        """The coefficients after a step, a few topics at a time so that the tables stay small."""
        x, precisions = self._rows.values, self._terms.T @ values["coefficient_scales"] ** -2
        tables = *tally, values["coefficients"], precisions
        runs = disk.pieces(self.topics, len(x))
        return np.vstack([step(x, *(table.T[run].copy() for table in tables)) for run in runs]).T


# From here on every table but x has a row for each topic.


def _information(x: np.ndarray, rates: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """For each topic, xᵀ diag(rates) x plus the prior's precisions."""
    matrices = precisions[:, None] * np.eye(x.shape[1])
    for matrix, topic_rates in zip(matrices, rates, strict=True):
        used = np.flatnonzero(topic_rates)
        scaled = x[used] * np.sqrt(topic_rates[used, None])
        matrix += scaled.T @ scaled
    return matrices


def _newton_step(
    x: np.ndarray, seen: np.ndarray, expected: np.ndarray, start: np.ndarray, precisions: np.ndarray
) -> np.ndarray:
    slope = (seen - expected) @ x - precisions * start
    move = np.linalg.solve(_information(x, np.maximum(seen, expected), precisions), slope[..., None])[..., 0]
    return start + move / np.maximum(np.abs(move @ x.T).max(axis=1, keepdims=True) / LONGEST_MOVE, 1)


def _hamiltonian_step(
    x: np.ndarray, seen: np.ndarray, expected: np.ndarray, start: np.ndarray, precisions: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """The mass depends on `seen` alone, which the step leaves as it is, so the step is exact.

    One more unit of it keeps the steps short where nothing was seen, and the likelihood is a steep wall.
    """

    def rates(position: np.ndarray) -> np.ndarray:
        return expected if position is start else np.exp((position - start) @ x.T) * expected

    poisson = Glm(x, seen, precisions, rates, lambda _, means: means)
    return poisson.step(start, _information(x, seen, precisions + 1), LEAPFROGS, STEP, rng)
