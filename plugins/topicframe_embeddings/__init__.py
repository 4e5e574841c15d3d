"""Sentence vectors beside the words of a mixture. docs/embeddings.md describes them."""

from topicframe_embeddings.part import Embeddings
from topicframe_embeddings.sources import embed, with_embeddings

__all__ = ["Embeddings", "embed", "with_embeddings"]
