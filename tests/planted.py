"""Documents on known themes, for tests of steering."""

import numpy as np

from topicframe import Corpus

LETTERS = "abcdefghijklmnopqrstuvwxyz"


def words_of(theme, count=24):
    return [f"{theme}{letter}" for letter in LETTERS[:count]]


def tokens_on(themes, length=25, seed=0):
    """A document for each entry. A fifth of the tokens are words that all themes use."""
    rng = np.random.default_rng(seed)
    return [
        [f"{theme if rng.random() < 0.8 else 'any'}{LETTERS[rng.integers(24)]}" for _ in range(length)]
        for theme in themes
    ]


def planted(sizes, length=25, seed=0):
    """The column "theme" has each document's, and an author writes up to three documents on one."""
    themes = [theme for theme, size in sizes.items() for _ in range(size)]
    authors = [[f"{theme}{number // 3}"] for number, theme in enumerate(themes)]
    metadata = {
        "theme": themes,
        "side": ["left", "right"] * (len(themes) // 2) + ["left"] * (len(themes) % 2),
    }
    return Corpus.from_tokens(tokens_on(themes, length, seed), authors, metadata=metadata)
