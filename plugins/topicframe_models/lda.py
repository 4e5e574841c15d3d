"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003)."""

from dataclasses import dataclass

from topicframe import option
from topicframe.plugin import Wording
from topicframe_models.composed import CONTENT_HELP, SLICES_HELP, Composed
from topicframe_models.parts.content import Content
from topicframe_models.parts.keywords import Keywords, KeywordWeights
from topicframe_models.parts.labels import Labels
from topicframe_models.parts.regression import Regression
from topicframe_models.parts.shares import ByDocument


@dataclass(frozen=True, kw_only=True, eq=False)
class LDA(Composed):
    """Latent Dirichlet allocation: each document mixes topics."""

    name = "lda"
    wording = Wording(
        "latent Dirichlet allocation (Blei, Ng and Jordan 2003) with {topics} topics",
        ("Blei, Ng and Jordan (2003). Latent Dirichlet allocation. JMLR 3.",),
    )
    kind, shares = "documents", ByDocument
    optional_parts = (Regression, Content, Keywords, KeywordWeights, Labels)

    content: str | None = option(None, help=CONTENT_HELP)
    slices: int = option(32, help=SLICES_HELP, parse=int)
