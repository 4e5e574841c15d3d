"""Documents as compact arrays, and the ways to make them from text and files."""

from topicframe.corpus.corpus import EXCERPT_LENGTH, Authors, Corpus

__all__ = ["EXCERPT_LENGTH", "Authors", "Corpus"]
