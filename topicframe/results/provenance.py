"""Sentences for the methods paragraph on what was done around the run: choosing, merging and naming."""

from topicframe.contracts.wording import Wording
from topicframe.results.merging import finest
from topicframe.results.record import Record, setup_of

BY_WORDS = Wording(
    "The number of topics was chosen automatically, by comparing the eigenvalues of the words' co-occurrence"
    " with those of shuffled tokens (Horn 1965), up to a number that can be read.",
    ("Horn (1965). A rationale and test for the number of factors in factor analysis. Psychometrika 30.",),
)
BY_VECTORS = Wording(
    "The number of groups was chosen automatically, by the modularity (Newman and Girvan 2004) of the graph"
    " of nearest neighbours among the documents' vectors.",
    (
        "Newman and Girvan (2004). Finding and evaluating community structure in networks."
        " Physical Review E 69.",
    ),
)


def run_wordings(fit: Record) -> list[Wording]:
    """They follow the sentences that describe `finest(fit)`, and quote no word of the corpus."""
    fine, wordings = finest(fit), []
    if setup_of(fine).choice:
        wordings.append(BY_VECTORS if fine.model.reads_vectors() else BY_WORDS)
    if fine is not fit:
        wordings.append(
            Wording(
                f"The {fine.model.topics} topics were then summed into {fit.model.topics}, by Ward's"
                " clustering of their words and documents; all results are for these."
            )
        )
    if count := sum(fit.automatic_names):
        wordings.append(Wording(f"The names of {count} of the topics were made automatically."))
    return wordings
