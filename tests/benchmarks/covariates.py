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


def ours(corpus, topics, columns, sweeps):
    formula = " + ".join(columns)
    options = {"beta": 0.01, "start": "random", "draws": 1, "warmup": 0, "threads": 1, "progress": False}
    return timed(
        lambda: topicframe.fit(corpus, topics=topics, prevalence=formula, iterations=sweeps, **options)
    )[0]


def dmr(corpus, topics, columns, sweeps):
    import tomotopy

    model = tomotopy.DMRModel(k=topics, seed=1)
    for tokens, *cells in zip(spelt(corpus), *(corpus.metadata[name] for name in columns), strict=True):
        if len(columns) == 1:
            model.add_doc(tokens, metadata=str(cells[0]))
        else:
            model.add_doc(
                tokens, multi_metadata=[name for name, cell in zip(columns, cells, strict=True) if cell]
            )
    return timed(lambda: model.train(sweeps, workers=1))[0]


def sweeps(corpus, topics, number):
    """One factor has 20 distinct rows. With 19 random marks, nearly every document has its own."""
    marks = {
        f"mark{n}": column
        for n, column in enumerate(np.random.default_rng(0).random((19, len(corpus))) < 0.3)
    }
    corpus = corpus.labelled(metadata=marks)
    header("20 columns", "Ours, ns", "tomotopy, ns", "Ratio")
    ours(corpus, topics, ["label"], 2)
    for name, columns in (("One factor", ["label"]), ("19 marks", list(marks))):
        spent = (
            tool(corpus, topics, columns, number + 2) - tool(corpus, topics, columns, 2)
            for tool in (ours, dmr)
        )
        mine, theirs = (1e9 * seconds / number / len(corpus.words) for seconds in spent)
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
