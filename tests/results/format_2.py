"""The fits in format-2/, and the script that made them. Run it under the release that wrote format 2."""

import json
import warnings
from pathlib import Path

import numpy as np

import topicframe

FOLDER = Path(__file__).parent / "format-2"
SUBJECTS = [
    "boats sailed harbour fishing nets tide anchors ferry",
    "banks lending interest savings bonds credit loans mortgage",
    "teachers schools pupils lessons exams classes reading homework",
]
NEW_TEXTS = ["Boats sailed past the harbour ferry", "Teachers set exams on interest and bonds"]
NEW_METADATA = {"party": ["left", "right"], "year": [1995, 2000]}
NEW_AUTHORS = [["Ann"], ["Bo", "Cy"]]
NEW_VECTORS = 6 * np.eye(3, 4)[[0, 2]]
SUBJECT = np.arange(36) % 3


def corpus(**rules):
    rng = np.random.default_rng(0)
    words = [subject.split() for subject in SUBJECTS]
    texts = [" ".join([*rng.choice(words[k], 10), *rng.choice(words[k - 1], 2)]) for k in SUBJECT]
    metadata = {
        "party": ["left", "right"] * 18,
        "year": np.repeat([1990, 1995, 2000, 2005], 9).tolist(),
        "tags": ["sea", "money", None] * 12,
    }
    authors = [["Ann"], ["Bo"], ["Cy"], ["Ann", "Cy"], ["Bo"], ["Cy"]] * 6
    ids = [f"doc {n}" for n in range(36)]
    return topicframe.Corpus.from_texts(texts, authors, ids=ids, metadata=metadata, **rules)


def transformed(fit):
    vectors = {"embeddings": NEW_VECTORS} if fit.corpus.vectors is not None else {}
    authors = NEW_AUTHORS if fit.author_topic is not None else None
    return fit.transform(NEW_TEXTS, authors, NEW_METADATA, **vectors)


def fits():
    def fit(model="lda", rules=None, **options):
        short = {"topics": 3, "iterations": 40, "draws": 4, "threads": 1, "progress": False}
        return topicframe.fit(corpus(**rules or {}), model, **short | options)

    vectors = 6 * np.eye(3, 4)[SUBJECT] + np.random.default_rng(1).normal(size=(36, 4))
    later = ["Glaciers melting ice boats harbour glaciers ice melting"] * 6
    lemmas = {"forms": "lemma", "replacements": {"ferry": "ship"}, "own_phrases": ["fishing nets"]}
    return {
        "lda": fit(chains=2).named({"First": 0, "Others": [1, 2]}),
        "open-ended": fit(iterations=None),
        "dmm": fit("dmm"),
        "at": fit("at"),
        "prevalence": fit(prevalence="party + bs(year, df=3)"),
        "at-keywords": fit("at", keywords={"Sea": ["boats", "harbour"]}),
        "keywords": fit(keywords={"Sea": ["boats", "harbour"], "Money": ["bank*"]}),
        "labels": fit(labels="tags"),
        "groups": fit("dmm", groups="tags"),
        "content": fit(content="party"),
        "embeddings": fit("dmm", embeddings=vectors),
        "dmm-prevalence": fit("dmm", prevalence="party"),
        "cavi": fit(method="cavi", iterations=5, tolerance=0),
        "svi": fit(method="svi", iterations=5, tolerance=0),
        "cvb0": fit(method="cvb0", iterations=5, tolerance=0),
        "updated": fit().named({"First": 0}).update(later, topics=4, threads=1, progress=False),
        "lemmas": fit(rules=lemmas),
        "stems": fit(rules={"forms": "stem", "split_words": 6}),
        "shared": fit(prevalence="party", keywords={"Sea": ["boats", "harbour"]}),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    values = {}
    for name, made in fits().items():
        made.save(FOLDER / f"{name}.nc", documents=name != "shared")
        saved = topicframe.load(FOLDER / f"{name}.nc")
        values[name] = {
            "names": saved.names,
            "best_chain": saved.best_chain,
            "iterations": saved.iterations,
            "topic_shares": saved.topic_shares.round(9).tolist(),
            "top_words": saved.top_words(3),
            "transform": transformed(saved).round(4).tolist(),
            "tables": sorted(saved.model.tables),
        }
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(found)}" for name, found in values.items())
    (FOLDER / "values.json").write_text(f"{{\n{lines}\n}}\n")
