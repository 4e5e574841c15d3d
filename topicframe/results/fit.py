"""The result of fitting any model by any method."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from topicframe.base.files import PathLike
from topicframe.base.options import build
from topicframe.base.progress import interruptible
from topicframe.compute.ragged import largest
from topicframe.contracts.likelihood import Likelihood
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.contracts.score import Score
from topicframe.corpus import Authors
from topicframe.corpus.association import words_go_together
from topicframe.errors import InputError, whole_number
from topicframe.results.likelihood import likelihood_for
from topicframe.results.names import Themes, display_names, overlaid, renamed
from topicframe.results.renumbering import with_earlier_numbers
from topicframe.running.chain import Chain
from topicframe.running.driver import Execution, run
from topicframe.running.setup import Setup
from topicframe.state import Dirichlet, Parameters, State, average

if TYPE_CHECKING:
    from topicframe.diagnostics.stability import Stability

# A topic is marked unused when it holds less than this part of an even share of the tokens.
UNUSED_BELOW = 0.1
FEWEST_ASKED = 5  # tokens: enough for a topic that keywords or a label asked for
TOPIC_TOKENS = "topic_tokens"  # the table that sizes the topics of a fit saved without its documents

ASSOCIATED = "words_go_together"  # and the one that holds that property of those documents


class Fit:
    """Kept states of one or more chains. Point estimates average the states of the best chain."""

    def __init__(self, setup: Setup, chains: Sequence[Chain]) -> None:
        self.setup, self.chains = setup, list(chains)
        self.corpus, self.model, self.method = setup.corpus, setup.model, setup.method
        self.settings = setup.settings

    @classmethod
    def run(
        cls, setup: Setup, execution: Execution, earlier: Sequence[Chain] = (), keep_last: bool = True
    ) -> "Fit":
        """Carry out a setup. With `keep_last`, the checkpoint file ends up holding the result."""

        def keep(setup: Setup, chains: list[Chain]) -> None:
            if execution.checkpoint is not None:
                try:
                    cls(setup, with_earlier_numbers(setup, chains)).save(execution.checkpoint)
                except InputError as error:  # a full disk must not cost the run as well
                    warnings.warn(f"No checkpoint was written. {error}", stacklevel=1)

        with interruptible():
            setup, chains = run(setup, earlier, execution, keep)
            if keep_last:
                keep(setup, chains)
            return cls(setup, with_earlier_numbers(setup, chains))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the states, and nothing that is worked out from them."""
        return type(self), (self.setup, self.chains)

    def __repr__(self) -> str:
        name = plugins().model_name(self.model)
        topics = f"{self.model.topics} topics" + ", interrupted" * self.interrupted
        return f"<Fit: {name} by {self.method.name}, {topics}; {self.corpus.summary()}>"

    def _repr_html_(self) -> str:
        from topicframe.views.notebook import fit_html

        return fit_html(self)

    @property
    def documents_withheld(self) -> bool:
        """Whether the fit was saved with `documents=False`."""
        return not len(self.corpus) and TOPIC_TOKENS in self.states[0].tables

    def need_documents(self, purpose: str) -> None:
        if self.documents_withheld:
            raise InputError(
                f"{purpose} needs the fit's documents, and it was saved without them (documents=False,"
                " --no-documents). Use the full fit, or transform documents of your own."
            )

    @property
    def tokens(self) -> int:
        """The number of tokens that it was trained on."""
        return (
            round(self.parameters[TOPIC_TOKENS].sum()) if self.documents_withheld else len(self.corpus.words)
        )

    @property
    def iterations(self) -> int:
        """The number of sweeps or passes done."""
        return self.chains[self.best_chain].iteration

    @property
    def converged(self) -> bool | None:
        """Whether an optimiser met its tolerance. None for a sampler: ask `diagnose`."""
        return self.chains[self.best_chain].converged

    @property
    def interrupted(self) -> bool:
        return not self.setup.schedule.is_finished(self.chains)

    @cached_property
    def best_chain(self) -> int:
        """The chain whose kept states have the highest mean objective."""

        def merit(number: int) -> tuple[int, float]:
            chain = self.chains[number]
            kept = {state.iteration for state in chain.states}
            values = [row[self.method.objective] for row in chain.trace if row["iteration"] in kept]
            return len(kept), float(np.mean(values or [-np.inf]))

        return max(range(len(self.chains)), key=merit)

    @property
    def states(self) -> list[State]:
        """The kept states of the best chain."""
        return self.chains[self.best_chain].states

    @property
    def trace(self) -> dict[str, np.ndarray]:
        """The best chain's path: iteration, the objective, and the sum of each prior."""
        rows = self.chains[self.best_chain].trace
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    @cached_property
    def parameters(self) -> Parameters:
        """The posterior mean of each of the model's tables."""
        states, folder = self.states, self.corpus.folder

        def mean(name: str) -> np.ndarray:
            return average([state.tables[name] for state in states], None if name == "topic_word" else folder)

        return Parameters(list(states[0].tables), mean, states)

    @property
    def priors(self) -> Mapping[str, np.ndarray]:
        return self.states[-1].priors

    @property
    def vocabulary(self) -> list[str]:
        return self.corpus.vocabulary

    @property
    def authors(self) -> list[str] | None:
        """The names of the rows of `author_topic`."""
        return None if self.corpus.author_offsets is None else self.corpus.author_names

    @property
    def topic_word(self) -> np.ndarray:
        return self.parameters["topic_word"]

    @cached_property
    def doc_topic(self) -> np.ndarray:
        return self._doc_topic(self.parameters)

    @property
    def author_topic(self) -> np.ndarray | None:
        """Authors x topics, or None if the model has no authors."""
        if "author_topic" not in self.parameters:
            return None
        return self.parameters["author_topic"][: len(self.corpus.author_names)]

    @property
    def alpha(self) -> np.ndarray | None:
        return self.priors.get("alpha")

    @property
    def beta(self) -> np.ndarray | None:
        return self.priors.get("beta")

    @cached_property
    def topic_shares(self) -> np.ndarray:
        """The share of all tokens in each topic."""
        if len(self.corpus) or self.documents_withheld:
            sizes = np.sum([self.state_topic_sizes(state) for state in self.states], axis=0)
        else:
            sizes = self.priors["alpha"]
        return sizes / sizes.sum()

    @property
    def unused(self) -> np.ndarray:
        """True for each topic that holds next to no tokens."""
        least = np.full(self.model.topics, UNUSED_BELOW / self.model.topics)
        asked = list(self.model.asked_for())
        least[asked] = np.minimum(least[asked], FEWEST_ASKED / max(self.tokens, 1))
        return self.topic_shares < least

    @cached_property
    def names(self) -> list[str | None]:
        """Each topic's name, or None: the user's, or else the model's, such as a known group's label."""
        namer = None if self.documents_withheld else getattr(self.model, "topic_names", None)
        own = namer and namer(self.corpus)
        return overlaid(self.model.topics, own, self.model.given_names(), self.setup.names)

    @cached_property
    def display_names(self) -> list[str]:
        """Distinct text for each topic: its name, its number, or both where a name has several topics."""
        return display_names(self.names)

    @cached_property
    def themes(self) -> Themes:
        """The topics of each name, and each unnamed one alone. `themes.matrix` is topics x themes."""
        return Themes.of(self.names)

    def named(self, names: Mapping[Any, Any] | PathLike) -> "Fit":
        """A new Fit with these names: {name: topic or topics}, or a file with the columns topic and name."""
        return Fit(replace(self.setup, names=renamed(names, self.names, self.setup.names)), self.chains)

    @cached_property
    def words_go_together(self) -> bool:
        """Whether the corpus's words occur together more than by chance."""
        if self.documents_withheld:
            return bool(self.parameters[ASSOCIATED].all())
        return words_go_together(self.corpus)

    @cached_property
    def stability(self) -> "Stability":
        """Which topics independent runs find. `stable` has a flag for each topic, and `marks` a word."""
        from topicframe.diagnostics.stability import Stability

        return Stability(self)

    def top_word_ids(self, n: int = 10) -> np.ndarray:
        """Topics x n positions in the vocabulary, likeliest first. Ties go to the earlier word."""
        return np.array([largest(row, whole_number("The number of words", n)) for row in self.topic_word])

    def top_words(self, n: int = 10) -> list[list[str]]:
        return [[self.vocabulary[word] for word in row] for row in self.top_word_ids(n)]

    @cached_property
    def likelihood(self) -> Likelihood:
        """The model's own distribution of words, which scores and diagnostics read."""
        return likelihood_for(self.model, self.corpus, self.priors)

    def state_doc_topic(self, state: State) -> np.ndarray:
        """Documents x topics in one kept state."""
        return self._doc_topic(state.means())

    def state_topic_sizes(self, state: State) -> np.ndarray:
        """The tokens of each topic in one kept state."""
        table = state.tables["topic_word"]
        if TOPIC_TOKENS in state.tables:
            return state.tables[TOPIC_TOKENS].mean()[0]
        # ADVI's counts are not of tokens, nor are those that slices pass up.
        if isinstance(table, Dirichlet) and not self.method.needs and "slices" not in self.model.kinds():
            return table.sizes()
        return self.corpus.lengths @ self.state_doc_topic(state)

    def _doc_topic(self, means: Mapping[str, np.ndarray]) -> np.ndarray:
        self.need_documents("A table of documents x topics")
        return means["doc_topic"] if "doc_topic" in means else self.model.doc_topic(means, self.corpus)

    def transform(
        self,
        documents: Any,
        authors: Authors = None,
        metadata: Any = None,
        embeddings: Any = None,
        **options: Any,
    ) -> np.ndarray:
        """Documents x topics for a Corpus, texts or token lists. Takes `method`, `seed` and `threads`."""
        from topicframe.results.transform import align, infer

        return infer(self, align(self, documents, authors, metadata, embeddings), **options)

    def evaluate(
        self, name: str = "perplexity", corpus: Any = None, metadata: Any = None, **options: Any
    ) -> Score:
        """Score the fit with an evaluator plugin, on a Corpus, texts or token lists."""
        from topicframe.results.transform import prepare

        evaluator = plugins().find("evaluator", name)
        (built,) = build(options, evaluator.options)
        return resolve(evaluator.function)(
            self, None if corpus is None else prepare(self, corpus, None, metadata), built
        )

    def resume(self, iterations: int | None = None, **execution: Any) -> "Fit":
        """A new Fit, equal to one run of this many more iterations. With none, finish an interrupted run.

        Takes `threads`, `progress` and `checkpoint`, as `fit` does.
        """
        (how,) = build(execution, Execution)
        return Fit.run(self.extended(iterations), how, self.chains)

    def extended(self, iterations: int | None) -> Setup:
        """The setup that `resume` carries out."""
        self.need_documents("Resuming")
        if self.method.kernel is None:
            raise InputError("These topics came from another tool, so there is no run to resume.")
        return self.setup.schedule.extended(self.chains, iterations)

    def update(self, documents: Any, authors: Authors = None, **options: Any) -> "Fit":
        """A new Fit that has also learnt from these documents and their new words."""
        from topicframe.results.update import update

        return update(self, documents, authors, **options)

    def save(self, path: PathLike, documents: bool = True) -> None:
        """Write one netCDF file, atomically.

        With `documents=False` it can transform, but holds no text, tokens, ids, authors or metadata.
        """
        from topicframe.results.netcdf import save

        if documents not in (True, False):  # the text "no" is true, and would publish what it meant to hide
            raise InputError(f"documents must be True or False, not {documents!r:.40}.")
        if documents:
            return save(self, path)
        from topicframe.results.sharing import without_documents

        save(without_documents(self), path)

    def to_arviz(self, **options: Any) -> Any:
        """Labelled posterior draws in ArviZ's own container, with topics matched across draws and chains."""
        from topicframe.diagnostics.arviz_export import to_arviz

        self.need_documents("Exporting to ArviZ")
        return to_arviz(self, **options)

    def diagnose(self, **options: Any) -> Any:
        """Would a longer run change what it reports, would another seed, and what to do next."""
        from topicframe.diagnostics.diagnosis import diagnose

        return diagnose(self, **options)

    def methods(self) -> str:
        """A paragraph for a paper on how this fit was made and checked, and then its references."""
        from topicframe.diagnostics.methods import methods

        return methods(self)

    def table(self, name: str = "topics", **options: Any) -> Any:
        """A tidy pandas table: one that every fit has, or one of the model's own."""
        from topicframe.tables import table

        return table(self, name, **options)

    def plot(self, name: str = "topics", **options: Any) -> Any:
        """A matplotlib figure."""
        from topicframe.views.plots import plot

        return plot(self, name, **options)

    def report(self, path: PathLike, **options: Any) -> None:
        """Write one HTML file that works offline."""
        from topicframe.views.report import write_report

        write_report(self, path, **options)

    def to_pyldavis(self, **options: Any) -> Any:
        """pyLDAvis's prepared data, with our topic numbers."""
        from topicframe.views.ldavis import to_pyldavis

        return to_pyldavis(self, **options)
