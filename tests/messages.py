"""Invented messages with known subjects, and a stand-in for a sentence model."""

import zlib

import numpy as np

# A phrase that most of a subject's messages have, and its other words. Subjects 2k and 2k + 1 are a family.
SUBJECTS = [
    ("top up limit", "maximum deposit ceiling raise allowance balance cap quota"),
    ("lost my card", "stolen wallet freeze replacement missing thief purse block"),
    ("late delivery", "parcel courier tracking waiting delayed driver depot van"),
    ("broken in the box", "damaged cracked dented smashed packaging glass torn leak"),
    ("forgot my password", "reset login locked code email link username prompt"),
    ("app keeps crashing", "android screen frozen version install bug tablet restart"),
    ("football match", "goal referee striker penalty stadium league keeper fans"),
]
FAMILIES = ["bank money account", "order shipping warehouse", "software phone device", "sport evening crowd"]


def messages(count, subjects=range(6), seed=0):
    rng, texts = np.random.default_rng(seed), []
    truth = rng.choice(list(subjects), count)
    for subject in truth:
        phrase, words = SUBJECTS[subject]
        parts = [*rng.choice(words.split(), 3, replace=False), rng.choice(FAMILIES[subject // 2].split())]
        parts += [phrase] * (rng.random() < 0.7) + [rng.choice(["thanks", "urgent", "hello", "regards"])]
        texts.append(", ".join(rng.permutation(parts)))
    return texts, truth


def vectors_of(texts):
    """Each word points to its subject and its family, each text adds noise, and the sum has length 1."""

    def drawn(text):
        return np.random.default_rng(zlib.crc32(text.encode())).normal(size=32)

    meanings = {
        word: drawn(f"subject {k}") + 0.7 * drawn(f"family {k // 2}")
        for k, parts in enumerate(SUBJECTS)
        for word in " ".join(parts).split()
        if word != "my"
    }
    words = (text.replace(",", "").replace(".", "").split() for text in texts)
    rows = np.array([sum(meanings.get(word, 0) for word in row) + 2 * drawn(" ".join(row)) for row in words])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def majority(found, truth):
    """For each group that was found, the true class that most of its members have."""
    return {group: np.bincount(truth[found == group]).argmax() for group in np.unique(found)}


def purity(found, truth):
    classes = majority(found, truth)
    return np.mean([classes[group] for group in found] == truth)
