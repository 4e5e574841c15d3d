"""Clusters the Google News sets of Yin and Wang (2014), with their settings and with the defaults.

The folder holds T.jsonl (titles), S.jsonl (snippets) and TS.jsonl (both), with the fields `text`,
already tokenised, and `cluster`, the story. Needs scikit-learn, for the score.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import normalized_mutual_info_score

import topicframe

# Mean and standard deviation of the normalised mutual information, from their Table 2.
PUBLISHED = {"T": (0.874, 0.007), "S": (0.896, 0.006), "TS": (0.928, 0.004)}
# One draw and no warm-up: the last of 30 plain sweeps.
SETTINGS = {
    "Their settings": {"alpha": 0.1, "beta": 0.1, "iterations": 30, "warmup": 0, "draws": 1},
    "Defaults": {},
}


def scores(path: Path, settings: dict, seeds: int) -> tuple[float, float]:
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    corpus = topicframe.Corpus.from_tokens(record["text"].split() for record in records)
    stories, found = [record["cluster"] for record in records], []
    for seed in range(seeds):
        groups = topicframe.fit(corpus, "dmm", topics=500, seed=seed, **settings).doc_topic.argmax(axis=1)
        found.append(normalized_mutual_info_score(stories, groups, average_method="geometric"))
    return np.mean(found), np.std(found, ddof=seeds > 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", default="short-texts.png")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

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
