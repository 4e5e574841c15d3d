"""The plain record of a run, and the estimates that follow from it. Analysis and views read only this.

Its members are those that users see on a Fit. What only the library needs is a function of the record.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, wraps
from itertools import permutations
from typing import Any, TypeVar

import numpy as np

from topicframe.compute.ragged import largest
from topicframe.contracts.likelihood import Likelihood, likelihood_for
from topicframe.corpus.association import words_go_together
from topicframe.errors import InputError, whole_number
from topicframe.matching import Comparison, Outline, Profiles
from topicframe.privacy import RARE_WORD
from topicframe.results.names import Themes, display_names, overlaid
from topicframe.running.chain import Chain
from topicframe.running.setup import Setup
from topicframe.state import Dirichlet, Parameters, State, average

T = TypeVar("T")

# A topic is marked unused when it holds less than this part of an even share of the tokens.
UNUSED_BELOW = 0.1
FEWEST_ASKED = 5  # tokens: enough for a topic that keywords or a label asked for
TOPIC_TOKENS = "topic_tokens"  # the table that sizes the topics of a fit saved without its documents
ASSOCIATED = "words_go_together"  # and the one that says whether their words did
UNUSED = "unused_topics"  # and the one that marks its unused topics, with those that it has emptied
WITHIN_NOISE = 2  # standard deviations of a sampler's objective from draw to draw
MOST_COMPARED = 20  # chains, and states of each, that choose the shown chain: pairs of more would be slow


class Record:
    """Kept states of one or more chains. Point estimates average the states of the shown chain."""

    def __init__(self, setup: Setup, chains: Sequence[Chain]) -> None:
        self._setup, self.chains = setup, list(chains)
        self.corpus, self.model, self.method = setup.corpus, setup.model, setup.method
        self.settings = setup.settings
        self._derived: dict[Callable[[Record], object], Any] = {}

    def __reduce__(self) -> tuple[type["Record"], tuple[Setup, list[Chain]]]:
        """Pickle the states, and nothing that is worked out from them."""
        return type(self), (self._setup, self.chains)

    @property
    def tokens(self) -> int:
        """The number of tokens that it was trained on."""
        return (
            round(self.parameters[TOPIC_TOKENS].sum()) if documents_withheld(self) else len(self.corpus.words)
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
        """Whether the run was stopped before its end. `resume` finishes it."""
        return not self._setup.schedule.is_finished(self.chains)

    @cached_property
    def best_chain(self) -> int:
        """The chain that is shown: the one whose topics the others agree with most. It is chosen once."""
        for number, chain in enumerate(self.chains):
            if chain.shown and chain.states:
                return number
        if len(self.chains) == 1:
            return 0
        most = max(len(chain.states) for chain in self.chains)  # after Ctrl-C, some chains are behind
        ahead = [number for number, chain in enumerate(self.chains) if len(chain.states) == most]
        ahead = self._by_objective(ahead)
        if len(ahead) < 3:  # two agree with each other equally
            return ahead[0]
        profiles = [profiles_in(self, self.chains[number].states) for number in ahead[:MOST_COMPARED]]
        agreement = np.zeros((len(profiles), len(profiles)))
        for (i, ours), (j, theirs) in permutations(enumerate(profiles), 2):
            in_use = ours.shares >= UNUSED_BELOW / self.model.topics
            agreement[i, j] = (Comparison(ours, theirs).found & in_use).sum()
        return ahead[int((agreement + agreement.T).sum(axis=1).argmax())]

    def _by_objective(self, numbers: list[int]) -> list[int]:
        """The highest first. Chains within noise of it stay in order, so that chance does not choose."""
        name, chains = self.method.objective, [self.chains[number] for number in numbers]
        means = np.array([chain.mean_objective(name) for chain in chains])
        paths = [[row[name] for row in self._setup.schedule.after_warmup(chain)] for chain in chains]
        noise = np.median([np.std(path or [0]) for path in paths]) if self._setup.is_sampler else 0
        ranks = np.argsort(-np.minimum(means, means.max() - WITHIN_NOISE * noise), kind="stable")
        return [numbers[rank] for rank in ranks]

    @property
    def states(self) -> list[State]:
        """The kept states of the shown chain."""
        return self.chains[self.best_chain].states

    @property
    def trace(self) -> dict[str, np.ndarray]:
        """The shown chain's path: iteration, the objective, and the sum of each prior."""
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
        """The model's priors by name, as they were given or learnt."""
        return self.states[-1].priors

    @property
    def vocabulary(self) -> list[str]:
        """The word of each column of `topic_word`."""
        return self.corpus.vocabulary

    @property
    def authors(self) -> list[str] | None:
        """The names of the rows of `author_topic`."""
        return None if self.corpus.author_offsets is None else self.corpus.author_names

    @property
    def topic_word(self) -> np.ndarray:
        """Topics x words: each topic's probability of each word."""
        return self.parameters["topic_word"]

    @cached_property
    def doc_topic(self) -> np.ndarray:
        """Documents x topics: each document's shares of the topics."""
        return self._doc_topic(self.parameters)

    @property
    def author_topic(self) -> np.ndarray | None:
        """Authors x topics, or None if the model has no authors."""
        if "author_topic" not in self.parameters:
            return None
        return self.parameters["author_topic"][: len(self.corpus.author_names)]

    @property
    def alpha(self) -> np.ndarray | None:
        """The prior on a document's shares, with a value for each topic."""
        return self.priors.get("alpha")

    @property
    def beta(self) -> np.ndarray | None:
        """The prior on a topic's words, with a value for each word."""
        return self.priors.get("beta")

    @cached_property
    def topic_shares(self) -> np.ndarray:
        """The share of all tokens in each topic."""
        if len(self.corpus) or documents_withheld(self):
            sizes = np.sum([state_topic_sizes(self, state) for state in self.states], axis=0)
        else:
            sizes = self.priors["alpha"]
        return sizes / sizes.sum()

    @cached_property
    def unused(self) -> np.ndarray:
        """True for each topic with next to no tokens, and for a group that is no document's likeliest."""
        if UNUSED in self.states[0].tables:
            return self.parameters[UNUSED][0] > 0
        least = np.full(self.model.topics, UNUSED_BELOW / self.model.topics)
        asked = list(self.model.asked_for())
        least[asked] = np.minimum(least[asked], FEWEST_ASKED / max(self.tokens, 1))
        unused = self.topic_shares < least
        if self.model.one_topic_per_document and len(self.corpus):
            groups = self.doc_topic.argmax(axis=1)[self.corpus.has_content]
            unused |= np.bincount(groups, minlength=self.model.topics) == 0
        return unused

    @cached_property
    def names(self) -> list[str | None]:
        """Each topic's name, or None: the user's, or else the model's, such as a known group's label."""
        return overlaid(self.model.topics, model_names(self), self._setup.names)

    @cached_property
    def automatic_names(self) -> list[bool]:
        """Whether each topic's name was made by `auto_named`."""
        made = overlaid(self.model.topics, self._setup.automatic_names)
        return [name is not None and name == made[topic] for topic, name in enumerate(self.names)]

    @property
    def choice(self) -> str | None:
        """What `topics="auto"` chose and why, or None if the number was given."""
        return self._setup.choice

    @cached_property
    def display_names(self) -> list[str]:
        """Distinct text for each topic: its name, its number, or both where a name has several topics."""
        return display_names(self.names)

    @cached_property
    def themes(self) -> Themes:
        """The topics of each name, and each unnamed one alone. `themes.matrix` is topics x themes."""
        return Themes.of(self.names)

    def top_words(self, n: int = 10) -> list[list[str]]:
        """Each topic's likeliest words, in order.

        Parameters
        ----------
        n
            How many words to give for each topic.
        """
        return [[self.vocabulary[word] for word in row] for row in top_word_ids(self, n)]

    def _doc_topic(self, means: Mapping[str, np.ndarray]) -> np.ndarray:
        need_documents(self, "A table of documents x topics")
        return means["doc_topic"] if "doc_topic" in means else self.model.doc_topic(means, self.corpus)


def once_per_fit(work_out: Callable[[Record], T]) -> Callable[[Record], T]:
    """Keep a function's result with the fit that it was worked out for."""

    @wraps(work_out)
    def kept(fit: Record) -> T:
        if kept not in fit._derived:
            fit._derived[kept] = work_out(fit)
        return fit._derived[kept]

    return kept


def setup_of(fit: Record) -> Setup:
    """Everything that decided the run's result."""
    return fit._setup


def documents_withheld(fit: Record) -> bool:
    """Whether the fit was saved with `documents=False`."""
    return not len(fit.corpus) and TOPIC_TOKENS in fit.states[0].tables


def need_documents(fit: Record, purpose: str) -> None:
    """Refuse a fit that was saved without its documents. `purpose` opens the message."""
    if documents_withheld(fit):
        raise InputError(
            f"{purpose} needs the fit's documents, and it was saved without them (documents=False)."
            " Use the full fit, or transform documents of your own."
        )


def profiles_of(fit: Record, topic_word: np.ndarray, shares: np.ndarray) -> Profiles:
    """Topics over this vocabulary, ready for a `Comparison`."""
    usual = fit.corpus.word_counts / fit.tokens if len(fit.corpus) else shares @ topic_word
    return Profiles(Outline.of(topic_word)._replace(shares=shares), usual)


def profiles_in(fit: Record, states: Sequence[State]) -> Profiles:
    """The mean topics of some states, ready for a `Comparison`."""
    states = states[:: -(-len(states) // MOST_COMPARED)]
    sizes = np.sum([state_topic_sizes(fit, state) for state in states], axis=0)
    return profiles_of(fit, average([state.tables["topic_word"] for state in states]), sizes / sizes.sum())


@once_per_fit
def topic_profiles(fit: Record) -> Profiles:
    """The fit's topics, ready for a `Comparison`."""
    return profiles_of(fit, fit.topic_word, fit.topic_shares)


@once_per_fit
def model_names(fit: Record) -> list[str | None]:
    """The names that the model itself gives, as keywords and labels do."""
    namer = None if documents_withheld(fit) else getattr(fit.model, "topic_names", None)
    return overlaid(fit.model.topics, namer and namer(fit.corpus), fit.model.given_names())


@once_per_fit
def has_associated_words(fit: Record) -> bool:
    """Whether the corpus's words occur together more than by chance."""
    if documents_withheld(fit):
        return bool(fit.parameters[ASSOCIATED].all())
    return words_go_together(fit.corpus)


@once_per_fit
def listed_words(fit: Record) -> np.ndarray:
    """A mask of the words that may describe a topic: all but those that a shared fit withholds."""
    return np.array([not word.startswith(RARE_WORD) for word in fit.vocabulary], bool)


def top_word_ids(fit: Record, n: int = 10) -> np.ndarray:
    """Topics x n positions in the vocabulary, likeliest first. Ties go to the earlier word."""
    n, listed = whole_number("The number of words", n), np.flatnonzero(listed_words(fit))
    return np.array([listed[largest(row[listed], n)] for row in fit.topic_word])


@once_per_fit
def likelihood_of(fit: Record) -> Likelihood:
    """The model's own distribution of words, which scores and diagnostics read."""
    return likelihood_for(fit.model, fit.corpus)


def state_doc_topic(fit: Record, state: State) -> np.ndarray:
    """Documents x topics in one kept state."""
    return fit._doc_topic(state.means())


def state_topic_sizes(fit: Record, state: State) -> np.ndarray:
    """The tokens of each topic in one kept state."""
    table = state.tables["topic_word"]
    if TOPIC_TOKENS in state.tables:
        return state.tables[TOPIC_TOKENS].mean()[0]
    # ADVI's counts are not of tokens, nor are those that slices pass up.
    if isinstance(table, Dirichlet) and not fit.method.is_generic and "slices" not in fit.model.kinds():
        return table.sizes()
    return fit.corpus.lengths @ state_doc_topic(fit, state)
