"""A small corpus in the working folder, and two ways to run a command on it."""

import csv
import signal
import subprocess
import sys

import numpy as np
from click.testing import CliRunner

from topicframe.cli import main

THEMES = [["kitten", "puppy", "rabbit", "κόσμος"], ["bond", "stock", "profit", "dividend"]]
FIT = ["fit", "notes.csv", "--topics", "2", "--iterations", "20"]


def write_notes(folder):
    rng = np.random.default_rng(0)
    with (folder / "notes.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [["text"], *([" ".join(rng.choice(THEMES[n % 2], 12))] for n in range(40))]
        )


def call(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def spawn(*arguments, prelude="", **options):
    """In a process of its own, after the Python in `prelude`."""
    script = f"import os, signal\n{prelude}\nfrom topicframe.__main__ import start; start()"
    return subprocess.run(
        [sys.executable, "-c", script, *arguments],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 300} | options,
    )


def before_call(module, name, action, number=1):
    """A prelude that does `action` just before that call of a function."""
    return (
        f"import {module} as m; real, calls = m.{name}, []\n"
        "def patched(*a, **k):\n"
        "    calls.append(1)\n"
        f"    if len(calls) == {number}: {action}\n"
        "    return real(*a, **k)\n"
        f"m.{name} = patched"
    )
