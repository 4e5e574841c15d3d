"""The mixture with embeddings beside BERTopic's clustering, k-means and the plain mixture, on one thread.

BERTopic's clustering is its default UMAP and HDBSCAN, run without BERTopic itself. All get the same vectors.
"""

import argparse
import shutil
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

import topicframe
from tests.benchmarks.common import corpora, header, records, row
from tests.benchmarks.memory import peak_megabytes
from topicframe import Corpus
from topicframe_embeddings import with_embeddings

SETS = ["Tweet", "T", "S", "TS", "20newsgroups"]
POSTS, WORDS = 5000, 60  # the sample of 20 Newsgroups, and the start of each post that is kept
SPARE = 2  # `topics` is this many times the true number


def labelled(name):
    if name != "20newsgroups":
        rows = records(corpora() / "short-texts" / f"{name}.jsonl")
        texts = [own["text"] for own in rows]
        return Corpus.from_tokens(text.split() for text in texts), texts, [own["cluster"] for own in rows]
    rows = [own for own in records(corpora() / name / f"{name}.jsonl.gz") if own["text"].strip()]
    rows = [rows[place] for place in np.sort(np.random.default_rng(0).permutation(len(rows))[:POSTS])]
    texts = [" ".join(own["text"].split()[:WORDS]) for own in rows]
    return Corpus.from_texts(texts), texts, [own["label"] for own in rows]


def vectors_of(texts, path):
    """From all-MiniLM-L6-v2 with 8-bit weights. They are kept in `path` for the next run."""
    if not path.exists():
        from huggingface_hub import hf_hub_download

        with tempfile.TemporaryDirectory() as folder:
            for there, here in (("onnx/model_quantized.onnx", "model.onnx"), ("tokenizer.json",) * 2):
                shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", there), Path(folder, here))
            np.save(path, with_embeddings(Corpus.from_texts(texts), folder).vectors)
    return np.load(path)


def mixture(corpus, vectors, topics, seed):
    fit = topicframe.fit(
        corpus, "dmm", topics=topics, embeddings=vectors, seed=seed, threads=1, progress=False
    )
    return fit.doc_topic.argmax(axis=1)


def k_means(vectors, count, seed):
    from sklearn.cluster import KMeans

    return KMeans(count, random_state=seed).fit_predict(vectors)


def umap_and_hdbscan(vectors, seed):
    from hdbscan import HDBSCAN
    from umap import UMAP

    reducer = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=seed, n_jobs=1)
    return HDBSCAN(min_cluster_size=10, core_dist_n_jobs=1).fit_predict(reducer.fit_transform(vectors))


def with_nearest(vectors, groups):
    """Each text that HDBSCAN leaves out joins the cluster whose mean is most like it."""
    means = np.array([vectors[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
    return np.where(groups < 0, (vectors @ means.T / np.linalg.norm(means, axis=1)).argmax(axis=1), groups)


def repeated(work, seeds):
    """The results, and the least processor time, which leaves out compiling if there are several seeds."""
    results, seconds = [], []
    for seed in range(seeds):
        start = time.process_time()
        results.append(work(seed))
        seconds.append(time.process_time() - start)
    return results, min(seconds)


def compare(name, cache, seeds):
    corpus, texts, truth = labelled(name)
    vectors, count = vectors_of(texts, cache / f"{name}.npy"), len(set(truth))
    ours, our_time = repeated(lambda seed: mixture(corpus, vectors, SPARE * count, seed), seeds)
    theirs, their_time = repeated(lambda seed: umap_and_hdbscan(vectors, seed), seeds)
    found = [
        ours,
        [mixture(corpus, None, SPARE * count, seed) for seed in range(seeds)],
        *([mixture(corpus, given, count, seed) for seed in range(seeds)] for given in (vectors, None)),
        [k_means(vectors, count, seed) for seed in range(seeds)],
        theirs,
        [with_nearest(vectors, groups) for groups in theirs],
    ]
    scores = [[normalized_mutual_info_score(truth, groups) for groups in runs] for runs in found]
    row(
        name, *(f"{np.mean(own):.3f} ± {np.std(own):.3f}" for own in scores),
        f"{np.mean(np.array(theirs) < 0):.0%}",
        f"{np.mean([len(set(own)) for own in ours]):.0f} of {SPARE * count}",
        f"{our_time:.1f}", f"{their_time:.1f}", f"{their_time / our_time:.1f}x",
    )  # fmt: skip


def memory(documents, topics=40, width=384, length=10, **options):
    """The process's peak beside the vectors, on made-up texts about half as many subjects as `topics`."""
    rng, subjects = np.random.default_rng(0), topics // 2
    truth, centres = rng.integers(subjects, size=documents), rng.normal(0, 0.2, (subjects, width))
    vectors = rng.standard_normal((documents, width), np.float32)
    for start in range(0, documents, 10_000):
        vectors[start : start + 10_000] += centres[truth[start : start + 10_000]]
    own = (rng.random((documents, length)) < 0.2) * truth[:, None] * 2500
    words = ((rng.zipf(1.2, (documents, length)) + own) % 50_000).astype(np.int32).ravel()
    corpus = Corpus(words, np.arange(documents + 1) * length, [f"w{word}" for word in range(50_000)])
    fit = topicframe.fit(
        corpus, "dmm", topics=topics, embeddings=vectors, threads=1, progress=False, **options
    )
    score = normalized_mutual_info_score(truth, fit.doc_topic.argmax(axis=1))
    peak = peak_megabytes() * 1e6
    header("Texts", "Vectors, GB", "Peak beside them, GB", "Groups in use", "NMI", "Processor s")
    sizes = f"{vectors.nbytes / 1e9:.2f}", f"{(peak - vectors.nbytes) / 1e9:.2f}"
    row(
        f"{documents:,}",
        *sizes,
        f"{(~fit.unused).sum()} of {topics}",
        f"{score:.3f}",
        f"{time.process_time():.0f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "topicframe-vectors"))
    parser.add_argument("--memory", type=int, metavar="TEXTS", help="Measure memory instead.")
    options = parser.parse_args()
    if options.memory:
        return memory(options.memory, iterations=60)  # enough to search, and to keep all 20 draws
    options.cache.mkdir(exist_ok=True)
    warnings.simplefilter("ignore")
    header(
        "Set", "With embeddings", "Words alone", "With embeddings, true K", "Words alone, true K",
        "k-means, true K", "UMAP, HDBSCAN", "The same, none left out",
        "Left out", "Our groups", "Ours, s", "UMAP, HDBSCAN, s", "Speed-up",
    )  # fmt: skip
    with threadpool_limits(1):
        for name in options.sets:
            compare(name, options.cache, options.seeds)


if __name__ == "__main__":
    main()
