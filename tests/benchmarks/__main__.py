"""Run the timings of docs/speed.md, or those named, each in a process of its own.

The other modules here are long studies. The pages that quote them say how to run them.
"""

import subprocess
import sys
import time

TIMINGS = {
    "default": "",
    "startup": "",
    "lda": "",
    "calls": "",
    "storage": "",
    "memory": "",
    "cluster": "",
    "covariates": "sweeps fit",
    "keywords": "sweeps",
    "parts": "",
    "dmm": "",
    "author_topic": "",
    "transform": "",
    "variational": "--corpora nips-bow --topics 20 --threads 1 --methods cavi",
    "reading": "--corpora un-debates 20newsgroups --sources list",
    "scores": "--only coherence perplexity",
    "report": "",
}

failed, start = [], time.monotonic()
for name in sys.argv[1:] or TIMINGS:
    print(f"\n## {name}\n", flush=True)
    command = [sys.executable, "-m", f"tests.benchmarks.{name}", *TIMINGS.get(name, "").split()]
    if subprocess.run(command, check=False).returncode:
        failed.append(name)
    print(f"\n{(time.monotonic() - start) / 60:.1f} minutes so far", flush=True)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
