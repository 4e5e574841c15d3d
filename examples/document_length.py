"""How long must documents be before LDA predicts as well as the true parameters?

Each training document has a 1,000-token twin with the same topic shares. Short documents are overfitted:
their training perplexity lies below the true parameters' and their twins' far above.

    python examples/document_length.py --out document-length.png
"""

import argparse

import numpy as np
from matplotlib.figure import Figure

import topicframe
from topicframe_models import LDA

MODEL = LDA(topics=6, alpha=0.1, beta=0.3)
DOCUMENTS, WORDS, TWIN_LENGTH = 100, 100, 1000
CURVES = ("training tokens", "test twins", "test twins, true parameters")


def perplexities(topic_word: np.ndarray, length: int, repeat: int, iterations: int) -> list[float]:
    """One value for each of CURVES. A repeat has the same twins at every training length."""
    test, truth = MODEL.simulate(DOCUMENTS, TWIN_LENGTH, WORDS, 2 * repeat + 1, topic_word=topic_word)
    train, _ = MODEL.simulate(
        DOCUMENTS, length, WORDS, 2 * repeat + 2, topic_word=topic_word, doc_topic=truth["doc_topic"]
    )
    fit = topicframe.fit(train, MODEL, iterations=iterations, seed=repeat, progress=False)
    true_logs = np.log(truth["doc_topic"] @ topic_word)
    return [
        fit.evaluate("perplexity", method="training").value,
        fit.evaluate("perplexity", test, method="tokens", unknown="prior").value,
        np.exp(-(test.to_matrix().toarray() * true_logs).sum() / len(test.words)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lengths", type=int, nargs="+", default=[2, 5, 10, 20, 50, 100, 200, 500, 1000])
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--iterations", type=int, default=400)
    parser.add_argument("--out", default="document-length.png")
    given = parser.parse_args()

    topic_word = MODEL.simulate(1, 1, WORDS, seed=0)[1]["topic_word"]
    means, spreads = [], []
    print("length", *CURVES, sep="\t")
    for length in given.lengths:
        values = [perplexities(topic_word, length, r, given.iterations) for r in range(given.repeats)]
        means.append(np.mean(values, axis=0))
        spreads.append(np.std(values, axis=0, ddof=min(given.repeats - 1, 1)))
        print(length, *map("{:.2f} ± {:.2f}".format, means[-1], spreads[-1]), sep="\t")

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    curves = zip(CURVES, np.transpose(means), np.transpose(spreads), ("o-", "s-", "k--"), strict=True)
    for label, mean, spread, style in curves:
        axes.errorbar(given.lengths, mean, spread, fmt=style, markersize=4, capsize=3, label=label)
    axes.set(xscale="log", xlabel="Tokens per training document", ylabel="Perplexity")
    axes.set_title(f"Mean and standard deviation of {given.repeats} repeats", fontsize=10)
    axes.legend(frameon=False)
    figure.savefig(given.out, dpi=110)


if __name__ == "__main__":
    main()
