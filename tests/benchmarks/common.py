"""Corpora, timing and tables for the benchmarks. TOPICFRAME_CORPORA names the folder of corpora."""

import gzip
import json
import os
import re
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

from topicframe import Corpus


def corpora():
    if "TOPICFRAME_CORPORA" not in os.environ:
        raise SystemExit("Set TOPICFRAME_CORPORA to the folder of corpora that docs/speed.md describes.")
    return Path(os.environ["TOPICFRAME_CORPORA"])


def records(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def texts(name):
    return [record["text"] for record in records(corpora() / name / f"{name}.jsonl.gz")]


def _bag_of_words(counts, vocabulary, authors=None):
    cells = np.loadtxt(counts, skiprows=3, dtype=np.int64)
    words = vocabulary.read_text().split()
    matrix = sparse.coo_array(
        (cells[:, 2], (cells[:, 0] - 1, cells[:, 1] - 1)), (cells[:, 0].max(), len(words))
    )
    return Corpus.from_tokens(Corpus.from_matrix(matrix, words).tokens(), authors)


def _sentences(count=34_000):
    """Short texts with a broad vocabulary and no tidy clusters: random sentences of 20 Newsgroups."""
    found = [
        one for text in texts("20newsgroups") for one in re.split(r"[.!?]\s", text) if 50 < len(one) < 160
    ]
    return [found[place] for place in np.random.default_rng(0).permutation(len(found))[:count]]


@cache
def load(name):
    """A corpus without empty documents or unused words, so that every tool is given the same work.

    Raw text keeps words of three or more letters that are in five or more documents and are not among
    scikit-learn's stop words. "short-texts/T" and its kin have the column "cluster".
    """
    folder = corpora() / name
    if name == "nips-bow":
        authors = [line.split(";") for line in (folder / "authors.nips.txt").read_text().splitlines()]
        return _bag_of_words(folder / "docword.nips.txt.gz", folder / "vocab.nips.txt", authors)
    if name == "kos":
        return _bag_of_words(folder / "docword.kos.txt", folder / "vocab.kos.txt")
    if name == "ap":
        words = (folder / "vocab.txt").read_text().split()
        rows = (re.findall(r"(\d+):(\d+)", line) for line in (folder / "ap.dat").read_text().splitlines())
        return Corpus.from_tokens([words[int(w)] for w, n in row for _ in range(int(n))] for row in rows)
    if name.startswith("short-texts/"):
        rows = records(folder.with_suffix(".jsonl"))
        clusters = {"cluster": [row["cluster"] for row in rows]}
        return Corpus.from_tokens([row["text"].split() for row in rows], metadata=clusters)
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    raw = _sentences() if name == "sentences" else texts(name)
    every = Corpus.from_tokens(re.findall("[a-z]{3,}", text.lower()) for text in raw)
    spread = Counter(every.to_matrix().indices.tolist())
    kept = [w for n, w in enumerate(every.vocabulary) if spread[n] >= 5 and w not in ENGLISH_STOP_WORDS]
    corpus = every.reindex(kept)
    return corpus.take(corpus.lengths > 0)


def timed(work):
    """Seconds taken, and the result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def spent(work):
    """Processor seconds taken, and the result."""
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names):
    row(*names)
    row(*["---"] * len(names))
