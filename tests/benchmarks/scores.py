"""Coherence beside gensim, and perplexity beside the default fit, on 20 Newsgroups."""

import argparse
import tracemalloc

import numpy as np

import topicframe
from tests.benchmarks.common import header, load, row, timed

PARTS = ("coherence", "perplexity", "memory")


def coherence(fit):
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    texts, top = fit.corpus.tokens(), fit.top_words(10)
    dictionary = Dictionary(texts)
    bags = [dictionary.doc2bow(text) for text in texts]
    cases = {
        "UMass": ({"measure": "umass"}, {"coherence": "u_mass", "corpus": bags}),
        "NPMI, whole documents": ({}, {"coherence": "c_npmi", "texts": texts, "window_size": 10**6}),
        "NPMI, windows of 10": ({"window": 10}, {"coherence": "c_npmi", "texts": texts, "window_size": 10}),
    }
    header("Coherence, one thread", "topicframe (s)", "gensim (s)", "Ratio", "Our value", "gensim's")
    for name, (ours, theirs) in cases.items():
        seconds, score = timed(lambda ours=ours: fit.evaluate("coherence", fit.corpus, **ours))
        model = CoherenceModel(topics=top, dictionary=dictionary, topn=10, processes=1, **theirs)
        peer, values = timed(model.get_coherence_per_topic)
        times = f"{seconds:.3f}", f"{peer:.2f}", f"{peer / seconds:.0f}x"
        row(name, *times, f"{score.value:.5f}", f"{np.mean(values):.5f}")


def perplexity(fit, test, fitting, threads):
    header("Perplexity on a tenth", "Seconds", f"Share of the fit's {fitting:.1f} s", "Value")
    for level in ("word", "document"):
        seconds, score = timed(lambda at=level: fit.evaluate("perplexity", test, level=at, threads=threads))
        row(f"{level} level", f"{seconds:.2f}", f"{seconds / fitting:.1%}", f"{score.value:.1f}")


def memory(fit, test):
    header("States", "Peak of perplexity, one thread (MB)", "States x topics x words (MB)")
    for states in (1, 5, 20):
        tracemalloc.start()
        fit.evaluate("perplexity", test, states=states, threads=1)
        row(
            states,
            f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}",
            f"{states * fit.topic_word.nbytes / 1e6:.0f}",
        )
        tracemalloc.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--topics", type=int, default=50)
    parser.add_argument(
        "--iterations", type=int, help="shorten the fit; the share is then not of the default"
    )
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()

    train, test = load("20newsgroups").split(0.1)
    options = {"topics": given.topics, "threads": given.threads, "progress": False}
    warm = topicframe.fit(train.take(slice(100)), iterations=40, **options)  # loads the compiled kernels
    warm.evaluate("perplexity", test.take(slice(10)))
    warm.evaluate("coherence")
    fitting, fit = timed(lambda: topicframe.fit(train, iterations=given.iterations, **options))
    parts = {
        "perplexity": lambda: perplexity(fit, test, fitting, given.threads),
        "memory": lambda: memory(fit, test),
        "coherence": lambda: coherence(fit),
    }
    for name in given.only:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
