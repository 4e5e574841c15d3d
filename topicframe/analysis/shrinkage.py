"""Documents' topic shares without the prior's pull, so that their means and differences are unbiased.

Where a token's topic is in doubt, the prior settles it, and every group of documents is drawn towards the
same shares. Let m be a document's mean share of tokens over posterior draws, and μ its prior mean. If some
documents' expected shares are really μ + δ, then to first order their m averages μ + Aδ, with

    A = I − E[Cov(n / N, t | words)] diag(1 / m̄).

Here n counts a document's N tokens by topic, and t_k = α_k (ψ(α_k + n_k) − ψ(α_k)) is the score of log α_k.
With one topic to a document both are its indicator, and A is the groups' confusion matrix. So
μ + A⁻¹(m − μ) is an unbiased, if noisy, reading of each document. Draws from a collapsed sampler have each
document's own tokens left out of the topics, as this needs.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import digamma

from topicframe.analysis.documents import content
from topicframe.analysis.draws import assignment_draws, mean_token_shares, token_shares
from topicframe.compute import blends, disk
from topicframe.compute.workers import single_threaded_libraries
from topicframe.priors import RowPrior
from topicframe.results.record import Record, need_documents, once_per_fit, setup_of, state_doc_topic
from topicframe.state import Dirichlet, State, Table

MOST_TOPICS = 2_000  # A is topics x topics
MOST_REMEMBERED = 50_000_000  # documents x topics, which stay in memory for the next table or plot
FEWEST_ALIKE, MOST_ALIKE = 200, 50_000  # documents of about one length from which an A is estimated
LEAST_SIGNAL = 0.1  # the least eigenvalue of A that is undone in full; twin topics have one near 0
# Draws miss the topics' slowest moves, and any misfit of the model. Both grow with the gain, which is how
# much the correction spreads the shares. These allow for them; tests/benchmarks/effects.py checks them all.
UNSEEN_SHIFT = 1.5  # times gain² (gain² − 1), in sampling variances of the corpus's mean share
UNSEEN_STRETCH = 0.25  # the part of the correction itself by which it is typically off
# Sampling error fades as a corpus grows and a misfit's error does not, so these two matter on large ones.
MISFIT_SHIFT = 0.1  # times 1 − 1 / gain, is how far a share is off, as a part of share · (1 − share)
LEAKED = 0.5  # of the variance of an error in one topic's difference, which the other topics share
# Two topics that go together come out as blends of each other, which stretches a difference between them.
BLENDED = 0.7  # times the part of a topic that looks blended, is how far it is off
MOST_BLENDED = 0.3  # of a difference; with more doubt, not even its sign would be known
# A pair is a blend if this quantile of its words' ratios is near the median. Real topics that merely share
# words mostly fall short. The cells `paired` of tests/benchmarks/effects.py measure what is caught.
BLEND_QUANTILE, BLEND_EVENNESS = 0.3, 0.6
# An optimiser mistakes topics that overlap for documents that mix them, and so learns a heavy prior. Its
# differences are off by about the square of the prior's weight against a document's tokens, up to this.
MOST_APPROXIMATE = 0.35
APPROXIMATE_SHIFT = 0.75  # times that, is how far its shares are off, as a part of share · (1 − share)
SHRUNK = (
    "These are means of the model's estimated shares. Its prior pulls those together, most of all in short "
    "texts, so differences may be too small and intervals too narrow."
)
APPROXIMATE = (
    "This fit is by a variational method, whose intervals are too narrow where topics share many words. "
    "For figures to publish, fit with the default method, 'gibbs'."
)
Summing: TypeAlias = np.ndarray | sparse.csr_array  # topics x themes


class Drift(NamedTuple):
    """How the topics' own variation between draws moves a mean share of m: by shift + stretch · (m − centre).

    Each has a value for each topic. The last three are the variances and the covariance of those two.
    """

    centre: np.ndarray
    shift: np.ndarray
    stretch: np.ndarray
    both: np.ndarray

    def widened(self, shift: np.ndarray, stretch: np.ndarray | float) -> "Drift":
        return self._replace(shift=self.shift + shift, stretch=self.stretch + stretch)

    @classmethod
    def pooled(cls, chains: Sequence[tuple["Drift", np.ndarray]]) -> "Drift":
        """Over the chains that have each topic. How far their centres differ is a shift too."""
        drifts, have = np.array([drift for drift, _ in chains]), np.array([same for _, same in chains])
        weights = have / have.sum(axis=0)
        mean = cls(*(drifts * weights[:, None]).sum(axis=0))
        return mean._replace(shift=mean.shift + (weights * (drifts[:, 0] - mean.centre) ** 2).sum(axis=0))


class Members(NamedTuple):
    """The topics behind columns that are themes. Their shares are worked out only if they are needed."""

    shares: Callable[[], "Shares"]
    themes: Summing


@dataclass(frozen=True)
class Shares:
    """Documents x topics. A row sums to 1, but one document's shares may lie outside 0 and 1."""

    values: np.ndarray
    drift: Drift | None = None
    approximate: bool = False  # whether the topics are an optimiser's, whose bias is only guessed at
    members: Members | None = None

    @property
    def shrunk(self) -> bool:
        """Whether these are only the model's own estimates."""
        return self.drift is None

    @property
    def caveat(self) -> str | None:
        return SHRUNK if self.shrunk else APPROXIMATE if self.approximate else None

    def of(self, topics: Sequence[int]) -> "Shares":
        """Only these columns."""
        drift = self.drift and Drift(*(part.take(topics) for part in self.drift))
        return Shares(self.values.take(topics, axis=1), drift, self.approximate)

    def variance_of_means(self, means: np.ndarray) -> np.ndarray | float:
        """What the topics' own uncertainty adds to the variance of each row of mean shares."""
        if self.drift is None:
            return 0.0
        away = means - self.drift.centre
        return self.drift.shift + 2 * self.drift.both * away + self.drift.stretch * away**2

    def variance_of_differences(
        self, differences: np.ndarray, differences_of: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray | float:
        """Likewise for rows of differences, which `differences_of` finds from any shares' values.

        As shares sum to 1, an error in one topic moves all. It leaks from topics, and not from themes, so
        that naming some topics leaves the intervals of the others as they were.
        """
        if self.drift is None:
            return 0.0
        own = by_topic = inside = self.drift.stretch * differences**2
        sizes = np.ones(own.shape[-1])
        if self.members and (topics := self.members.shares()).drift:
            by_topic = topics.drift.stretch * differences_of(topics.values) ** 2
            inside, sizes = by_topic @ self.members.themes, self.members.themes.sum(axis=0)
        outside = np.maximum(by_topic.sum(axis=-1, keepdims=True) - inside, 0)
        return np.asarray(own + LEAKED * outside * sizes / max(by_topic.shape[-1] - 1, 1))

    def warn_if_shrunk(self) -> "Shares":
        if self.caveat:
            warnings.warn(self.caveat, stacklevel=6)
        return self


def unshrunk(fit: Record, states: Sequence[State] | None = None, themes: Summing | None = None) -> Shares:
    """The shares by the shown chain's draws, or by `states`, such as another chain's.

    `themes`, such as `fit.themes.matrix`, gives the columns.
    """
    need_documents(fit, "Prevalence")
    if states is None and themes is None and len(fit.corpus) * fit.model.topics <= MOST_REMEMBERED:
        return _kept_unshrunk(fit)
    return _unshrunk(fit, states, themes)


@once_per_fit
def _kept_unshrunk(fit: Record) -> Shares:
    return _unshrunk(fit)


@single_threaded_libraries()
def _unshrunk(fit: Record, states: Sequence[State] | None = None, themes: Summing | None = None) -> Shares:
    draws = assignment_draws(fit, states or fit.states) if fit.model.topics <= MOST_TOPICS else None
    if draws is None:
        shares = content(fit) if states is None else np.mean([state_doc_topic(fit, s) for s in states], 0)
        return Shares(np.asarray(shares if themes is None else shares @ themes))
    lengths, topics = fit.corpus.lengths, fit.model.topics
    mean = mean_token_shares(draws.tables, lengths)
    summing = sparse.csr_array(sparse.eye_array(topics) if themes is None else themes)
    # Single precision halves a table of near a gigabyte, and its rounding is far below any standard error.
    values = np.zeros((len(lengths), summing.shape[1]), np.float32 if len(lengths) * topics > 1e8 else float)
    sets, undoings, gap = _by_length(lengths), [], np.zeros(topics)
    for alike in sets:
        sampled = alike[:: math.ceil(len(alike) / MOST_ALIKE)]
        undoings.append(undo := _inverse(*_doubt(draws.tables, mean, lengths, sampled)).T)
        for run in disk.pieces(len(alike), topics):
            read, centre = mean[alike[run]], _prior_means(draws.priors, alike[run])
            values[alike[run]] = (read @ undo + centre - centre @ undo) @ summing
            gap += read.sum(axis=0) - centre.mean(axis=0) * read.shape[0]
    # A fixed prior may miss the whole corpus. Only departures from the corpus's own shares are enlarged.
    gap /= np.count_nonzero(lengths)
    offset = 0 if draws.overall is None else draws.overall - mean.sum(axis=0) / np.count_nonzero(lengths)
    for alike, undo in zip(sets, undoings, strict=True):
        for run in disk.pieces(len(alike), topics):
            values[alike[run]] += (gap - gap @ undo + offset) @ summing
    mean = mean if draws.drifting is draws.tables else mean_token_shares(draws.drifting, lengths)
    drift = _drift(values, draws.drifting, mean, lengths, themes)
    if not isinstance(table := draws.tables[-1], Dirichlet):
        return Shares(values, drift)
    drift = _blended(drift, table, (states or fit.states)[-1].tables["topic_word"], summing)
    if setup_of(fit).is_sampler:
        return Shares(values, drift)
    return Shares(values, _approximate(drift, table, lengths), approximate=True)


def _prior_means(priors: Sequence[RowPrior], rows: np.ndarray) -> np.ndarray:
    """Documents x topics, or one row that stands for them all."""
    blocks = (np.atleast_2d(prior.block(rows)) for prior in priors)
    return np.asarray(sum(block / block.sum(axis=1, keepdims=True) for block in blocks)) / len(priors)


def _by_length(lengths: np.ndarray) -> list[np.ndarray]:
    """The documents that have tokens, in sets of about one length, since short ones are pulled harder."""
    order = np.argsort(lengths, kind="stable")[np.count_nonzero(lengths == 0) :]
    cuts = [0]
    # Lengths in one set differ by a factor of √2, unless that leaves too few.
    for cut in np.flatnonzero(np.diff(np.floor(2 * np.log2(lengths[order])))) + 1:
        if min(cut - cuts[-1], len(order) - cut) >= FEWEST_ALIKE:
            cuts.append(int(cut))
    return np.split(order, cuts[1:])


def _doubt(
    tables: Sequence[Table], mean: sparse.csr_array, lengths: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """E[Cov(n / N, t | words)] and m̄, over these documents."""
    mean = mean[rows]
    overall = mean.sum(axis=0) / len(rows)
    if not (counted := [table for table in tables if isinstance(table, Dirichlet)]):
        return np.diag(overall) - (mean.T @ mean).toarray() / len(rows), overall
    products, scores = np.zeros((len(overall),) * 2), sparse.csr_array(mean.shape)
    for table in counted:
        counts = sparse.csr_array(table.counts[rows], dtype=float)
        counts.eliminate_zeros()
        alpha = table.row_prior.cells(np.repeat(rows, np.diff(counts.indptr)), counts.indices)
        score = counts.copy()
        score.data = alpha * (digamma(alpha + counts.data) - digamma(alpha))
        products += (counts.T @ (sparse.diags_array(1 / lengths[rows]) @ score)).toarray()
        scores = scores + score
    return (products - (mean.T @ scores).toarray()) / (len(tables) - 1) / len(rows), overall


def _inverse(doubt: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """A⁻¹, which keeps the sum of what it multiplies. Scaled by √m̄, A is symmetric but for noise."""
    root = np.sqrt(overall + 1e-12)
    scaled, unit = doubt / np.outer(root, root), root / np.linalg.norm(root)
    scaled -= np.outer(unit, unit @ scaled)
    scaled -= np.outer(scaled @ unit, unit)
    lost, directions = np.linalg.eigh((scaled + scaled.T) / 2)
    return (root[:, None] * directions / np.clip(1 - lost, LEAST_SIGNAL, 1)) @ (directions.T / root)


def _drift(
    values: np.ndarray,
    tables: Sequence[Table],
    mean: sparse.csr_array,
    lengths: np.ndarray,
    themes: Summing | None,
) -> Drift:
    """Regress each draw's shares on their mean: what moves many documents at once is the topics' doing."""

    def summed(shares: sparse.csr_array) -> sparse.csr_array:
        return shares if themes is None else shares @ sparse.csr_array(themes)

    mean = summed(mean)
    weights = (watched := mean.sum(axis=1) > 0) / np.count_nonzero(watched)
    centre = mean.T @ weights
    spread = np.maximum(mean.multiply(mean).T @ weights - centre**2, 1e-12)
    squares = sum(weights[run] @ values[run].astype(float) ** 2 for run in disk.pieces(*values.shape))
    variance = np.maximum(squares - (weights.astype(values.dtype) @ values) ** 2, 0)
    gain = np.sqrt(np.maximum(variance / spread, 1))
    levels, slopes = np.empty((2, len(tables), len(centre)))
    for place, table in enumerate(tables):
        drawn = summed(token_shares(table, lengths))
        levels[place] = drawn.T @ weights
        slopes[place] = (drawn.multiply(mean).T @ weights - levels[place] * centre) / spread
    shifts, stretches = gain * (levels - centre), gain * (slopes - slopes.mean(axis=0))
    seen = Drift(centre, *np.mean([shifts**2, stretches**2, shifts * stretches], axis=1))
    shift = UNSEEN_SHIFT * gain**2 * (gain**2 - 1) * variance / np.count_nonzero(lengths)
    shift += (MISFIT_SHIFT * (1 - 1 / gain) * centre * (1 - centre)) ** 2
    # However faint a topic's signal, its mean share is not in doubt by more than half of itself.
    return seen.widened(np.minimum(shift, (centre / 2) ** 2), (UNSEEN_STRETCH * (1 - 1 / gain)) ** 2)


def _blended(drift: Drift, documents: Dirichlet, topics: Table, summing: sparse.csr_array) -> Drift:
    """With an allowance for the tokens that would change column if the topics' blends were undone."""
    words = sparse.csr_array(topics.counts if isinstance(topics, Dirichlet) else topics.mean())
    totals, tokens = words.sum(axis=1, dtype=np.float64), documents.counts.sum(axis=0, dtype=np.float64)
    parts, medians = blends.blended_parts(words, [BLEND_QUANTILE, 0.5])
    is_even = parts > BLEND_EVENNESS * medians
    held = parts * totals / np.maximum(totals, 1e-300)[:, None]  # the part of each topic that is another
    # What most topics hold of one is the corpus's common language, and no blend.
    moved = tokens[:, None] * is_even * np.maximum(held - np.median(held, axis=0), 0)
    moved = summing.T @ moved @ summing
    np.fill_diagonal(moved, 0)
    gained, lost = np.array([moved.sum(axis=0), moved.sum(axis=1)]) / np.maximum(tokens @ summing, 1)
    shift, stretch = (
        np.minimum(BLENDED * part, MOST_BLENDED) for part in (abs(gained - lost), gained + lost)
    )
    return drift.widened((shift * drift.centre) ** 2, stretch**2)


def _approximate(drift: Drift, table: Dirichlet, lengths: np.ndarray) -> Drift:
    """With an allowance for an optimiser's bias, which is in the topics and so cannot be undone here."""
    pull = np.mean((1 - lengths / table.totals())[lengths > 0])
    error = min((pull / (1 - pull)) ** 2, MOST_APPROXIMATE)
    return drift.widened((APPROXIMATE_SHIFT * error * drift.centre * (1 - drift.centre)) ** 2, error**2)
