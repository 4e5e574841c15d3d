"""Samplers built by hand, so that a test can choose the path and watch every sweep."""

from unittest.mock import patch

import numpy as np

from topicframe import Job
from topicframe.compute.workers import Workers
from topicframe_gibbs import BlockOptions
from topicframe_gibbs.blocked import documents as lda
from topicframe_gibbs.blocked.owners import AuthorTopicSampler
from topicframe_models import LDA, AuthorTopic

PATHS = ["few", "rows", "pairs", "authors"]


def make(path, corpus, topics, blocks=None, alpha=0.1, beta=0.01, workers=None, **job):
    model = (AuthorTopic if path == "authors" else LDA)(topics=topics, alpha=alpha, beta=beta)
    rng, options = np.random.default_rng(0), BlockOptions(blocks=blocks, start="random")
    job = Job(model, corpus, options, model.priors(corpus), rng, workers or Workers(1), **job)
    if path == "authors":
        return AuthorTopicSampler(job)
    kind = lda.PairShard if path == "pairs" else lda.RowShard
    with patch.multiple(lda, shard_class=lambda *_: kind, FEW=lda.FEW if path == "few" else 0):
        return lda.DocumentSampler(job)


def hidden(sampler):
    """The assignments as the model numbers them."""
    saved = sampler.checkpoint()
    return saved["topics"].astype(np.int64) + sampler.topics * np.int64(saved.get("places", 0))
