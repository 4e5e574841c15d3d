"""Topic models as a scikit-learn transformer."""

import math
import warnings
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from topicframe.base.types import Documents, Matrix
from topicframe.compute.ragged import is_missing
from topicframe.contracts.model import DEFAULT_MODEL, Model
from topicframe.corpus import Corpus
from topicframe.errors import InputError
from topicframe.priors import PriorOption
from topicframe.results.create import fit


class TopicTransformer(TransformerMixin, BaseEstimator):
    """Turns raw texts, token lists or a matrix of word counts into documents x topics.

    Parameters that are None take the defaults of `topicframe.fit`. `options` holds more of its keywords, and
    `text_options` those of `Corpus.from_texts`. After fitting, `fit_` is the Fit.
    """

    def __init__(
        self,
        topics: int = 10,
        *,
        model: str | Model | type[Model] = DEFAULT_MODEL,
        method: str | None = None,
        alpha: PriorOption | None = None,
        beta: PriorOption | None = None,
        iterations: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        threads: int | None = None,
        options: Mapping[str, Any] | None = None,
        text_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.topics, self.model, self.method = topics, model, method
        self.alpha, self.beta, self.iterations = alpha, beta, iterations
        self.random_state, self.threads = random_state, threads
        self.options, self.text_options = options, text_options

    def fit(self, X: Documents | Matrix, y: object = None) -> Self:
        """Learn the topics, and for raw texts the vocabulary too. `y` is ignored."""
        documents = _as_documents(X)
        if documents is None:
            corpus = self._counted(X, reset=True)
        else:
            for stale in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(stale, None)
            corpus = self._tokenised(documents)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        chosen = {name: getattr(self, name) for name in ("method", "alpha", "beta", "iterations", "threads")}
        options = {"topics": self.topics, "seed": seed, "progress": False, **(self.options or {})}
        options |= {name: value for name, value in chosen.items() if value is not None}
        self.fit_ = fit(corpus, self.model, **options)
        self.components_ = self.fit_.topic_word
        return self

    def transform(self, X: Documents | Matrix) -> np.ndarray:
        """Each document's topic shares. Training documents are treated like any others."""
        documents = self._unseen(X)
        return self.fit_.transform(documents, threads=self.threads)

    def score(self, X: Documents | Matrix, y: object = None) -> float:
        """Held-out log-likelihood per token, the negative logarithm of perplexity. Higher is better."""
        documents = self._unseen(X)
        return -math.log(self.fit_.evaluate("perplexity", documents).value)

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> np.ndarray:
        check_is_fitted(self)
        if hasattr(self, "n_features_in_"):
            # Called for its check that `input_features` are the columns seen in `fit`.
            OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.array([f"topic_{topic}" for topic in range(len(self.components_))], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _tokenised(self, documents: Corpus | list[Any]) -> Corpus:
        if isinstance(documents, Corpus):
            return documents
        if any(isinstance(document, list | tuple) for document in documents):
            return Corpus.from_tokens(documents)
        return Corpus.from_texts(documents, **(self.text_options or {}))

    def _unseen(self, X: Documents | Matrix) -> Corpus | list[Any]:
        check_is_fitted(self)
        documents = _as_documents(X)
        if documents is None and not hasattr(self, "n_features_in_"):
            raise InputError("This transformer was fitted on texts or tokens, so give it those, not counts.")
        if documents is not None and hasattr(self, "n_features_in_"):
            raise InputError(
                "This transformer was fitted on counts, so give it a matrix of the same columns."
            )
        return self._counted(X, reset=False) if documents is None else documents

    def _counted(self, X: object, reset: bool) -> Corpus:
        checked = validate_data(self, X, accept_sparse="csr", reset=reset)
        check_non_negative(checked, type(self).__name__)
        counts = sparse.csr_array(checked, dtype=np.float64, copy=True)
        if np.any(counts.data % 1):
            # scikit-learn's conventions require a transformer to take any floats.
            message = "Topic models need counts, not weights such as TF-IDF. Fractions were rounded up."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
            counts.data = np.ceil(counts.data)
        words = getattr(self, "feature_names_in_", [f"x{column}" for column in range(counts.shape[1])])
        return Corpus.from_matrix(counts, words)


def _as_documents(X: object) -> Corpus | list[Any] | None:
    """A Corpus, a list of texts or a list of token lists. None if X is to be read as a matrix of counts."""
    if isinstance(X, Corpus):
        return X
    if isinstance(X, str):
        raise InputError("Give a list of texts. Wrap one text in a list.")
    shape = getattr(X, "shape", ())
    if sparse.issparse(X) or shape[1:] not in ((), (1,)) or not isinstance(X, Iterable):
        return None
    rows = list(np.asarray(X).ravel() if shape else X)
    if any(isinstance(row, str) for row in rows):
        return ["" if is_missing(row) else row for row in rows]
    first_tokens = (row[0] for row in rows if isinstance(row, list | tuple) and row)
    return rows if isinstance(next(first_tokens, None), str) else None
