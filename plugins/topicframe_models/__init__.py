"""The built-in models, each made of parts. Subclass one and add a part to make another."""

from topicframe import Model, hookimpl
from topicframe_models.author_topic import AuthorTopic
from topicframe_models.dmm import DMM
from topicframe_models.lda import LDA

__all__ = ["DMM", "LDA", "AuthorTopic"]


@hookimpl
def topicframe_models() -> list[type[Model]]:
    return [LDA, DMM, AuthorTopic]
