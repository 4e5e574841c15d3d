"""Text to try things on: real speeches, and a survey and messages that are simulated."""

from topicframe.datasets.messages import simulated_messages
from topicframe.datasets.speeches import state_of_the_union
from topicframe.datasets.survey import simulated_survey

__all__ = ["simulated_messages", "simulated_survey", "state_of_the_union"]
