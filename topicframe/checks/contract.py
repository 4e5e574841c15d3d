"""What every pair of a model and a method must do, whatever its mathematics."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from topicframe.checks.assertions import ModelLike, Skipped, require, resolved
from topicframe.checks.problem import all_states, small_corpus, with_tokens
from topicframe.checks.running import same_draws
from topicframe.compute.workers import Workers
from topicframe.contracts.likelihood import HIDDEN, Stated, Underivable, likelihood_for
from topicframe.corpus import Corpus
from topicframe.matching import RELATED, Comparison
from topicframe.results.create import finished_fit
from topicframe.results.fit import Fit
from topicframe.results.netcdf import load
from topicframe.results.record import likelihood_of, profiles_of, setup_of, topic_profiles
from topicframe.results.transform import infer
from topicframe.state import Dirichlet, State

ITERATIONS = 44  # a warm-up of half as many learns the priors once
MORE = 16  # iterations that a resumed run adds, which move the end of its warm-up
SEEDS = 4  # of `transform`, whose spread says how much of a gap is noise
MOST_GAP = 0.035  # between two estimates of a share, on average, beyond that noise
SIMULATED = 4, 20_000, 6  # documents, their length and words, which give each frequency to within 0.004


def require_distributions(name: str, rows: np.ndarray, shape: tuple[int, ...]) -> None:
    require(isinstance(rows, np.ndarray), f"{name} is not a NumPy array.")
    require(rows.shape == shape, f"{name} has shape {rows.shape}, not {shape}.")
    require(np.all(rows >= 0), f"{name} holds NaN or a negative number.")
    require(np.allclose(rows.sum(axis=-1), 1, rtol=0, atol=1e-5), f"The rows of {name} do not sum to 1.")


class Contract:
    """Each name in `PARTS` is a method that checks one promise. They share one short fit."""

    PARTS = ("shapes", "seeds", "storage", "resume", "update", "transform", "scores", "likelihood", "arviz")

    def __init__(self, model: ModelLike, method: str | None = None, **options: Any) -> None:
        self.model, self.method = resolved(model, method, options, topics=3)
        self.options = {"iterations": ITERATIONS, "draws": 4, "chains": 2, "seed": 0, **options}
        corpus = small_corpus(self.model)
        # The second document is empty.
        self.corpus = with_tokens(corpus, corpus.token_documents != 1)

    def run(self, **changes: Any) -> Fit:
        options = {"threads": 1, "progress": False} | self.options | changes
        return finished_fit(self.corpus, self.model, method=self.method.name, **options)

    @cached_property
    def fit(self) -> Fit:
        return self.run()

    @cached_property
    def reloaded(self) -> Fit:
        with tempfile.TemporaryDirectory() as folder:
            self.fit.save(Path(folder, "run.nc"))
            return load(Path(folder, "run.nc"))

    def shapes(self) -> None:
        """Tables match `dims`, rows sum to 1, and a kept state is not overwritten."""
        result, topics, words = self.fit, self.model.topics, len(self.corpus.vocabulary)
        require_distributions("topic_word", result.topic_word, (topics, words))
        require_distributions("doc_topic", result.doc_topic, (len(self.corpus), topics))
        if result.author_topic is not None:
            require_distributions("author_topic", result.author_topic, (len(result.authors or ()), topics))
        sizes = {"topic": topics, "word": words, "document": len(self.corpus)}
        for name, table in result.states[-1].tables.items():
            if name.startswith(HIDDEN):
                continue
            require(name in self.model.dims, f"The table {name!r} is missing from the model's dims.")
            axes = self.model.dims[name]
            wanted = tuple(sizes.get(axis, size) for axis, size in zip(axes, table.shape, strict=False))
            require(len(axes) == len(table.shape) and table.shape == wanted, f"{name} does not fit {axes}.")
            require(np.isfinite(table.mean()).all(), f"{name} holds NaN or infinity.")
            if isinstance(table, Dirichlet):
                require_distributions(name, table.mean(), table.shape)
        objective = result.trace[self.method.objective]
        require(np.isfinite(objective).all(), "The objective is not finite.")
        first, last = result.states[0], result.states[-1]
        moved = np.ptp(objective[np.isin(result.trace["iteration"], [first.iteration, last.iteration])]) > 0
        frozen = np.array_equal(first.tables["topic_word"].mean(), last.tables["topic_word"].mean())
        require(not (moved and frozen), "Kept states never change. draw must return copies.")

    def seeds(self) -> None:
        """The seed alone decides the result."""
        require(same_draws(self.fit, self.run(threads=4)), "One seed gave other arrays on other threads.")
        # A mixture's chains may well pass through one state, so each is taken whole.
        first, second = (
            np.concatenate(
                [table.mean().ravel() for state in chain.states for table in state.tables.values()]
            )
            for chain in self.fit.chains[:2]
        )
        # Two optimisers may well find one optimum.
        distinct = not self.method.is_sampler or not np.array_equal(first, second)
        require(distinct, "Two chains are identical. Draw from the rng given.")

    def storage(self) -> None:
        require(same_draws(self.fit, self.reloaded), "The arrays changed on saving and loading.")
        require(self.reloaded.vocabulary == self.fit.vocabulary, "The vocabulary changed on loading.")

    def resume(self) -> None:
        """A saved run goes on as if it had never stopped."""
        # Several chains go on from checkpoints in any run, so only a lone one is ever truly unbroken.
        for earlier in (self.reloaded, self.run(chains=1)):
            resumed = earlier.resume(MORE, threads=1, progress=False)
            unbroken = self.run(iterations=setup_of(resumed).schedule.iterations, chains=len(earlier.chains))
            same = same_draws(resumed, unbroken)
            require(same, "A resumed run differs from an unbroken one. See checkpoint.")

    def update(self) -> None:
        """The old documents and words come first, and the topics keep their numbers."""
        fit, new = self.fit, self.corpus.take(slice(2, 6))
        updated = fit.update(new, threads=1, progress=False)
        words, topics = len(fit.vocabulary), self.model.topics
        require(updated.vocabulary[:words] == fit.vocabulary, "The old words have other numbers.")
        require_distributions("doc_topic", updated.doc_topic, (len(self.corpus) + len(new), topics))
        if (
            self.method.kinds or self.method.is_generic or any(fit.names)
        ):  # on so few tokens, topics may drift
            return
        order = Comparison(
            topic_profiles(fit), profiles_of(fit, updated.topic_word[:, :words], updated.topic_shares)
        ).order(RELATED)
        in_place = (order == np.arange(topics)) | fit.unused
        require(in_place.all(), "The topics were renumbered. List every table in the model's dims.")

    def likelihood(self) -> None:
        """Perplexity and `transform` agree with the likelihood that the model's own mathematics implies."""
        with self._skipping_refusals():
            check_likelihood(self.fit)

    @contextmanager
    def _skipping_refusals(self) -> Iterator[None]:
        try:
            yield
        except Underivable as refusal:
            raise Skipped(str(refusal)) from None

    def transform(self) -> None:
        """A document's row depends on neither its batch nor the order of the vocabulary."""
        before, batch = self.fit.topic_word.copy(), self.corpus.take(slice(4))
        turned: Corpus = batch.reindex(batch.vocabulary[::-1])
        # One of the documents is empty on purpose, which transform warns of.
        with self._skipping_refusals(), warnings.catch_warnings(action="ignore", category=UserWarning):
            rows, alone, reordered = map(self.fit.transform, (batch, batch.take([2]), turned))
        require_distributions("the transformed table", rows, (len(batch), self.model.topics))
        require(np.allclose(alone, rows[2]), "A row depends on its batch.")
        require(np.allclose(reordered, rows), "A row depends on the vocabulary's order.")
        require(np.array_equal(self.fit.topic_word, before), "transform changed the fit.")

    def scores(self) -> None:
        test = small_corpus(self.model, seed=1)
        with self._skipping_refusals():
            value = self.fit.evaluate("perplexity", test).value
        require(1 <= value < np.inf, f"The perplexity is {value}.")
        again = self.reloaded.evaluate("perplexity", test).value
        require(np.isclose(again, value), "The perplexity changed on saving and loading.")

    def arviz(self) -> None:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the run is short
            posterior = self.fit.to_arviz().posterior
        for name, axes in (("topic_word", ("topic", "word")), ("doc_topic", ("document", "topic"))):
            require(posterior[name].dims == ("chain", "draw", *axes), f"{name} has the wrong axes in ArviZ.")
            require_distributions(f"{name} in ArviZ", posterior[name].values, posterior[name].shape)


def check_contract(model: ModelLike, method: str | None = None, **options: Any) -> None:
    """Assert shapes, seeds and threads, storage, resume, update, transform, scores and ArviZ."""
    contract = Contract(model, method, **options)
    for part in Contract.PARTS:
        with suppress(Skipped):
            getattr(contract, part)()


def check_likelihood(fit: Fit) -> None:
    state, corpus = fit.states[-1], fit.corpus
    states = all_states(fit)
    chances = np.mean([likelihood_of(fit).of_state(one).of_tokens(corpus) for one in states], axis=0)
    found = fit.evaluate("perplexity", method="training", states=len(states)).value
    wanted = np.exp(-np.log(chances).mean())
    require(np.isclose(found, wanted), f"The perplexity is {found:.4g}; the likelihood gives {wanted:.4g}.")
    if isinstance(stated := likelihood_of(fit), Stated):
        with suppress(Underivable):
            ours, theirs = (one.of_state(state).probabilities() for one in (stated, stated.fallback))
            require(
                np.allclose(ours, theirs, atol=1e-6), "word_mixture disagrees with the model's mathematics."
            )
    if not (fit.model.share_owner or fit.model.lacks("simulate") or fit.model.one_topic_per_document):
        _against_simulation(fit)
    if hasattr(fit.model, "transform") or (fit.model.share_owner is None and fit.method.infer):
        with suppress(Underivable):
            _against_derived(fit, state)


def _against_simulation(fit: Fit) -> None:
    """Long simulated documents have the likelihood's word frequencies."""
    model = fit.model
    corpus, truth = model.simulate(*SIMULATED, 0)
    priors = {name: prior.value for name, prior in model.priors(corpus).items()}
    with suppress(Underivable):
        expected = likelihood_for(model, corpus).given(truth, priors).probabilities()
        gap = np.abs(corpus.to_matrix().toarray() / corpus.lengths[:, None] - expected).max()
        # Six standard errors of a frequency.
        require(
            gap < 3 / np.sqrt(corpus.lengths.min()), "The likelihood disagrees with what simulate writes."
        )


def _against_derived(fit: Fit, state: State) -> None:
    """With the posterior that the model's own graph or log joint gives."""
    corpus, means = fit.corpus, state.means()
    ours = np.mean([infer(fit, corpus, seed=seed, state=state) for seed in range(SEEDS)], axis=0)
    with Workers(1) as workers:
        theirs = [
            likelihood_of(fit).infer(means, state.priors, corpus, s, workers, False)[0] for s in range(SEEDS)
        ]
    gap, noise = np.abs(ours - np.mean(theirs, axis=0)).mean(), np.std(theirs, axis=0, ddof=1).mean()
    require(gap < MOST_GAP + noise, f"transform is {gap:.2f} a share away from the model's own posterior.")
