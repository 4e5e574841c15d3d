"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003)."""

from dataclasses import dataclass, replace

from topicframe import Corpus, Dirichlet, State, option
from topicframe.plugin import Doubt, Wording
from topicframe_models.composed import DocumentModel
from topicframe_models.parts.content import Content
from topicframe_models.parts.correlated import Correlated, averaged_prior
from topicframe_models.parts.keywords import Keywords, KeywordWeights
from topicframe_models.parts.labels import Labels
from topicframe_models.parts.outcome import Outcome
from topicframe_models.parts.regression import Regression
from topicframe_models.parts.shares import ByDocument


@dataclass(frozen=True, kw_only=True, eq=False)
class LDA(DocumentModel):
    """Latent Dirichlet allocation: each document mixes topics."""

    name = "lda"
    wording = Wording(
        "latent Dirichlet allocation (Blei, Ng and Jordan 2003) with {topics} topics",
        ("Blei, Ng and Jordan (2003). Latent Dirichlet allocation. JMLR 3.",),
    )
    share_owner, shares = "documents", ByDocument
    holds_merged = True
    optional_parts = (Regression, Content, Keywords, KeywordWeights, Labels, Correlated, Outcome)

    correlated: bool | None = option(
        None, help="Let topics go together; on by default only with an outcome (lda).", parse=bool
    )

    def doubt(self, state: State, corpus: Corpus) -> Doubt | None:
        """A row that was drawn for a document has heard its words, so it is no prior for that document."""
        doubt = super().doubt(state, corpus)
        if doubt is None or "drawn_index" not in self.kinds():
            return doubt
        prior = averaged_prior(self.compose(corpus), state)
        if prior is None or not isinstance(doubt.table, Dirichlet):
            return None
        return Doubt(replace(doubt.table, prior=prior), prior)
