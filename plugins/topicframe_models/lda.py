"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003)."""

from dataclasses import dataclass

from topicframe import option
from topicframe.plugin import Wording
from topicframe_models.composed import PREVALENCE_HELP
from topicframe_models.parts.by_document import ByDocument
from topicframe_models.parts.content import Content
from topicframe_models.parts.keywords import Keywords, KeywordWeights
from topicframe_models.parts.labels import Labels
from topicframe_models.parts.regression import Regression
from topicframe_models.steered import LABELS_HELP, Steered


@dataclass(frozen=True, kw_only=True, eq=False)
class LDA(Steered):
    """Latent Dirichlet allocation: each document mixes topics."""

    name = "lda"
    wording = Wording(
        "latent Dirichlet allocation (Blei, Ng and Jordan 2003) with {topics} topics",
        ("Blei, Ng and Jordan (2003). Latent Dirichlet allocation. JMLR 3.",),
    )
    shares = ByDocument
    optional_parts = (Regression, Content, Keywords, KeywordWeights, Labels)

    prevalence: str | None = option(None, help=PREVALENCE_HELP)
    labels: str | None = option(None, help=LABELS_HELP)
    content: str | None = option(
        None, help="A column by which topics' words vary, such as party or year (lda)."
    )
    slices: int = option(32, help="Bin an ordered content column into at most this many slices.", parse=int)
