"""Moved to topicframe.corpus.stored."""

from topicframe.corpus.stored import StoredTexts as StoredTexts
