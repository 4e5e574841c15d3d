"""The probability of a whole document under LDA, one token at a time (after Wallach et al. 2009).

p(w) = Π_n p(w_n | w_<n), and each factor is an average over particles that hold the earlier tokens' topics.
The particles are weighted and resampled, which makes the estimate of p(w) unbiased. Each step redraws a few
recent assignments rather than all of them, which makes the time linear in the length of the document.
"""

import numpy as np

from topicframe import Corpus, State
from topicframe.jit import compiled
from topicframe.plugin import Workers, random_bits, uniform, words_in_use

MEMORY = 512  # the latest assignments that a particle can still redraw, all of which resampling copies
# These trade time against noise. `python -m tests.benchmarks.constants particles` varies them.
REDRAWS = 3  # per particle and token
PARTICLES, LEAST_PARTICLES = 200, 20  # over all states, and in each
DOCUMENTS_PER_PIECE = 32  # that a thread takes at a time, which changes no result


def default_particles(states: int) -> int:
    """Few states get more particles each, since the average over states also reduces noise."""
    return max(PARTICLES // states, LEAST_PARTICLES)


def log_probabilities(
    corpus: Corpus, state: State, particles: int, seeds: np.ndarray, threads: int
) -> np.ndarray:
    """An estimate of log p(document) in one state, from each document's own random stream."""
    tokens, word_topic = words_in_use(state.tables["topic_word"], corpus)
    alpha = np.array(state.priors["alpha"], np.float64)
    logs = np.zeros(len(seeds))

    def run(first: int) -> None:
        for document in range(first, min(first + DOCUMENTS_PER_PIECE, len(logs))):
            words = tokens[corpus.offsets[document] : corpus.offsets[document + 1]].copy()
            logs[document] = _filter(words, word_topic, alpha, particles, REDRAWS, seeds[document])

    with Workers(threads) as workers:
        workers.map(run, range(0, len(logs), DOCUMENTS_PER_PIECE))
    return logs


@compiled
def _filter(
    words: np.ndarray,
    word_topic: np.ndarray,
    alpha: np.ndarray,
    particles: int,
    redraws: int,
    stream: np.uint64,
) -> float:
    # Order does not change p(w), but runs of one word, as in sorted input, would mislead the particles.
    for n in range(len(words)):
        other = int(uniform(random_bits(stream, n)) * (n + 1))
        words[n], words[other] = words[other], words[n]
    used = len(words)  # random numbers taken from the stream

    counts = np.zeros((particles, len(alpha)))
    topics = np.zeros((particles, min(len(words), MEMORY)), np.int16)
    weights = np.full(particles, 1 / particles)
    scratch = np.empty(len(alpha))
    log_probability, alpha_sum = 0.0, alpha.sum()
    for n in range(len(words)):
        predicted = 0.0
        for r in range(particles):
            for _ in range(min(n, redraws)):
                old = n - 1 - int(uniform(random_bits(stream, used)) * min(n, MEMORY))
                counts[r, topics[r, old % MEMORY]] -= 1
                u = uniform(random_bits(stream, used + 1))
                topics[r, old % MEMORY] = _assign(counts, r, alpha, word_topic, words[old], u, scratch)[0]
                used += 2
            u = uniform(random_bits(stream, used))
            topics[r, n % MEMORY], mass = _assign(counts, r, alpha, word_topic, words[n], u, scratch)
            used += 1
            weights[r] *= mass / (n + alpha_sum)
            predicted += weights[r]
        if not predicted > 0:
            return -np.inf
        log_probability += np.log(predicted)
        squares = 0.0
        for r in range(particles):
            weights[r] /= predicted
            squares += weights[r] ** 2
        if squares * particles > 2:  # the effective number of particles has halved
            _resample(weights, counts, topics, uniform(random_bits(stream, used)))
            used += 1
    return log_probability


@compiled(fastmath={"reassoc", "contract"}, inline="always")
def _assign(
    counts: np.ndarray,
    r: int,
    alpha: np.ndarray,
    word_topic: np.ndarray,
    word: int,
    u: float,
    scratch: np.ndarray,
) -> tuple[int, float]:
    """Draw k with weight (n_k + α_k) φ_kw and count it in particle r. Returns k and the weights' sum."""
    total = 0.0
    for topic in range(len(alpha)):
        total += (counts[r, topic] + alpha[topic]) * word_topic[word, topic]
        scratch[topic] = total
    drawn, target = 0, u * total
    for topic in range(len(alpha) - 1):
        drawn += scratch[topic] <= target
    counts[r, drawn] += 1
    return drawn, total


@compiled
def _resample(weights: np.ndarray, counts: np.ndarray, topics: np.ndarray, u: float) -> None:
    """Systematic resampling: each particle leaves copies in proportion to its weight."""
    particles = len(weights)
    old_counts, old_topics = counts.copy(), topics.copy()
    parent, reached = 0, weights[0]
    for r in range(particles):
        while reached <= (r + u) / particles and parent < particles - 1:
            parent += 1
            reached += weights[parent]
        for topic in range(counts.shape[1]):
            counts[r, topic] = old_counts[parent, topic]
        for slot in range(topics.shape[1]):
            topics[r, slot] = old_topics[parent, slot]
    weights.fill(1 / particles)
