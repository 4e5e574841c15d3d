"""A small job in a new process, from text to a saved fit, beside tomotopy; and the commands after it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.common import header, load, row, timed

ARTICLES, TOPICS, REPEATS = 300, 12, 3
TOMOTOPY = f"""
import sys, tomotopy
model = tomotopy.LDAModel(k={TOPICS}, min_df=3, seed=1)
for line in open("news.txt", encoding="utf-8"):
    model.add_doc(line.split())
model.train(1000, workers=int(sys.argv[1]))
model.save("run.bin")
print([model.get_topic_words(topic) for topic in range(model.k)])
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        lines = (" ".join(tokens) + "\n" for tokens in load("ap").take(slice(ARTICLES)).tokens())
        Path(folder, "news.txt").write_text("".join(lines), encoding="utf-8")
        environment = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode

        def seconds(arguments):
            options = {"cwd": folder, "env": environment, "capture_output": True, "check": True}
            return timed(lambda: subprocess.run([sys.executable, *arguments], **options))[0]

        def turn(jobs):
            for made in Path(folder).glob("run*"):  # a command replaces no file unasked
                made.unlink()
            return [seconds(job) for job in jobs]

        later = [
            "topics run.nc",
            "transform run.nc news.txt",
            "diagnose run.nc",
            "report run.nc --out run.html",
        ]
        ours = ["--help", f"fit news.txt --topics {TOPICS} --out run.nc", *later]
        jobs = {f"`{line}`": ["-m", "topicframe", *line.split()] for line in ours}
        jobs |= {f"tomotopy, {threads} workers": ["-c", TOMOTOPY, threads] for threads in "12"}
        # In turns, so that a busy spell of the machine falls on all.
        first, *turns = (turn(jobs.values()) for _ in range(1 + REPEATS))
        header("Command", "First run, s", "Median of later runs, s", "Their range")
        for name, cold, times in zip(jobs, first, zip(*turns, strict=True), strict=True):
            row(name, f"{cold:.2f}", f"{median(times):.2f}", f"{min(times):.2f} to {max(times):.2f}")


if __name__ == "__main__":
    main()
