"""The plain record of a run, and the estimates that follow from it. Analysis and views read only this."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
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
ASSOCIATED = "words_go_together"  # and the one that holds that property of those documents
UNUSED = "unused_topics"  # and the one that marks its unused topics, with those that it has emptied
WITHIN_NOISE = 2  # standard deviations of a sampler's objective from draw to draw
MOST_COMPARED = 20  # chains, and states of each, that choose the shown chain: pairs of more would be slow


class Record:
    """Kept states of one or more chains. Point estimates average the states of the shown chain."""

    def __init__(self, setup: Setup, chains: Sequence[Chain]) -> None:
        self.setup, self.chains = setup, list(chains)
        self.corpus, self.model, self.method = setup.corpus, setup.model, setup.method
        self.settings = setup.settings
        self._derived: dict[Callable[..., Any], Any] = {}

    def derived(self, work_out: Callable[["Record"], T]) -> T:
        """`work_out(self)`, worked out once and kept for as long as the record."""
        if work_out not in self._derived:
            self._derived[work_out] = work_out(self)
        return self._derived[work_out]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the states, and nothing that is worked out from them."""
        return type(self), (self.setup, self.chains)

    @property
    def documents_withheld(self) -> bool:
        """Whether the fit was saved with `documents=False`."""
        return not len(self.corpus) and TOPIC_TOKENS in self.states[0].tables

    def need_documents(self, purpose: str) -> None:
        if self.documents_withheld:
            raise InputError(
                f"{purpose} needs the fit's documents, and it was saved without them (documents=False)."
                " Use the full fit, or transform documents of your own."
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
        profiles = [self.profiles_in(self.chains[number].states) for number in ahead[:MOST_COMPARED]]
        agreement = np.zeros((len(profiles), len(profiles)))
        for (i, ours), (j, theirs) in permutations(enumerate(profiles), 2):
            in_use = ours.shares >= UNUSED_BELOW / self.model.topics
            agreement[i, j] = (Comparison(ours, theirs).found & in_use).sum()
        return ahead[int((agreement + agreement.T).sum(axis=1).argmax())]

    def _by_objective(self, numbers: list[int]) -> list[int]:
        """The highest first. Chains within noise of it stay in order, so that chance does not choose."""
        name, chains = self.method.objective, [self.chains[number] for number in numbers]
        means = np.array([chain.mean_objective(name) for chain in chains])
        paths = [[row[name] for row in self.setup.schedule.after_warmup(chain)] for chain in chains]
        noise = np.median([np.std(path or [0]) for path in paths]) if self.setup.is_sampler else 0
        ranks = np.argsort(-np.minimum(means, means.max() - WITHIN_NOISE * noise), kind="stable")
        return [numbers[rank] for rank in ranks]

    def profiles_of(self, topic_word: np.ndarray, shares: np.ndarray) -> Profiles:
        """Topics over this vocabulary, ready for a `Comparison`."""
        usual = self.corpus.word_counts / self.tokens if len(self.corpus) else shares @ topic_word
        return Profiles(Outline.of(topic_word)._replace(shares=shares), usual)

    def profiles_in(self, states: Sequence[State]) -> Profiles:
        """The mean topics of some states, ready for a `Comparison`."""
        states = states[:: -(-len(states) // MOST_COMPARED)]
        sizes = np.sum([self.state_topic_sizes(state) for state in states], axis=0)
        return self.profiles_of(
            average([state.tables["topic_word"] for state in states]), sizes / sizes.sum()
        )

    @cached_property
    def profiles(self) -> Profiles:
        """The fit's topics, ready for a `Comparison`."""
        return self.profiles_of(self.topic_word, self.topic_shares)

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
            filled = (self.corpus.lengths > 0) | (self.corpus.vectors is not None)
            unused |= np.bincount(self.doc_topic.argmax(axis=1)[filled], minlength=self.model.topics) == 0
        return unused

    @cached_property
    def names(self) -> list[str | None]:
        """Each topic's name, or None: the user's, or else the model's, such as a known group's label."""
        return overlaid(self.model.topics, self.model_names, self.setup.names)

    @cached_property
    def automatic_names(self) -> list[bool]:
        """Whether each topic's name was made by `auto_named`."""
        made = overlaid(self.model.topics, self.setup.automatic_names)
        return [name is not None and name == made[topic] for topic, name in enumerate(self.names)]

    @property
    def choice(self) -> str | None:
        """What `topics="auto"` chose and why, or None if the number was given."""
        return self.setup.choice

    @cached_property
    def model_names(self) -> list[str | None]:
        """The names that the model itself gives, as keywords and labels do."""
        namer = None if self.documents_withheld else getattr(self.model, "topic_names", None)
        return overlaid(self.model.topics, namer and namer(self.corpus), self.model.given_names())

    @cached_property
    def display_names(self) -> list[str]:
        """Distinct text for each topic: its name, its number, or both where a name has several topics."""
        return display_names(self.names)

    @cached_property
    def themes(self) -> Themes:
        """The topics of each name, and each unnamed one alone. `themes.matrix` is topics x themes."""
        return Themes.of(self.names)

    @cached_property
    def words_go_together(self) -> bool:
        """Whether the corpus's words occur together more than by chance."""
        if self.documents_withheld:
            return bool(self.parameters[ASSOCIATED].all())
        return words_go_together(self.corpus)

    @cached_property
    def listed_words(self) -> np.ndarray:
        """A mask of the words that may describe a topic: all but those that a shared fit withholds."""
        return np.array([not word.startswith(RARE_WORD) for word in self.vocabulary], bool)

    def top_word_ids(self, n: int = 10) -> np.ndarray:
        """Topics x n positions in the vocabulary, likeliest first. Ties go to the earlier word."""
        n, listed = whole_number("The number of words", n), np.flatnonzero(self.listed_words)
        return np.array([listed[largest(row[listed], n)] for row in self.topic_word])

    def top_words(self, n: int = 10) -> list[list[str]]:
        return [[self.vocabulary[word] for word in row] for row in self.top_word_ids(n)]

    @cached_property
    def likelihood(self) -> Likelihood:
        """The model's own distribution of words, which scores and diagnostics read."""
        return likelihood_for(self.model, self.corpus)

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
