"""How long the command line takes to start, to compile its kernels, and to fit a small file."""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.common import header, row, texts, timed


def main():
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "posts.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["text"], *([text] for text in texts("20newsgroups")[::100])])
        environment = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"}

        def seconds(arguments):
            command = [sys.executable, "-m", "topicframe", *arguments.split()]
            options = {"cwd": folder, "env": environment, "capture_output": True, "check": True}
            return timed(lambda: subprocess.run(command, **options))[0]

        fit = "fit posts.csv --topics 10 --out run.nc"
        header("Command", "First run, s", "Later runs, s")
        later = ["topics run.nc", "transform run.nc posts.csv", "diagnose run.nc", "report run.nc"]
        for arguments in ["--help", "plugins", fit, *later]:
            first = seconds(arguments)
            row(f"`{arguments}`", f"{first:.2f}", f"{median(seconds(arguments) for _ in range(3)):.2f}")


if __name__ == "__main__":
    main()
