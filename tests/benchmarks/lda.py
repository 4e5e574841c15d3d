"""LDA by Gibbs sampling beside tomotopy, topica and MALLET: the time of a sweep.

That is the time of a whole run less that of a run of two sweeps, so that set-up and output count for no tool.
Every tool gets the same tokens, the same fixed priors and a uniform random start, and its last
assignments are scored by one log joint. Building a tool's own corpus object is not timed.
"""

import argparse
import gzip
import itertools
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import topicframe
from tests.benchmarks.common import header, load, row, timed
from topicframe import Corpus
from topicframe_models import LDA

BETA = 0.01


def log_joint(corpus, assignments, topics, alpha):
    """log p(words, assignments) per token."""
    model = LDA(topics=topics, alpha=alpha, beta=BETA)
    priors = {name: prior.value for name, prior in model.priors(corpus).items()}
    return model.log_joint(corpus, assignments, priors) / len(corpus.words)


def numbered(words, offsets):
    """A corpus in a peer's own numbering of the words."""
    return Corpus(words, offsets, [str(word) for word in range(words.max() + 1)])


def read_state(path):
    """The corpus and assignments in a file of MALLET's state format."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        documents, words, topics = np.loadtxt(lines, np.int64, usecols=(0, 3, 5), unpack=True)
    return numbered(words, np.append(0, np.cumsum(np.bincount(documents)))), topics


def spelt(corpus):
    """Token lists with plain spellings, which no peer's reader will split or drop."""
    return Corpus(corpus.words, corpus.offsets, [f"w{n}" for n in range(len(corpus.vocabulary))]).tokens()


def run_topicframe(corpus, topics, alpha, sweeps, threads, folder):
    options = {"alpha": alpha, "beta": BETA, "iterations": sweeps, "threads": threads, "progress": False}
    seconds, fit = timed(lambda: topicframe.fit(corpus, "lda", topics=topics, start="random", **options))
    return seconds, corpus, fit.chains[0].checkpoints[0].arrays["topics"]


def run_tomotopy(corpus, topics, alpha, sweeps, threads, folder):
    import tomotopy

    model = tomotopy.LDAModel(k=topics, alpha=alpha, eta=BETA, seed=1)
    model.optim_interval = 0
    for document in spelt(corpus):
        model.add_doc(document)

    seconds, _ = timed(lambda: model.train(sweeps, workers=threads))
    words = np.concatenate([document.words for document in model.docs])
    return seconds, numbered(words, corpus.offsets), np.concatenate([d.topics for d in model.docs])


def run_topica(corpus, topics, alpha, sweeps, threads, folder):
    import topica

    documents = topica.Corpus.from_documents(spelt(corpus))
    model = topica.LDA(topics, alpha_sum=alpha * topics, beta=BETA, optimize_interval=0, num_threads=threads)

    # Its one sample comes a sweep after `iters`.
    sampling = {"iters": sweeps - 1, "num_samples": 1, "sample_interval": 1, "keep_theta_draws": False}
    seconds, _ = timed(lambda: model.fit(documents, **sampling, check_every=0, progress=False))
    model.save_state(str(folder / "state.gz"))
    return seconds, *read_state(folder / "state.gz")


def mallet(folder, command, **options):
    flags = [part for name, value in options.items() for part in (f"--{name}".replace("_", "-"), str(value))]
    subprocess.run(["mallet", command, *flags], check=True, capture_output=True, cwd=folder)


def mallet_import(corpus, folder):
    lines = (f"{number} none {' '.join(words)}\n" for number, words in enumerate(spelt(corpus)))
    (folder / "corpus.txt").write_text("".join(lines))
    files = {"input": "corpus.txt", "output": "corpus.mallet"}
    mallet(folder, "import-file", **files, keep_sequence=True, token_regex=r"\S+")


def mallet_train(folder, **options):
    mallet(
        folder,
        "train-topics",
        input="corpus.mallet",
        output_state="state.gz",
        show_topics_interval=0,
        **options,
    )


def run_mallet(corpus, topics, alpha, sweeps, threads, folder):
    if not (folder / "corpus.mallet").exists():
        mallet_import(corpus, folder)
    options = {"num_topics": topics, "alpha": alpha * topics, "beta": BETA, "num_threads": threads}
    seconds, _ = timed(lambda: mallet_train(folder, **options, num_iterations=sweeps, random_seed=1))
    return seconds, *read_state(folder / "state.gz")


PEERS = {"tomotopy": run_tomotopy, "topica": run_topica, "mallet": run_mallet}


def contenders(topics):
    """The peers that can be the fastest: dense sampling wins with few topics, and sparse with many."""
    return ["tomotopy"] * (topics <= 100) + ["topica", "mallet"] * (topics >= 100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["short-texts/T", "ap"])
    parser.add_argument("--topics", nargs="+", type=int, default=[10, 100, 1000])
    parser.add_argument("--threads", nargs="+", type=int, default=[1])
    parser.add_argument("--peers", nargs="+", choices=list(PEERS), help="by default the contenders")
    parser.add_argument("--sweeps", type=int, help="by default 100, or 300 on a small corpus")
    options = parser.parse_args()

    print("Nanoseconds per token and sweep (log joint per token)\n")
    header("Corpus", "K", "Threads", "topicframe", *PEERS, "Fastest peer / ours")
    ratios = []
    for name in options.corpora:
        corpus = load(name)
        sweeps = options.sweeps or (300 if len(corpus.words) < 100_000 else 100)
        with tempfile.TemporaryDirectory() as folder:
            for topics, threads in itertools.product(options.topics, options.threads):
                if threads > 1 and len(corpus.words) < 500_000:
                    continue  # a second thread only slows the peers down
                peers = options.peers or contenders(topics)
                tools = {peer: PEERS[peer] for peer in peers if peer != "mallet" or shutil.which(peer)}
                alpha, times, cells = min(0.1, 5 / topics), [], dict.fromkeys(["topicframe", *PEERS], "-")
                run_topicframe(corpus, topics, alpha, 2, threads, None)  # loads the compiled kernels
                for tool, run in ({"topicframe": run_topicframe} | tools).items():
                    idle, *_ = run(corpus, topics, alpha, 2, threads, Path(folder))
                    seconds, *state = run(corpus, topics, alpha, sweeps + 2, threads, Path(folder))
                    times.append((seconds - idle) / sweeps / len(corpus.words) * 1e9)
                    cells[tool] = f"{times[-1]:.0f} ({log_joint(*state, topics, alpha):.2f})"
                ratios.append(min(times[1:], default=np.nan) / times[0])
                row(name, topics, threads, *cells.values(), f"{ratios[-1]:.1f}x")
    print(f"\nGeometric mean {np.exp(np.mean(np.log(ratios))):.1f}x, least {min(ratios):.1f}x")


if __name__ == "__main__":
    main()
