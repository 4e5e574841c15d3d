"""What independent searches found: the evidence on which topics are marked stable."""

from collections.abc import Sequence

from topicframe.matching import Outline

READABLE = 0.5  # with a smaller share of its topics stable, a fit has too many

Searches = Sequence[Outline]
