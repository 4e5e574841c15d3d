"""A corpus of 150M tokens on disk, beside un-debates in memory. Each stage has a process of its own.

The large corpus is un-debates over and over, read with the default options. TMPDIR needs 8 GB on a disk.
"""

import argparse
import multiprocessing
import re
import statistics
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import topicframe
from tests.benchmarks.common import corpora, header, row, timed
from topicframe.running.chain import Runner

LAYOUT = {"text": "text", "authors": "authors", "id": "id", "language": "en"}


def peak(field="VmHWM"):
    """GB resident at most, mapped files included. Unlike ru_maxrss, it is not inherited from the parent."""
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


def watch_private(sizes):
    """Linux keeps no peak of the memory that is not backed by files."""
    while True:
        sizes.append(peak("RssAnon"))
        time.sleep(0.02)


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def reading(source, store=None):
    seconds, corpus = timed(lambda: topicframe.read(source, store=store, **LAYOUT))
    return len(corpus.words), corpus.summary(), seconds, peak()


def fitting(source, out, model, method, options):
    threading.Thread(target=watch_private, args=(private := [],), daemon=True).start()
    corpus = topicframe.read(source, **({} if source.is_dir() else LAYOUT))
    options = {"method": method, "progress": False, "tolerance": 0} | options
    topicframe.fit(corpus.take(slice(200)), model, **options | {"iterations": 2})  # loads the kernels
    steps, advance = [], Runner.advance

    def timed_advance(*arguments):
        taken, result = timed(lambda: advance(*arguments))
        steps.append(taken)
        return result

    Runner.advance = timed_advance
    seconds, fit = timed(lambda: topicframe.fit(corpus, model, **options))
    saving = timed(lambda: fit.save(out))[0]
    each = 1e9 / len(corpus.words)
    return (
        statistics.median(steps) * each,
        seconds / fit.iterations * each,
        saving,
        f"{peak():.2f} ({max(private):.2f})",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=float, default=150e6)
    parser.add_argument(
        "--fits", nargs="+", default=["lda:gibbs:20"], help="Each is model:method:iterations."
    )
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--corpus", type=Path, help="Keep the large corpus here, or use the one that is.")
    flags = parser.parse_args()
    small = corpora() / "un-debates" / "un-debates.jsonl.gz"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store = flags.corpus or folder / "corpus"
        if not store.exists():
            header("Reading", "Corpus", "Seconds", "Peak resident, GB")
            tokens, summary, seconds, memory = apart(reading, small)
            row("in memory", summary, f"{seconds:.1f}", f"{memory:.2f}")
            with (folder / small.name).open("wb") as large:
                for _ in range(int(-(-flags.tokens // tokens))):
                    large.write(small.read_bytes())
            _, summary, seconds, memory = apart(reading, folder / small.name, store)
            row("to disk", summary, f"{seconds:.1f}", f"{memory:.2f}")
            print()
        costs = "ns per token, median sweep", "ns per token and sweep, whole fit"
        header(f"Fit, K = {flags.topics}", "Corpus", *costs, "Seconds to save", "Peak resident (private), GB")
        for model, method, iterations in (fit.split(":") for fit in flags.fits):
            options = {"topics": flags.topics, "iterations": int(iterations), "threads": flags.threads}
            label, base = f"{model} by {method}, {iterations} sweeps", None
            for where, source in (("un-debates, in memory", small), ("large, on disk", store)):
                *costs, saving, memory = apart(fitting, source, folder / "run.nc", model, method, options)
                base = base or costs
                cells = (f"{cost:.1f} ({cost / first:.2f}x)" for cost, first in zip(costs, base, strict=True))
                row(label, where, *cells, f"{saving:.1f}", memory)


if __name__ == "__main__":
    main()
