"""Runs a method and a reference on one problem, and says whether they agree."""

from topicframe.crosschecks.comparison import compare
from topicframe.crosschecks.result import Crosscheck
from topicframe.crosschecks.running import crosscheck

__all__ = ["Crosscheck", "compare", "crosscheck"]
