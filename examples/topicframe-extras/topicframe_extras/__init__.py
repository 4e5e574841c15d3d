"""Two models that topicframe does not ship."""

from topicframe import Model, hookimpl
from topicframe_extras.correlated import CorrelatedTopics
from topicframe_extras.labeled import LabeledLDA


@hookimpl
def topicframe_models() -> list[type[Model]]:
    return [CorrelatedTopics, LabeledLDA]
