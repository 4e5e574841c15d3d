"""Raw text to a Corpus, beside scikit-learn's CountVectorizer. Each tool runs in a process of its own.

Both drop English stop words and words in fewer than five documents. "First" is the first call in a process,
with all that it imports and loads, and "again" is the second. Importing the package itself is not timed.
"Added" is the rise in memory during the first call. The corpus "posts" is simulated: 63,000 snippets of
20 Newsgroups, with handles, links, entities and emoji.
"""

import argparse
import gzip
import json
import random
import re
import string
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from tests.benchmarks.common import corpora, header, records, row

TOOLS = ["CountVectorizer", "topicframe", "topicframe, lemmas"]


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def posts(count=63_000):
    rng = random.Random(0)
    news = records(corpora() / "20newsgroups/20newsgroups.jsonl.gz")[:9000]
    words = [word for record in news for word in record["text"].split()]

    def code(length):
        return "".join(rng.choices(string.ascii_letters + string.digits, k=length))

    def sometimes(chance, *more):
        return more if rng.random() < chance else ()

    users = [code(8) for _ in range(20_000)]
    for _ in range(count):
        start = rng.randrange(len(words) - 30)
        parts = [
            *sometimes(0.15, "RT", f"@{rng.choice(users)}:"),
            *sometimes(0.5, f"@{rng.choice(users)}"),
            *sometimes(0.15, rng.choice(["don’t", "it’s", "I’m"])),
            " ".join(words[start : start + rng.randint(5, 22)])
            + "".join(sometimes(0.2, rng.choice("😂🔥❤"))),
            *sometimes(0.08, "&amp;"),
            *sometimes(0.3, f"#{rng.choice(words)}"),
            *sometimes(0.4, f"https://t.co/{code(10)}"),
        ]
        yield " ".join(parts)


def measure(tool, path, source):
    def stream():
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            yield from (json.loads(line)["text"] for line in lines)

    texts = list(stream()) if source == "list" else None
    warnings.simplefilter("ignore")
    if tool.startswith("topicframe"):
        from topicframe import read

        def work():
            return len(read(texts or path, forms="lemma" if "lemmas" in tool else None).words)
    else:
        from sklearn.feature_extraction.text import CountVectorizer

        def work():
            return int(CountVectorizer(stop_words="english", min_df=5).fit_transform(texts or stream()).sum())

    Path("/proc/self/clear_refs").write_text("5")  # Linux starts the peak afresh
    before, start = megabytes("VmRSS"), time.process_time()
    tokens = work()
    first, added = time.process_time() - start, megabytes("VmHWM") - before
    start = time.process_time()
    work()
    return first, time.process_time() - start, added, tokens


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["posts", "clinc150", "20newsgroups"])
    parser.add_argument("--sources", nargs="+", choices=["list", "file"], default=["list", "file"])
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS[:2])
    arguments = parser.parse_args()
    header("Corpus", "From", "Tool", "Tokens", "First, CPU s", "Again, CPU s", "Added, MB", "Speed-ups")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.corpora:
            path = corpora() / name / f"{name}.jsonl.gz"
            if name == "posts":
                path = Path(folder, "posts.jsonl")
                path.write_text("".join(json.dumps({"text": text}) + "\n" for text in posts()))
            for source in arguments.sources:
                peer = None
                for tool in arguments.tools:
                    with ProcessPoolExecutor(1, get_context("spawn")) as process:
                        first, again, added, tokens = process.submit(measure, tool, path, source).result()
                    peer = peer or (first, again)
                    ratios = f"{peer[0] / first:.1f}x, {peer[1] / again:.1f}x"
                    row(
                        name,
                        source,
                        tool,
                        f"{tokens:,}",
                        f"{first:.3f}",
                        f"{again:.3f}",
                        f"{added:.0f}",
                        ratios,
                    )


if __name__ == "__main__":
    main()
