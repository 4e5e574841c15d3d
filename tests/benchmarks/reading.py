"""Raw text to a Corpus, beside scikit-learn's CountVectorizer. Each tool runs in a process of its own.

Both drop stop words and words in fewer than five documents. CountVectorizer gets a file through pandas.
"Import" is the tool's import statement, "First" its first call, with all that it then imports and loads,
and "Again" its second. scikit-learn loads everything on import, and topicframe most of it in the first call,
so the speed-ups are for import and first call together, for the first call, and for the second. "Added" is
the rise in memory during the first call. Each figure is the least of the runs.

"posts" is simulated: 63,000 snippets of 20 Newsgroups, with handles, links, entities and emoji.
"debates" and "german" are 60,000 sentences of the UN debates, and those of 10kGNAD.
With --rows, the posts are instead repeated in a Parquet file that also has an id, a time and a label.
"""

import argparse
import itertools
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

TOOLS = ["CountVectorizer", "topicframe", "topicframe, lemmas"]
SOURCES = ["list", "frame", "csv", "jsonl", "parquet"]


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def posts(count=63_000):
    from tests.benchmarks.common import texts

    rng = random.Random(0)
    words = [word for text in texts("20newsgroups")[:9000] for word in text.split()]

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


def texts_of(name):
    from tests.benchmarks import common, languages

    if name == "debates":
        sentences = (one for text in common.texts("un-debates")[::8] for one in re.split(r"(?<=\.)\s", text))
        return list(itertools.islice(sentences, 60_000))
    made = {"posts": posts, "german": languages.german_sentences}
    return list(made[name]()) if name in made else common.texts(name)


def write(folder, texts, **columns):
    import pandas as pd

    frame = pd.DataFrame({"text": texts, **columns})
    frame.to_parquet(folder / "texts.parquet")
    if not columns:
        frame.to_csv(folder / "texts.csv", index=False)
        frame.to_json(folder / "texts.jsonl", orient="records", lines=True)
        (folder / "texts.list").write_text(json.dumps(texts))


def measure(tool, folder, source, calls=2):
    """This module imports neither tool, nor NumPy, so a new process starts with none of them."""
    warnings.simplefilter("ignore")
    given = folder / f"texts.{source}"
    if source == "list":
        given = json.loads(given.read_text())
    elif source == "frame":
        import pandas as pd

        given = pd.read_parquet(folder / "texts.parquet")
    start = time.process_time()
    if tool.startswith("topicframe"):
        from topicframe import Corpus, read  # noqa: F401 - it brings NumPy, as the peer's import does

        def work():
            return len(read(given, forms="lemma" if "lemmas" in tool else None).words)
    else:
        from sklearn.feature_extraction.text import CountVectorizer

        if source != "list":
            import pandas as pd

        def work():
            texts = given
            if source != "list":
                loaders = {"csv": pd.read_csv, "parquet": pd.read_parquet, "frame": lambda frame: frame}
                frame = pd.read_json(given, lines=True) if source == "jsonl" else loaders[source](given)
                texts = frame["text"].fillna("")
            return int(CountVectorizer(stop_words="english", min_df=5).fit_transform(texts).sum())

    seconds = [time.process_time() - start]
    Path("/proc/self/clear_refs").write_text("5")  # Linux starts the peak afresh
    before, added = megabytes("VmRSS"), None
    for _ in range(calls):
        start = time.process_time()
        tokens = work()
        seconds.append(time.process_time() - start)
        added = added or megabytes("VmHWM") - before
    return *seconds, added, tokens


def afresh(*arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def compare(folder, arguments):
    from tests.benchmarks.common import header, row

    header("Corpus", "From", "Tool", "Tokens", "Import, CPU s", "First", "Again", "Added, MB", "Speed-ups")
    for name in arguments.corpora:
        write(folder, texts_of(name))
        for source in arguments.sources:
            runs = [[afresh(tool, folder, source) for tool in arguments.tools] for _ in range(arguments.runs)]
            peer = None
            for tool, results in zip(arguments.tools, zip(*runs, strict=True), strict=True):
                loading, first, again, added, tokens = map(min, zip(*results, strict=True))
                spans = (loading + first, first, again)
                peer = peer or spans
                ratios = ", ".join(f"{theirs / ours:.1f}x" for theirs, ours in zip(peer, spans, strict=True))
                seconds = (f"{span:.3f}" for span in (loading, first, again))
                row(name, source, tool, f"{tokens:,}", *seconds, f"{added:.0f}", ratios)


def scale(folder, sizes):
    import numpy as np

    from tests.benchmarks.common import header, row

    header("Rows", "Tokens", "CPU s", "Microseconds a row", "Added, MB")
    rng, some = np.random.default_rng(0), list(posts())
    for size in sizes:
        moments = np.datetime64("2020-01-01T00:00:00") + np.sort(rng.integers(0, 10**8, size))
        texts = list(itertools.islice(itertools.cycle(some), size))
        write(folder, texts, id=range(size), date=moments, source=rng.choice(["web", "phone", "app"], size))
        _, seconds, added, tokens = afresh("topicframe", folder, "parquet", 1)
        row(f"{size:,}", f"{tokens:,}", f"{seconds:.1f}", f"{1e6 * seconds / size:.1f}", f"{added:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--corpora", nargs="+", default=["posts", "clinc150", "debates", "german", "20newsgroups"]
    )
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=SOURCES)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS[:2])
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--rows", nargs="+", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.rows:
            scale(Path(folder), arguments.rows)
        else:
            compare(Path(folder), arguments)


if __name__ == "__main__":
    main()
