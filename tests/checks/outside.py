"""Models that are made of no parts, and plain samplers for them."""

from dataclasses import dataclass

import numpy as np

from topicframe import Corpus, Dirichlet, Kernel, Method, Model, Point, Prior, hookimpl
from topicframe.state import dirichlet
from topicframe_models import LDA

model = dataclass(frozen=True, kw_only=True, eq=False)


@model
class Written(Model):
    """LDA, written out with a log joint and nothing else. `level` is a parameter that no word depends on."""

    name = "written"
    predicts_like = "lda"
    alpha: object = 0.5
    beta: object = 0.5

    def priors(self, corpus):
        sizes = {"alpha": self.topics, "beta": len(corpus.vocabulary)}
        return {name: Prior.of(name, getattr(self, name), size, start=0.5) for name, size in sizes.items()}

    def choices(self, corpus):
        return np.full(len(corpus.words), self.topics)

    def conditional(self, corpus, assignments, priors):
        words, documents = (
            np.zeros((self.topics, len(corpus.vocabulary))),
            np.zeros((len(corpus), self.topics)),
        )
        np.add.at(words, (assignments, corpus.words), 1)
        np.add.at(documents, (corpus.token_documents, assignments), 1)
        return {
            "topic_word": Dirichlet(words, priors["beta"], "beta"),
            "doc_topic": Dirichlet(documents, priors["alpha"], "alpha"),
        }

    def log_joint(self, corpus, assignments, priors):
        return sum(table.log_evidence() for table in self.conditional(corpus, assignments, priors).values())

    def simulate(self, documents, length, words, seed=0):
        rng = np.random.default_rng(seed)
        topic_word = dirichlet(rng, np.full((self.topics, words), self.beta))
        doc_topic = dirichlet(rng, np.full((documents, self.topics), self.alpha))
        corpus = Corpus.from_matrix(rng.multinomial(length, doc_topic @ topic_word), map(str, range(words)))
        return corpus, {"topic_word": topic_word, "doc_topic": doc_topic}


@model
class Sticky(Written):
    """Not LDA: neighbouring tokens like to share a topic."""

    name = "sticky"

    def log_joint(self, corpus, assignments, priors):
        return super().log_joint(corpus, assignments, priors) + 0.1 * np.sum(np.diff(assignments) == 0)


@model
class Levels(Written):
    """Each topic also has two levels, with standard normal priors."""

    name = "levels"
    dims = {**Model.dims, "levels": ("side", "topic")}  # noqa: RUF012

    def coordinates(self, corpus):
        return {"side": ["left", "right"]}

    def word_mixture(self, parameters, corpus):
        return parameters["doc_topic"], parameters["topic_word"]

    def simulate(self, documents, length, words, seed=0):
        corpus, truth = super().simulate(documents, length, words, seed)
        return corpus, truth | {"levels": np.random.default_rng([seed, 1]).normal(size=(2, self.topics))}


@dataclass(frozen=True)
class Switch:
    fault: str | None = None


class AllAtOnce(Kernel):
    """Draws the parameters, then every token's topic. It ignores `job.start`."""

    trace_every = 10

    def __init__(self, job):
        super().__init__(job)
        self.topics, self.steps = job.rng.integers(job.model.topics, size=len(job.corpus.words)), 0

    def step(self, rng):
        corpus, tables = (
            self.job.corpus,
            self.job.model.conditional(self.job.corpus, self.topics, self.priors),
        )
        shares, words = tables["doc_topic"].sample(rng), tables["topic_word"].sample(rng)
        weights = shares[corpus.token_documents] * words.T[corpus.words]
        self.topics = np.argmax(weights / rng.exponential(size=weights.shape), axis=1)
        self.levels, self.steps = rng.normal(size=(2, self.job.model.topics)), self.steps + 1

    def draw(self):
        tables = self.job.model.conditional(self.job.corpus, self.topics, self.priors)
        if "levels" in self.job.model.dims:
            faults = {"scaled": 10 * self.levels + 100, "runs away": self.levels + self.steps}
            tables["levels"] = Point(faults.get(self.job.options.fault, self.levels))
        return tables

    def objective(self):
        return self.job.model.log_joint(self.job.corpus, self.topics, self.priors)


@model
class Covariate(Model):
    """The logits of a document's shares follow its column x."""

    name = "covariate"
    dims = {**Model.dims, "slopes": ("topic",)}  # noqa: RUF012

    def pymc_model(self, corpus, priors):
        import pymc as pm

        from topicframe_pymc import observe_words

        x = np.array(corpus.metadata["x"], float)[:, None]
        with pm.Model() as built:
            topic_word = pm.Dirichlet("topic_word", np.ones(len(corpus.vocabulary)), size=self.topics)
            centre = pm.Normal("base", shape=self.topics) + x * pm.Normal("slopes", 0, 3, shape=self.topics)
            logits = centre + pm.Normal("noise", shape=(len(corpus), self.topics))
            observe_words(corpus, pm.Deterministic("doc_topic", pm.math.softmax(logits, axis=1)), topic_word)
        return built


@model
class Diluted(LDA):
    """Half of the tokens follow the training corpus's own word frequencies."""

    name = "diluted"

    def pymc_model(self, corpus, priors):
        import pymc as pm

        from topicframe_pymc import observe_words

        with pm.Model() as built:
            topic_word = pm.Dirichlet("topic_word", priors["beta"], size=self.topics)
            doc_topic = pm.Dirichlet("doc_topic", priors["alpha"], size=len(corpus))
            observe_words(corpus, doc_topic, (topic_word + corpus.word_counts / len(corpus.words)) / 2)
        return built


@hookimpl
def topicframe_models():
    return [Written, Sticky, Levels, Covariate, Diluted]


@hookimpl
def topicframe_methods():
    models = ("written", "sticky", "levels")
    return [Method(name="at-once", summary="", models=models, kernel=AllAtOnce, options=Switch, default=True)]
