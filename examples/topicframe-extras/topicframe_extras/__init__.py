"""Two models that topicframe does not ship."""

from topicframe import Method, Model, hookimpl
from topicframe_extras.correlated import CorrelatedTopics
from topicframe_extras.labeled import LabeledLDA


@hookimpl
def topicframe_models() -> list[type[Model]]:
    return [CorrelatedTopics, LabeledLDA]


@hookimpl
def topicframe_methods() -> list[Method]:
    return [
        Method(
            name="gibbs",
            summary="Collapsed Gibbs sampling among each document's own topics.",
            models=("labeled-lda",),
            kernel="topicframe_extras.labeled_gibbs:LabeledSampler",
            default=True,
        )
    ]
