"""The size and coverage of a treatment's effect on topics' shares, beside topica's STM and DMR.

python -m tests.benchmarks.effects [SIMULATIONS [TOOL [CELL ...]]]
"""

import sys
from dataclasses import dataclass, field, replace

import numpy as np

import topicframe
from tests.benchmarks.common import header, row
from tests.benchmarks.effects_data import TOPICS, World, order

SHORT, LONG = World(), World(documents=300, length=200)
MANY = World(documents=9000, length=8)
GROUPS = World(law="one topic", length=4, beta=0.2)
PAIRED = World(documents=10_000, length=20, law="logistic-normal", paired=0.75)


@dataclass(frozen=True)
class Cell:
    world: World
    fit: dict = field(default_factory=dict)
    default_length: bool = False


CELLS = {
    "short": Cell(SHORT),
    "long": Cell(LONG),
    "short-none": Cell(replace(SHORT, effect=0)),
    "short-clusters": Cell(replace(SHORT, clusters=40)),
    "short-logistic": Cell(replace(SHORT, law="logistic-normal")),
    "short-formula": Cell(SHORT, {"prevalence": "x"}),
    "groups": Cell(GROUPS, {"model": "dmm"}),
    "long-none": Cell(replace(LONG, effect=0)),
    "long-clusters": Cell(replace(LONG, clusters=40)),
    "long-logistic": Cell(replace(LONG, law="logistic-normal")),
    "long-formula": Cell(LONG, {"prevalence": "x"}),
    "none-formula": Cell(replace(SHORT, effect=0), {"prevalence": "x"}),
    "clusters-formula": Cell(replace(SHORT, clusters=40), {"prevalence": "x"}),
    "logistic-formula": Cell(replace(SHORT, law="logistic-normal"), {"prevalence": "x"}),
    "groups-formula": Cell(GROUPS, {"model": "dmm", "prevalence": "x"}),
    "confounded": Cell(replace(SHORT, confounded=True)),
    "few-clusters": Cell(replace(SHORT, clusters=10)),
    "many-words": Cell(replace(SHORT, words=3000)),
    "overlap": Cell(replace(SHORT, beta=0.3)),
    "overlap-logistic": Cell(replace(SHORT, beta=0.3, law="logistic-normal")),
    "cvb0": Cell(SHORT, {"method": "cvb0"}),
    "cavi": Cell(SHORT, {"method": "cavi"}),
    "long-cavi": Cell(LONG, {"method": "cavi"}),
    "overlap-cavi": Cell(replace(SHORT, beta=0.3), {"method": "cavi"}),
    "mixed-cavi": Cell(
        replace(SHORT, documents=1000, length=25, beta=0.3, law="logistic-normal"), {"method": "cavi"}
    ),
    "overlap-cvb0": Cell(replace(SHORT, beta=0.3), {"method": "cvb0"}),
    "overlap-correlated": Cell(replace(SHORT, beta=0.3, law="logistic-normal"), {"correlated": True}),
    "correlated": Cell(SHORT, {"correlated": True}),
    # So many texts are searched by clustering. The most get the shortest run.
    "many": Cell(MANY, default_length=True),
    "many-overlap": Cell(replace(MANY, beta=0.3, law="logistic-normal"), default_length=True),
    "most-overlap": Cell(
        replace(MANY, documents=36_000, beta=0.3, law="logistic-normal"), default_length=True
    ),
    "flat": Cell(World(length=150, beta=1.0), default_length=True),
    "many-formula": Cell(replace(MANY, beta=0.3), {"prevalence": "x"}, default_length=True),
    # The two topics that move go together, so plain LDA blends them.
    "paired": Cell(PAIRED, default_length=True),
    "paired-long": Cell(replace(PAIRED, documents=3000, length=150), default_length=True),
    "paired-small": Cell(replace(PAIRED, documents=2000), default_length=True),
    "paired-weakly": Cell(replace(PAIRED, paired=0.5), default_length=True),
    "paired-formula": Cell(PAIRED, {"prevalence": "x"}, default_length=True),
    "paired-correlated": Cell(PAIRED, {"correlated": True}, default_length=True),
    "groups-cavi": Cell(GROUPS, {"model": "dmm", "method": "cavi"}),
    "authors": Cell(replace(SHORT, clusters=40, signed=True)),
    "author-topic": Cell(replace(SHORT, clusters=200, signed=True), {"model": "at"}),
    "author-topic-long": Cell(replace(LONG, clusters=60, signed=True), {"model": "at"}),
}


def ours(cell, corpus, topics, seed):
    """Rows of the effects and their bounds, plain means' differences, and the treated group's bounds."""
    length = {} if "method" in cell.fit or cell.default_length else {"iterations": 200}
    fit = topicframe.fit(corpus, topics=TOPICS, seed=seed, threads=1, progress=False, **length, **cell.fit)
    cluster = "cluster" if cell.world.clusters and not cell.world.signed else None
    given = "z" if cell.world.confounded else None
    effects = fit.table("effects", of="x", given=given, cluster=cluster)[["estimate", "lower", "upper"]]
    levels = fit.table("prevalence", by="x", cluster=cluster).query("x == 'treated'")[["lower", "upper"]]
    treated = np.array(corpus.metadata["x"]) == "treated"
    plain = fit.doc_topic[treated].mean(axis=0) - fit.doc_topic[~treated].mean(axis=0)
    return np.vstack([effects.T, plain, levels.T])[:, order(topics, fit.topic_word)]


def peer(name, cell, corpus, topics, seed):
    import topica

    documents, x = corpus.tokens(), (np.array(corpus.metadata["x"]) == "treated")[:, None].astype(float)
    model = getattr(topica, name)(TOPICS, seed=seed)
    model.fit(documents, x, num_threads=1, progress=False)
    clusters = {"cluster": corpus.metadata["cluster"]} if cell.world.clusters else {}
    found = topica.estimate_effect(model, x, corpus=documents, nsims=25, **clusters)
    estimate, error = np.array([[topic.coef[1], topic.se[1]] for topic in found]).T
    places = [corpus.vocabulary.index(word) for word in model.vocabulary]
    rows = [estimate, estimate - 1.96 * error, estimate + 1.96 * error, *np.full((3, TOPICS), np.nan)]
    return np.array(rows)[:, order(topics[:, places], model.topic_word)]


def measure(cell, tool, simulations):
    found, truths = [], []
    for seed in range(1000, 1000 + simulations):
        corpus, topics, expected, _ = cell.world.simulate(seed)
        given = cell, corpus, topics, seed
        found.append(ours(*given) if tool == "topicframe" else peer(tool, *given))
        truths.append([expected[1] - expected[0], expected[1]])
    (estimate, lower, upper, plain, least, most), (effect, level) = (
        np.swapaxes(a, 0, 1) for a in (found, truths)
    )

    def size(values):
        sizes = (values[:, :2] / effect[:, :2]).mean(axis=1) if cell.world.effect else np.array([np.nan])
        return "" if np.isnan(sizes).any() else f"{sizes.mean():.3f} ± {sizes.std() / len(sizes) ** 0.5:.3f}"

    covered = (lower <= effect) & (effect <= upper)
    has_levels = tool == "topicframe" and not cell.world.confounded
    levels = f"{((least <= level) & (level <= most)).mean():.1%}" if has_levels else ""
    coverage = (f"{part.mean():.1%}" for part in (covered, covered[:, :2]))
    return size(estimate), *coverage, size(plain), levels


if __name__ == "__main__":
    simulations, tool = int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:3]
    header("Cell", "Tool", "Simulations", "Size", "Coverage", "Of moved topics", "Plain means", "Prevalence")
    for own in tool or ["topicframe", "STM", "DMR"]:
        for name in sys.argv[3:] or (
            CELLS if own == "topicframe" else [n for n in CELLS if not CELLS[n].fit]
        ):
            row(name, own, simulations, *measure(CELLS[name], own, simulations))
