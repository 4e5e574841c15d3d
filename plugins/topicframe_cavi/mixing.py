"""The E-step of models whose tokens each pick a topic: r_wk = θ_k · W_wk / Z_w, which is never stored.

Rows are padded to whole vectors. Both θ and W hold FLOOR in the padding, which adds nothing to any Z.
"""

import numpy as np

from topicframe.jit import compiled
from topicframe.simd import LANES, inlined, load, splat, store
from topicframe_cavi.shards import GROUP, Bags
from topicframe_cavi.special import FLOOR, LOG_FLOOR, ONE, digamma, f32, floored_exp, largest, log, total
from topicframe_cavi.topics import ABSENT


@inlined
def _pull(
    bags: Bags, document: int, weights: np.ndarray, theta: np.ndarray, norms: np.ndarray, pull: np.ndarray
) -> None:
    """Z_w = Σ_k θ_k W_wk, and pull_k = Σ_w c_w W_wk / Z_w, so that topic k's count is θ_k · pull_k."""
    words, counts, offsets = bags
    for k in range(0, len(theta), LANES):
        store(pull, k, splat(0))
    for i in range(np.uint32(offsets[document]), np.uint32(offsets[document + 1]), GROUP):
        w0, w1, w2, w3 = words[i], words[i + 1], words[i + 2], words[i + 3]
        z0 = z1 = z2 = z3 = splat(0)
        for k in range(0, len(theta), LANES):
            part = load(theta, k)
            z0 = z0 + part * load(weights, (w0, k))
            z1 = z1 + part * load(weights, (w1, k))
            z2 = z2 + part * load(weights, (w2, k))
            z3 = z3 + part * load(weights, (w3, k))
        n0, n1, n2, n3 = total(z0), total(z1), total(z2), total(z3)
        norms[i], norms[i + 1], norms[i + 2], norms[i + 3] = n0, n1, n2, n3
        s0, s1 = splat(counts[i] / n0), splat(counts[i + 1] / n1)
        s2, s3 = splat(counts[i + 2] / n2), splat(counts[i + 3] / n3)
        for k in range(0, len(theta), LANES):
            first = s0 * load(weights, (w0, k)) + s1 * load(weights, (w1, k))
            second = s2 * load(weights, (w2, k)) + s3 * load(weights, (w3, k))
            store(pull, k, load(pull, k) + (first + second))


@inlined
def _push(bags: Bags, document: int, theta: np.ndarray, norms: np.ndarray, pushed: np.ndarray) -> None:
    """pushed_wk += c_w θ_k / Z_w, so that word w's count in topic k is W_wk · pushed_wk."""
    words, counts, offsets = bags
    for i in range(np.uint32(offsets[document]), np.uint32(offsets[document + 1])):
        word, ratio = words[i], splat(counts[i] / norms[i])
        for k in range(0, len(theta), LANES):
            store(pushed, (word, k), load(pushed, (word, k)) + ratio * load(theta, k))


@compiled(fastmath=True)
def mix_documents(
    bags: Bags,
    weights: np.ndarray,
    alphas: np.ndarray,
    means: bool,
    rounds: int,
    settled: np.ndarray,
    topic_counts: np.ndarray,
    norms: np.ndarray,
    pushed: np.ndarray,
) -> float:
    """For each document, repeat θ_k ∝ exp ψ(α_k + n_k), n_k = Σ_w c_w r_wk. Returns Σ n · log θ.

    `alphas` has a row for each document, or one for all.
    """
    topics, width = alphas.shape[1], weights.shape[1]
    theta, pull = np.empty(width, f32), np.empty(width, f32)
    theta_row = theta.reshape(1, width)
    prior, counts, present = np.ones(width, f32), np.zeros(width, f32), np.zeros(width, f32)
    absent = np.full(width, ABSENT)
    weighted_logs = 0.0
    for document in range(len(topic_counts)):
        for k in range(topics if document < len(alphas) else 0):
            present[k] = alphas[document, k] > 0
            prior[k], absent[k] = alphas[document, k] + (ONE - present[k]), (ONE - present[k]) * ABSENT
        for k in range(topics):
            counts[k] = topic_counts[document, k]
        for _ in range(rounds):
            if means:
                for k in range(width):
                    theta[k] = (prior[k] + counts[k]) * present[k]
                inverse = ONE / largest(theta_row, 0)
                for k in range(width):
                    theta[k] = max(theta[k] * inverse, FLOOR)
            else:
                for k in range(width):
                    theta[k] = digamma(prior[k] + counts[k]) - absent[k]
                top = largest(theta_row, 0)
                for k in range(width):
                    theta[k] = floored_exp(theta[k] - top)
            for k in range(topics):
                theta[k] *= present[k]
            _pull(bags, document, weights, theta, norms, pull)
            moved = f32(0)
            for k in range(width):
                moved += abs(theta[k] * pull[k] - counts[k])
                counts[k] = theta[k] * pull[k]
            if moved <= settled[document]:
                break
        if len(pushed):
            _push(bags, document, theta, norms, pushed)
        for k in range(width):
            weighted_logs += np.float64(counts[k] * log(theta[k]))
        for k in range(topics):
            topic_counts[document, k] = counts[k]
    return weighted_logs


@compiled(fastmath=True)
def mix_authors(
    bags: Bags,
    weights: np.ndarray,
    authors: np.ndarray,
    author_offsets: np.ndarray,
    allowed: np.ndarray,
    log_interests: np.ndarray,
    author_counts: np.ndarray,
    tokens: np.ndarray,
    norms: np.ndarray,
    pushed: np.ndarray,
) -> float:
    """r_wak ∝ θ_ak · W_wk over a document's authors, so that Z needs only Σ_a θ_a. Returns Σ n · log θ."""
    width = weights.shape[1]
    theta, pull = np.empty(width, f32), np.empty(width, f32)
    weighted_logs = 0.0
    for document in range(len(author_offsets) - 1):
        team = range(author_offsets[document], author_offsets[document + 1])
        top = -ABSENT
        for place in team:
            top = max(top, largest(log_interests, authors[place]))
        theta[:] = 0
        for place in team:
            for k in range(width):
                theta[k] += floored_exp(log_interests[authors[place], k] - top)
        if len(allowed):
            theta *= allowed[document]
        _pull(bags, document, weights, theta, norms, pull)
        if len(allowed):
            pull *= allowed[document]
        if len(pushed):
            _push(bags, document, theta, norms, pushed)
        for place in team:
            author, written = authors[place], f32(0)
            for k in range(width):
                log_theta = max(log_interests[author, k] - top, LOG_FLOOR)
                count = floored_exp(log_theta) * pull[k]
                author_counts[author, k] += count
                written += count
                weighted_logs += np.float64(count * log_theta)
            tokens[place] = written
    return weighted_logs


@compiled(fastmath=True)
def finish(bags: Bags, weights: np.ndarray, norms: np.ndarray, pushed: np.ndarray, scored: bool) -> float:
    """Turn `pushed` into counts n. Returns Σ c · log Z − Σ n · log W: less Σ n · log θ, the entropy of r."""
    counts, flat, flat_weights = bags.counts, pushed.reshape(-1), weights.reshape(-1)
    for i in range(len(flat)):
        flat[i] *= flat_weights[i]
    entropy = 0.0
    if scored:
        for i in range(len(flat)):
            entropy -= np.float64(flat[i] * log(flat_weights[i]))
        for i in range(len(counts)):
            entropy += np.float64(counts[i] * log(norms[i]))
    return entropy
