"""How shares were compared, in words for a paper's methods."""

from topicframe.analysis.draws import can_be_corrected
from topicframe.analysis.effects import Comparison
from topicframe.analysis.population import Population
from topicframe.analysis.shrinkage import MOST_TOPICS
from topicframe.contracts.wording import Wording
from topicframe.results.record import Record, documents_withheld

BELL = (
    "Bell and McCaffrey (2002). Bias reduction in standard errors for linear regression with multi-stage"
    " samples. Survey Methodology."
)
HOLM = (
    "Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal"
    " of Statistics."
)
ERRORS = (
    "bias-reduced sandwich standard errors and Satterthwaite's degrees of freedom (Bell and McCaffrey 2002)"
)
ADJUSTED = "P-values are adjusted over all topics and contrasts by Holm's (1979) method."


def estimator_wording(fit: Record) -> Wording:
    """What holds for every table of effects, prevalence and trends that this fit gives."""
    return Wording(
        f"Effects of covariates are average marginal effects from least squares on {_shares(fit)}, with "
        f"{ERRORS}. {ADJUSTED}",
        (BELL, HOLM),
    )


def effects_note(fit: Record, comparison: Comparison, level: float) -> str:
    """What one table of effects did."""
    groups = f" within each value of {' and '.join(comparison.question.by)}" * bool(comparison.question.by)
    return (
        f"Average marginal effects of {comparison.name}{groups}, from a regression on {comparison.formula}. "
        f"{_how(fit, comparison.population, level)} {ADJUSTED}"
    )


def means_note(fit: Record, population: Population, level: float) -> str:
    """Likewise for prevalence or a trend."""
    terms = " + ".join(":".join(piece.label for piece in term) for term in population.terms)
    return f"Expected shares{f', adjusted for {terms}' * bool(terms)}. {_how(fit, population, level)}"


def _how(fit: Record, population: Population, level: float) -> str:
    weights = f", weighted by {population.weighted_by}" * bool(population.weighted_by)
    clusters = f", clustered by {population.cluster}" * bool(population.cluster)
    intervals = f"The {100 * level:g}% intervals have {ERRORS}{clusters}."
    return f"We used least squares on {_shares(fit)}{weights}. {intervals}"


def _shares(fit: Record) -> str:
    if documents_withheld(fit):
        return "each document's topic shares"
    pooled = ", averaged over the chains that have each topic" * (len(fit.chains) > 1)
    if fit.model.topics <= MOST_TOPICS and can_be_corrected(fit):
        return f"each document's topic shares, corrected for the prior's shrinkage{pooled}"
    return f"each document's estimated topic shares, which the prior shrinks{pooled}"
