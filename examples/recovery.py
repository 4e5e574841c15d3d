"""Can learning recover the true priors? Fits a simulated author-topic corpus with 20 and 25 topics."""

import argparse

import numpy as np
from matplotlib.figure import Figure

import topicframe
from topicframe_models import AuthorTopic

TOPICS, WORDS, ALPHA_SUM, BETA_SUM = 20, 500, 10, 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="recovery.png")
    parser.add_argument("--iterations", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    base = np.random.default_rng(options.seed).dirichlet(np.full(TOPICS, 2.0))
    model = AuthorTopic(topics=TOPICS, alpha=ALPHA_SUM * base, beta=BETA_SUM / WORDS)
    corpus, _ = model.simulate(600, 200, WORDS, options.seed, authors=50, coauthors=4)

    figure = Figure(figsize=(10, 3), layout="constrained")
    alphas, betas, bases = figure.subplots(1, 3)
    bases.bar(range(1, TOPICS + 1), np.sort(base)[::-1], color="0.85", label="true")
    print("| Topics | Sum of α | Sum of β | Base in spare topics | Marked unused |\n|---|---|---|---|---|")
    print(f"| {TOPICS}, the truth | {ALPHA_SUM} | {BETA_SUM} | | |")
    for topics in (TOPICS, TOPICS + 5):
        fit = topicframe.fit(corpus, "at", topics=topics, iterations=options.iterations, seed=options.seed)
        learnt = np.sort(fit.alpha / fit.alpha.sum())[::-1]
        sums = f"{fit.alpha.sum():.1f} | {fit.beta.sum():.1f}"
        print(f"| {topics} | {sums} | {learnt[TOPICS:].sum():.1%} | {fit.unused.sum()} |")
        alphas.plot(fit.trace["iteration"], fit.trace["alpha_sum"])
        betas.plot(fit.trace["iteration"], fit.trace["beta_sum"])
        bases.plot(range(1, topics + 1), learnt, ".", label=f"{topics} topics")

    for axes, name, truth in ((alphas, "α", ALPHA_SUM), (betas, "β", BETA_SUM)):
        axes.axhline(truth, color="0.5", linestyle="--")
        axes.set(xlabel="Sweep", title=f"Sum of {name} (dashed: true)", ylim=(0, None))
    bases.set(xlabel="Topic, largest first", title="Base measure of α")
    bases.legend(frameon=False)
    figure.savefig(options.out, dpi=80)


if __name__ == "__main__":
    main()
