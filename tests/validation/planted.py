"""Answers to a survey, made of four themes that each have two branches, with a treatment that moves two."""

from functools import cache

import numpy as np
import pandas as pd

import topicframe

QUIET = {"threads": 1, "progress": False}
THEMES = ["farm", "bank", "ship", "poem"]
LETTERS = "bdfgklmp"
EFFECTS = {"farm": 0.15, "bank": -0.15, "ship": 0.0, "poem": 0.0}


@cache
def answers(documents=400, seed=0):
    """A theme has words for all its documents, and each branch some more. A word may end in s or ing."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(documents):
        mean = 0.25 + (number % 2 - 0.5) * np.array(list(EFFECTS.values()))
        shares, branches = rng.dirichlet(0.8 * mean), rng.choice(["a", "o"], 4)
        words = [
            f"{THEMES[k]}{branches[k] if rng.random() < 0.6 else 'u'}{rng.choice(list(LETTERS))}t"
            + rng.choice(["", "s", "ing"], p=[0.6, 0.3, 0.1])
            for k in rng.choice(4, 30, p=shares)
        ]
        row = {"id": f"r{number}", "text": " ".join(words), "code": THEMES[shares.argmax()]}
        rows.append(row | {"treatment": ["no", "yes"][number % 2], "party": "LLRR"[number % 4]})
    return pd.DataFrame(rows)


def read(frame=None, **options):
    return topicframe.read(
        answers() if frame is None else frame, text="text", id="id", language="en", **options
    )


@cache
def fitted(model="lda", topics=4, **options):
    return topicframe.fit(read(), model, topics=topics, iterations=60, **QUIET, **options)


def theme_of(words):
    """The planted theme of some words, which must all have the same one."""
    (theme,) = {word[:4] for word in words.split(", ")}
    return theme
