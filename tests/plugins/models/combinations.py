"""Every model with every kind of part, on a corpus so small that weighing draws from the prior is exact.

`python -m tests.plugins.models.combinations` prints which methods serve each, as the manual shows it.
"""

import itertools
import warnings
from dataclasses import dataclass, fields
from functools import cache

import numpy as np
from scipy import stats

import topicframe
from topicframe import Corpus, Part
from topicframe.checks.problem import fit_as_it_is
from topicframe.priors import Weights
from topicframe.state import dirichlet
from topicframe_models import DMM, LDA, AuthorTopic

MODELS = {"lda": LDA, "dmm": DMM, "at": AuthorTopic}
METHODS = ("gibbs", "cvb0", "cavi", "svi", "advi", "nuts")
ALPHA, BETA, DRAWS = np.array([0.8, 1.3]), 0.7, 60_000
CORPUS = Corpus.from_tokens(
    [list("aaab"), list("aa"), list("cc"), list("bcc")],
    [["ann"], ["ann", "bo"], ["cy"], ["cy"]],
    metadata={
        "x": [-1.0, -1.0, 1.0, 1.0],
        "side": ["left", "left", "right", "right"],
        "label": ["p", "", "q", "q"],
        "y": [2.0, 2.5, None, -2.0],
    },
)
X = np.array(CORPUS.metadata["x"])[:, None]
BYLINES = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1]])  # documents x authors
VECTORS = np.array([[0.0, 0.2], [1.5, 1.1], [0.1, 0.1], [1.6, 1.0]])


class Weighs(Part):
    def weights(self, values):
        return np.exp(self.numbers("x")[:, None] * np.linspace(1.2, -1.2, self.topics))


class Bars(Part):
    def allowed(self):
        return Weights.of((self.numbers("x")[:, None] > 0) | (np.arange(self.topics) != 0))


class Boosts(Part):
    def boosts(self):
        return 4.0 * np.eye(self.topics, len(self.corpus.vocabulary))


class Slopes(Part):
    dims = {"slopes": ("topic",)}  # noqa: RUF012

    def pymc_weights(self):
        import pymc as pm

        slopes = pm.Normal("slopes", np.linspace(1, -1, self.topics), 0.7)
        return pm.math.exp(self.numbers("x")[:, None] * slopes)


class Leans(Part):
    dims = {"lean": ("topic",)}  # noqa: RUF012

    def pymc_boosts(self):
        import pymc as pm

        return pm.LogNormal("lean", 1, 1, shape=self.topics)[:, None] * np.eye(
            self.topics, len(self.corpus.vocabulary)
        )


class Emits(Part):
    dims = {"centres": ("topic",)}  # noqa: RUF012

    def pymc_token_likelihoods(self):
        import pymc as pm

        centres = pm.Normal("centres", np.linspace(0.7, -0.7, self.topics), 0.5)
        return pm.logp(pm.Normal.dist(centres, 1.5), self.numbers("x")[:, None])


class Rated(Part):
    dims = {"worth": ("topic",)}  # noqa: RUF012

    def observed_columns(self):
        return ["y"]

    def pymc_observe(self, shares):
        import pymc as pm

        worth = pm.Normal("worth", np.linspace(-1.5, 1.5, self.topics), 1)
        pm.Normal("rating", shares @ worth, 1.2, observed=self.numbers("y"))


# A row of the manual's table: the options and the parts of a plugin that make it.
COMPONENTS = {
    "`prevalence=`": ({"prevalence": "x"}, ()),
    "`labels=`": ({"labels": "label"}, ()),
    "`keywords=`": ({"keywords": {"first": ["a"]}}, ()),
    "`content=`": ({"content": "side"}, ()),
    "`groups=`": ({"groups": [0, None, 1, None]}, ()),
    "`embeddings=`": ({"embeddings": VECTORS}, ()),
    "`correlated=`": ({"correlated": True}, ()),
    "`outcome=`": ({"outcome": "y"}, ()),
    "`weights`": ({}, (Weighs,)),
    "`allowed`": ({}, (Bars,)),
    "`boosts`": ({}, (Boosts,)),
    "`pymc_weights`": ({}, (Slopes,)),
    "`pymc_boosts`": ({}, (Leans,)),
    "`pymc_token_likelihoods`": ({}, (Emits,)),
    "`pymc_observe`": ({}, (Rated,)),
    "`pymc_observe` with `pymc_weights`": ({}, (Rated, Slopes)),
}


@cache
def with_parts(base, parts):
    if not parts:
        return base
    members = {"name": "-".join([base.name, *(part.__name__ for part in parts)])}
    members["parts"] = lambda self: [*base.parts(self), *parts]
    return dataclass(frozen=True, kw_only=True, eq=False)(type(members["name"], (base,), members))


def has_option(model, component):
    return COMPONENTS.get(component, ({}, ()))[0].keys() <= {field.name for field in fields(MODELS[model])}


@cache
def problem(model, component=None):
    """The model object and its corpus."""
    options, parts = COMPONENTS.get(component, ({}, ()))
    built = with_parts(MODELS[model], parts)(topics=2, alpha=ALPHA, beta=BETA, **options)
    with warnings.catch_warnings(action="ignore"):
        built, corpus = built.gathered(CORPUS)
    return built.for_checks(corpus), corpus


def serving(model, component):
    if not has_option(model, component):
        return []
    return [method.name for method in topicframe.plugins().methods(problem(model, component)[0])]


def fitted(model, component, method, **run):
    built, corpus = problem(model, component)
    return fit_as_it_is(corpus, built, method=method, threads=1, progress=False, **run)


def _story(model, component, rng):
    """Draws from the prior of what a component does, written without the code that is tested."""
    built, corpus = problem(model, component)
    story = {"weights": 1.0, "boosts": 0.0, "emitted": 1.0, "parameters": {}}

    def normal(name, centres, spread):
        return story["parameters"].setdefault(name, rng.normal(centres, spread, (DRAWS, 2)))[:, None]

    parts = COMPONENTS.get(component, ({}, ()))[1]
    if component == "`prevalence=`":  # the design matrix has tests of its own
        design = built.compose(corpus).at_start.weights[0]
        shape = DRAWS, design.values.shape[1], 2
        coefficients = rng.normal(size=shape) / np.sqrt(rng.gamma(3, 1 / 3, shape))
        story["weights"] = np.exp(design.values[design.index] @ coefficients)
    if component == "`labels=`":
        story["weights"] = np.array([[1, 0], [1, 1], [0, 1], [0, 1]])
    if component == "`keywords=`":  # so has the classifier
        composition, story["boosts"] = built.compose(corpus), np.array([[10, 0, 0], [0, 0, 0]])
        story |= (
            {"emitted": composition.allowed.rows()}
            if model == "at"
            else {"weights": composition.at_start.block()}
        )
    if getattr(built, "correlated", None):  # three kinds of document, each with a row of weights
        likeness, rates = rng.lognormal(1, 0.3, (DRAWS, 1, 1)), rng.gamma(12, 1 / 8, (DRAWS, 1, 2))
        rows = rng.gamma(likeness, 1 / (likeness * rates), (DRAWS, 3, 2))
        story["weights"] = rng.multinomial(1, rng.dirichlet([2] * 3, (DRAWS, 1)), (DRAWS, 4)) @ rows
    if component == "`outcome=`":
        slopes, noise = rng.normal(size=(DRAWS, 1, 2)), rng.gamma(6, 1 / 4, (DRAWS, 1)) ** -0.5
        standard = (np.array([2.0, 2.5, -2.0]) - 0.8) / 2  # by their mean and deviation, to two digits
        story["data"] = lambda shares: stats.norm.pdf(
            standard, (shares * slopes).sum(-1)[:, [0, 1, 3]], noise
        ).prod(axis=1)
    if Weighs in parts:
        story["weights"] = np.exp(X * [1.2, -1.2])
    if Bars in parts:
        story["emitted" if model == "at" else "weights"] = np.array([[0, 1], [0, 1], [1, 1], [1, 1]])
    if Boosts in parts:
        story["boosts"] = 4 * np.eye(2, 3)
    if Slopes in parts:
        story["weights"] = np.exp(X * normal("slopes", [1, -1], 0.7))
    if Leans in parts:
        story["boosts"] = np.exp(normal("log lean", 1, 1)[:, 0, :, None]) * np.eye(2, 3)
    if Emits in parts:
        story["emitted"] = stats.norm.pdf(X, normal("centres", [0.7, -0.7], 0.5), 1.5)
    if Rated in parts:
        worth = normal("worth", [-1.5, 1.5], 1)
        known, y = [0, 1, 3], [2.0, 2.5, -2.0]
        story["data"] = lambda shares: stats.norm.pdf(y, (shares * worth).sum(-1)[:, known], 1.2).prod(axis=1)
    return story


@cache
def oracle(model, component=None):
    """The posterior means of the tables, and of each document's next word, by importance sampling."""
    rng = np.random.default_rng(0)
    story, counts = _story(model, component, rng), CORPUS.to_matrix().toarray()
    topics = dirichlet(rng, np.broadcast_to(BETA + story["boosts"], (DRAWS, 2, 3)))
    words = np.repeat(topics[:, None], 4, axis=1)  # as each document has them
    if component == "`content=`":
        closeness = 3 * rng.lognormal(size=(DRAWS, 1, 2, 1))
        with np.errstate(over="ignore"):
            words = dirichlet(rng, closeness * words[:, :2])[:, [0, 0, 1, 1]]
    weights, data = np.broadcast_to(story["weights"], (DRAWS, 4, 2)), story.get("data", lambda shares: 1)
    plain_words, words = words, words * np.broadcast_to(story["emitted"], (DRAWS, 4, 2))[..., None]
    if model == "dmm":
        chances = dirichlet(rng, np.broadcast_to(ALPHA, (DRAWS, 1, 2))) * weights
        by_group = chances / chances.sum(axis=2, keepdims=True) * (words ** counts[:, None]).prod(axis=3)
        likelihoods, memberships = 0, 0
        for groups in map(np.array, itertools.product(range(2), repeat=4)):
            joint = by_group[:, range(4), groups].prod(axis=1) * data(np.eye(2)[groups][None])
            if component == "`groups=`":
                joint *= (groups[0], groups[2]) == (0, 1)
            if component == "`embeddings=`":  # whose evidence is tested against SciPy's densities
                built, corpus = problem(model, component)
                joint *= np.exp(built.compose(corpus).observing[0].posterior(groups).log_evidence())
            likelihoods, memberships = (
                likelihoods + joint,
                memberships + np.multiply.outer(joint, np.eye(2)[groups]),
            )
        shares = memberships / np.maximum(likelihoods, 1e-300)[:, None, None]
    else:
        if model == "at":
            interests = dirichlet(rng, ALPHA * ((BYLINES / BYLINES.sum(axis=0)).T @ weights))
            shares = BYLINES / BYLINES.sum(axis=1, keepdims=True) @ interests
        else:
            shares = dirichlet(rng, ALPHA * weights)
        likelihoods = (np.einsum("sdk,sdkw->sdw", shares, words) ** counts).prod(axis=(1, 2)) * data(shares)
    tables = {"doc_topic": shares, "topic_word": topics, **story["parameters"]}
    tables["next word"] = np.einsum("sdk,sdkw->sdw", shares, plain_words)
    return {name: np.tensordot(likelihoods / likelihoods.sum(), t, 1) for name, t in tables.items()}


def manual_table():
    """In Markdown."""
    lines = ["| Part | `lda` | `dmm` | `at` |", "|---|---|---|---|"]
    for component in COMPONENTS:
        cells = [", ".join(name for name in METHODS if name in serving(model, component)) for model in MODELS]
        lines.append(f"| {component} | {' | '.join(cell or 'Not offered' for cell in cells)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(manual_table())
