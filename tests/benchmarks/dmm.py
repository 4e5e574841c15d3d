"""The mixture's sampler beside topica's GSDMM: the whole fit on the short texts, one thread."""

import argparse

import topicframe
from tests.benchmarks.common import header, load, row, timed

PRIORS = {"alpha": 0.1, "beta": 0.1}


def ours(corpus, topics, sweeps, **options):
    fit = topicframe.fit(
        corpus, "dmm", topics=topics, iterations=sweeps, threads=1, progress=False, **PRIORS, **options
    )
    return fit.topic_word, fit.doc_topic


def topicas(corpus, topics, sweeps):
    import topica

    documents, model = topica.Corpus.from_documents(corpus.tokens()), topica.GSDMM(topics, **PRIORS)
    # Its trace of the log likelihood is cut to one point.
    return timed(lambda: model.fit(documents, iters=sweeps, progress_interval=sweeps))[0]


def compare(name, topics, sweeps):
    corpus = load(f"short-texts/{name}")
    ours(corpus, topics, 2)  # loads the compiled kernels
    alike, _ = timed(lambda: ours(corpus, topics, sweeps, warmup=0, draws=1))
    usual, _ = timed(lambda: ours(corpus, topics, sweeps))
    peer = topicas(corpus, topics, sweeps)
    row(name, f"{peer:.2f}", f"{alike:.2f}", f"{peer / alike:.0f}x", f"{usual:.2f}", f"{peer / usual:.0f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["Tweet", "T", "TS"])
    parser.add_argument("--topics", type=int, default=500)
    parser.add_argument("--sweeps", type=int, default=30)
    options = parser.parse_args()
    header(
        "Set",
        "topica, s",
        "Ours, last state only, s",
        "Speed-up",
        "Ours with warm-up and draws, s",
        "Speed-up",
    )
    for name in options.sets:
        compare(name, options.topics, options.sweeps)


if __name__ == "__main__":
    main()
