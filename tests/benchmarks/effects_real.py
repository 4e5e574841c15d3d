"""Effects on real text: in posts cut to 10 tokens beside whole ones, and of a treatment given at random."""

import numpy as np

import topicframe
from tests.benchmarks.common import corpora, header, records, row
from topicframe.analysis.effects import Comparison
from topicframe.analysis.shrinkage import unshrunk

TOPICS, SHORT, TREATMENTS = 20, 10, 200


def newsgroups(rng):
    """Every other post is cut to a random few of its tokens, which keeps its expected shares."""
    posts = records(corpora() / "20newsgroups" / "20newsgroups.jsonl.gz")
    tokens = topicframe.Corpus.from_texts([post["text"] for post in posts]).tokens()
    kept = [place for place, own in enumerate(tokens) if 50 <= len(own) <= 300]
    cut = np.arange(len(kept)) % 2 == 1
    rows = [
        rng.permutation(tokens[d])[:SHORT].tolist() if short else tokens[d]
        for d, short in zip(kept, cut, strict=True)
    ]
    metadata = {"group": [posts[d]["label"] for d in kept], "cut": cut}
    metadata |= {f"random{n}": rng.random(len(kept)) < 0.1 for n in range(TREATMENTS)}
    return topicframe.Corpus.from_tokens(rows, metadata=metadata)


def main():
    corpus = newsgroups(np.random.default_rng(0))
    fit = topicframe.fit(corpus, topics=TOPICS, iterations=400, threads=1, progress=False)
    ours = fit.table("prevalence", by=["cut", "group"])["share"].to_numpy().reshape(2, -1, TOPICS)
    documents = fit.table("documents", show=["cut", "group"]).groupby(["cut", "group"])
    plain = documents[[f"topic_{k}" for k in range(TOPICS)]].mean().to_numpy().reshape(ours.shape)
    print(corpus.summary())
    header("Means", "Differences between groups in cut posts, over those in whole ones")
    for name, means in (("prevalence", ours), ("plain", plain)):
        whole, cut = means - means.mean(axis=1, keepdims=True)
        row(name, f"{(cut * whole).sum() / (whole**2).sum():.3f}")
    found = [Comparison.of(fit, f"random{n}").effects(unshrunk(fit)) for n in range(TREATMENTS)]
    covered = np.mean([(own.lower <= 0) & (own.upper >= 0) for own in found])
    print(f"Intervals of random treatments that hold 0: {covered:.1%}")


if __name__ == "__main__":
    main()
