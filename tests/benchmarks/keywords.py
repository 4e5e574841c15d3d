"""Keyword topics against the 20 Newsgroups classes, beside topica's KeyATM and SeededLDA and tomotopy.

A language model chose the keywords from the groups' names, before any fit was run. The argument "sweeps"
times a sweep instead.
"""

import sys
import time
from functools import partial

import numpy as np
from sklearn.metrics import f1_score

import topicframe
from tests.benchmarks.common import corpora, header, records, row, timed

KEYWORDS = {
    "alt.atheism": ["atheism", "atheist", "atheists"],
    "comp.graphics": ["graphics", "image", "polygon"],
    "comp.os.ms-windows.misc": ["windows", "microsoft", "dos"],
    "comp.sys.ibm.pc.hardware": ["ide", "controller", "motherboard"],
    "comp.sys.mac.hardware": ["mac", "apple", "macintosh"],
    "comp.windows.x": ["motif", "xterm", "widget"],
    "misc.forsale": ["sale", "offer", "shipping"],
    "rec.autos": ["car", "cars", "engine"],
    "rec.motorcycles": ["bike", "motorcycle", "ride"],
    "rec.sport.baseball": ["baseball", "pitcher", "inning"],
    "rec.sport.hockey": ["hockey", "nhl", "puck"],
    "sci.crypt": ["encryption", "cryptography", "clipper"],
    "sci.electronics": ["circuit", "voltage", "electronics"],
    "sci.med": ["doctor", "disease", "medical"],
    "sci.space": ["space", "nasa", "orbit"],
    "soc.religion.christian": ["christian", "church", "jesus"],
    "talk.politics.guns": ["gun", "guns", "firearms"],
    "talk.politics.mideast": ["israel", "arab", "turkish"],
    "talk.politics.misc": ["president", "tax", "congress"],
    "talk.religion.misc": ["religion", "morality", "cult"],
}
THINNED = list(KEYWORDS)[1::4]
POSTS, TOPICS, SWEEPS = 5000, 25, 1000


def sample(thinned=(), split="train"):
    """Posts at random, with 0.5% from each thinned class."""
    posts = records(corpora() / "20newsgroups" / "20newsgroups.jsonl.gz")
    posts = [posts[at] for at in np.random.default_rng(0).permutation(len(posts))]
    posts = [post for post in posts if post["split"] == split and post["text"].strip()]
    few = [post for name in thinned for post in [p for p in posts if p["label"] == name][: POSTS // 200]]
    posts = few + [post for post in posts if post["label"] not in thinned][: POSTS - len(few)]
    labels = {"label": [post["label"] for post in posts]}
    corpus = topicframe.Corpus.from_texts([post["text"] for post in posts], metadata=labels)
    return corpus.take(corpus.lengths > 0)


def ours(corpus, keywords=KEYWORDS, **options):
    fit = topicframe.fit(corpus, keywords=keywords, threads=1, progress=False, **{"topics": TOPICS} | options)
    return fit.doc_topic, fit.iterations


def key_atm(corpus, sweeps=SWEEPS):
    import topica

    model = topica.KeyATM(KEYWORDS, num_topics=TOPICS)
    model.fit(corpus.tokens(), iters=sweeps, progress=False)
    return model.doc_topic, sweeps


def seeded_lda(corpus, sweeps=SWEEPS):
    import topica

    model = topica.SeededLDA(KEYWORDS, residual=TOPICS - len(KEYWORDS))
    model.fit(corpus.tokens(), iters=sweeps, progress=False)
    return model.doc_topic, sweeps


def word_priors(corpus, sweeps=SWEEPS):
    """Each keyword gets the pseudo-counts in its topic that it has tokens, and next to none elsewhere."""
    import tomotopy

    model = tomotopy.LDAModel(k=TOPICS, seed=1)
    for tokens in corpus.tokens():
        model.add_doc(tokens)
    counts = dict(zip(corpus.vocabulary, corpus.word_counts.tolist(), strict=True))
    for topic, words in enumerate(KEYWORDS.values()):
        for word in counts.keys() & words:
            model.set_word_prior(word, [counts[word] if k == topic else 1e-4 for k in range(TOPICS)])
    model.train(sweeps, workers=1)
    return np.array([document.get_topic_dist() for document in model.docs]), sweeps


def scores(corpus, shares, thinned=THINNED):
    """Mean F1 of all classes and of the thinned ones, and the mean error in the size of those."""
    shares, names = np.asarray(shares)[:, : len(KEYWORDS)], list(KEYWORDS)
    truth = np.array([names.index(label) for label in corpus.metadata["label"]])
    f1, few = f1_score(truth, shares.argmax(axis=1), average=None), [names.index(name) for name in thinned]
    errors = np.abs(shares.mean(axis=0) / shares.mean(axis=0).sum() - np.bincount(truth) / len(truth))
    return [f1.mean(), f1[few].mean(), errors[few].mean()]


def measured(tool, corpus, **options):
    start = time.process_time()
    shares, sweeps = tool(corpus, **options)
    return [*scores(corpus, shares), time.process_time() - start, sweeps]


def time_sweeps():
    """A run less one of two sweeps, from a random start."""

    def plain(corpus, sweeps):
        return ours(corpus, start="random", iterations=sweeps, draws=1)

    corpus = sample()
    plain(corpus, 2)  # compiles
    header("Tool", "ns per token and sweep")
    tools = {"topicframe": plain, "tomotopy": word_priors, "SeededLDA": seeded_lda, "KeyATM": key_atm}
    for (name, tool), sweeps in zip(tools.items(), (200, 200, 30, 30), strict=True):
        long, short = (timed(partial(tool, corpus, count))[0] for count in (sweeps + 2, 2))
        row(name, f"{(long - short) / sweeps / len(corpus.words) * 1e9:.0f}")


def main():
    header("Sample", "Tool", "F1", "F1 of five", "Their shares' error", "Processor seconds", "Sweeps")
    for name, corpus in {"even": sample(), "thinned": sample(THINNED)}.items():
        found = {peer.__name__: measured(peer, corpus) for peer in (key_atm, seeded_lda, word_priors)}
        ours(corpus, iterations=20)  # compiles
        found |= {f"topicframe, seed {seed}": measured(ours, corpus, seed=seed) for seed in range(3)}
        found[f"topicframe, {SWEEPS} sweeps"] = measured(ours, corpus, iterations=SWEEPS)
        for tool, figures in found.items():
            row(name, tool, *(f"{figure:.4g}" for figure in figures))


if __name__ == "__main__":
    time_sweeps() if "sweeps" in sys.argv else main()
