"""First topics for the optimisers.

exp E log θ all but rules out whatever is rare, so coordinate ascent stays near where it starts. The start
therefore weighs by plain means, in stochastic steps. Like the search by CVB0, which takes several times as
long, it fits spare topics and then merges the closest.
"""

import numpy as np

from topicframe import Corpus
from topicframe.plugin import Workers, merged
from topicframe_cavi.documents import DocumentShard
from topicframe_cavi.passes import deal, stream
from topicframe_cavi.shards import Plan, build
from topicframe_cavi.topics import Topics

SAMPLE_TOKENS = 1 << 21  # a larger corpus starts from a sample
MOST_SPARE = 32
BATCH_TOKENS = 4000
# Each of three stages spends about this many tokens x topics x passes, within the limits on passes.
EFFORT = 2e8
PASSES = (2, 30)


def first_topics(corpus: Corpus, topics: int, rng: np.random.Generator, workers: Workers) -> Topics:
    """Counts of words by topic that add up to about the corpus's tokens."""
    documents = rng.permutation(np.flatnonzero(corpus.lengths))
    enough = int(np.searchsorted(np.cumsum(corpus.lengths[documents]), SAMPLE_TOKENS)) + 1
    documents = documents[: max(enough, 20 * topics)]
    tokens, words = int(corpus.lengths[documents].sum()), len(corpus.vocabulary)
    spare = min(topics + 2, MOST_SPARE) if topics > 1 else 0
    width = topics + spare
    number = int(np.clip(min(tokens // BATCH_TOKENS, len(documents) // topics), 4, 32))
    parts = deal(documents, -(-len(documents) // number))
    batches = build(workers, corpus, parts, lambda run: DocumentShard(corpus, run, width))
    noise = 0.85 + 0.3 * rng.random((words, width), np.float32)
    table = Topics.of(noise * (corpus.word_counts / width).astype(np.float32)[:, None])
    passes = int(np.clip(EFFORT / (tokens * max(width, 32)), *PASSES))  # fewer topics cost no less
    # Light smoothing, in step with the data: more makes all topics alike, and less locks them in early.
    alpha = min(0.02 * tokens / len(documents) / topics, 1.0)
    beta = np.full(words, 0.02 * min(1, 10 * len(corpus.words) / (words * topics)))
    for stage, kept in enumerate((width, topics + spare // 2, topics)):
        table = _merged(table, [shard for batch in batches for shard in batch], kept)
        order = np.concatenate([rng.permutation(len(batches)) for _ in range(passes)])
        progress = stage + np.arange(len(order)) / len(order)
        rates = np.minimum(6 / len(batches) / np.sqrt(1 + 2 * progress), 0.5)
        plan = Plan(np.full(kept, alpha), beta, means=True, rounds=5, tolerance=0.01, scored=False)
        steps = zip((batches[turn] for turn in order), rates, strict=True)
        stream(workers, steps, len(corpus.words), table, np.zeros((0, kept), np.float32), plan)
    return table


def _merged(table: Topics, shards: list[DocumentShard], topics: int) -> Topics:
    """Join topics, here and in the shards, until this many are left."""
    if len(table.sizes) == topics:
        return table
    states = [shard.state for shard in shards]
    documents, words, _ = merged(np.concatenate(states), table.counts * np.float32(table.scale), topics)
    for shard, state in zip(shards, np.split(documents, np.cumsum(list(map(len, states)))[:-1]), strict=True):
        shard.state = np.ascontiguousarray(state)
    return Topics.of(words)
