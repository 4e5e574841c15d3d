"""Models that topicframe does not ship."""

from topicframe import Method, Model, hookimpl

from topicframe_extras.background import BackgroundWords
from topicframe_extras.correlated import CorrelatedTopics
from topicframe_extras.eras import EraLDA
from topicframe_extras.over_time import TopicsOverTime
from topicframe_extras.rating import RatedLDA
from topicframe_extras.walk import WalkingLDA


@hookimpl
def topicframe_models() -> list[type[Model]]:
    return [BackgroundWords, CorrelatedTopics, EraLDA, RatedLDA, TopicsOverTime, WalkingLDA]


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
