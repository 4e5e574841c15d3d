"""The numbers behind the tables, plots and report, each worked out once, on arrays."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from topicframe.errors import InputError

if TYPE_CHECKING:
    from topicframe.fitted import Fit


def unit(fit: "Fit") -> str:
    """What this model's topics are called."""
    return "group" if fit.model.one_topic_per_document else "topic"


def topic_names(fit: "Fit") -> list[str | None]:
    """The model's own name for each topic, such as the label of a known group."""
    namer = getattr(fit.model, "topic_names", None)
    names = list((namer and namer(fit.corpus)) or [])
    names += [None] * (fit.model.topics - len(names))
    return [None if name is None else str(name) for name in names]


def by_size(fit: "Fit") -> list[int]:
    """Topic numbers, the largest topic first."""
    return (-fit.topic_shares).argsort(kind="stable").tolist()


def column_names(option: str, given: str | Iterable[str] | None) -> tuple[str, ...]:
    """One name or several, each once."""
    if given is None:
        return ()
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"{option} must be the name of a metadata column, or a list of names.")
    return tuple(dict.fromkeys(names))
