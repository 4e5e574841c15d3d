"""Simulation-based calibration (Talts et al. 2018), on quantities that ignore labels.

Parameters drawn from the prior are one more draw from the posterior of the corpus that they generate.
A crosscheck ends with it, on corpora of the user's own lengths, for faults that only long documents reach.
There broad priors and many rare words leave the posterior broad, so that a right sampler soon crosses it.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import stdtrit

from topicframe.base.options import values
from topicframe.checks.comparison import FALSE_ALARMS
from topicframe.checks.problem import EVEN_PRIOR, FitOptions, fit_as_it_is, with_fixed_priors
from topicframe.checks.quantities import not_compared, parameter_draws, quantities
from topicframe.checks.result import Verdict
from topicframe.compute.ragged import offsets_of
from topicframe.contracts.likelihood import HIDDEN
from topicframe.contracts.model import Model
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError
from topicframe.results.record import likelihood_of
from topicframe.state import Point, State

Simulate = Callable[[int], tuple[Corpus, Mapping[str, np.ndarray]]]  # from a seed

LONGER = 4  # how many times as long the runs of a second round are, which should halve what a start leaves
LEAST_SPREAD = 0.02  # of a rank over corpora. Ranks that are all alike are no stronger than so many signs

# The stage at full length. `python -m tests.benchmarks.full_length` counts its right and wrong convictions.
DOCUMENTS = 12  # whose lengths are quantiles of the corpus's
LONGEST = 2000  # tokens in one of them, which bounds the time
TOKENS_PER_WORD = 4  # so few that every topic's words stay in doubt
MEMORY = 15  # sweeps for which a document's shares stay much the same: its length over Σα
WORD_MEMORY = 8  # likewise for a word: its tokens over β
RUN = {"warmup": 60, "iterations": 100, "draws": 10}  # a warm-up of four times MEMORY
REPLICATES = 40
SUSPECT = 3.0  # standard errors, from which the stage is repeated on new corpora, with longer runs
MORE_REPLICATES = 100


class Unsimulable(InputError):
    """The model turned out to tell no generative story for these documents."""


@dataclass(frozen=True)
class Ranks:
    """Statistics over many corpora. Each has expectation 0 for a right sampler, however autocorrelated."""

    means: dict[str, float]
    scores: dict[str, float]  # the means, in standard errors
    limit: float  # the largest score that chance explains
    not_compared: list[str]

    @property
    def worst(self) -> str:
        return max(self.scores, key=lambda name: abs(self.scores[name]))

    @property
    def off(self) -> float:
        return abs(self.scores[self.worst])

    def describe(self) -> str:
        return (
            f"{self.worst} is off by {self.off:.1f} standard errors; chance explains up to {self.limit:.1f}"
        )


def takes_like(model: Model) -> bool:
    return model.share_owner is not None or "like" in inspect.signature(model.simulate).parameters


def simulator(model: Model, like: Corpus) -> Simulate:
    """Corpora with the lengths, authors and columns of one, as far as `simulate` can take them."""
    if takes_like(model):
        return lambda seed: model.simulate(like=like, seed=seed)
    return partial(model.simulate, len(like), int(like.lengths.max()), len(like.vocabulary))


def calibrate(
    model: Model, simulate: Simulate, run: FitOptions, replicates: tuple[int, int],
    rng: np.random.Generator, suspect: float = np.inf,
) -> tuple[Verdict, Ranks]:  # fmt: skip
    """In up to two rounds of so many corpora. Only the second, of longer runs, can convict.

    It is called for if the first would convict, or is off by `suspect` standard errors.
    """
    found = first = ranks(model, simulate, run, replicates[0], rng)
    if first.off > min(first.limit, suspect):
        longer = {name: LONGER * run[name] for name in ("warmup", "iterations") if name in run}
        found = ranks(model, simulate, run | longer, replicates[1], rng)
    if found.off <= found.limit:
        return "pass", found
    # A fault stays as the runs grow longer, but what is left of the start fades.
    has_faded = abs(found.means[found.worst]) < abs(first.means.get(found.worst, 0)) / 2
    return "inconclusive" if has_faded else "fail", found


def ranks(
    model: Model, simulate: Simulate, run: FitOptions, replicates: int, rng: np.random.Generator
) -> Ranks:
    """`run` has the options of `fit`. With two chains, the spread of the ranks is tested as well."""
    rows, left_out = zip(*(_replicate(model, simulate, run, rng) for _ in range(replicates)), strict=True)
    names = [name for name in rows[0] if all(name in row for row in rows)]
    table = np.array([[row[name] for name in names] for row in rows])
    errors = np.maximum(table.std(axis=0, ddof=1), LEAST_SPREAD) / np.sqrt(replicates)
    means, scores = (dict(zip(names, (table.mean(axis=0) / by).tolist(), strict=True)) for by in (1, errors))
    return Ranks(means, scores, float(-stdtrit(replicates - 1, FALSE_ALARMS / len(names) / 2)), left_out[0])


def _replicate(
    model: Model, simulate: Simulate, run: FitOptions, rng: np.random.Generator
) -> tuple[dict[str, float], list[str]]:
    try:
        corpus, truth = simulate(int(rng.integers(2**31)))
    except PluginError:
        raise
    except InputError as error:
        raise Unsimulable(str(error)) from None
    fit = fit_as_it_is(
        corpus, model, **run | {"seed": int(rng.integers(2**31)), "threads": 1, "progress": False}
    )
    kept = (name for name in truth if name in model.dims or name.startswith(HIDDEN))
    state = State({name: Point(np.atleast_1d(truth[name])) for name in kept})
    true, first, *others = (
        quantities(parameter_draws(states, fit.model, corpus, rng), likelihood_of(fit), cells=False)
        for states in ([state], *(chain.states for chain in fit.chains))
    )
    found = {}
    for name in true.keys() & first.keys():
        # Ranks among the first chain, from -1/2 to 1/2. A second chain shows how widely they should spread.
        found[f"mean rank of {name}"] = rank = float(_ranks(true[name], first[name])[0])
        for second in (side[name] for side in others):
            found[f"mean rank of {name}"] = float(rank + _ranks(true[name], second)[0])
            found[f"spread of ranks of {name}"] = abs(rank) - float(
                np.abs(_ranks(second, first[name])).mean()
            )
    for name in true.keys() - first.keys():
        # The truth has distributions where the sampler has other numbers, which no rank could show.
        if name.endswith(" evenness") and name.removesuffix(" evenness") in fit.states[0].tables:
            found[f"mean rank of {name}"] = 0.5
    compared = truth.keys() & fit.states[0].tables.keys()
    return dict(sorted(found.items())), not_compared(fit.model, compared, fit.states[0])


def _ranks(values: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """A difference that rounding explains is a tie."""
    return (np.sign(values - draws.T) * ~np.isclose(values, draws.T, rtol=1e-9, atol=0)).mean(axis=1) / 2


def at_full_length(model: Model, corpus: Corpus, run: FitOptions, seed: int) -> tuple[Verdict, str]:
    """The verdict, and a sentence about it. `run` has the method's name and its own options."""
    if reason := model.lacks("simulate"):
        return "inconclusive", f"Longer documents were not tried: {reason}."
    rng, rounds = np.random.default_rng([seed, 2]), (REPLICATES, MORE_REPLICATES)
    try:
        blank = _blank(corpus)
        model = _with_broad_priors(model, blank)
        verdict, found = calibrate(model, simulator(model, blank), run | RUN, rounds, rng, SUSPECT)
    except PluginError:
        raise
    except InputError as error:
        return "inconclusive", f"Longer documents were not tried: {error}"
    where = f"On simulated documents of up to {blank.lengths.max():,} tokens"
    if verdict == "pass":
        return verdict, f"{where}: pass" + "".join(f", without {name}" for name in found.not_compared) + "."
    finding = found.describe() if verdict == "fail" else "method mixes too slowly to judge"
    return verdict, f"{where}, the {finding}."


def _blank(corpus: Corpus) -> Corpus:
    """Documents at even steps of length, with their authors and columns, over the commonest words."""
    filled = np.flatnonzero(corpus.lengths)
    by_length = filled[np.argsort(corpus.lengths[filled], kind="stable")]
    part = corpus.take(by_length[((np.arange(DOCUMENTS) + 0.5) * len(filled) / DOCUMENTS).astype(int)])
    lengths = np.minimum(part.lengths, LONGEST)
    common = np.argsort(-corpus.word_counts, kind="stable")[: max(lengths.sum() // TOKENS_PER_WORD, 2)]
    vocabulary = [corpus.vocabulary[word] for word in np.sort(common)]
    blank = Corpus(np.zeros(lengths.sum(), np.int32), offsets_of(lengths), vocabulary)
    return blank.labelled(part.authors, metadata=part.metadata)


def _with_broad_priors(model: Model, blank: Corpus) -> Model:
    longest, words = int(blank.lengths.max()), len(blank.vocabulary)
    tokens = len(blank.words) if takes_like(model) else DOCUMENTS * longest
    if model.one_topic_per_document:  # a document could never leave a group that its words single out
        priors = {"alpha": EVEN_PRIOR, "beta": longest**2 / words}
    else:
        # The busiest author is taken to write twice the mean.
        by_authors = any("author" in axes for axes in model.dims.values())
        longest_row = max(longest, 2 * tokens / len(blank.author_names)) if by_authors else longest
        priors = {"alpha": longest_row / MEMORY / model.topics, "beta": tokens / words / WORD_MEMORY}
    model = model.with_options(
        {n: max(value, EVEN_PRIOR) for n, value in priors.items() if n in values(model)}
    )
    example = blank if takes_like(model) else simulator(model, blank)(0)[0]
    return with_fixed_priors(model, example, uneven=False)
