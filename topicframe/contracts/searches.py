from topicframe.contracts.method import READABLE, Searches
from topicframe.matching import Outline

__all__ = ["READABLE", "Outline", "Searches"]
