"""What topics and metadata columns are called in results."""

from collections.abc import Container, Iterable

from topicframe.base.options import as_list
from topicframe.corpus import Corpus
from topicframe.errors import InputError
from topicframe.results.record import Record


def unit(fit: Record) -> str:
    """What this model's topics are called."""
    return "group" if fit.model.one_topic_per_document else "topic"


def by_size(fit: Record) -> list[int]:
    """Topic numbers, the largest topic first."""
    return (-fit.topic_shares).argsort(kind="stable").tolist()


def column_name(corpus: Corpus, name: str) -> str:
    """The corpus's own spelling of a metadata column, whatever the case given."""
    from topicframe.corpus.covariates import spelling  # it loads pandas, which --help must not

    if not isinstance(name, str):
        raise InputError(f"Give a metadata column by its name, not as {name!r:.40}.")
    return spelling(name, corpus.metadata)


def column_names(corpus: Corpus, given: str | Iterable[str] | None) -> list[str]:
    """Metadata columns from a list of names, or from one name, or from names with commas between."""
    names = as_list(given, is_one=corpus.metadata.__contains__)
    return list(dict.fromkeys(column_name(corpus, name) for name in names))


def free_name(taken: Container[str], name: str) -> str:
    """A user's column may well be called "topic" too."""
    return free_name(taken, name + "_") if name in taken else name


def distinct_axes(dims: tuple[str, ...]) -> tuple[str, ...]:
    """A topics x topics table needs two names for its axes."""
    return tuple(f"{axis}_{n + 1}" if (n := dims[:i].count(axis)) else axis for i, axis in enumerate(dims))
