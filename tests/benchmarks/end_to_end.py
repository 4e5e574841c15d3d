"""One job at a size that sends people to Spark: short texts from a Parquet file to a report with a trend.

The texts are simulated. Each step is a process of its own, as from the shell, so its time includes starting
and loading, and its peak memory is its own. The last fits again on a Dask cluster of this machine's cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute, parquet

from tests.benchmarks.common import header, row, timed

SUBJECTS, WORDS, OWN_WORDS, BATCH = 20, 50_000, 2000, 250_000
ON_A_CLUSTER = """
import os, sys, numpy, topicframe
from distributed import Client, LocalCluster
if __name__ == "__main__":
    workers = {"n_workers": os.cpu_count(), "threads_per_worker": 1, "host": "127.0.0.1"}
    with LocalCluster(**workers, dashboard_address=None) as cluster, Client(cluster) as client:
        fit = topicframe.fit(topicframe.read("corpus"), topics=int(sys.argv[1]), client=client)
    assert numpy.array_equal(fit.topic_word, topicframe.load("run.nc").topic_word)
"""


def write_posts(path, count):
    """Posts of 4 to 16 words, two thirds of them from one subject. The first subject grows over two years."""
    rng, letters = np.random.default_rng(0), np.array(list("bdfgklmnprstvz"))
    syllables = np.char.add(letters[:, None], np.array(list("aeiou"))).ravel()
    places = np.unravel_index(rng.permutation(len(syllables) ** 3)[:WORDS], (len(syllables),) * 3)
    spellings = pa.array(["".join(parts) for parts in syllables[np.transpose(places)]])
    schema = pa.schema({"text": pa.string(), "date": pa.date32()})
    with parquet.ParquetWriter(path, schema) as writer:
        for first in range(0, count, BATCH):
            size = min(BATCH, count - first)
            days, lengths = rng.integers(730, size=size), rng.integers(4, 17, size)
            subjects = np.where(rng.random(size) < days / 5000, 0, rng.integers(SUBJECTS, size=size))
            ranks = rng.zipf(1.2, lengths.sum()) - 1
            on_subject = 10_000 + np.repeat(subjects, lengths) * OWN_WORDS + ranks % OWN_WORDS
            words = np.where(rng.random(len(ranks)) < 2 / 3, on_subject, ranks % WORDS)
            posts = pa.ListArray.from_arrays(np.append(0, lengths.cumsum()), spellings.take(words))
            dates = pa.array(np.datetime64("2022-01-01") + days)
            writer.write_table(pa.table([compute.binary_join(posts, " "), dates], schema=schema))


def peak_of(arguments, folder):
    """Run Python to its end. Returns the peak resident gigabytes of its largest process."""
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            said.seek(0)
            sys.exit(said.read())
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=5_000_000)
    parser.add_argument("--folder", help="where to leave the files; by default a temporary one")
    parser.add_argument("--no-cluster", action="store_true", help="leave out the second fit, on Dask")
    options = parser.parse_args()
    commands = {
        "Read the Parquet file": "prepare posts.parquet --text text --out corpus",
        "Fit and save": f"fit corpus --topics {SUBJECTS} --out run.nc",
        "The trend as a table": "table run.nc prevalence --by date --out trend.csv",
        "The report, with the trend": "report run.nc --by date --out report.html",
    }
    steps = {name: ["-m", "topicframe", *line.split()] for name, line in commands.items()}
    if not options.no_cluster:
        steps["The same fit on Dask"] = ["on_a_cluster.py", str(SUBJECTS)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(options.folder or temporary)
        write_posts(folder / "posts.parquet", options.texts)
        (folder / "on_a_cluster.py").write_text(ON_A_CLUSTER)
        print(f"{options.texts:,} texts, {(folder / 'posts.parquet').stat().st_size / 1e6:.0f} MB\n")
        header("Step", "Seconds", "Processor seconds", "Peak, GB")
        for name, arguments in steps.items():
            seconds, (peak, processor) = timed(lambda: peak_of(arguments, folder))  # noqa: B023
            row(name, f"{seconds:.0f}", f"{processor:.0f}", f"{peak:.2f}")


if __name__ == "__main__":
    main()
