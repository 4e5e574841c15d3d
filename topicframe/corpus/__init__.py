"""Documents as compact arrays, with their columns and the rules that made their words."""

from topicframe.base.types import Authors
from topicframe.corpus.corpus import EXCERPT_LENGTH, Corpus

__all__ = ["EXCERPT_LENGTH", "Authors", "Corpus"]
