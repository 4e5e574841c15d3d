"""Evidence from outside one run: other fits of the same documents, and people's judgements."""

from topicframe.validation.page import write_page

__all__ = ["write_page"]
