"""The size of a saved default fit, and the time that saving takes."""

import tempfile
from functools import partial
from pathlib import Path

import topicframe
from tests.benchmarks.common import header, row, texts, timed
from topicframe import Corpus
from topicframe_models import LDA


def main():
    speeches, many = texts("un-debates"), {"topics": 3, "iterations": 5000, "draws": 2500}
    cases = {
        "Every second post, K = 40": (Corpus.from_texts(texts("20newsgroups")[::2]), {"topics": 40}),
        "Every 16th UN speech, K = 40": (Corpus.from_texts(speeches[::16]), {"topics": 40}),
        "The UN debates, K = 40": (Corpus.from_texts(speeches), {"topics": 40}),
        "2,500 draws of a tiny corpus": (LDA(topics=3).simulate(20, 30, 40)[0], many),
    }
    header("Fit", "Tokens", "MB", "Bytes a token", "Fit, s", "Save, s", "Load, s")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.nc")
        for name, (corpus, options) in cases.items():
            fitting, fit = timed(partial(topicframe.fit, corpus, progress=False, **options))
            times = fitting, timed(partial(fit.save, path))[0], timed(partial(topicframe.load, path))[0]
            size, tokens = path.stat().st_size, len(corpus.words)
            row(
                name, f"{tokens:,}", f"{size / 1e6:.1f}", f"{size / tokens:.1f}", *(f"{t:.2f}" for t in times)
            )


if __name__ == "__main__":
    main()
