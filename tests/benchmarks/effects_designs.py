"""The size and coverage of interactions, survey weights and curves, and false discoveries under no effect.

python -m tests.benchmarks.effects_designs [SIMULATIONS [experiments | placebos | curves ...]]
"""

import sys
import warnings

import numpy as np

import topicframe
from tests.benchmarks.common import header, row
from tests.benchmarks.effects_data import MOVES, TOPICS, order
from topicframe import Corpus
from topicframe.analysis.axes import Axis
from topicframe.analysis.chains import pooled_shares
from topicframe.analysis.effects import Comparison
from topicframe.analysis.population import Population
from topicframe.analysis.shrinkage import Shares
from topicframe.analysis.trends import trends
from topicframe.datasets import state_of_the_union

PEOPLE, LENGTH, WORDS = 1500, 15, 400


def experiment(seed):
    """A treatment works for one party, and twice as well for the young, of whom the sample has too few."""
    rng = np.random.default_rng(seed)
    topics, base = rng.dirichlet(np.full(WORDS, 0.05), TOPICS), rng.normal(np.log(0.4), 0.2, TOPICS)
    treated, left, young = (rng.random(PEOPLE) < chance for chance in (0.5, 0.5, 0.2))

    def prior(treated, left, young):
        return np.exp(base + np.multiply.outer(treated * left * (1 + young), MOVES))

    def effect(share_young):
        means = [(alpha := prior(1, 1, age)) / alpha.sum() for age in (0, 1)]
        return np.average(means, 0, [1 - share_young, share_young]) - np.exp(base) / np.exp(base).sum()

    shares = rng.standard_gamma(prior(treated, left, young)) + 1e-300
    counts = rng.multinomial(LENGTH, shares / shares.sum(axis=1, keepdims=True) @ topics)
    used = np.flatnonzero(counts.sum(axis=0))
    weights = np.where(young, 4.0, 1.0) * rng.lognormal(0, 0.3, PEOPLE)  # half of the population is young
    columns = {"treated": treated, "left": left, "w": weights}
    metadata = {name: column.tolist() for name, column in columns.items()}
    return Corpus.from_matrix(counts[:, used], map(str, used), metadata=metadata), topics[:, used], effect


def experiments(simulations):
    questions = {  # the options, the share of the young in what is estimated, and the part that is treated
        "Interaction": ({"of": "treated:left"}, 0.2, 1),
        "Effect within a group": ({"of": "treated", "by": "left", "at": True}, 0.2, 1),
        "Weighted effect": ({"of": "treated", "weights": "w"}, 0.5, 0.5),
        "Weighted interaction": ({"of": "treated:left", "weights": "w"}, 0.5, 1),
        "The same at level=0.9": ({"of": "treated:left", "weights": "w", "level": 0.9}, 0.5, 1),
    }
    found = {name: [] for name in questions}
    for seed in range(simulations):
        corpus, topics, effect = experiment(seed)
        fit = topicframe.fit(corpus, topics=TOPICS, iterations=200, seed=seed, threads=1, progress=False)
        for name, (options, young, part) in questions.items():
            table, truth = (
                fit.table("effects", **options).take(order(topics, fit.topic_word)),
                part * effect(young),
            )
            covered = (table["lower"] <= truth) & (truth <= table["upper"])
            found[name].append([(table["estimate"] / truth).iloc[:2].mean(), covered.mean()])
    header("Question", "Size", "Coverage")
    for name, results in found.items():
        sizes, covered = np.transpose(results)
        row(name, f"{sizes.mean():.3f} ± {sizes.std() / len(sizes) ** 0.5:.3f}", f"{covered.mean():.1%}")


def placebos(simulations):
    """Columns drawn at random for 400 real paragraphs, whose shares come from one fit with ten topics."""
    paragraphs = state_of_the_union()
    fit = topicframe.fit(Corpus.from_texts(paragraphs["text"].tolist()), topics=10, threads=1, progress=False)
    values, rng = pooled_shares(fit).values[fit.corpus.lengths > 0], np.random.default_rng(0)
    questions = {
        "Two even groups": {"of": "even"},
        "A group of a tenth": {"of": "rare"},
        "Interaction": {"of": "even:other"},
        "Weighted": {"of": "even", "weights": "w"},
        "Five groups": {"of": "C(five)"},
        "Spline": {"of": "bs(x, df=4)"},
    }
    found = {name: [] for name in questions}
    for _ in range(5 * simulations):
        shares, (x, even, other, five) = Shares(rng.permutation(values)[:400]), rng.random((4, 400))
        columns = {"even": even < 0.5, "rare": even < 0.1, "other": other < 0.5, "five": five // 0.2, "x": x}
        columns["w"] = rng.lognormal(0, 0.6, 400)
        corpus = Corpus.from_tokens(
            [["a"]] * 400, metadata={name: own.tolist() for name, own in columns.items()}
        )
        for name, options in questions.items():
            effects = (comparison := Comparison(corpus, **options)).effects(shares)
            joint = comparison.joint_p(shares, effects.p)
            raw, adjusted = effects.p < 0.05, effects.p_adjusted < 0.05
            found[name].append([1 - raw.mean(), raw.any(), adjusted.any(), np.mean(joint < 0.05)])
    header("Placebo", "Coverage", "Runs with any p < 0.05", "With any adjusted p < 0.05", "Joint p < 0.05")
    for name, results in found.items():
        row(name, *(f"{figure:.1%}" for figure in np.mean(results, axis=0)))


def curves(simulations):
    """True shares of 500 documents on a seven-point scale, where the first of five topics follows a curve."""
    rng, x = np.random.default_rng(0), np.arange(500) % 7
    corpus = Corpus.from_tokens([["a"]] * len(x), metadata={"x": x.tolist()})
    population, axis = Population.of(corpus), Axis.of(corpus, "x")
    header("Truth", "Drawn as a line", "Coverage of the first topic", "Of all")
    for name, hump in {"A line": 0, "A hump of 0.05": 0.05, "Of 0.1": 0.1, "Of 0.2": 0.2}.items():

        def truth(x, hump=hump):
            first = 0.15 + 0.02 * x + hump * np.sin(np.pi * x / 6)
            return np.column_stack([first, *[(1 - first) / 4] * 4])

        found = []
        for _ in range(2 * simulations):
            drawn = rng.standard_gamma(2 * truth(x))
            curve = trends(population, Shares(drawn / drawn.sum(axis=1, keepdims=True)), axis)[0]
            covered = (curve.figures.lower <= (true := truth(curve.positions))) & (
                true <= curve.figures.upper
            )
            found.append([curve.df == 1, covered[:, 0].mean(), covered.mean()])
        row(name, *(f"{figure:.1%}" for figure in np.mean(found, axis=0)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[2:] or ["experiments", "placebos", "curves"]:
        globals()[part](int(sys.argv[1]) if sys.argv[1:] else 200)
