"""The mixture with vectors beside BERTopic's clustering, which is its default UMAP and HDBSCAN.

Both get the same vectors and one thread, and compiling counts for neither. We are given twice the true number
of groups. `python -m tests.benchmarks.themes` compares the groups themselves, on more sets.
"""

import argparse
import tempfile
import warnings
from functools import partial
from pathlib import Path

from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

import topicframe
from tests.benchmarks.common import corpora, header, records, row, spent
from tests.benchmarks.themes import MODEL, kept
from topicframe import Corpus

WARMING = 4200  # texts: UMAP takes another route, with other kernels, from 4,096 on


def ours(texts, vectors, topics):
    corpus = Corpus.from_tokens(text.split() for text in texts)
    fit = topicframe.fit(corpus, "dmm", topics=topics, embeddings=vectors, threads=1, progress=False)
    return fit.doc_topic.argmax(axis=1)


def theirs(vectors):
    from hdbscan import HDBSCAN
    from umap import UMAP

    reducer = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0, n_jobs=1)
    return HDBSCAN(min_cluster_size=10, core_dist_n_jobs=1).fit_predict(reducer.fit_transform(vectors))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["Tweet", "T"])
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "topicframe-vectors"))
    options = parser.parse_args()
    options.cache.mkdir(exist_ok=True)
    warnings.simplefilter("ignore")
    print("Processor seconds (NMI with the true groups)\n")
    header("Set", "Texts", "K", "topicframe", "UMAP and HDBSCAN", "Theirs / ours")
    for name in options.sets:
        rows = records(corpora() / "short-texts" / f"{name}.jsonl")
        texts, truth = [one["text"] for one in rows], [one["cluster"] for one in rows]
        vectors = kept(options.cache / f"all-{name}.npy", partial(topicframe.embed, texts, MODEL))
        with threadpool_limits(1):
            ours(texts[:500], vectors[:500], 10)
            theirs(vectors[: WARMING if len(vectors) > WARMING else 300])
            topics = 2 * len(set(truth))
            runs = spent(partial(ours, texts, vectors, topics)), spent(partial(theirs, vectors))
        cells = (
            f"{seconds:.1f} ({normalized_mutual_info_score(truth, found):.3f})" for seconds, found in runs
        )
        row(name, f"{len(texts):,}", topics, *cells, f"{runs[1][0] / runs[0][0]:.1f}x")


if __name__ == "__main__":
    main()
