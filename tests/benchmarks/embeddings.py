"""The memory and time of a mixture with embeddings, on many made-up texts."""

import argparse
import time

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

import topicframe
from tests.benchmarks.common import header, row
from tests.benchmarks.memory import peak_megabytes
from topicframe import Corpus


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=1_000_000)
    memory(parser.parse_args().texts, iterations=60)  # enough to search, and to keep all 20 draws
