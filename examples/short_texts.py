"""Clusters the Google News sets of Yin and Wang (2014), with their settings and with the defaults.

The folder holds T.jsonl (titles), S.jsonl (snippets) and TS.jsonl (both), with the fields `text`,
already tokenised, and `cluster`, the story. Needs scikit-learn, for the score.
"""

import argparse
import json
from functools import partial
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import normalized_mutual_info_score

import topicframe
from topicframe_models import DMM

# Mean and standard deviation of the normalised mutual information, from their Table 2.
PUBLISHED = {"T": (0.874, 0.007), "S": (0.896, 0.006), "TS": (0.928, 0.004)}
# One draw and no warm-up: the last of 30 plain sweeps.
SETTINGS = {
    "Their settings": {"alpha": 0.1, "beta": 0.1, "iterations": 30, "warmup": 0, "draws": 1},
    "Defaults": {},
}
FLOORS = (0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.2)
agreement = partial(normalized_mutual_info_score, average_method="geometric")


def read(path: Path) -> tuple[topicframe.Corpus, list]:
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    corpus = topicframe.Corpus.from_tokens(record["text"].split() for record in records)
    return corpus, [record["cluster"] for record in records]


def groups(corpus: topicframe.Corpus, seeds: int, **settings: object) -> list[np.ndarray]:
    fits = (topicframe.fit(corpus, "dmm", topics=500, seed=seed, **settings) for seed in range(seeds))
    return [fit.doc_topic.argmax(axis=1) for fit in fits]


def scores(path: Path, settings: dict, seeds: int) -> tuple[float, float]:
    corpus, stories = read(path)
    found = [agreement(stories, own) for own in groups(corpus, seeds, **settings)]
    return np.mean(found), np.std(found, ddof=seeds > 1)


def compare_floors(folder: Path, seeds: int) -> None:
    """How well the seeds agree with each other under each least β of the search. No label is used."""
    corpora = [read(folder / f"{name}.jsonl")[0] for name in ("T", "S", "Tweet")]
    for floor in FLOORS:
        with patch.object(DMM, "starts", return_value=(0.1, floor)):
            runs = [groups(corpus, seeds, iterations=80, warmup=70, draws=2) for corpus in corpora]
        print(floor, f"{np.mean([agreement(*pair) for own in runs for pair in combinations(own, 2)]):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", default="short-texts.png")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--floors", action="store_true", help="repeat the choice of the search's least β")
    options = parser.parse_args()
    if options.floors:
        return compare_floors(options.folder, options.seeds)

    results = {"Published": list(PUBLISHED.values())}
    for label, settings in SETTINGS.items():
        results[label] = [
            scores(options.folder / f"{name}.jsonl", settings, options.seeds) for name in PUBLISHED
        ]

    figure = Figure(figsize=(5.5, 3.2), layout="constrained")
    axes = figure.subplots()
    print("| | " + " | ".join(PUBLISHED) + " |\n|---|---|---|---|")
    for shift, (label, cells) in zip((-0.15, 0, 0.15), results.items(), strict=True):
        print(f"| {label} | " + " | ".join(f"{mean:.3f} ± {spread:.3f}" for mean, spread in cells) + " |")
        axes.errorbar(np.arange(3) + shift, *zip(*cells, strict=True), fmt="o", label=label)
    axes.set_xticks(range(3), ["Titles", "Snippets", "Both"])
    axes.set(ylabel="NMI with the true stories")
    axes.legend(frameon=False)
    figure.savefig(options.out, dpi=80)


if __name__ == "__main__":
    main()
