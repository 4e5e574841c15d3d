"""An outcome that a document's topics predict: a number, or a yes and no.

    y_d ~ N(θ_d · η + x_d · γ, σ²)    or    logit p(y_d = yes) = θ_d · η + x_d · γ.

A number is standardised and the controls x are centred, so one weak normal prior suits η and γ. The outcome
depends on the shares themselves, and not on the tokens' topics as in supervised LDA, whose slopes shrink as
texts get shorter.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from topicframe import Corpus, InputError, Part, Point, State, plugin
from topicframe.plugin import Columns, Encoding, Tensor, Values, Wording, state_doc_topic
from topicframe.privacy import FEWEST, Crowd, Shared
from topicframe_models.outcome_column import Scale, logistic, split_formula
from topicframe_models.parts.glm import Glm

if TYPE_CHECKING:
    from topicframe.results.record import Record
    from topicframe_models.composed import DocumentModel

SLOPES, CONTROLS, NOISE = "outcome_slopes", "outcome_controls", "outcome_noise"  # η, γ and σ
# The deviation of η and γ, and the shape and rate of the gamma prior on 1 / σ². On a standardised outcome the
# first leaves a pure topic free to lie far outside the data. The second is tight, so that NUTS mixes.
PRIOR, PRIOR_FOR_CHECKS = (3.0, 1.0, 0.1), (1.0, 6.0, 4.0)
# For a yes or no. `python -m tests.benchmarks.constants outcome` varies these, and PRIOR.
LEAPFROGS, STEP = 8, (0.2, 0.8)  # more than for covariates, since the mass overstates the curvature


class Outcome(Part["DocumentModel"]):
    option = "outcome"
    dims: ClassVar = {SLOPES: ("topic",), CONTROLS: ("control",), NOISE: ()}
    tables: ClassVar = {"outcome": "topicframe_models.outcome_views:outcome_table"}
    plots: ClassVar = {"outcome": "topicframe_models.outcome_views:outcome_plot"}
    serves_merged = True
    wording = Wording(
        "The outcome {outcome} was regressed on each document's topic shares within the model, linearly for a"
        " number and logistically for a yes or no, much as in supervised LDA (Blei and McAuliffe 2007).",
        ("Blei and McAuliffe (2007). Supervised topic models. NIPS.",),
    )

    @classmethod
    def checked_options(cls, model: "DocumentModel") -> Mapping[str, object]:
        if model.outcome is not None and not (isinstance(model.outcome, str) and model.outcome.strip()):
            raise InputError(
                "outcome must name a column, with any controls after a ~, as in 'stars' or 'stars ~ price',"
                f" not {model.outcome!r:.40}."
            )
        if model.outcome is not None and model.content is not None and not model.one_topic_per_document:
            raise InputError(
                "With lda, outcome= does not combine with content=. Leave one out, put that column among the"
                " outcome's controls, as in 'stars ~ shop', or use the model 'dmm'."
            )
        return {}

    # The data.

    def encode(self) -> Encoding:
        name, formula = split_formula(self.given, self.corpus.metadata)
        scale = Scale.learn(name, self.corpus)
        found: Encoding = {"scale": asdict(scale), "design": None, "centres": [], "prior": PRIOR}
        prior_formula = self.model.prior_formula()
        for where, text in (("its own controls", formula), ("prevalence=", prior_formula)):
            read = plugin.Design.variables_of(text) if text else ()
            if name.strip().casefold() in (column.strip().casefold() for column in read):
                raise InputError(f"The outcome {name!r} is also in {where}, where it would predict itself.")
        if formula:
            known = self.corpus.take(np.flatnonzero(~np.isnan(scale.read(self.corpus))))
            design = plugin.Design.learn(formula, known)
            found |= {"design": design.to_json(), "centres": design.matrix(known).mean(axis=0).tolist()}
        return found

    def for_checks(self) -> Encoding:
        return self.encoding | {"prior": PRIOR_FOR_CHECKS}

    @cached_property
    def scale(self) -> Scale:
        return Scale(**self.encoding["scale"])

    @cached_property
    def _design(self) -> "plugin.Design | None":
        return self.encoding["design"] and plugin.Design.from_json(self.encoding["design"])

    def controls(self, corpus: Corpus) -> np.ndarray:
        """Documents x columns, centred as the fit's were."""
        if not self._design:
            return np.zeros((len(corpus), 0))
        return self._design.matrix(corpus) - self.encoding["centres"]

    @cached_property
    def _data(self) -> tuple[np.ndarray | slice, np.ndarray, np.ndarray]:
        """The documents that have an outcome, with their outcomes and controls."""
        y = self.scale.read(self.corpus)
        if not np.isnan(y).any():
            return slice(None), y, self.controls(self.corpus)
        known = np.flatnonzero(~np.isnan(y))
        return known, y[known], self.controls(self.corpus.take(known))

    def observed_columns(self) -> Sequence[str]:
        return [self.scale.column]

    def coordinates(self) -> Mapping[str, Sequence[object]]:
        return {"control": self._design.names if self._design else []}

    def notes(self) -> Sequence[str]:
        notes = []
        if self.scale.is_binary:
            notes.append(f"The outcome is the chance that {self.scale.column} is {self.scale.yes!r}.")
        if blank := len(self.corpus) - len(self._data[1]):
            notes.append(f"{blank:,} documents have no outcome. They count for the topics alone.")
        return notes

    # The likelihood.

    def _linear(self, shares: np.ndarray, values: Values) -> np.ndarray:
        known, _, controls = self._data
        return (shares @ values[SLOPES])[known] + self._offsets(controls, values)

    def _offsets(self, controls: np.ndarray, values: Values) -> np.ndarray | float:
        return self.scale.offset + (controls @ values[CONTROLS] if controls.shape[1] else 0.0)

    def share_likelihoods(self, shares: np.ndarray, values: Values) -> np.ndarray:
        (known, y, _), linear, logs = self._data, self._linear(shares, values), np.zeros(len(shares))
        if self.scale.is_binary:
            logs[known] = y * linear - np.logaddexp(0, linear)
        else:
            noise = values[NOISE][0]
            logs[known] = -(((y - linear) / noise) ** 2) / 2 - np.log(np.sqrt(2 * np.pi) * noise)
        return logs

    def predict(self, shares: np.ndarray, values: Values) -> np.ndarray:
        """The expected outcome of each document of its corpus, from the posterior mean of its shares."""
        slopes, offsets = values[SLOPES], self._offsets(self.controls(self.corpus), values)
        if self.model.one_topic_per_document:
            return (shares * self.scale.expected(slopes + np.reshape(offsets, (-1, 1)))).sum(axis=1)
        linear = shares @ slopes
        # Shares read from few tokens are in doubt, which draws a chance towards a half (MacKay 1992).
        # Their variance is that of a Dirichlet whose prior is taken to add one token.
        doubt = (shares @ slopes**2 - linear**2) / (self.corpus.lengths + 2) * self.scale.is_binary
        return self.scale.expected((linear + offsets) / np.sqrt(1 + np.pi * doubt / 8))

    # The parameters. Those that a model lacks have no table.

    def _named(self, coefficients: np.ndarray, noise: float) -> Values:
        found = {SLOPES: coefficients[: self.topics]}
        found |= {CONTROLS: coefficients[self.topics :]} if self._design else {}
        return found | ({} if self.scale.is_binary else {NOISE: np.array([noise])})

    @staticmethod
    def _coefficients(values: Values) -> np.ndarray:
        return np.concatenate([values[name] for name in (SLOPES, CONTROLS) if name in values])

    def _regressors(self, shares: np.ndarray) -> np.ndarray:
        known, _, controls = self._data
        return np.hstack([shares[known], controls]) if controls.shape[1] else shares[known]

    def start(self) -> Values:
        return self._named(np.zeros(self.topics + len(self.encoding["centres"])), 1.0)

    def draw(self, tally: np.ndarray, values: Values, rng: np.random.Generator) -> Values:
        x, y, (deviation, shape, rate) = self._regressors(tally), self._data[1], self.encoding["prior"]
        if self.scale.is_binary:
            start = self._coefficients(values)
            return self._named(_hamiltonian_step(x, y, self.scale.offset, start, deviation**-2, rng), 1.0)
        variance = values[NOISE][0] ** 2
        root = np.linalg.cholesky(x.T @ x / variance + np.eye(x.shape[1]) / deviation**2)
        whitened = np.linalg.solve(root, x.T @ y / variance) + rng.standard_normal(len(root))
        coefficients = np.linalg.solve(root.T, whitened)
        squares = np.square(y - x @ coefficients).sum()
        return self._named(coefficients, rng.gamma(shape + len(y) / 2, 1 / (rate + squares / 2)) ** -0.5)

    def improve(self, tally: np.ndarray, values: Values) -> Values:
        """One Newton step from 0, which is exact for a number."""
        x, y, (deviation, shape, rate) = self._regressors(tally), self._data[1], self.encoding["prior"]
        mean = logistic(np.array(self.scale.offset)) if self.scale.is_binary else 0.0
        curvature = mean * (1 - mean) if self.scale.is_binary else 1.0
        at = np.linalg.solve(x.T @ (x * curvature) + np.eye(x.shape[1]) / deviation**2, x.T @ (y - mean))
        return self._named(at, np.sqrt((rate + np.square(y - x @ at).sum() / 2) / (shape + len(y) / 2)))

    def log_prior(self, values: Values) -> float:
        deviation, shape, rate = self.encoding["prior"]
        precision = values[NOISE][0] ** -2 if NOISE in values else 1.0
        squares = np.square(self._coefficients(values) / deviation).sum()
        return float(shape * np.log(precision) - rate * precision - squares / 2)

    def simulate(self, rng: np.random.Generator) -> Values:
        deviation, shape, rate = self.encoding["prior"]
        coefficients = rng.normal(0, deviation, len(self._coefficients(self.start())))
        return self._named(coefficients, rng.gamma(shape, 1 / rate) ** -0.5)

    def with_data(self, shares: np.ndarray, values: Values, rng: np.random.Generator) -> Corpus:
        linear, y = self._linear(shares, values), np.full(len(shares), np.nan)
        if self.scale.is_binary:
            y[self._data[0]] = rng.random(len(linear)) < logistic(linear)
        else:
            y[self._data[0]] = rng.normal(linear, values[NOISE][0])
        return self.corpus.labelled(metadata={self.scale.column: self.scale.cells(y)})

    @classmethod
    def made_up_columns(cls, model: "DocumentModel", documents: int, rng: np.random.Generator) -> Columns:
        name, _, formula = str(model.outcome).partition("~")
        names = [name.strip(), *(plugin.Design.variables_of(formula) if formula else ())]
        return {name: rng.normal(size=documents) for name in names}

    def pymc_observe(self, shares: Tensor) -> None:
        import pymc as pm

        deviation, shape, rate = self.encoding["prior"]
        known, y, controls = self._data
        linear = shares[known] @ pm.Normal(SLOPES, 0, deviation, shape=self.topics) + self.scale.offset
        if self._design:
            linear += controls @ pm.Normal(CONTROLS, 0, deviation, shape=controls.shape[1])
        if self.scale.is_binary:
            pm.Bernoulli("outcome", logit_p=linear, observed=y)
        else:
            noise = pm.Deterministic(NOISE, pm.Gamma("outcome_precision", shape, rate, shape=1) ** -0.5)
            pm.Normal("outcome", linear, noise, observed=y)

    def for_sharing(self, fit: "Record") -> Shared:
        """A slope that rests on few documents would give their outcome away, so it is saved as 0."""
        from topicframe_models.parts.shared_design import shared_design  # it loads pandas

        known = np.arange(len(self.corpus))[self._data[0]]
        crowd, encoding = Crowd(self.corpus.take(known)), dict(self.encoding)
        answers = self._data[1].astype(np.int64) * self.scale.is_binary
        if not crowd.backs(np.arange(len(known)), answers, 1 + self.scale.is_binary).all():
            raise InputError(
                f"Fewer than {FEWEST} documents have a value of {self.scale.column!r}, or one of its two"
                " values, so this fit cannot be shared. Fit without outcome=."
            )
        shared = shared_design(self._design, crowd) if self._design else None
        if shared:
            centres = np.linalg.lstsq(shared.change.T, [1, *encoding["centres"]], rcond=None)[0][1:]
            encoding |= {"design": shared.design.to_json(), "centres": centres.tolist()}
        parts_of_whole = 1 / np.bincount(crowd.corpus.wholes)[crowd.corpus.wholes]

        def tables(state: State) -> dict[str, Point]:
            values = state.means()
            is_backed = parts_of_whole @ state_doc_topic(fit, state)[known] >= FEWEST
            found = {SLOPES: Point(values[SLOPES] * is_backed)}
            return found | ({CONTROLS: Point(shared.change[1:, 1:] @ values[CONTROLS])} if shared else {})

        return Shared(
            encoding=encoding, tables=tables, columns=[*self._design.variables] if self._design else ()
        )


def _hamiltonian_step(
    x: np.ndarray, y: np.ndarray, offset: float, start: np.ndarray, precision: float, rng: np.random.Generator
) -> np.ndarray:
    """For a logistic regression. The mass is the most curvature that it can have, so no path is unstable."""
    bernoulli = Glm(
        x,
        y[None],
        precision,
        lambda at: logistic(at @ x.T + offset),
        lambda at, _: np.logaddexp(0, at @ x.T + offset),
    )
    mass = x.T @ x / 4 + precision * np.eye(len(start))
    return bernoulli.step(start[None], mass[None], LEAPFROGS, STEP, rng)[0]
