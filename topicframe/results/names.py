"""Topics' names, and the themes that they make: all the topics of one name."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from topicframe.base.files import PathLike
from topicframe.errors import InputError, printable, whole_number

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Names = Sequence[str | None]  # one for each topic. None says nothing, and "" takes a name away.
LONGEST_NAME = 200  # characters: a longer one is a description, or a wrong column


@dataclass(frozen=True)
class Themes:
    """The topics of each name, and each unnamed topic alone, in the order of their first topics."""

    names: list[str | None]
    topics: list[list[int]]

    @classmethod
    def of(cls, names: Names) -> "Themes":
        members: dict[str | int, list[int]] = {}
        for topic, name in enumerate(names):
            members.setdefault(name or topic, []).append(topic)
        return cls([names[its_topics[0]] for its_topics in members.values()], list(members.values()))

    @cached_property
    def of_topic(self) -> np.ndarray:
        """The number of each topic's theme."""
        themes = np.repeat(np.arange(len(self.topics)), list(map(len, self.topics)))
        return themes[np.argsort(np.concatenate(self.topics))]

    @cached_property
    def matrix(self) -> "csr_array":
        """Topics x themes, sparse, so that `shares @ matrix` adds up each theme's topics."""
        from scipy.sparse import csr_array

        count = len(self.of_topic)
        return csr_array((np.ones(count), (np.arange(count), self.of_topic)), (count, len(self.topics)))

    def summed(self, shares: np.ndarray) -> np.ndarray:
        """`shares @ matrix`, with no copy where every topic stands alone."""
        return shares if len(self.topics) == len(self.of_topic) else shares @ self.matrix


def overlaid(topics: int, *layers: Names | None) -> list[str | None]:
    """Each topic's name in the last layer that speaks of it."""
    names: list[str | None] = [None] * topics
    for layer in layers:
        for topic, name in zip(range(topics), layer or (), strict=False):
            if name is not None:
                names[topic] = str(name) or None
    return names


def display_names(names: Names) -> list[str]:
    """Distinct text for each topic: "Trade", "Development (4)" within a theme, or "7" with no name."""
    uses = Counter(names)
    shown = [
        str(topic) if name is None else name if uses[name] == 1 else f"{name} ({topic})"
        for topic, name in enumerate(names)
    ]
    if len(set(shown)) == len(shown):
        return shown
    return [f"{topic} {name or ''}".strip() for topic, name in enumerate(names)]


def clean_name(name: object) -> str:
    """One line of text, spelt so that names that look alike are equal."""
    if not isinstance(name, str):
        raise InputError(f"A topic's name must be text, not {name!r:.40}.")
    name = " ".join(printable(unicodedata.normalize("NFC", name)).split())
    whole_number("The length of a topic's name", len(name), 0, LONGEST_NAME)
    return name


def renamed(given: object, current: Names, chosen: Names) -> tuple[str | None, ...]:
    """The user's names, `chosen` so far, after `given`. Each name in that stands for just its topics."""
    if isinstance(given, str | os.PathLike):
        given = _read(given)
    if not isinstance(given, Mapping) or any(not isinstance(name, str | None) for name in given):
        raise InputError("Give each name's topics, as in {'Trade': 3, 'Development': [4, 5]}, or a file.")
    wanted: dict[int, str] = {}
    for key, its_topics in given.items():
        name = clean_name(key or "")
        for number in (
            its_topics
            if isinstance(its_topics, Iterable) and not isinstance(its_topics, str)
            else [its_topics]
        ):
            topic = whole_number(f"The topic of {name!r:.40}", number, 0, len(current) - 1)
            if wanted.setdefault(topic, name) != name:
                raise InputError(f"Topic {topic} is given two names, {wanted[topic]!r} and {name!r}.")
    moved = {clean_name(key or "") for key in given}
    padded = [*chosen, *[None] * (len(current) - len(chosen))]
    return tuple(
        wanted.get(topic, "" if name in moved else padded[topic]) for topic, name in enumerate(current)
    )


def _read(path: PathLike) -> dict[str, list[int]]:
    """A topic's number and then its name in each row, or any table with the columns topic and name."""
    from topicframe.reading.rows import read_rows

    rows, columns = read_rows(path), (0, 1)
    header = [cell.casefold() for cell in rows[0][1]] if rows else []
    if {"topic", "name"} <= set(header):
        rows, columns = rows[1:], (header.index("topic"), header.index("name"))
    elif len(header) < 2 or any(any(cells[2:]) for _, cells in rows):
        raise InputError(f"{path} needs two columns, topic and name. Put quotes around a name with a comma.")
    elif not any(map(str.isdecimal, header)):
        rows = rows[1:]
    given: dict[str, list[int]] = {}
    for line, cells in rows:
        number, name = (cells[column] for column in columns)
        if not (digits := re.fullmatch(r"(\d{1,9})(\.0+)?", number)):
            raise InputError(f"{path}, line {line}: {number!r:.40} is not a topic's number.")
        given.setdefault(name, []).append(int(digits[1]))
    return given
