"""Words that vary over time, on a sample of the UN debates: held-out perplexity and processor time.

    python -m tests.benchmarks.content [lda] [content] [unordered] [tomotopy] [topica] [coverage]

Every tool's topics go through one scorer: document completion, with the table of the document's own slice.
"""

import re
import sys
import time
from functools import cache

import numpy as np

import topicframe
from tests.benchmarks.common import corpora, header, records, row
from topicframe import Corpus
from topicframe.matching import match_topics
from topicframe_models import LDA

EVERY, TOPICS, FEWEST_SPEECHES = 10, 10, 10
RUN = {"topics": TOPICS, "threads": 1, "progress": False}


@cache
def debates():
    """Training and test speeches, with the number of their five-year slice. Each fifth is held out."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    rows = records(corpora() / "un-debates" / "un-debates.jsonl.gz")[::EVERY]
    tokens = [re.findall("[a-z]{3,}", own["text"].lower()) for own in rows]
    every = Corpus.from_tokens(tokens, metadata={"period": [(own["year"] - 1945) // 5 for own in rows]})
    held = np.arange(len(every)) % 5 == 4
    spread = np.bincount(every.take(~held).to_matrix().indices, minlength=len(every.vocabulary))
    words = zip(every.vocabulary, spread, strict=True)
    every = every.reindex([w for w, n in words if n >= FEWEST_SPEECHES and w not in ENGLISH_STOP_WORDS])
    return every.take(~held), every.take(held)


def perplexity(tables):
    test, logs, tokens = debates()[1], 0.0, 0
    periods = np.array(test.metadata["period"])
    for period in np.unique(periods):
        topics, own = topicframe.from_topics(tables[period], test.vocabulary), test.take(periods == period)
        scored = (own.lengths - own.lengths // 2).sum()
        logs, tokens = logs + scored * np.log(topics.evaluate(corpus=own, threads=1).value), tokens + scored
    return np.exp(logs / tokens)


def ours(content):
    def run(train, slices):
        fit = topicframe.fit(train, content=content, **RUN)
        yield fit.iterations, fit.parameters["slice_word"] if content else [fit.topic_word] * slices

    return run


def tomotopy(train, slices):
    import tomotopy

    model = tomotopy.DTModel(k=TOPICS, t=slices, seed=0)
    for tokens, period in zip(train.tokens(), train.metadata["period"], strict=True):
        model.add_doc(tokens, timepoint=period)
    for total in (100, 300, 1000):
        model.train(total - model.global_step, workers=1)
        tables = np.array([[model.get_topic_word_dist(k, s) for k in range(TOPICS)] for s in range(slices)])
        yield total, _in_our_order(tables, model.used_vocabs, train)


def topica(train, slices):
    import topica

    model = topica.DTM(TOPICS)
    model.fit(train.tokens(), list(train.metadata["period"]))
    yield 20, _in_our_order(np.array([model.topic_word(s) for s in range(slices)]), model.vocabulary, train)


def _in_our_order(tables, vocabulary, train):
    places = {word: place for place, word in enumerate(vocabulary)}
    return tables[:, :, [places[word] for word in train.vocabulary]]


def coverage(replicates=6):
    """How often the intervals of the top ten rows hold the truth, on corpora from the model."""
    hits = {"words": [], "distinctive": []}
    for seed in range(replicates):
        model = LDA(topics=4, alpha=0.2, beta=0.1, content="year" if seed % 2 else "C(year)")
        corpus, truth = model.simulate(600, 80, 400, seed, metadata={"year": list(range(6)) * 100})
        fit = topicframe.fit(corpus, model, iterations=400, threads=1, progress=False)
        tables = truth["slice_word"][:, match_topics(fit.topic_word, truth["topic_word"])[0]]
        for name, true in (("words", tables), ("distinctive", tables - (tables.sum(axis=0) - tables) / 5)):
            found = fit.table(name, by="year")
            own = true[found.year, found.topic, found.word.str[1:].astype(int)]
            hits[name] += [*((found.lower <= own) & (own <= found.upper))]
    print({name: f"{np.mean(own):.1%} of {len(own):,}" for name, own in hits.items()})


def shuffled():
    """Real speeches dealt at random into four slices, so that every interval should hold 0."""
    train = debates()[0]
    dealt = train.labelled(metadata={"deal": np.random.default_rng(0).integers(4, size=len(train)).tolist()})
    found = topicframe.fit(dealt, content="C(deal)", iterations=200, **RUN).table("distinctive")
    print(f"Shuffled: {(found.lower > 0).mean():.0%} of {len(found):,} top words' intervals miss 0.")


TOOLS = {
    "lda": ours(None), "content": ours("period"), "unordered": ours("C(period)"),
    "tomotopy": tomotopy, "topica": topica,
}  # fmt: skip


def main(names=()):
    names = names or [*TOOLS, "coverage"]
    header("Tool", "Iterations", "Perplexity", "Processor seconds")
    for name in (name for name in TOOLS if name in names):
        train = debates()[0]
        if name in ("lda", "content", "unordered"):  # so that compiling is not timed
            topicframe.fit(train.take(slice(0, None, 30)), content="period", **RUN | {"iterations": 2})
        spent, start = 0.0, time.process_time()
        for iterations, tables in TOOLS[name](train, max(train.metadata["period"]) + 1):
            spent += time.process_time() - start
            row(name, iterations, f"{perplexity(tables):,.0f}", f"{spent:.1f}")
            start = time.process_time()
    print(debates())
    if "coverage" in names:
        coverage()
        shuffled()


if __name__ == "__main__":
    main(sys.argv[1:])
