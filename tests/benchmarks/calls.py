"""Every public call and command on a tiny corpus, on a usual one, and on ten times that, with all cores.

The text is the UN debates, as whole speeches or cut into sentences. Kernels are compiled beforehand.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import topicframe
from tests.benchmarks.common import corpora, header, records, row, timed

TINY = 40  # documents
FITS = [("lda", "cvb0"), *product(("dmm", "at", "lda"), ("svi", "cavi", "gibbs"))]


def calls(source, topics, steps):
    """The name and work of each call. Later ones use the results of earlier ones."""
    made = {}
    saved, page = source.with_suffix(".nc"), source.with_suffix(".html")

    def keep(name, work):
        return lambda: made.update({name: work()})

    def fit(model, method):
        result = topicframe.fit(made["split"][0], model, method=method, **options)
        return result, result.topic_word, result.doc_topic

    options = {"topics": topics, "iterations": steps, "progress": False}
    yield "`read`", keep("corpus", lambda: topicframe.read(source, text="text", authors="authors"))
    yield "`split`", keep("split", lambda: made["corpus"].split(0.1))
    for model, method in FITS:
        yield f"`fit`: {model}, {method}", keep("fit", partial(fit, model, method))
        if (model, method) == ("at", "gibbs"):
            yield "`similar_authors`", partial(made["fit"][0].table, "similar_authors")
    fitted, test = made["fit"][0], made["split"][1]
    yield "`transform`", partial(fitted.transform, test)
    yield "`evaluate`: perplexity", partial(fitted.evaluate, "perplexity", test)
    yield "`evaluate`: coherence", partial(fitted.evaluate, "coherence")
    yield "`diagnose`", fitted.diagnose
    yield "`to_arviz`, 20 words and documents", partial(fitted.to_arviz, **first_twenty(fitted))
    yield "`save`", partial(fitted.save, saved)
    yield "`load`", partial(topicframe.load, saved)
    yield "`report`", partial(fitted.report, page)


def first_twenty(fit):
    return {"words": fit.vocabulary[:20], "documents": fit.corpus.ids[:20]}


def commands(source, topics, steps):
    text, saved = [source, "--text", "text"], source.with_suffix(".nc")
    new = source.with_suffix(".new.jsonl")
    new.write_text("".join(source.read_text().splitlines(keepends=True)[::10]))
    lines = {
        "prepare": [*text, "--out", tempfile.mkdtemp(dir=source.parent)],
        "fit": [*text, "--topics", topics, "--iterations", steps, "--out", saved],
        "topics": [saved],
        "table": [saved, "documents", "--out", source.with_suffix(".csv")],
        "transform": [saved, new, "--text", "text", "--out", source.with_suffix(".new.csv")],
        "evaluate": [saved, new, "--text", "text"],
        "diagnose": [saved],
        "report": [saved, "--out", source.with_suffix(".html")],
    }
    for name, rest in lines.items():
        line = [sys.executable, "-m", "topicframe", name, *map(str, rest)]
        yield f"`topicframe {name}`", partial(subprocess.run, line, check=True, capture_output=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, help="use this many sentences as the largest corpus")
    parser.add_argument("--topics", type=int, default=50)
    parser.add_argument("--steps", type=int, default=20, help="sweeps or passes of each fit, at most")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    documents = records(corpora() / "un-debates/un-debates.jsonl.gz")
    if options.sentences:
        parts = (
            {**speech, "text": part} for speech in documents for part in re.split(r"\.\s", speech["text"])
        )
        documents = list(parts)[: options.sentences]
    sizes = [documents[:TINY], documents[:TINY], documents[::20], documents[::2]]  # the first only compiles
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        for number, chosen in enumerate(sizes):
            source = Path(folder) / f"{number}.jsonl"
            source.write_text("".join(json.dumps(document) + "\n" for document in chosen))
            arguments = source, options.topics, options.steps
            kinds = (calls, commands) if number else (calls,)
            columns.append({name: timed(work)[0] for kind in kinds for name, work in kind(*arguments)})
    header("Seconds", *(f"{len(chosen):,} documents" for chosen in sizes[1:]), "Growth")
    for name in columns[-1]:
        tiny, usual, large = (column[name] for column in columns[1:])
        row(name, f"{tiny:.2f}", f"{usual:.2f}", f"{large:.1f}", f"{large / usual:.1f}x")


if __name__ == "__main__":
    main()
