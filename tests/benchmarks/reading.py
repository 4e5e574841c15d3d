"""Raw text to a Corpus, beside scikit-learn's CountVectorizer. Each tool runs in a process of its own.

Both drop English stop words and words in fewer than five documents. Imports and loading compiled code are not
timed. "Added" is the rise in memory during the work; "peak" is the whole process, imports and texts included.
The aim is three times CountVectorizer's speed, and with lemmas at most 1.5 times the plain time.
"""

import argparse
import gzip
import json
import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import topicframe
from tests.benchmarks.common import corpora, header, row, timed

TOOLS = ["CountVectorizer", "topicframe", "topicframe, lemmas"]


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(tool, name, source):
    path = corpora() / name / f"{name}.jsonl.gz"

    def stream():
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield from (json.loads(line)["text"] for line in lines)

    if tool.startswith("topicframe"):
        forms = "lemma" if "lemmas" in tool else None
        topicframe.read(["long enough to load the compiled code " * 1000] * 200)
        given = path if source == "file" else list(stream())

        def work():
            return len(topicframe.read(given, min_documents=5, forms=forms).words)
    else:
        from sklearn.feature_extraction.text import CountVectorizer

        given = stream() if source == "file" else list(stream())

        def work():
            return int(CountVectorizer(stop_words="english", min_df=5).fit_transform(given).data.sum())

    Path("/proc/self/clear_refs").write_text("5")  # Linux starts the peak afresh
    before = megabytes("VmRSS")
    start = time.process_time()
    seconds, tokens = timed(work)
    return seconds, time.process_time() - start, megabytes("VmHWM") - before, megabytes("VmHWM"), tokens


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["un-debates"])
    parser.add_argument("--sources", nargs="+", choices=["list", "file"], default=["list", "file"])
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    arguments = parser.parse_args()
    header(
        "Corpus",
        "From",
        "Tool",
        "Tokens kept",
        "Seconds",
        "Processor seconds",
        "Added, MB",
        "Peak, MB",
        "Speed-up",
    )
    for name in arguments.corpora:
        for source in arguments.sources:
            peer = None
            for tool in arguments.tools:
                with ProcessPoolExecutor(1, get_context("spawn")) as process:
                    seconds, busy, added, peak, tokens = process.submit(measure, tool, name, source).result()
                peer = peer or seconds
                row(
                    name,
                    source,
                    tool,
                    f"{tokens:,}",
                    f"{seconds:.2f}",
                    f"{busy:.2f}",
                    f"{added:.0f}",
                    f"{peak:.0f}",
                    f"{peer / seconds:.1f}x",
                )


if __name__ == "__main__":
    main()
