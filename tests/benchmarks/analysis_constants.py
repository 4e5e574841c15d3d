"""What each tuned constant of the analysis is worth: its rule's score with other values in its place.

python -m tests.benchmarks.analysis_constants [words | vectors | names | documents | topics | novelty ...]
"""

import argparse
import tempfile
import warnings
from copy import copy
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.metrics import roc_auc_score

import topicframe
from tests.benchmarks.common import header, row
from tests.benchmarks.themes import PLANTED, calibration_error, labelled, planted, vectors_of
from topicframe import Corpus
from topicframe.analysis import document_map, phrases, topic_map
from topicframe.results import familiarity
from topicframe.results.topic_count import by_vectors, by_words, supported_count

SETS = "intents-30", "banking-30", "intents-75"  # of CLINC150, whose labels are phrases such as card_declined


@cache
def fits(folder, step=1):
    """For each set, its labels with LDA, and with the mixture of its vectors, on every `step`th text."""
    made, training = [], slice(None, None, step)
    for name in SETS:
        (texts, labels), vectors = labelled(name), vectors_of(name, folder)
        corpus = Corpus.from_texts(texts[training])
        for options in ({}, {"embeddings": vectors[training]}):
            fit = topicframe.fit(corpus, topics=len(set(labels)), threads=1, progress=False, **options)
            made.append((fit, np.array(labels)[training]))
    return made


def majority_labels(fit, labels):
    return pd.Series(labels).groupby(fit.doc_topic.argmax(axis=1)).agg(lambda found: found.mode()[0])


def words(_):
    """Mean error in the logarithm of the number of planted topics"""
    made = [(planted(*sizes, 200, **more), "mixture" in more, sizes[0]) for *sizes, more in PLANTED]
    return lambda: np.mean([abs(np.log(supported_count(*case, 0)[0] / true)) for *case, true in made])


def vectors(folder):
    """Mean error in the logarithm of the number of labels"""
    made = [(fit.corpus, len(set(labels))) for fit, labels in fits(folder)[1::2]]
    return lambda: np.mean([abs(np.log(supported_count(one, True, 0)[0] / true)) for one, true in made])


def names(folder):
    """Share of the words of a topic's commonest label that its name has, which favours long names"""

    def recalls(fit, labels):
        named = copy(fit).auto_named().names
        for topic, label in majority_labels(fit, labels).items():
            yield np.mean([word in (named[topic] or "").lower() for word in label.split("_")])

    return lambda: np.mean([recall for case in fits(folder) for recall in recalls(*case)])


def documents(folder):
    """Share of a document's ten nearest on the map that have its label"""

    def purity(fit, labels):
        rows, points = document_map.document_map(fit)
        return np.mean(labels[rows][KDTree(points).query(points, 11)[1][:, 1:]] == labels[rows, None])

    return lambda: np.mean([purity(*case) for case in fits(folder)[2:]])


def topics(folder):
    """Share of topics whose likest is among their three nearest on the map"""

    def kept(fit):
        shown = topic_map.mapped_topics(fit)
        overlap = topic_map.overlaps_without_prior(fit, shown)
        centres, _ = topic_map.topic_map(overlap, fit.topic_shares[shown])
        likest = (overlap - 2 * np.eye(len(shown))).argmax(axis=1)
        return np.mean((KDTree(centres).query(centres, 4)[1] == likest[:, None]).any(axis=1))

    return lambda: np.mean([kept(fit) for fit, _ in fits(folder)])


def novelty(folder):
    """AUC of novelty for out-of-scope requests, less the calibration error of the probabilities"""
    strange = labelled("out-of-scope")[0], vectors_of("out-of-scope", folder)

    def merit(name, fit, labels):
        (texts, truth), given = labelled(name), slice(None if fit.model.reads_vectors() else 1)
        fit, new = copy(fit), (texts[1::2], vectors_of(name, folder)[1::2])
        rows, others = fit.assign(*new[given], threads=1), fit.assign(*strange[given], threads=1)
        right = rows["topic"].map(majority_labels(fit, labels)).to_numpy(object, na_value="") == truth[1::2]
        area = roc_auc_score([0] * len(rows) + [1] * len(others), [*rows["novelty"], *others["novelty"]])
        return area - calibration_error(rows["probability"].to_numpy(), right)

    cases = list(zip(np.repeat(SETS, 2), fits(folder, 2), strict=True))
    return lambda: np.mean([merit(name, *case) for name, case in cases])


# The values to try. Where one turns the constant's step off, it comes first.
RULES = {
    words: (by_words, {
        "RARE_WORD_DAMPING": (0, 1), "STEP": (1.1, 1.5), "CLEAR": (1.25, 2), "FAINT": (1, 1.3),
        "ROUNDS": (4, 16),
    }),
    vectors: (by_vectors, {
        "SHARPNESS": (0, 8), "NEIGHBOURS": (15, 60), "AS_GOOD": (1, 0.97), "ROUNDS": (1, 6),
        "TEXTS_PER_CLUSTER": (5, 20),
    }),
    names: (phrases, {
        "ROOT": (2, 6), "SPECIFICITY": (0, 1), "DISCOUNT": (1, 0.4), "NARROW": (0, 0.4),
        "CUT_SHORT": (0, 0.9), "ENOUGH_ALONE": (0, 1),
    }),
    documents: (document_map, {
        "NEIGHBOURS": (6, 24), "STRANGERS": (12,), "ROUNDS": (125, 500), "ROOM": (0.25, 1), "PUSH": (1, 8),
        "GRAVITY": (0,), "SHARES_WEIGHT": (0, 1), "RATE": (0.5,),
    }),
    topics: (topic_map, {
        "RANK_POWER": (1, 0.5), "FARTHEST": (1, 3), "DAMPING": (1, 0.4), "ROUNDS": (20, 180),
    }),
    novelty: (familiarity, {"ROUNDS": (1, 10), "WITNESSES": (1, 15)}),
}  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()), help="keeps the vectors")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for rule, (module, constants) in RULES.items():
        if options.rules and rule.__name__ not in options.rules:
            continue
        score = rule(options.cache)
        print(f"\n{rule.__doc__}: {score():.3f}\n")
        header(f"Constant of `{module.__name__}`", "Value", "Other values, with their scores")
        for name, values in constants.items():
            scores = []
            for value in values:
                with patch.object(module, name, value):
                    scores.append(f"{value}: {score():.3f}")
            row(name, getattr(module, name), "; ".join(scores))


if __name__ == "__main__":
    main()
