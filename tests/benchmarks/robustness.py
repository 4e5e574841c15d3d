"""Whether a topic is followed to the right place, judged by its documents and not by its words."""

import numpy as np

import topicframe
from tests.benchmarks.common import header, row, texts
from topicframe.validation.following import follow, themes_in_use

SIZES, QUIET = (10, 20, 40), {"threads": 1, "progress": False}


def sources():
    yield topicframe.datasets.state_of_the_union(since=1993)["text"].tolist()
    posts = texts("20newsgroups")
    yield [posts[number] for number in np.random.default_rng(0).permutation(len(posts))[:1500]]


def correlations(fit, other):
    """For each topic: how it was followed, its correlation with that, and with the likest single topic."""
    every = np.corrcoef(fit.doc_topic.T, other.doc_topic.T)[: fit.model.topics, fit.model.topics :]
    for (topic,), found in zip(themes_in_use(fit), follow(fit, other), strict=True):
        summed = other.doc_topic[:, found.topics].sum(axis=1)
        followed = np.corrcoef(fit.doc_topic[:, topic], summed)[0, 1] if found.topics else np.nan
        yield found.how, followed, np.nanmax(every[topic]), np.nanargmax(every[topic]) in found.topics


if __name__ == "__main__":
    cases = {}
    for documents in sources():
        plain = topicframe.Corpus.from_texts(documents, language="en")
        stems = topicframe.Corpus.from_texts(documents, language="en", forms="stem", phrases=True)
        fit = topicframe.fit(plain, topics=SIZES[1], **QUIET)
        for name, corpus in (("the same", plain), ("stems and phrases", stems)):
            for size in SIZES:
                for how, *figures in correlations(fit, topicframe.fit(corpus, topics=size, seed=1, **QUIET)):
                    cases.setdefault((name, how), []).append(figures)
    header(
        "Preparation", "Match", "Cases", "Median correlation", "Of the best single topic", "Includes that one"
    )
    for case, figures in sorted(cases.items()):
        followed, best, _ = np.median(figures, axis=0)
        row(*case, len(figures), f"{followed:.2f}", f"{best:.2f}", sum(one[2] for one in figures))
