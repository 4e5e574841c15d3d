"""Changes the tuned constants of the models, CAVI, the PyMC plugin and the evaluators, one at a time.

    python -m tests.benchmarks.constants GROUP [seeds]

Each figure is a mean over the seeds. The second row changes only the seeds, and so shows the noise.
"Memory" is the mean correlation of a parameter's draws with the draws before them: lower is better.
"""

import sys
import warnings
from contextlib import nullcontext
from functools import cache
from importlib import import_module
from unittest import mock

import numpy as np

import topicframe
from tests.benchmarks.common import header, row, spent
from tests.benchmarks.together import RUN, correlation_errors, fitted
from tests.benchmarks.together_data import World
from topicframe import Corpus, datasets
from topicframe_cavi.optimisers import BatchOptimiser
from topicframe_models import DMM, LDA, AuthorTopic
from topicframe_models.parts.correlated import LIKENESS

PARAGRAPHS, TOPICS = 2500, 15


@cache
def speeches(paragraphs=PARAGRAPHS):
    """Training and test paragraphs of the State of the Union addresses."""
    frame = datasets.state_of_the_union().sample(paragraphs, random_state=0)
    columns = {name: frame[name].tolist() for name in ("year", "party", "president")}
    corpus = Corpus.from_texts(frame["text"].tolist(), metadata=columns)
    corpus = corpus.labelled([[name] for name in columns["president"]]).take(corpus.lengths > 3)
    is_test = np.arange(len(corpus)) % 5 == 0
    return corpus.take(~is_test), corpus.take(is_test)


def scored(model, seed, **options):
    train, test = speeches()
    fit = topicframe.fit(train, model, topics=TOPICS, seed=seed, **RUN, **options)
    return fit, fit.evaluate("perplexity", test, threads=1, states=5).value


def memory(fit, table):
    draws = np.array([state.tables[table].mean().ravel() for state in fit.states])
    draws -= draws.mean(axis=0)
    return np.mean((draws[1:] * draws[:-1]).sum(axis=0) / np.square(draws).sum(axis=0))


def prevalence(seed):
    fit, perplexity = scored("lda", seed, prevalence="party + year", iterations=250, draws=40)
    return {"Perplexity": perplexity, "Memory": memory(fit, "coefficients")}


def content(seed):
    fit, perplexity = scored("lda", seed, content="year", iterations=60, draws=30)
    return {"Perplexity": perplexity, "Memory": memory(fit, "closeness")}


def correlated(seed):
    corpus, topics, truth, _ = World().simulate(seed)
    fit, order = fitted(corpus, topics, seed, correlated=True, iterations=250, draws=125)
    return {
        "Error in correlations": correlation_errors(fit, order, truth)[1],
        "Memory of the likeness": memory(fit, LIKENESS),
        "Perplexity": scored("lda", seed, correlated=True, iterations=125)[1],
    }


def unmixing(seed):
    found = {}
    for name, world in (
        ("correlated", World(documents=10_000)),
        ("flat", World("dirichlet", length=150, beta=1)),
    ):
        corpus, topics, truth, _ = world.simulate(seed)
        fit, order = fitted(corpus, topics, seed, correlated=True, iterations=125)
        found[f"Error in correlations, {name}"] = correlation_errors(fit, order, truth)[1]
    return found | {"Perplexity": scored("lda", seed, correlated=True, iterations=125)[1]}


def outcome(seed):
    corpus, topics, _, truth = World(outcome="yes or no").simulate(seed)
    fit, order = fitted(corpus, topics, seed, outcome="y", iterations=250, draws=125)
    error = np.abs(fit.table("outcome").estimate.to_numpy()[order] - truth).mean()
    return {"Error in chances": error, "Memory": memory(fit, "outcome_slopes")}


def starts(seed):
    """A search brings its own priors, so these matter only without one."""
    runs = {"lda": {"start": "random"}, "dmm": {}, "at": {"start": "random"}}
    return {f"Perplexity, {model}": scored(model, seed, iterations=100, **runs[model])[1] for model in runs}


def cavi(seed):
    runs = {
        "lda": ("lda", {}),
        "dmm": ("dmm", {}),
        "at": ("at", {}),
        "labels": ("lda", {"labels": "party"}),
    }
    found = {}
    for name, (model, options) in runs.items():
        fit = topicframe.fit(speeches()[0], model, method="cavi", topics=TOPICS, seed=seed, **RUN, **options)
        found[f"Bound per token, {name}"] = fit.trace["elbo"][-1] / fit.tokens
    return found


@cache
def planted():
    return LDA(topics=8, alpha=0.2, beta=0.05).simulate(150, 40, 100)[0]


def advi(seed):
    found = {}
    for name, model in (("lda", LDA), ("ctm", example("ctm"))):
        fit = topicframe.fit(planted(), model, method="advi", topics=8, iterations=400, seed=seed, **RUN)
        found[f"Bound per token, {name}"] = fit.trace["elbo"][-5:].mean() / fit.tokens
    return found


def example(name):
    return next(
        model for model in import_module("topicframe_extras").topicframe_models() if model.name == name
    )


@cache
def walking():
    model = example("walk")(topics=5, time="year")
    return model, model.simulate(400, 30, 100, metadata={"year": np.arange(400) % 20})[0]


def derived(seed):
    model, corpus = walking()
    fit = topicframe.fit(corpus, model, iterations=100, draws=50, seed=seed, **RUN)
    return {"Memory": memory(fit, "log_weights")}


@cache
def in_pymc():
    return topicframe.fit(planted(), example("ctm"), method="advi", topics=8, iterations=300, **RUN)


def new_documents(seed):
    first, second = (in_pymc().transform(planted().take(slice(40)), seed=2 * seed + one) for one in (0, 1))
    return {"Gap between two seeds' shares": np.abs(first - second).mean()}


@cache
def sampled():
    return scored("lda", 0)[0]


def particles(seed):
    first, second = (
        sampled().evaluate(
            "perplexity", speeches()[1], method="left-to-right", seed=2 * seed + one, threads=1
        )
        for one in (0, 1)
    )
    return {"Perplexity": first.value, "Noise per document": np.std(first.per_document - second.per_document)}


def setting(module, **choices):
    """For each choice, its label and what puts it in place."""
    return [
        (f"`{name} = {value}`", mock.patch(f"topicframe_{module}.{name}", value))
        for name, values in choices.items()
        for value in values
    ]


def starting(model, *pairs):
    return [
        (f"{model.name} starts at {pair}", mock.patch.object(model, "starts", lambda _, pair=pair: pair))
        for pair in pairs
    ]


def planning(**changes):
    plan = BatchOptimiser._plan
    return f"A plan with {changes}", mock.patch.object(
        BatchOptimiser, "_plan", lambda optimiser: plan(optimiser)._replace(**changes)
    )


GROUPS = {
    prevalence: [
        *setting("models.parts.regression", SHAPE=[1.0], RATE=[0.3], LEAPFROGS=[1, 8], STEP=[(0.1, 0.2)]),
        *setting("models.parts.regression", LONGEST_MOVE=[np.inf]),
        *setting("models.composition", IMPROVEMENTS=[1]),
    ],
    content: [
        *setting("models.parts.content", SPREAD=[0.3, 3.0], STEPS=[1]),
        *setting("models.parts.slicing", BRANCHES=[2, 8]),
    ],
    correlated: setting(
        "models.parts.correlated",
        FEWEST_COMPONENTS=[2, 48], MOST_COMPONENTS=[4], EVENNESS=[0.2], LIKENESS_PRIOR=[[3.0, 0.1]],
        RATE_PRIOR=[[10.0, 10.0]], LIKENESS_STEPS=[1], SEEDING_DOCUMENTS=[100], SEEDING_ROUNDS=[1],
    ),
    unmixing: [
        *setting("gibbs.blocked.unmixing", UNMIXED_AT=[(), (0,)], PRIOR_DRAWS=[3], LEAST_EXCESS=[-1.0, 0.3]),
        *setting("gibbs.blocked.unmixing", MOST_READ=[1000]),
        *setting("gibbs.blocked.unmixing.blends", LEADING_WORDS=[10]),
    ],
    outcome: setting(
        "models.parts.outcome",
        PRIOR=[(1.0, 1.0, 0.1), (10.0, 1.0, 0.1)], LEAPFROGS=[1, 3], STEP=[(0.05, 0.2)],    ),
    starts: [
        *starting(LDA, (1.0, 0.01), (0.1, 0.1)),
        *starting(DMM, (1.0, 0.07), (0.1, 0.01)),
        *starting(AuthorTopic, (0.1, 0.5), (1.0, 0.01)),
    ],
    cavi: [
        planning(rounds=3),
        planning(tolerance=0.02),
        *setting("cavi.optimisers", FITTING_PASSES=[2]),
        *setting("cavi.by_document.DocumentFamily", settling_passes=[0]),
        *setting("cavi.by_author.AuthorFamily", settling_passes=[1]),
        *setting("cavi.one_topic", START_SWEEPS=[5]),
    ],
    advi: setting(
        "pymc.variational",
        CLIMB=[40], TRIAL=[10], MOST_STARTS=[1], TRIES=[1], START_NOISE=[0.01], ADAM_RATE=[0.02],
        NATURAL_RATE=[0.05], HALVING=[10], MOMENTUM=[1.0], SQUARES=[0.2],
    ),
    derived: [
        *setting("pymc.tuned_steps", MOST_DENSE=[10], MOST_LEAPFROGS=[2], LONGEST_STEP=[0.2]),
        *setting("pymc.tuned_steps", PATH=[(0.3, 0.6)], CLIMB=[1], SETTLED=[1], LEAST_GAIN=[0.0]),
        *setting("pymc.derived_part", FIRST_TURNS=[1], IMPROVING_TURNS=[1]),
    ],
    new_documents: setting(
        "pymc.hamiltonian",
        LEAPFROGS=[1], LONGEST_STEP=[0.2, 2.0], CLIMB=[5], CLIMB_RATE=[0.05], LEAST_CURVATURE=[1.0],
    ),
    particles: setting("evaluators.left_to_right", REDRAWS=[0, 10], LEAST_PARTICLES=[10, 100]),
}  # fmt: skip


def main(name, seeds=3):
    (measure,) = (group for group in GROUPS if group.__name__ == name)
    usual = range(int(seeds))
    header("Change", *measure(0), "Processor seconds")  # which also compiles
    runs = [
        ("none", nullcontext(), usual),
        ("other seeds", nullcontext(), [len(usual) + seed for seed in usual]),
    ]
    for label, patch, chosen in runs + [(*change, usual) for change in GROUPS[measure]]:
        with patch:
            seconds, found = spent(lambda chosen=chosen: [list(measure(seed).values()) for seed in chosen])
        row(label, *(f"{figure:.4g}" for figure in np.mean(found, axis=0)), f"{seconds / len(chosen):.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    main(*sys.argv[1:])
