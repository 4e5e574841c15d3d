"""How many topics come back under another seed, and how often the marks and `diagnose` are right.

Name parts to run only those: seeds, models, shuffled, longer, peer, larger, short, starts.
"""

import csv
import re
import sys
import time
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import permutations
from unittest.mock import patch

import numpy as np
from scipy.optimize import linear_sum_assignment

import topicframe
from tests.benchmarks.common import corpora, header, load, records, row, texts
from topicframe_cvb0 import plans

NAMES = ("tweets", "federalist", "newsgroups", "german", "nips")
LARGER = ("ap", "kos")  # enough tokens for the shortest default run
SIZES = (10, 50, 100)
SEEDS = 2


def _pruned(documents, commonest=0):
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    spread = Counter(word for words in documents for word in dict.fromkeys(words))
    dropped = ENGLISH_STOP_WORDS | {word for word, _ in spread.most_common(commonest)}
    return [[word for word in words if spread[word] >= 5 and word not in dropped] for words in documents]


def documents(name):
    """Lists of tokens, and of authors if there are some."""

    def words(text):
        return re.findall(r"[^\W\d_]{3,}", text.lower())

    def sample(items, size):
        return [items[number] for number in np.random.default_rng(0).permutation(len(items))[:size]]

    if name == "speeches":
        speeches = records(corpora() / "un-debates/un-debates.jsonl.gz")[::20]
        sentences = [
            part for one in speeches for part in re.split(r"[.!?]\s", one["text"]) if 60 < len(part) < 260
        ]
        return _pruned(list(map(words, sample(sentences, 15_000)))), None
    if name in (*LARGER, "short-texts/T", "clinc150", "sentences"):
        return list(load(name).tokens()), None
    if name == "tweets":
        return list(load("short-texts/Tweet").tokens()), None
    if name == "federalist":
        papers = records(corpora() / "federalist/federalist.jsonl.gz")
        parts = [(words(part), p.get("authors") or []) for p in papers for part in p["text"].split("\n\n")]
        return _pruned([tokens for tokens, _ in parts]), [authors for _, authors in parts]
    if name == "newsgroups":
        return _pruned(list(map(words, sample(texts("20newsgroups"), 2000)))), None
    if name == "german":
        with (corpora() / "german-10kgnad/test.csv").open(encoding="utf-8") as file:
            return _pruned(
                [words(text) for _, text in csv.reader(file, delimiter=";", quotechar="'")], 200
            ), None
    papers, lines = load("nips-bow"), (corpora() / "nips-bow/authors.nips.txt").read_text().splitlines()
    chosen = sample(range(len(papers)), 150)
    return _pruned(list(papers.take(chosen).tokens())), [lines[paper].split(";") for paper in chosen]


@cache
def halves(name):
    corpus = topicframe.Corpus.from_tokens(*documents(name))
    corpus = corpus.take(corpus.lengths > 0)
    held = np.arange(len(corpus)) % 10 == 0
    return corpus.take(~held), corpus.take(held)


@cache
def fitted(name, topics, seed, model="lda"):
    """The default fit, and its processor seconds."""
    corpus, options = halves(name)[0], {"topics": topics, "seed": seed, "threads": 1, "progress": False}
    start = time.process_time()
    return topicframe.fit(corpus, model, **options), time.process_time() - start


def matched(first, second):
    """Each topic's match among the second's, and whether the two share six of their top ten words."""
    tops = [np.argsort(-table, axis=1, kind="stable")[:, :10] for table in (first, second)]
    shared = (tops[0][:, None, :, None] == tops[1][None, :, None, :]).sum(axis=(2, 3))
    rows, order = linear_sum_assignment(10 * (shared >= 6) + shared, maximize=True)
    return order, shared[rows, order] >= 6


def part(flags):
    return f"{np.mean(flags):.0%}" if len(flags) else "-"


def against_seeds(cases):
    header("Corpus", "Model", "K", "Come back", "Stable that do", "Of those, marked", "Perplexity", "Seconds")
    totals = {}
    for name, model, topics in cases:
        fits, seconds = zip(*(fitted(name, topics, seed, model) for seed in range(SEEDS)), strict=True)
        pairs = list(permutations(fits, 2))
        back = np.concatenate([matched(a.topic_word, b.topic_word)[1][~a.unused] for a, b in pairs])
        marked = np.concatenate([a.stability.stable[~a.unused] for a, _ in pairs])
        score = np.mean([fit.evaluate("perplexity", halves(name)[1]).value for fit in fits])
        figures = part(back), part(back[marked]), part(marked[back])
        row(name, model, topics, *figures, f"{score:.1f}", f"{min(seconds):.2f}")
        totals.setdefault((model, topics), []).append((back, marked))
    for (model, topics), found in totals.items():
        back, marked = np.hstack(found)
        row("all", model, topics, part(back), part(back[marked]), part(marked[back]), "", "")


def seeds():
    against_seeds([(name, "lda", topics) for topics in SIZES for name in NAMES])


def models():
    against_seeds(
        [("tweets", "dmm", 100), ("newsgroups", "dmm", 50), ("federalist", "at", 10), ("nips", "at", 50)]
    )


def shuffled():
    header("Shuffled corpus", "Model", "K", "Stable")
    cases = [(name, "lda", topics) for name in NAMES for topics in (10, 50)]
    for name, model, topics in [*cases, ("tweets", "dmm", 50), ("federalist", "at", 10)]:
        corpus = halves(name)[0]
        corpus = replace(corpus, words=np.random.default_rng(1).permutation(corpus.words))
        fit = topicframe.fit(corpus, model, topics=topics, threads=1, progress=False)
        row(name, model, topics, fit.stability.stable.sum())


def longer(cases=None):
    """Default fits and hurried ones, each against the same chain run ten times as long as the default."""
    header(
        "Corpus",
        "Model",
        "K",
        "Sweeps",
        "Status",
        "Stable",
        "Kept",
        "Inside",
        "Within 2 errors",
        "Most moved",
    )
    small = [("tweets", "dmm", 100), ("federalist", "at", 10)]
    small += [(name, "lda", topics) for topics in SIZES[:2] for name in NAMES]
    totals = {}
    for name, model, topics in cases or small:
        default = fitted(name, topics, 0, model)[0]
        long = default.resume(9 * default.iterations, threads=1, progress=False)
        hurried = topicframe.fit(
            default.corpus, model, topics=topics, iterations=40, threads=1, progress=False
        )
        for run, fit in (("default", default), ("40 sweeps", hurried)):
            table, diagnosis, stable = fit.table("stability"), fit.diagnose(), fit.stability.stable
            order, kept = matched(fit.topic_word, long.topic_word)
            moved = np.abs(long.topic_shares[order] - table["share"])
            inside = table["share"] + moved <= table["upper"]
            counts = np.array([stable, kept, inside, moved <= 2 * table["monte_carlo_error"]])[:, stable].sum(
                axis=1
            )
            row(name, model, topics, fit.iterations, diagnosis.status, *counts, f"{moved[stable].max():.4f}")
            held = (kept & inside)[stable].mean() >= 0.9
            totals.setdefault((run, bool(diagnosis.longer_run.changes)), []).append([1, held, *counts])
    print()
    header(
        "Run", "Told to run longer", "Fits", "Nine in ten held", "Stable", "Kept", "Inside", "Within 2 errors"
    )
    for case, found in totals.items():
        row(*case, *np.sum(found, axis=0))


def larger():
    cases = [(name, "lda", topics) for topics in SIZES[:2] for name in LARGER]
    against_seeds(cases)
    print()
    longer(cases)


def short():
    """Texts that the search clusters, beside the same fits with the search that longer texts get."""
    cases = [("short-texts/T", 100), ("clinc150", 15), ("clinc150", 50), ("sentences", 100), ("speeches", 50)]
    for one_theme in (plans.ONE_THEME, 0):
        fitted.cache_clear()
        with patch.object(plans, "ONE_THEME", one_theme):
            against_seeds([(name, "lda", topics) for name, topics in cases])
        print()


def starts():
    """Searches from spectral clusters, beside the same fits with searches from random topics."""
    cases = [("ap", 20), ("ap", 100), ("kos", 30), ("newsgroups", 50), ("sentences", 100)]
    for least in (plans.LEAST_PER_CLUSTER, np.inf):
        fitted.cache_clear()
        with patch.object(plans, "LEAST_PER_CLUSTER", least):
            against_seeds([(name, "lda", topics) for name, topics in cases])
        print()


def peer():
    import tomotopy

    def topics(corpus, seed):
        model = tomotopy.LDAModel(k=SIZES[-1], seed=seed)
        for tokens in corpus.tokens():
            model.add_doc(tokens)
        model.train(1000, workers=1)
        table = np.array([model.get_topic_word_dist(topic) for topic in range(model.k)])
        return table[:, np.argsort(list(model.used_vocabs))]

    header("Corpus", "tomotopy's topics that come back, K = 100")
    for name in NAMES:
        row(name, part(matched(*(topics(halves(name)[0], seed) for seed in (1, 2)))[1]))


if __name__ == "__main__":
    parts = {
        function.__name__: function
        for function in (seeds, models, shuffled, longer, peer, larger, short, starts)
    }
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
        print()
