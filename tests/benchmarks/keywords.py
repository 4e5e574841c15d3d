"""Keyword topics against the 20 Newsgroups classes, beside topica's KeyATM and SeededLDA and tomotopy.

A language model chose the keywords from the groups' names, before any fit was run. The argument "sweeps"
times a sweep instead, "holding" measures how well small topics keep to their themes, and "constants" varies
each constant of the classifier.
"""

import sys
import time
from functools import partial
from unittest import mock

import numpy as np
from sklearn.metrics import f1_score

import topicframe
from tests.benchmarks.common import corpora, header, load, records, row, timed
from topicframe_models.keywords import resemblance
from topicframe_models.parts import keywords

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
# On the AP news, each is in 2 to 50 of 2,246 articles. A language model chose them.
NEWS = {
    "Tennis": "tennis wimbledon", "Baseball": "baseball", "Space": "nasa shuttle astronauts", "AIDS": "aids",
    "Quakes": "earthquake quake", "Abortion": "abortion abortions", "Smoking": "smoking tobacco cigarettes",
    "Drought": "drought", "Whales": "whales whale", "Opera": "opera",
}  # fmt: skip
OTHER_NEWS = {
    "Football": "football", "Olympics": "olympic olympics", "Hurricanes": "hurricane", "Cancer": "cancer",
    "Pope": "pope vatican", "Apartheid": "apartheid", "Cocaine": "cocaine", "Lottery": "lottery",
    "Ozone": "ozone", "Museums": "museum",
}  # fmt: skip
VARIED = {
    "ROUNDS": [1], "TOPICAL": [1.0], "SMOOTHING": [100.0], "CONTEXT": [2.0], "KEYWORDS": [4.0],
    "WORTH_OPENING": [0.1, 0.5], "LEAST_CHANCE": [0.01], "MENTIONED": [0.0], "WIDESPREAD": [0.0],
    "LEAST_MEMBER": [0.1], "BOOST": [1.0, 100.0],
}  # fmt: skip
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


def strayed(lists, seed=0):
    """For each keyword topic of the news, the share of its tokens in articles with no keyword."""
    keywords = {name: words.split() for name, words in lists.items()}
    fit = topicframe.fit(load("ap"), topics=30, keywords=keywords, seed=seed, threads=1, progress=False)
    return fit.table("keyword_topics")["without_keyword"].dropna().to_numpy()


def on_theme(corpus, thinned, seed=0):
    """Mean F1 of all classes and of the thinned ones, and how much of those topics is in their own posts."""
    shares, _ = ours(corpus, seed=seed)
    tokens, labels = shares * corpus.lengths[:, None], np.array(corpus.metadata["label"])
    topics = [tokens[:, list(KEYWORDS).index(name)] for name in thinned]
    inside = [own[labels == name].sum() / own.sum() for own, name in zip(topics, thinned, strict=True)]
    return [*scores(corpus, shares, thinned)[:2], np.mean(inside)]


def held(lists, posts, thinned, seed=0):
    outside = strayed(lists, seed)
    return [outside.mean(), np.mean(outside > 0.5), *on_theme(posts, thinned, seed)]


HELD = ("News: tokens outside", "Topics over half", "Posts: F1", "F1 of five", "Their tokens on theme")


def holding():
    """The second row's keywords, posts and thinned classes played no part in choosing the constants."""
    header("Set", *HELD)
    for name, lists, thinned, split in [
        ("tuning", NEWS, THINNED, "train"),
        ("held out", OTHER_NEWS, list(KEYWORDS)[3::4], "test"),
    ]:
        posts = sample(thinned, split)
        figures = np.mean([held(lists, posts, thinned, seed) for seed in range(3)], axis=0)
        row(name, *(f"{figure:.3f}" for figure in figures))


def constants():
    posts = sample(THINNED)
    header("Change", *HELD)
    row("none", *(f"{figure:.2f}" for figure in held(NEWS, posts, THINNED)))
    for name, values in VARIED.items():
        for value in values:
            with mock.patch.object(keywords if name == "BOOST" else resemblance, name, value):
                row(f"`{name} = {value:g}`", *(f"{figure:.2f}" for figure in held(NEWS, posts, THINNED)))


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
    {"sweeps": time_sweeps, "holding": holding, "constants": constants}.get(sys.argv[-1], main)()
