"""Every public call, table, plot and command, on a small corpus and on ten times that, with all cores.

The texts are sentences of the UN debates, with the country as author. Each call gets a Fit that has worked
out nothing yet, so none gains by an earlier one. Kernels are compiled beforehand. A command's time includes
starting Python.
"""

import argparse
import gzip
import io
import json
import re
import subprocess
import sys
import tempfile
import warnings
from copy import copy
from functools import cache, partial
from pathlib import Path

import numpy as np

import topicframe
from tests.benchmarks.common import corpora, header, row, timed
from topicframe.cli import COMMANDS
from topicframe.tables import every_table
from topicframe.views.plots import every_plot

GROWTH, TOPICS, SWEEPS = 10, 20, 40
KEYWORDS = {"arms": ["nuclear", "weapons"], "growth": ["economic", "development"]}
# The fits that the later calls read. All but the first are short, since only their tables matter here.
FITS = {
    "lda": {},
    "dmm": {"model": "dmm"},
    "at": {"model": "at"},
    "keywords=": {"keywords": KEYWORDS},
    "prevalence=": {"prevalence": "era"},
    "content=": {"content": "era"},
    "outcome=": {"correlated": True, "outcome": "year"},
    "groups=": {"model": "dmm", "groups": "era", "topics": 2},
    "chains=": {"chains": 2},
}
OTHER_METHODS = [("lda", "cvb0"), ("lda", "cavi"), ("lda", "svi"), ("dmm", "cavi"), ("at", "cavi")]
# For the tables and plots that need them: the fit, and the options.
VIEWS = {
    "prevalence": ("lda", {"by": "year"}),
    "trend": ("lda", {"by": "year"}),
    "effects": ("lda", {"of": "era"}),
    "agreement": ("lda", {"labels": "era"}),
    "drift": ("updated", {}),
    "parameters": ("prevalence=", {}),
    "word_path": ("content=", {"words": "peace"}),
    **dict.fromkeys(["distinctive", "wording"], ("content=", {})),
    **dict.fromkeys(["keywords", "keyword_topics", "suggestions"], ("keywords=", {})),
    **dict.fromkeys(["correlations", "outcome"], ("outcome=", {})),
    "groups": ("dmm", {}),
    "evidence": ("groups=", {}),
    **dict.fromkeys(["author_shares", "similar_authors", "attribution"], ("at", {})),
}
# They take as long whatever the user's corpus, or need a sentence model. Each has its own benchmark or test.
UNTIMED = {"demo", "embed", "crosscheck", "check", "new-plugin"}


def sentences(count):
    """Each with its speech's country and year, in a random order."""
    with gzip.open(corpora() / "un-debates/un-debates.jsonl.gz", "rt", encoding="utf-8") as lines:
        speeches = [json.loads(line) for number, line in enumerate(lines) if number % 10 == 0]
    found = [(speech, text) for speech in speeches for text in re.split(r"(?<=\.)\s", speech["text"])]
    for number in np.random.default_rng(0).permutation(len(found))[:count].tolist():
        speech, text = found[number]
        about = {"year": speech["year"], "era": "cold war" if speech["year"] < 1990 else "later"}
        yield {
            "id": f"s{number}",
            "text": text,
            "authors": speech["authors"],
            "country": speech["id"][:3],
        } | about


class Job:
    """The files and fits of one size. Each fit is made when it is first needed."""

    def __init__(self, folder, rows):
        self.folder, new = folder, len(rows) // 10
        for name, part in (("old", rows[new:]), ("new", rows[:new])):
            (folder / f"{name}.jsonl").write_text("".join(json.dumps(one) + "\n" for one in part))
        ids = [one["id"] for one in rows[new:]]
        (folder / "more.csv").write_text("id,code\n" + "".join(f"{id_},{id_[-1]}\n" for id_ in ids))
        self.texts = [one["text"] for one in rows[:new]]
        self.corpus, self.new = self.read("old.jsonl"), self.read("new.jsonl")
        self.made = cache(self.make)

    def read(self, name):
        return topicframe.read(self.folder / name, text="text", authors="authors")

    def make(self, name):
        if name == "updated":
            return self.fit().update(self.new, iterations=SWEEPS, progress=False)
        length = {} if name == "lda" else {"iterations": SWEEPS}
        return topicframe.fit(self.corpus, progress=False, **{"topics": TOPICS} | length | FITS[name])

    def fit(self, name="lda"):
        return copy(self.made(name))  # a copy keeps only the states


def making_calls(job):
    corpus, quiet = job.corpus, {"progress": False}
    short = {"iterations": SWEEPS, **quiet}
    yield "`read`", partial(job.read, "old.jsonl")
    yield "`split`", partial(corpus.split, 0.1)
    for name in FITS:
        yield f"`fit`: {name}", partial(job.made, name)
    for model, method in OTHER_METHODS:
        options = {"topics": TOPICS, "method": method, "iterations": 10, **quiet}
        yield f"`fit`: {model}, {method}", partial(topicframe.fit, corpus, model, **options)
    vectors = np.random.default_rng(0).normal(job.fit().doc_topic, 0.02)
    yield "`fit`: embeddings=", partial(topicframe.fit, corpus, embeddings=vectors, **short)
    yield '`fit`: topics="auto"', partial(topicframe.fit, corpus, **short)
    yield "`update`", partial(job.made, "updated")
    yield '`update`: topics="auto"', partial(job.fit().update, job.new, topics="auto", **short)
    yield "`resume`", partial(job.fit().resume, SWEEPS, **quiet)
    yield "`select`", partial(topicframe.select, corpus, topics=[5, 10], **short)
    yield "`robustness`", partial(topicframe.robustness, job.fit(), "era", topics=10, seeds=1, **quiet)


def reading_calls(job):
    fit, saved = job.fit, job.folder / "lda.nc"
    yield "`transform`", partial(fit().transform, job.texts)
    yield "`assign`", partial(fit().assign, job.texts)
    yield "`assign`: dmm", partial(fit("dmm").assign, job.texts)
    yield "`predict`", partial(fit("outcome=").predict, job.texts)
    yield "`search`", partial(fit().search, "nuclear weapons")
    yield "`evaluate`: perplexity", partial(fit().evaluate, "perplexity", job.new)
    for score in ("coherence", "diversity", "exclusivity"):
        yield f"`evaluate`: {score}", partial(fit().evaluate, score)
    yield "`named`", partial(fit().named, {"First": [0, 1]})
    yield "`auto_named`", fit().auto_named
    yield "`merged`", partial(fit().merged, 5)
    yield "`with_metadata`", partial(fit().with_metadata, job.folder / "more.csv")
    yield "`diagnose`", fit().diagnose
    yield "`diagnose`: chains=", fit("chains=").diagnose
    yield "`methods`", fit().methods
    yield "`to_arviz`", fit().to_arviz
    yield "`to_arviz`: log_likelihood=", partial(fit().to_arviz, words=5, documents=100, log_likelihood=True)
    yield "`save`", partial(fit().save, saved)
    yield "`save`: documents=False", partial(fit().save, job.folder / "shared.nc", documents=False)
    yield "`load`", partial(topicframe.load, saved)
    report = partial(topicframe.Fit.report, path=job.folder / "report.html")
    yield "`report`", partial(report, fit())
    yield "`report`: by=, effects=", partial(report, fit(), by="year", effects="era")
    yield (
        "`report`: anonymous",
        partial(report, fit(), excerpts=False, document_ids=False, author_names=False),
    )


def views(job):
    def drawn(fit, name, **options):
        fit.plot(name, **options).savefig(io.BytesIO())

    for name in every_table():
        fit, options = VIEWS.get(name, ("lda", {}))
        if name == "intruder_scores":
            options = {"answers": job.fit().table("intruders").assign(answer="1")}
        if name == "attribution":
            options = {"documents": job.texts}
        yield f"table `{name}`", partial(job.fit(fit).table, name, **options)
    yield "table `effects`: of= a country", partial(job.fit().table, "effects", of="country")
    yield (
        "table `effects`: by=, given=",
        partial(job.fit().table, "effects", of="year", by="era", given="country"),
    )
    yield "table `prevalence`: by= two", partial(job.fit().table, "prevalence", by="era,country", bins=10)
    for name in every_plot():
        fit, options = VIEWS.get(name, ("lda", {}))
        few = {"topics": [0, 1]} if name in ("words", "prevalence", "trend", "wording", "word_path") else {}
        yield f"plot `{name}`", partial(drawn, job.fit(fit), name, **options, **few)


def commands(job):
    job.fit().save(job.folder / "run.nc")
    job.fit("outcome=").save(job.folder / "outcome.nc")
    text, short = "old.jsonl --text text --authors authors", f"--iterations {SWEEPS}"
    lines = {
        "fit": f"{text} --topics {TOPICS} --out fit.nc",
        "prepare": f"{text} --out corpus",
        "select": f"corpus --topics 5,10 {short}",
        "resume": f"run.nc {short} --out longer.nc",
        "update": f"run.nc new.jsonl {short} --out updated.nc",
        "table": "run.nc documents --out documents.csv",
        "plot": "run.nc --out topics.png",
        "search": "run.nc weapons",
        "name": "run.nc --auto --out named.nc",
        "merge": "run.nc --topics 5 --out merged.nc",
        "add-metadata": "run.nc more.csv --out more.nc",
        "share": "run.nc --out topics.nc",
        "transform": "run.nc new.jsonl --out shares.csv",
        "assign": "run.nc new.jsonl --out assigned.csv",
        "predict": "outcome.nc new.jsonl --out predicted.csv",
        "evaluate": "run.nc new.jsonl",
        "robustness": "run.nc --of era --topics 10 --seeds 1",
        "intruders": "run.nc --out tasks.html --key-out key.csv",
        "plugins": "",
    }
    for name in (name for name in COMMANDS if name not in UNTIMED):
        line = [sys.executable, "-m", "topicframe", name, *lines.get(name, "run.nc").split()]
        yield (
            f"`topicframe {name}`",
            partial(subprocess.run, line, cwd=job.folder, check=True, capture_output=True),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=1500, help="in the small corpus")
    parser.add_argument("--only", default="", help="time the calls whose names match this pattern")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    small, large = options.sentences, GROWTH * options.sentences
    rows, in_python = list(sentences(large)), (making_calls, reading_calls, views)

    def seconds(size, kinds):
        with tempfile.TemporaryDirectory() as folder:
            job = Job(Path(folder), rows[:size])
            chosen = (call for kind in kinds for call in kind(job) if re.search(options.only, call[0]))
            return {name: timed(work)[0] for name, work in chosen}

    seconds(min(small, 1000), in_python)  # to compile and import
    first, second = (seconds(size, (*in_python, commands)) for size in (small, large))
    header("Call", f"{small:,} texts, s", f"{large:,} texts, s", "Growth")
    for name in first:
        row(name, f"{first[name]:.3f}", f"{second[name]:.3f}", f"{second[name] / first[name]:.1f}x")


if __name__ == "__main__":
    main()
