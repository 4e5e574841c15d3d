"""Topics that go together: the prior of the shares is a mixture of Dirichlets (Bian and Tao 2009).

    c_d ~ Categorical(π),   θ_d ~ Dir(α · w[c_d]),   w_ck ~ Gamma(a, a · r_k).

A mixture of Dirichlets can take any shape, and θ stays integrated out. The likeness a is learnt: where topics
do not go together it grows, the rows agree, and the model is LDA. Components swap places and mean nothing
singly, so their tables are hidden. A saved fit calls them kinds.
"""

import json
from collections.abc import Mapping
from math import exp, lgamma, log
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from topicframe import InputError, Part, Point, State, plugin
from topicframe.plugin import HIDDEN, SHAREABLE, Encoding, Tally, Tensor, Values, Wording, disk
from topicframe.priors import RowPrior, Weights
from topicframe.privacy import Crowd, Shared
from topicframe.state import dirichlet, layered

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from topicframe.results.record import Record
    from topicframe_models.composition import Composition
    from topicframe_models.lda import LDA

COMPONENT = HIDDEN + "kind"  # c
CHANCES, ROWS = SHAREABLE + "kind_chances", SHAREABLE + "kind_weights"  # π and w
LIKENESS, RATES = SHAREABLE + "kind_likeness", SHAREABLE + "kind_rates"  # a and r
# `python -m tests.benchmarks.constants correlated` varies those from here to the seeding.
FEWEST_COMPONENTS, MOST_COMPONENTS = 16, 64  # between these, one a topic; each costs every token a factor
EVENNESS = 2.0  # π ~ Dir(this), so that a component which empties can fill again
# The mean and deviation of log a: from rows that differ wildly, to within a fifth.
LIKENESS_PRIOR = [0.0, 1.5]
RATE_PRIOR = [1.0, 0.3]  # the shape and rate of r's gamma prior, which lets weights be well below 1
LIKENESS_STEPS = 5  # of Metropolis, which cost next to nothing; with one, a mixes half as fast
SEEDING_DOCUMENTS, SEEDING_ROUNDS = 5000, 10  # of the k-means from which the components start
LEAST_SEEDED = 0.01  # the least weight that they start with, so that no topic is out of a component's reach
LEAST_WEIGHT = 1e-6  # which keeps a drawn weight from ruling its topic out
MOST_AVERAGED = 2_000_000  # distinct priors x topics, which effects hold for each state


class Correlated(Part["LDA"]):
    option = "correlated"
    dims: ClassVar = {
        COMPONENT: ("document",),
        CHANCES: ("kind",),
        ROWS: ("kind", "topic"),
        LIKENESS: (),
        RATES: ("topic",),
    }
    tables: ClassVar = {"correlations": "topicframe_models.correlation_views:correlations_table"}
    plots: ClassVar = {"correlations": "topicframe_models.correlation_views:correlations_plot"}
    report_tables: ClassVar = {"companions": "correlations"}
    serves_merged = True
    wording = Wording(
        "Topics could be correlated: the prior of each document's shares was a learnt mixture of Dirichlet"
        " distributions (Bian and Tao 2009).",
        (
            "Bian and Tao (2009). Dirichlet mixture allocation for multiclass document collections"
            " modeling. ICDM.",
        ),
    )

    @classmethod
    def checked_options(cls, model: "LDA") -> Mapping[str, object]:
        """An outcome turns it on, since its slopes are too small under a prior that is too stiff."""
        if model.correlated not in (None, True, False):
            raise InputError(f"correlated must be True or False, not {model.correlated!r:.40}.")
        if model.correlated is None:
            return {} if model.outcome is None else {"correlated": True}
        return {"correlated": bool(model.correlated)}

    @classmethod
    def key(cls, model: "LDA") -> str:
        return json.dumps(["Kinds", model.correlated])

    def encode(self) -> Encoding:
        components = int(np.clip(self.topics, FEWEST_COMPONENTS, MOST_COMPONENTS))
        return {"kinds": components, "a": LIKENESS_PRIOR, "r": RATE_PRIOR}

    def for_checks(self) -> Encoding:
        """Few components and tight priors, since NUTS cannot cross the funnel that the broad ones make."""
        return {"kinds": 3, "a": [1.0, 0.3], "r": [12.0, 8.0]}

    def start(self) -> Values:
        components = self.encoding["kinds"]
        return {
            COMPONENT: np.zeros(len(self.corpus)),
            CHANCES: np.full(components, 1 / components),
            ROWS: np.ones((components, self.topics)),
            LIKENESS: np.ones(1),
            RATES: np.ones(self.topics),
        }

    def weights(self, values: Values) -> Weights:
        return Weights(values[COMPONENT].astype(np.int64), values[ROWS])

    def rows_and_chances(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        return values[ROWS], values[CHANCES]

    def draw_index(
        self, counts: "csr_array", others: RowPrior, values: Values, rng: np.random.Generator
    ) -> Values:
        """Each document's component, after all that no document's shares depend on."""
        rows, (shape, rate) = values[ROWS], self.encoding["r"]
        found = {}
        if (rows == 1).all():  # only at the start, from which components would be slow to part
            found[ROWS] = rows = _seeded_rows(counts, others, len(rows), rng)
            chances = values[CHANCES]
        else:
            members = np.bincount(values[COMPONENT].astype(np.int64), minlength=len(rows))
            found[CHANCES] = chances = dirichlet(rng, EVENNESS + members)
        likeness = values[LIKENESS]
        found[RATES] = rng.gamma(shape + len(rows) * likeness, 1 / (rate + likeness * rows.sum(axis=0)))
        found[LIKENESS] = self._drawn_likeness(float(likeness[0]), rows * found[RATES], rng)
        runs = disk.pieces(len(self.corpus), self.topics if others.weights else 1)
        components = (plugin.drawn_rows(counts, run, others.block(run), rows, chances, rng) for run in runs)
        return found | {COMPONENT: np.concatenate(list(components))}

    def _drawn_likeness(self, likeness: float, scaled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """By Metropolis steps on log a, given weights that are Gamma(a, a)."""
        spread, (centre, deviation) = float((np.log(scaled) - scaled).sum()), self.encoding["a"]

        def density(at: float) -> float:
            a = exp(at)
            return scaled.size * (a * at - lgamma(a)) + a * spread - ((at - centre) / deviation) ** 2 / 2

        # The best stride of a random walk is 2.4 posterior deviations (Gelman, Roberts and Gilks 1996).
        at, stride = log(likeness), 2.4 / (scaled.size / 2 + deviation**-2) ** 0.5
        for _ in range(LIKENESS_STEPS):
            proposed = at + stride * rng.standard_normal()
            if density(at) - density(proposed) < rng.standard_exponential():
                at = proposed
        return np.array([exp(at)])

    def draw(self, tally: Tally, values: Values, rng: np.random.Generator) -> Values:
        likeness = values[LIKENESS]
        rates = likeness * values[RATES] + tally.expected / values[ROWS]
        return {ROWS: np.maximum(rng.standard_gamma(likeness + tally.seen) / rates, LEAST_WEIGHT)}

    def log_prior(self, values: Values) -> float:
        """Of the components alone. The rest would add more noise than news to the trace that ends warm-up."""
        return float(np.log(values[CHANCES])[values[COMPONENT].astype(np.int64)].sum())

    def simulate(self, rng: np.random.Generator) -> Values:
        components, (shape, rate) = self.encoding["kinds"], self.encoding["r"]
        centre, deviation = self.encoding["a"]
        likeness, rates = rng.lognormal(centre, deviation, 1), rng.gamma(shape, 1 / rate, self.topics)
        chances = rng.dirichlet(np.full(components, EVENNESS))
        rows = rng.gamma(likeness, 1 / (likeness * rates), (components, self.topics))
        return {
            COMPONENT: rng.choice(components, len(self.corpus), p=chances),
            CHANCES: chances,
            ROWS: np.maximum(rows, LEAST_WEIGHT),
            LIKENESS: likeness,
            RATES: rates,
        }

    def pymc_rows_and_chances(self) -> tuple[Tensor, Tensor]:
        import pymc as pm

        components, shape = self.encoding["kinds"], (self.encoding["kinds"], self.topics)
        likeness = pm.LogNormal(LIKENESS, *self.encoding["a"], shape=1)
        rates = pm.Gamma(RATES, *self.encoding["r"], shape=self.topics)
        rows = pm.Gamma("kind_spread", likeness, likeness, shape=shape) / rates
        return pm.Deterministic(ROWS, rows), pm.Dirichlet(CHANCES, np.full(components, EVENNESS))

    def for_sharing(self, fit: "Record") -> Shared:
        """A component with few documents would show their topics, so it gets the mean row."""
        from topicframe_models.correlations import moments_to_share

        crowd, documents = Crowd(self.corpus), np.arange(len(self.corpus))

        def tables(state: State) -> dict[str, Point]:
            means = state.means()
            rows, found = means[ROWS], moments_to_share(fit, state)
            if COMPONENT in means:
                rare = ~crowd.backs(documents, means[COMPONENT].astype(np.int64), len(rows))
                rows = np.where(rare[:, None], means[CHANCES] @ rows, rows)
            return {ROWS: Point(rows), **found}

        return Shared(tables=tables)


def averaged_prior(composition: "Composition", state: State) -> RowPrior | None:
    """For each document, the one Dirichlet with the mixture's mean and total variance. None if too large."""
    index, examples = composition.patterns
    values = layered(state.priors, state.means())
    if composition.mixed is None or len(examples) * composition.topics > MOST_AVERAGED:
        return None
    alpha = np.atleast_2d(composition.unmixed_prior(values).block(examples))
    rows, chances = composition.mixed.rows_and_chances(values)
    totals = alpha @ rows.T
    means = alpha * ((chances / totals) @ rows)
    squares = ((alpha**2 @ rows.T**2 + totals) / (totals * (totals + 1))) @ chances
    sizes = np.maximum(1 - squares, 1e-12) / np.maximum(squares - np.square(means).sum(axis=1), 1e-12)
    shapes = means * sizes[:, None]
    return (
        RowPrior(shapes[0]) if len(shapes) == 1 else RowPrior(np.ones(len(rows.T)), [Weights(index, shapes)])
    )


def _seeded_rows(
    counts: "csr_array", others: RowPrior, components: int, rng: np.random.Generator
) -> np.ndarray:
    """Rows that lean towards the centres of k-means on some documents' shares."""
    chosen = np.sort(rng.permutation(counts.shape[0])[:SEEDING_DOCUMENTS])
    prior = np.atleast_2d(others.block(chosen))
    shapes = counts[chosen].toarray() + prior
    points = np.sqrt(shapes / shapes.sum(axis=1, keepdims=True))
    centres = points[rng.choice(len(points), components, replace=len(points) < components)]
    for _ in range(SEEDING_ROUNDS):
        members = np.eye(components)[(points @ centres.T).argmax(axis=1)].T
        centres = members @ points + centres
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    usual = (points**2).mean(axis=0)
    return np.maximum(
        (members @ points**2 + usual) / (members.sum(axis=1)[:, None] + 1) / (usual + 1e-12), LEAST_SEEDED
    )
