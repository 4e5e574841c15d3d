"""Three models that topicframe does not ship."""

from topicframe import Method, Model, hookimpl
from topicframe_extras.background import BackgroundWords
from topicframe_extras.correlated import CorrelatedTopics
from topicframe_extras.eras import EraLDA


@hookimpl
def topicframe_models() -> list[type[Model]]:
    return [BackgroundWords, CorrelatedTopics, EraLDA]


@hookimpl
def topicframe_methods() -> list[Method]:
    return [
        Method(
            name="gibbs",
            summary="Gibbs sampling of each token's topic, or of its being a background word.",
            models=("background",),
            kernel="topicframe_extras.background_gibbs:BackgroundSampler",
            default=True,
        )
    ]
