"""What an evaluator returns, and how two of its results compare."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from topicframe.errors import InputError

# A difference counts when it is this many standard errors from zero.
CLEAR = 2.0


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """One number with its standard error and the terms behind it. Only `name` and `value` are required."""

    name: str
    value: float
    stderr: float = math.nan  # undefined for fewer than two terms
    method: str = ""
    higher_is_better: bool = True
    per_topic: np.ndarray | None = None
    per_document: np.ndarray | None = None  # for perplexity, log-likelihoods
    document_tokens: np.ndarray | None = None  # the number of tokens scored in each document
    level: str | None = None
    left_out: int = 0  # tokens of unknown words
    observed: int = 0  # tokens that the document's topics were inferred from
    held_out: bool | None = None  # False if the fit was trained on the documents
    notes: Sequence[str] = ()
    # A fingerprint of the tokens predicted in each document. Scores compare only where these are equal.
    targets: np.ndarray | None = None

    @classmethod
    def of_topics(
        cls, name: str, per_topic: np.ndarray, counted: np.ndarray | slice = slice(None), **more: Any
    ) -> "Score":
        """The mean over the `counted` topics."""
        terms = per_topic[counted]
        return cls(name, float(terms.mean()), _error(terms / len(terms)), per_topic=per_topic, **more)

    @classmethod
    def of_likelihoods(cls, per_document: np.ndarray, document_tokens: np.ndarray, **more: Any) -> "Score":
        """Perplexity, exp(−Σ log-likelihoods / Σ tokens). Its error treats the documents as a sample."""
        with np.errstate(over="ignore"):
            value = float(np.exp(-per_document.sum() / document_tokens.sum()))
        terms: dict[str, Any] = {"per_document": per_document, "document_tokens": document_tokens}
        score = cls("perplexity", value, higher_is_better=False, **terms, **more)
        return replace(score, stderr=_error(score._influence()))

    @property
    def tokens(self) -> int:
        """The number of tokens scored."""
        return 0 if self.document_tokens is None else int(self.document_tokens.sum())

    @property
    def log_likelihood(self) -> float | None:
        """The log probability of all the tokens scored."""
        if self.per_document is None or self.document_tokens is None:
            return None
        return float(self.per_document.sum())

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        return f"<Score: {self}>"

    def __str__(self) -> str:
        details = f" ({self.details})" if self.details else ""
        return f"{self.name} {with_error(self.value, self.stderr)}{details}"

    @property
    def details(self) -> str:
        """How the score was made, in a few words."""
        details = [self.method, self.level and f"{self.level} level"]
        if self.document_tokens is not None:
            details.append(f"{self.tokens:,} tokens scored, {self.left_out:,} left out")
        if self.held_out is False:
            details.append("NOT held out")
        return "; ".join(filter(None, details))

    def to_dict(self) -> dict[str, Any]:
        """The fields that apply to this score."""
        names = ["name", "value", "stderr", "method", "higher_is_better", "level", "held_out"]
        if self.document_tokens is not None:
            names += ["log_likelihood", "tokens", "observed", "left_out", "document_tokens"]
        found = {name: getattr(self, name) for name in [*names, "per_document", "per_topic"]}
        return {name: value for name, value in found.items() if value is not None} | {"notes": [*self.notes]}

    def compare(self, other: "Score") -> "Comparison":
        """This score minus the other. Scores of documents are paired, which cancels their difficulty."""
        self._check_comparable(other)
        if self.per_document is None or other.per_document is None:
            stderr, terms = math.hypot(self.stderr, other.stderr), None
        else:
            with np.errstate(invalid="ignore"):
                terms = self.per_document - other.per_document
            stderr = _error(self._influence() - other._influence())
        return Comparison(self.name, self.value - other.value, stderr, self.higher_is_better, terms)

    def _check_comparable(self, other: object) -> None:
        if not isinstance(other, Score):
            raise InputError(f"Compare a Score with another Score, not with a {type(other).__name__}.")
        for what in ("name", "method", "level"):
            if (mine := getattr(self, what)) != (theirs := getattr(other, what)):
                raise InputError(f"These scores differ in {what} ({mine}, {theirs}). Evaluate both alike.")
        if self.held_out != other.held_out:
            raise InputError("One fit was trained on these documents. Score both on documents new to both.")
        same = np.shape(self.per_document) == np.shape(other.per_document)  # type: ignore[arg-type]
        if not (same and np.array_equal(self.targets, other.targets)):  # type: ignore[arg-type]
            raise InputError(
                "These scores predict different tokens, so they cannot be compared. Use the same test corpus "
                "and seed, and fits that know the same words; for a shared vocabulary, give unknown='prior'."
            )

    def _influence(self) -> np.ndarray:
        """Each scored document's first-order part in the error of `value` (the delta method)."""
        assert self.per_document is not None
        if self.document_tokens is None:
            return self.per_document / len(self.per_document)
        scored = self.document_tokens > 0
        if not math.isfinite(self.value):
            return np.full(np.count_nonzero(scored), np.nan)
        residuals = self.per_document + self.document_tokens * math.log(self.value)
        return -self.value * residuals[scored] / self.tokens


@dataclass(frozen=True, eq=False)
class Comparison:
    """The first score minus the second, with the standard error of that difference."""

    name: str
    difference: float
    stderr: float
    higher_is_better: bool
    per_document: np.ndarray | None = field(default=None, repr=False)  # differences of the documents' terms

    @property
    def better(self) -> str | None:
        """Which is better, "first" or "second". None if they lie within two standard errors."""
        if not (math.isinf(self.difference) or abs(self.difference) > CLEAR * self.stderr):
            return None
        return "first" if (self.difference > 0) == self.higher_is_better else "second"

    def __str__(self) -> str:
        verdict = f"the {self.better} is better" if self.better else "no clear difference"
        return f"{self.name} differs by {with_error(self.difference, self.stderr)}: {verdict}"


def pool(scores: Sequence[Score], same_documents: bool = False) -> Score:
    """One perplexity from those of separate test sets, or of separate tokens of the same documents."""

    def joined(name: str) -> np.ndarray:
        parts = [getattr(score, name) for score in scores]
        return np.sum(parts, axis=0) if same_documents else np.concatenate(parts)

    return Score.of_likelihoods(
        joined("per_document"),
        joined("document_tokens"),
        targets=joined("targets"),
        method=scores[0].method,
        level=scores[0].level,
        left_out=sum(score.left_out for score in scores),
        observed=sum(score.observed for score in scores),
        held_out=all(score.held_out for score in scores),
        notes=list(dict.fromkeys(note for score in scores for note in score.notes)),
    )


def with_error(value: float, stderr: float) -> str:
    """The value and its error, in the same number of decimals."""
    decimals = 1 if abs(value) >= 100 else 2 if abs(value) >= 10 else 3
    return f"{value:,.{decimals}f}" + (f" ± {stderr:,.{decimals}f}" if math.isfinite(stderr) else "")


def _error(terms: np.ndarray) -> float:
    """The standard error of a sum of independent terms."""
    return float(np.sqrt(len(terms) * terms.var(ddof=1))) if len(terms) > 1 else math.nan
