"""The record's way to a model's likelihood."""

from topicframe.contracts import likelihood
from topicframe.contracts.model import Model
from topicframe.corpus import Corpus


def likelihood_for(model: Model, corpus: Corpus, priors: object) -> likelihood.Likelihood:
    return likelihood.likelihood_for(model, corpus)
