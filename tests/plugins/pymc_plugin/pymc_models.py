"""Models that have nothing but `pymc_model`."""

from dataclasses import dataclass

import numpy as np

from topicframe import Model, Prior, plugins


def built_in(name, **options):
    return plugins().find("model", name)(**options)


@dataclass(frozen=True, kw_only=True, eq=False)
class LogisticNormal(Model):
    """Gaussian, constrained and derived variables, and a Dirichlet whose prior is random."""

    name = "logistic_normal"

    def pymc_model(self, corpus, priors):
        import pymc as pm

        from topicframe_pymc import observe_words

        with pm.Model() as model:
            beta = pm.Gamma("beta", 2, 10) * np.ones(len(corpus.vocabulary))
            topic_word = pm.Dirichlet("topic_word", beta, shape=(self.topics, len(corpus.vocabulary)))
            logits = pm.Normal("logits", 0, 2, shape=(len(corpus), self.topics))
            doc_topic = pm.Deterministic("doc_topic", pm.math.softmax(logits, axis=1))
            observe_words(corpus, doc_topic, topic_word)
        return model


@dataclass(frozen=True, kw_only=True, eq=False)
class Unigram(Model):
    """One topic under PyMC's own likelihood, beside a Gaussian mean: the posterior has a closed form."""

    name = "unigram"
    dims = {**Model.dims, "level": ("row", "column")}  # noqa: RUF012

    observed: bool = True

    def priors(self, corpus):
        return {"beta": Prior(np.ones(len(corpus.vocabulary)))}

    def pymc_model(self, corpus, priors):
        import pymc as pm

        with pm.Model() as model:
            topic_word = pm.Dirichlet("topic_word", priors["beta"], shape=(1, len(corpus.vocabulary)))
            pm.Dirichlet("doc_topic", np.ones((len(corpus), 1)))
            if self.observed:
                pm.Multinomial("words", len(corpus.words), topic_word[0], observed=corpus.word_counts)
            pm.Normal("y", pm.Normal("level", 0, 1, shape=(1, 1)), 1, observed=np.full((1, 3), 2.0))
        return model
