"""Fits whose topics are known. All but `speeches` are made without running any method."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import ClassVar

import numpy as np
from scipy import sparse

import topicframe
from topicframe import Corpus, Dirichlet, Fit, Method, Model, State
from topicframe.running.chain import Chain
from topicframe.running.setup import Settings, Setup

METHOD = Method(name="planted", summary="Counts that a test chose.", kernel=None)


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixed(Model):
    name: ClassVar[str] = "mixed"


@dataclass(frozen=True, kw_only=True, eq=False)
class Grouped(Model):
    name: ClassVar[str] = "grouped"
    one_topic_per_document: ClassVar[bool] = True
    names: list = field(default_factory=list)

    def topic_names(self, corpus):
        return self.names


def assigned(corpus, topics, draws, model=None, method=METHOD, spacing=1):
    """A Fit whose kept states are these assignments of a topic to every token."""
    owners = np.repeat(np.arange(len(corpus)), corpus.lengths)
    priors = {"alpha": np.full(topics, 0.1), "beta": np.full(len(corpus.vocabulary), 0.01)}
    ones = np.ones(len(owners), np.int32)
    states = []
    for number, z in enumerate(draws, 1):
        by_word = sparse.csr_array((ones, (z, corpus.words)), shape=(topics, len(corpus.vocabulary)))
        by_document = sparse.csr_array((ones, (owners, z)), shape=(len(corpus), topics))
        tables = {
            "topic_word": Dirichlet(by_word, priors["beta"], "beta"),
            "doc_topic": Dirichlet(by_document, priors["alpha"], "alpha"),
        }
        states.append(State(tables, priors, number * spacing))
    trace = [{"iteration": state.iteration, "log_joint": -100.0 / state.iteration} for state in states]
    settings = Settings(iterations=states[-1].iteration, warmup=0)
    setup = Setup(corpus, model or Mixed(topics=topics), method, method.options(), settings)
    return Fit(setup, [Chain(states[-1].iteration, states, trace)])


THEMES = [
    ["cat", "dog", "mouse", "horse"],
    ["tax", "budget", "debt", "bank"],
    ["star", "moon", "orbit", "comet"],
]


def themed(model=None, topics=4, texts=None, **labels):
    """Topics 0, 1 and 2 hold 3, 18 and 9 documents, and the rest none. The last document is empty."""
    rng = np.random.default_rng(0)
    themes = np.repeat([0, 1, 2], [3, 18, 9])
    tokens = [[*rng.choice(THEMES[t], 10 + d, p=[0.4, 0.3, 0.2, 0.1]), "said"] for d, t in enumerate(themes)]
    tokens = [[str(word) for word in row] for row in tokens] + [[]]
    metadata = {
        "year": [2000 + d // 3 for d in range(31)],
        "party": ["left" if d < 12 else "right" for d in range(31)],
        "email": [f"private{d}@example.org" for d in range(31)],
    }
    given = {"ids": [f"doc-{d}" for d in range(31)], "metadata": metadata}
    given["authors"] = [[["Ann", "Bo", "Cy"][theme]] for theme in themes] + [["Idle"]]
    corpus = Corpus.from_tokens(tokens, **given | labels)
    texts = texts or [f"Opening{d} " + " ".join(row) for d, row in enumerate(tokens)]
    corpus = replace(corpus, texts=texts)
    z = np.repeat(themes, corpus.lengths[:-1]) % topics
    return assigned(corpus, topics, [z] * 8, model)


@cache
def speeches(**options):
    """Three themes, of which the first is steered, grows and is the left's. Noise fills the other topics."""
    rng = np.random.default_rng(0)
    years, parties = np.repeat(np.arange(1900, 2020), 2), ["left", "right"] * 120
    texts = []
    for year, party in zip(years, parties, strict=True):
        pets = (year - 1890) / 200 * (1 if party == "left" else 0.3)
        themes = rng.choice(3, 2, p=[pets, (1 - pets) / 2, (1 - pets) / 2])
        words = [f"{rng.choice(THEMES[t])}{rng.choice(['', 'y', 'ish'])}" for t in np.repeat(themes, 20)]
        words += [f"noise{n}" for n in rng.integers(300, size=40)]
        texts.append(" ".join(words))
    corpus = Corpus.from_texts(
        texts,
        authors=[[f"Speaker {year // 40}"] for year in years],
        ids=[f"{party}-{year}" for year, party in zip(years, parties, strict=True)],
        metadata={"year": years, "party": parties},
        split_words=20,
    )
    return topicframe.fit(
        corpus, topics=6, iterations=60, keywords={"Pets": ["cat"]}, progress=False, **options
    )
