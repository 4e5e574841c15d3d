"""The report's time and size, beside pyLDAvis's page for the same fit.

Each time is that of a new process that loads the saved fit and writes the page. Fitting is not timed.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import topicframe
from tests.benchmarks.common import corpora, header, row, timed
from tests.views.browsing import FLAGS
from tests.views.made import assigned

PEER = """
import sys, pyLDAvis, topicframe
fit = topicframe.load(sys.argv[1])
used = fit.corpus.lengths > 0
tables = fit.topic_word, fit.doc_topic[used], fit.corpus.lengths[used], fit.vocabulary, fit.corpus.word_counts
# Its own scaling returns complex numbers under recent NumPy, which it then cannot save.
prepared = pyLDAvis.prepare(*tables, mds=lambda topics: pyLDAvis.js_PCoA(topics).real)
pyLDAvis.save_html(prepared, sys.argv[2])
"""


def newsgroups():
    corpus = topicframe.read(corpora() / "20newsgroups" / "20newsgroups.jsonl.gz")
    return topicframe.fit(corpus, topics=50, iterations=120, progress=False)


def large(documents=100_000, topics=500, words=30_000, length=50):
    """Twenty planted states: three topics a document, Zipf's law in each topic, and 5,000 authors."""
    rng = np.random.default_rng(0)
    z = np.take_along_axis(
        rng.integers(topics, size=(documents, 3)), rng.integers(3, size=(documents, length)), axis=1
    ).ravel()
    ids = (z * (words // topics) + (words ** rng.random(len(z))).astype(int)) % words
    corpus = topicframe.Corpus(
        ids,
        np.arange(documents + 1) * length,
        [f"word{word}" for word in range(words)],
        texts=[f"Document {document}. " * 20 for document in range(documents)],
    ).labelled(
        [[f"Author {author}"] for author in rng.integers(5000, size=documents)],
        metadata={"label": rng.integers(1950, 2025, size=documents)},
    )
    draws = (np.where(rng.random(len(z)) < 0.01, rng.integers(topics, size=len(z)), z) for _ in range(20))
    model = topicframe.plugins().find("model", "lda")(topics=topics, alpha=0.1, beta=0.01)
    # Spaced as a default run's are. For closer draws the chart would first run the sampler.
    return assigned(corpus, topics, draws, model, topicframe.plugins().method("gibbs", model), spacing=10)


CASES = {"20newsgroups": newsgroups, "large": large}


def in_browser(path):
    """Seconds to open the page, to choose a topic, and to search: the medians of three new tabs."""
    from playwright.sync_api import sync_playwright

    def visit(page):
        def until_painted(action):
            painted = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
            return timed(lambda: (action(), page.evaluate(painted)))[0]

        with page:
            return [
                until_painted(lambda: page.goto(path.as_uri())),
                until_painted(lambda: page.press("#list [aria-current]", "ArrowDown")),
                until_painted(lambda: page.fill("#search", "or")),
            ]

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        # One visit alone would also time the browser's own start.
        visits = [visit(browser.new_page()) for _ in range(3)]
    return [f"{seconds:.2f}" for seconds in np.median(visits, axis=0)]


def written(path, *arguments):
    seconds, _ = timed(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True))
    return f"{seconds:.1f}", f"{path.stat().st_size / 1e6:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--fits", type=Path, help="A folder to keep the fits in between runs.")
    flags = parser.parse_args()
    header("Fit", "Page", "Write, s", "MB", "Open, s", "Choose a topic, s", "First search, s")
    with tempfile.TemporaryDirectory() as folder:
        for case in flags.cases:
            run, page = (flags.fits or Path(folder)) / f"{case}.nc", Path(folder) / f"{case}.html"
            if not run.exists():
                CASES[case]().save(run)
            ours = written(page, "-m", "topicframe", "report", run, "--out", page, "--by", "label")
            row(case, "topicframe", *ours, *in_browser(page))
            if case != "large" and not flags.no_peer:
                peer = page.with_stem("peer")
                row(case, "pyLDAvis", *written(peer, "-c", PEER, run, peer), "-", "-", "-")


if __name__ == "__main__":
    main()
