"""`prevalence=` beside tomotopy's DMR and topica's STM, and on a million documents."""

import argparse
import resource
from functools import partial

import numpy as np

import topicframe
from tests.benchmarks.common import corpora, header, records, row, timed
from tests.benchmarks.lda import spelt
from topicframe_models import LDA


def posts(step):
    """Some of 20 Newsgroups, with the newsgroup as `label`."""
    rows = records(corpora() / "20newsgroups" / "20newsgroups.jsonl.gz")[::step]
    corpus = topicframe.Corpus.from_texts(
        [r["text"] for r in rows], metadata={"label": [r["label"] for r in rows]}
    )
    return corpus.take(corpus.lengths > 0)


def ours(corpus, topics, formula, sweeps):
    options = {"beta": 0.01, "start": "random", "draws": 1, "warmup": 0, "threads": 1, "progress": False}
    return timed(
        lambda: topicframe.fit(corpus, topics=topics, prevalence=formula, iterations=sweeps, **options)
    )[0]


def dmr(corpus, topics, dense, sweeps):
    import tomotopy

    model = (
        tomotopy.GDMRModel(k=topics, degrees=[19], seed=1) if dense else tomotopy.DMRModel(k=topics, seed=1)
    )
    for tokens, label, x in zip(spelt(corpus), corpus.metadata["label"], corpus.metadata["x"], strict=True):
        model.add_doc(tokens, **{"numeric_metadata": [x]} if dense else {"metadata": str(label)})
    return timed(lambda: model.train(sweeps, workers=1))[0]


def sweeps(corpus, topics, number):
    corpus = corpus.labelled(metadata={"x": np.random.default_rng(0).random(len(corpus))})
    header("20 columns", "Ours, ns", "tomotopy, ns", "Ratio")
    ours(corpus, topics, "label", 2)
    for name, formula, dense in (("A factor", "label", False), ("A curve", "bs(x, df=19)", True)):
        mine = ours(corpus, topics, formula, number + 2) - ours(corpus, topics, formula, 2)
        theirs = dmr(corpus, topics, dense, (number // 5 if dense else number) + 2) - dmr(
            corpus, topics, dense, 2
        )
        mine, theirs = 1e9 / number / len(corpus.words) * np.array([mine, theirs * (5 if dense else 1)])
        row(name, f"{mine:.0f}", f"{theirs:.0f}", f"{theirs / mine:.1f}x")


def whole_fit(corpus, topics):
    """Both at their defaults. Topics are scored by one evaluator, with no covariates and one flat α."""
    import topica

    train, test = corpus.split(0.1)
    train = train.reindex([word for word, n in zip(train.vocabulary, train.word_counts, strict=True) if n])
    design = topicframe.plugin.Design.learn("label", train).matrix(train)
    seconds, fit = timed(lambda: topicframe.fit(train, topics=topics, prevalence="label", progress=False))
    model = topica.STM(topics)
    peer_seconds, _ = timed(lambda: model.fit(train.tokens(), design))
    header("Whole fit", "Seconds", "Perplexity of its topics")
    for name, taken, table, words in (
        ("topicframe", seconds, fit.topic_word, fit.vocabulary),
        ("topica's STM", peer_seconds, np.asarray(model.topic_word), model.vocabulary),
    ):
        scores = [
            topicframe.from_topics(table, words, alpha).evaluate("perplexity", test).value
            for alpha in (0.03, 0.1, 0.3)
        ]
        row(name, f"{taken:.1f}", f"{min(scores):,.0f}")
    row("topicframe, with the covariate", "", f"{fit.evaluate('perplexity', test).value:,.0f}")


def million(documents, topics):
    corpus, _ = LDA(topics=topics, prevalence="x").simulate(documents, 12, 20_000)
    header("Documents", "Formula", "Seconds", "Sweeps", "Peak GB")
    for formula in (None, "x"):
        seconds, fit = timed(
            partial(topicframe.fit, corpus, topics=topics, prevalence=formula, progress=False)
        )
        row(
            f"{documents:,}",
            formula,
            f"{seconds:.0f}",
            fit.iterations,
            f"{resource.getrusage(0).ru_maxrss / 1e6:.1f}",
        )
        del fit


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["sweeps", "fit", "million"])
    parts = parser.parse_args().parts
    if "sweeps" in parts:
        sweeps(posts(4), 50, 100)
    if "fit" in parts:
        whole_fit(posts(4), 20)
    if "million" in parts:
        million(1_000_000, 20)
