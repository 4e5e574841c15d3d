"""Plain collapsed Gibbs samplers with a switch for each of some subtle faults."""

from dataclasses import dataclass

import numpy as np

from topicframe import Dirichlet, Kernel, Method, hookimpl
from topicframe.jit import compiled

# The model that each fault is shown on.
FAULTS = {
    "own count not removed": "lda",
    "normaliser dropped": "lda",
    "no repeated-word term": "dmm",
    "author without its normaliser": "at",
    "stale counts across threads": "lda",
    "alpha off by 20%": "lda",
}
# These are for LDA, and act only in documents of more than 20 tokens.
LONG_FAULTS = ("long: own count not removed", "long: alpha doubled", "long: later tokens never move")
OWN_COUNT, NORMALISER, REPEATS, AUTHOR, STALE, ALPHA, LONG_OWN, LONG_ALPHA, LONG_STILL = range(9)
SWEEPS = 3  # a step, as a step costs far more than a sweep of a tiny corpus


@compiled
def sweep(words, starts, owners, state, topic_word, owner_topic, alpha, beta, fault, uniforms):
    """Unit u, a token or a whole document, is words[starts[u]:starts[u + 1]]; state[u] is (owner, topic)."""
    topics, units = len(alpha), len(state)
    alpha = alpha * 1.2 if fault == ALPHA else alpha

    def count(table, unit, change):
        owner_topic[state[unit, 0], state[unit, 1]] += change
        for word in words[starts[unit] : starts[unit + 1]]:
            table[state[unit, 1], word] += change

    sizes = owner_topic.sum(axis=1)
    weights = np.zeros(owners.shape[1] * topics)
    for row in uniforms:
        before, seen = topic_word.copy(), topic_word.copy()
        for unit in range(units):
            if fault == STALE and unit and 2 * owners[unit - 1, 0] < len(owner_topic) <= 2 * owners[unit, 0]:
                seen = before  # the second half of the documents never hears what the first has done
            long = sizes[owners[unit, 0]] > 20
            if fault == LONG_STILL and unit >= 20 and owners[unit - 20, 0] == owners[unit, 0]:
                continue
            stays = fault == OWN_COUNT or (fault == LONG_OWN and long)
            if not stays:
                count(seen, unit, -1)
            total = 0.0
            for choice in range(len(weights)):
                owner, topic = owners[unit, choice // topics], choice % topics
                weight = (owner >= 0) * (
                    owner_topic[owner, topic] + alpha[topic] * (1 + (fault == LONG_ALPHA and long))
                )
                if fault != AUTHOR:
                    weight /= owner_topic[owner].sum() + alpha.sum()
                for i in range(starts[unit], starts[unit + 1]):
                    repeats = 0
                    for j in range(starts[unit], i):
                        repeats += fault != REPEATS and words[j] == words[i]
                    weight *= seen[topic, words[i]] + beta[words[i]] + repeats
                    if fault != NORMALISER:
                        weight /= seen[topic].sum() + beta.sum() + i - starts[unit]
                total += weight
                weights[choice] = total
            if stays:
                count(seen, unit, -1)
            choice = 0
            while weights[choice] <= row[unit] * total:
                choice += 1
            state[unit, 0], state[unit, 1] = owners[unit, choice // topics], choice % topics
            count(seen, unit, 1)
        topic_word.fill(0)
        owner_topic.fill(0)
        for unit in range(units):
            count(topic_word, unit, 1)


@dataclass(frozen=True)
class Switch:
    fault: str | None = None


class Sampler(Kernel):
    def __init__(self, job):
        super().__init__(job)
        corpus, topics = job.corpus, job.model.topics
        self.fault = [*FAULTS, *LONG_FAULTS, None].index(job.options.fault)
        self.table = {"lda": "doc_topic", "at": "author_topic", "dmm": "weights"}[job.model.name]
        self.starts = np.arange(len(corpus.words) + 1)
        if job.model.name == "dmm":
            self.starts, self.owners = corpus.offsets.astype(np.int64), np.zeros((len(corpus), 1), np.int64)
        else:
            teams = [[document] for document in range(len(corpus))]
            if job.model.name == "at":
                teams = np.split(corpus.author_ids, corpus.author_offsets[1:-1])
            size = max(map(len, teams))
            padded = [[*team, *[-1] * (size - len(team))] for team in teams]
            self.owners = np.repeat(np.array(padded, np.int64), corpus.lengths, axis=0)
        self.state = np.column_stack([self.owners[:, 0], job.rng.integers(topics, size=len(self.owners))])
        rows = {"lda": len(corpus), "at": len(corpus.author_names), "dmm": 1}[job.model.name]
        self.topic_word, self.owner_topic = (
            np.zeros((topics, len(corpus.vocabulary))),
            np.zeros((rows, topics)),
        )
        np.add.at(self.topic_word, (np.repeat(self.state[:, 1], np.diff(self.starts)), corpus.words), 1)
        np.add.at(self.owner_topic, tuple(self.state.T), 1)

    def step(self, rng):
        sweep(
            self.job.corpus.words, self.starts, self.owners, self.state, self.topic_word, self.owner_topic,
            self.priors["alpha"], self.priors["beta"], self.fault, rng.random((SWEEPS, len(self.state))),
        )  # fmt: skip

    def draw(self):
        return {
            "topic_word": Dirichlet(self.topic_word.copy(), self.priors["beta"], "beta"),
            self.table: Dirichlet(self.owner_topic.copy(), self.priors["alpha"], "alpha"),
        }

    def objective(self):
        return 0.0


@hookimpl
def topicframe_methods():
    return [Method(name="plain", summary="", models=("lda", "dmm", "at"), kernel=Sampler, options=Switch)]
