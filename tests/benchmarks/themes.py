"""From short texts to themes, beside BERTopic and UMAP with k-means: docs/methods/ quotes these tables.

All methods get the same vectors, and one thread. The vectors and the peers' results are kept in --cache.
"""

import argparse
import tempfile
import time
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from threadpoolctl import threadpool_limits

import topicframe
from tests.benchmarks.common import corpora, header, records, row
from topicframe import Corpus
from topicframe.results.topic_count import supported_count

MODEL = "Xenova/all-MiniLM-L6-v2"
TUNED_ON = [
    "intents-30",
    "banking-30",
    "intents-75",
    "domains-5",
    "domains-10",
    "Tweet",
    "T",
    "S",
    "20newsgroups",
]
HELD_OUT = ["test-intents-45", "test-domains-3", "TS", "6newsgroups"]
QUIET = {"threads": 1, "progress": False}
# Topics, documents, mean length, words, and what differs from `planted`'s defaults.
PLANTED = [
    (3, 200, 40, 100, {}),
    (7, 1000, 60, 1000, {}),
    (10, 500, 50, 1000, {"alpha": 1}),
    (12, 100, 2000, 3000, {}),
    (15, 3000, 8, 1000, {}),
    (20, 2000, 80, 2000, {"uneven": 1}),
    (20, 2000, 80, 3000, {"uneven": 0.7, "beta": 0.1, "zipf": True}),
    (30, 500, 50, 2000, {}),
    (50, 3000, 100, 3000, {}),
    (80, 4000, 100, 3000, {"alpha": 0.05}),
    (25, 2000, 8, 2000, {"mixture": True}),
    (40, 2000, 8, 2000, {"mixture": True, "uneven": 1}),
]


def some(rows, count):
    return [rows[place] for place in np.sort(np.random.default_rng(0).permutation(len(rows))[:count])]


@cache
def labelled(name):
    """The texts of a set, and their labels."""
    if name in ("Tweet", "T", "S", "TS"):
        rows = some(records(corpora() / "short-texts" / f"{name}.jsonl"), 3000)
        return [one["text"] for one in rows], [one["cluster"] for one in rows]
    if name.endswith("newsgroups"):
        posts = records(corpora() / "20newsgroups" / "20newsgroups.jsonl.gz")
        rows = some(posts := [one for one in posts if one["text"].strip()], 3000)
        if name == "6newsgroups":  # other posts, from every third group
            used, groups = {one["id"] for one in rows}, sorted({one["label"] for one in posts})[2::3]
            rows = some([one for one in posts if one["label"] in groups and one["id"] not in used], 1500)
        return [" ".join(one["text"].split()[:60]) for one in rows], [one["label"] for one in rows]
    rows = records(corpora() / "clinc150" / "clinc150.jsonl.gz")
    if name == "out-of-scope":
        return [one["text"] for one in rows if not one["label"]][:600], None
    rows = [one for one in rows if one["label"] and (one["split"] == "train") != name.startswith("test")]
    money = ["banking", "credit_cards"]
    others = sorted({one["domain"] for one in rows} - {*money})
    domains, label, count = {
        "intents-30": (others[:2], "label", 3000),
        "domains-10": (money + others, "domain", 3000),
        "banking-30": (money, "label", 3000),
        "intents-75": (others[3:], "label", 4000),
        "domains-5": (money + others[-3:], "domain", 2000),
        "test-intents-45": (others[2:5], "label", 2250),
        "test-domains-3": (others[5:], "domain", 1500),
    }[name]
    rows = some([one for one in rows if one["domain"] in domains], count)
    return [one["text"] for one in rows], [one[label] for one in rows]


def kept(path, make):
    if not path.exists():
        np.save(path, make())
    return np.load(path)


def vectors_of(name, folder):
    return kept(folder / f"{name}.npy", lambda: topicframe.embed(labelled(name)[0], MODEL, threads=1))


def peers(texts, vectors, count, seed):
    """BERTopic's groups, the same with its outliers reassigned, and k-means on its UMAP, told the count."""
    from bertopic import BERTopic
    from sklearn.cluster import KMeans
    from umap import UMAP

    # BERTopic's own default, but for the seed.
    reducer = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=seed)
    model = BERTopic(umap_model=reducer)
    groups, _ = model.fit_transform(texts, vectors)
    filled = (
        model.reduce_outliers(texts, groups, strategy="embeddings", embeddings=vectors)
        if -1 in groups
        else groups
    )
    return np.array(
        [groups, filled, KMeans(count, n_init=10, random_state=seed).fit_predict(reducer.embedding_)]
    )


def groups(options):
    header(
        "Set", "Labels", "We chose", "BERTopic chose", "Ours", "BERTopic", "BERTopic, outliers reassigned",
        "Ours, told", "Ours, merged to the labels' number", "UMAP and k-means, told", "Our words alone",
    )  # fmt: skip
    for names in (TUNED_ON, HELD_OUT):
        table = []
        for name in filter(options.sets.__contains__, names):
            (texts, truth), vectors = labelled(name), vectors_of(name, options.cache)
            corpus, count, runs = Corpus.from_texts(texts), len(set(truth)), []
            for seed in range(options.seeds):
                fit = partial(topicframe.fit, corpus, "dmm", seed=seed, **QUIET)
                theirs = kept(
                    options.cache / f"{name}-peers-{seed}.npy", partial(peers, texts, vectors, count, seed)
                )
                chosen = fit(embeddings=vectors)
                fits = (
                    chosen,
                    fit(embeddings=vectors, topics=count),
                    chosen.merged(min(count, chosen.model.topics)),
                    fit(),
                )
                ours = [one.doc_topic.argmax(axis=1) for one in fits]
                found = ours[0], *theirs[:2], *ours[1:3], theirs[2], ours[3]
                runs.append(
                    [
                        chosen.model.topics,
                        theirs[0].max() + 1,
                        *(adjusted_rand_score(truth, one) for one in found),
                    ]
                )
            table.append(means := np.mean(runs, axis=0))
            row(name, count, *(f"{mean:.0f}" for mean in means[:2]), *(f"{mean:.2f}" for mean in means[2:]))
        if table:
            row("**Mean**", "", "", "", *(f"**{mean:.2f}**" for mean in np.mean(table, axis=0)[2:]))


def planted(
    topics, documents, length, words, seed, alpha=0.1, beta=0.02, uneven=0, zipf=False, mixture=False
):
    """Topic k has a size of k to the power -`uneven`. With `zipf`, all topics share their common words."""
    rng, base = np.random.default_rng(seed), 1 / np.arange(1, words + 1) ** zipf
    sizes = 1 / np.arange(1, topics + 1) ** uneven
    if mixture:
        shares = np.eye(topics)[rng.choice(topics, documents, p=sizes / sizes.sum())]
    else:
        shares = rng.dirichlet(alpha * sizes / sizes.mean(), documents)
    chances = shares @ rng.dirichlet(beta * base / base.mean() + 1e-4, topics)
    counts = rng.multinomial(rng.poisson(length, documents) + 1, chances / chances.sum(axis=1, keepdims=True))
    return Corpus.from_matrix(counts, map(str, range(words)))


def counts(_):
    header("True topics", "Documents", "Mean length", "Also", "Chosen, 5 corpora", "Chosen when shuffled")
    for *sizes, more in PLANTED:
        found = []
        for seed in range(100, 105):
            corpus = planted(*sizes, seed, **more)
            shuffled = Corpus(
                np.random.default_rng(seed).permutation(corpus.words), corpus.offsets, corpus.vocabulary
            )
            found.append([supported_count(one, "mixture" in more, 0)[0] for one in (corpus, shuffled)])
        also = ", ".join(f"{name} {value}".removesuffix(" True") for name, value in more.items())
        row(*sizes[:3], also, *(", ".join(map(str, column)) for column in zip(*found, strict=True)))


def calibration_error(chances, right):
    tenths = np.array_split(np.argsort(chances), 10)
    return np.mean([abs(chances[tenth].mean() - right[tenth].mean()) for tenth in tenths])


def assigning(options):
    header(
        "Set", "Fit", "Right", "Mean probability", "Of `transform`", "Calibration error", "Of `transform`",
        "Familiar texts marked", "Strange texts marked", "AUC of novelty",
    )  # fmt: skip
    strange, strange_vectors = labelled("out-of-scope")[0], vectors_of("out-of-scope", options.cache)
    for name in filter(
        options.sets.__contains__, ["intents-30", "20newsgroups", "banking-30", "intents-75", "S"]
    ):
        texts, truth = map(pd.Series, labelled(name))
        is_new, vectors = np.random.default_rng(0).random(len(texts)) < 1 / 3, vectors_of(name, options.cache)
        corpus = Corpus.from_texts(texts[~is_new], metadata={"label": truth[~is_new].astype(str)})
        for kind, asked in {
            "Vectors, labels given": {"groups": "label", "topics": truth[~is_new].nunique()},
            "Vectors": {},
            "Mixture": {"model": "dmm"},
            "LDA": {},
        }.items():
            given = vectors[~is_new], vectors[is_new], strange_vectors
            old, new, odd = given if kind.startswith("Vectors") else [None] * 3
            fit = topicframe.fit(corpus, embeddings=old, **asked, **QUIET)
            labels = truth[~is_new].groupby(fit.doc_topic.argmax(axis=1)).agg(lambda found: found.mode()[0])
            rows, others = fit.assign(texts[is_new], new), fit.assign(strange, odd)
            right = rows["topic"].map(labels).to_numpy() == truth[is_new].to_numpy()
            chances = rows["probability"].to_numpy(), fit.transform(texts[is_new], embeddings=new).max(axis=1)
            area = roc_auc_score([0] * len(rows) + [1] * len(others), [*rows["novelty"], *others["novelty"]])
            row(
                name, kind, f"{right.mean():.2f}", *(f"{one.mean():.2f}" for one in chances),
                *(f"{calibration_error(one, right):.2f}" for one in chances),
                f"{rows['outlier'].mean():.1%}", f"{others['outlier'].mean():.0%}", f"{area:.2f}",
            )  # fmt: skip


def least_seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


def timings(options):
    header("Corpus", "Model", "Topics", "Choosing and fitting, processor s", "Told the number", "Ratio")
    texts, vectors = labelled("banking-30")[0], vectors_of("banking-30", options.cache)
    messages = Corpus.from_texts(texts)
    for name, corpus, given in [
        ("3,000 messages", messages, {"embeddings": vectors}),
        ("3,000 messages", messages, {"model": "dmm"}),
        ("3,000 messages", messages, {}),
        ("Planted, 1,000 documents", planted(*PLANTED[1][:4], seed=0), {}),
        ("State of the Union", Corpus.from_texts(topicframe.datasets.state_of_the_union()["text"]), {}),
    ]:
        run = partial(topicframe.fit, corpus, **given, **QUIET)
        fit, choosing = least_seconds(run, 2)
        told = least_seconds(partial(run, topics=fit.model.topics), 2)[1]
        model = fit.model.name + " with vectors" * ("embeddings" in given)
        row(name, model, fit.model.topics, f"{choosing:.2f}", f"{told:.2f}", f"{choosing / told:.1f}")
    print()
    header("One message through a loaded fit", "Median, ms", "Slowest of 200, ms")
    for name, given in (("With its embedding", {"embeddings": MODEL}), ("LDA", {})):
        topicframe.fit(messages, **given, **QUIET).save(options.cache / "run.nc")
        fit = topicframe.load(options.cache / "run.nc")
        times = [1000 * least_seconds(partial(fit.assign, [text]), 1)[1] for text in texts[::14][:201]][1:]
        row(name, f"{np.median(times):.1f}", f"{max(times):.1f}")


def main():
    studies = {study.__name__: study for study in (groups, counts, assigning, timings)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--sets", nargs="+", default=TUNED_ON + HELD_OUT)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "topicframe-vectors"))
    options = parser.parse_args()
    options.cache.mkdir(exist_ok=True)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        studies[options.study](options)


if __name__ == "__main__":
    main()
