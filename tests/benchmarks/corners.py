"""Calls that follow a large fit, on simulated texts: saving, ArviZ's draws, and every author's nearest."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import topicframe
from tests.benchmarks.common import header, row, timed
from topicframe.compute import neighbours
from topicframe_models import LDA

RUN = {"start": "random", "iterations": 40, "progress": False}


def after_a_fit(scale):
    header("Call", "Fit", "Seconds", "Size")
    corpus = LDA(topics=40, alpha=0.1, beta=0.01).simulate(int(10_000 * scale), 1500, 30_000)[0]
    fit = topicframe.fit(corpus, topics=40, **RUN)
    with tempfile.TemporaryDirectory() as folder:
        path, said = Path(folder, "run.nc"), f"{len(corpus.words):,} tokens, K = 40"
        row("`save`", said, f"{timed(lambda: fit.save(path))[0]:.1f}", f"{path.stat().st_size / 1e6:.0f} MB")
        row("`load`", said, f"{timed(lambda: topicframe.load(path))[0]:.1f}", "")
    corpus = LDA(topics=100, alpha=0.02, beta=0.01).simulate(int(63_000 * scale), 7, 10_000)[0]
    fit = topicframe.fit(corpus, topics=100, **RUN)
    fit.to_arviz(words=1, documents=1)  # imports ArviZ
    seconds, draws = timed(fit.to_arviz)
    size = sum(variable.nbytes for variable in draws["posterior"].data_vars.values())
    row("`to_arviz`", f"{len(corpus):,} short texts, K = 100", f"{seconds:.1f}", f"{size / 1e6:.0f} MB")


def similar_authors(scale):
    """The search behind the table, on shares of 50 topics from Dirichlet(0.1), which form no clusters."""
    header("Authors", "Seconds", "Of the true nearest five, found", "Mean overlap lost")
    for authors in (int(scale * count) for count in (10_000, 40_000, 160_000)):
        points = np.sqrt(np.random.default_rng(0).dirichlet(np.full(50, 0.1), authors))
        seconds, found = timed(lambda: neighbours.nearest(points, np.arange(len(points)), 5))  # noqa: B023
        checked = np.arange(min(authors, 500))
        true = neighbours.nearest(points, checked, 5)
        hits = (found[checked, None] == true[:, :, None]).any(axis=2).mean()
        lost = np.einsum("ak,ank->an", points[checked], points[true] - points[found[checked]]).mean()
        row(f"{authors:,}", f"{seconds:.1f}", f"{hits:.1%}", f"{lost:.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="of the numbers of documents and authors")
    scale = parser.parse_args().scale
    after_a_fit(scale)
    print()
    similar_authors(scale)
