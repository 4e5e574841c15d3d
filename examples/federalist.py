"""Who wrote the twelve disputed Federalist papers?

The file has the 85 papers, with the fields `id`, `text` and `authors`, which is empty for the disputed ones.
"""

import argparse

from matplotlib.figure import Figure

import topicframe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--out", default="federalist.png")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    # Style lies in the commonest words, which the usual filters would remove.
    papers = topicframe.read(
        options.file, text="text", authors="authors", id="id", stop_words=[], min_length=1, max_words=300
    )
    fit = topicframe.fit(papers, "at", topics=10, seed=options.seed)
    table = fit.table("attribution")
    print(table[table["rank"] == 1].to_string(index=False))

    scores = table.pivot(index="document", columns="author", values="log_likelihood")
    odds = scores["Madison"] - scores["Hamilton"]
    figure = Figure(figsize=(5.5, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.bar(odds.index.astype(str), odds)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xlabel="Disputed paper", ylabel="Log odds of Madison over Hamilton")
    figure.savefig(options.out, dpi=80)


if __name__ == "__main__":
    main()
