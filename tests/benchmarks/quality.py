"""Time to quality: every tool's topics get one held-out score, against the seconds that they took.

Seed 1 is timed, and run by every tool. The best peer is the one with the lowest perplexity then, and it and
topicframe run the other seeds too. Runs are kept in `--folder`, so a stopped benchmark goes on from there.
"""

import argparse
import pickle
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, NullLocator, ScalarFormatter
from threadpoolctl import threadpool_limits

import topicframe
from tests.benchmarks.common import header, load, row
from tests.benchmarks.quality_tools import OURS, TOOLS
from topicframe import Corpus
from topicframe.matching import match_topics


class Stop(NamedTuple):
    steps: int
    seconds: float
    perplexity: float
    coherence: float
    topic_word: np.ndarray


@cache
def halves(name):
    train, test = load(name).split(0.1, seed=0)
    return Corpus.from_tokens(train.tokens()), Corpus.from_tokens(test.tokens())


def runs(folder, tool, name, topics, seed):
    """A tool's stops, from `folder` if they are there."""
    path = folder / f"{tool}-{name.replace('/', '-')}-{topics}-{seed}.pickle"
    if not path.exists():
        with threadpool_limits(1):
            stops = TOOLS[tool](halves(name)[0], topics, seed, curve=seed == 1)
            stops = [(done, seconds, np.float32(phi), alpha) for done, seconds, phi, alpha in stops]
        path.write_bytes(pickle.dumps(stops))
    return pickle.loads(path.read_bytes())


def scored(task):
    train, test = halves(task[2])

    def stop(steps, seconds, topic_word, alpha):
        fit = topicframe.from_topics(topic_word, train.vocabulary, alpha=np.maximum(alpha, 1e-8))
        scores = fit.evaluate("perplexity", test, threads=1).value, fit.evaluate("coherence", train).value
        return Stop(steps, seconds, *scores, np.float32(fit.topic_word))

    return [stop(*run) for run in runs(*task)]


def mean(seeds, field, stop=-1):
    return np.mean([getattr(stops[stop], field) for stops in seeds])


def distance(seeds):
    """1 − Σ_w √(p_w q_w) of matched topics, averaged over the topics and over each two seeds."""
    pairs = combinations((stops[-1].topic_word for stops in seeds), 2)
    return np.mean([1 - match_topics(*pair)[1].mean() for pair in pairs])


def report(name, topics, peer, theirs, ours, cvb0):
    target, allowed = mean(theirs, "perplexity"), theirs[0][-1].seconds

    def reached(seeds):
        """The first of our stops whose mean score is as good as the peer's last."""
        stops = (stop for number, stop in enumerate(seeds[0]) if mean(seeds, "perplexity", number) <= target)
        return next(
            (f"{stop.seconds:.1f} s ({allowed / stop.seconds:.0f}x)" for stop in stops), "Not reached"
        )

    for tool, seeds in ((peer, theirs), ("Default", ours), ("`cvb0`", cvb0)):
        perplexity = mean(seeds, "perplexity")
        row(
            *((name, topics) if tool == peer else ("", "")), tool, f"{seeds[0][-1].seconds:.0f}",
            f"{perplexity:,.0f}" + ("" if tool == peer else f" ({perplexity / target - 1:+.1%})"),
            f"{mean(seeds, 'coherence'):.3f}", f"{distance(seeds):.3f}",
            "" if tool == peer else reached(seeds),
        )  # fmt: skip


def plot(curves, corpora, sizes, path):
    figure = Figure(figsize=(3.6 * len(corpora), 2.9 * len(sizes)), layout="constrained")
    grid = figure.subplots(len(sizes), len(corpora), squeeze=False)
    for axes, (topics, name) in zip(grid.flat, product(sizes, corpora), strict=True):
        for tool, stops in curves[name, topics].items():
            points = [stop.seconds for stop in stops], [stop.perplexity for stop in stops]
            axes.plot(*points, "o-", markersize=3, linewidth=2 if tool in OURS else 1, label=tool)
        ends = [stops[-1].perplexity for stops in curves[name, topics].values()]
        top = 1.03 * max(ends)
        axes.set(xscale="log", yscale="log", title=f"{name}, K = {topics}", ylim=(0.985 * min(ends), top))
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        axes.yaxis.set(
            major_locator=MaxNLocator(5), major_formatter=ScalarFormatter(), minor_locator=NullLocator()
        )
    figure.supxlabel("Processor seconds, one thread")
    figure.supylabel("Held-out perplexity")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=7, frameon=False)
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["20newsgroups", "nips-bow", "ap"])
    parser.add_argument("--topics", nargs="+", type=int, default=[20, 100])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2, help="runs at once, each on a core of its own")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--plot", default="quality.png")
    options = parser.parse_args()
    tools, curves = [tool for tool in TOOLS if tool != "MALLET" or shutil.which("mallet")], {}
    header("Corpus", "K", "Tool", "Seconds", "Perplexity", "NPMI", "Seed distance", "Reaches the peer in")
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as pool:
        folder = options.folder or Path(scratch)
        for name, topics in product(options.corpora, options.topics):
            first = pool.map(scored, [(folder, tool, name, topics, 1) for tool in tools])
            curves[name, topics] = first = dict(zip(tools, first, strict=True))
            peer = min(first.keys() - OURS.keys(), key=lambda tool: first[tool][-1].perplexity)
            later = {
                tool: pool.map(scored, [(folder, tool, name, topics, n + 1) for n in range(1, options.seeds)])
                for tool in (peer, *OURS)
            }
            report(name, topics, peer, *([first[tool], *rest] for tool, rest in later.items()))
    plot(curves, options.corpora, options.topics, options.plot)


if __name__ == "__main__":
    main()
