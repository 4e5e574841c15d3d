"""Texts a batch at a time, as UTF-8 that array operations can search with no Python step for each text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from topicframe.corpus.stored import utf8_runs

END = b"\xff"  # UTF-8 never holds this byte, so it can stand for the end of a text
START = b"%b " % END  # what comes before each text in a search
BATCH_BYTES = 1 << 18  # enough to spread NumPy's overheads, and little enough for its arrays to stay in cache
Sign = bytes | re.Pattern[bytes]


class Batch:
    def __init__(self, texts: list[bytes]) -> None:
        self.texts = texts

    def joined(self) -> bytes:
        """The texts, each between two ENDs that have spaces around them."""
        return (b" " + START).join([b"", *self.texts, b""])

    def rewrite(self, change: Callable[[str], str], signs: Iterable[Sign] | None = None) -> None:
        """Change each text, or only those that show one of the signs."""
        texts = self.texts
        for at in range(len(texts)) if signs is None else self._showing(signs):
            texts[at] = change(texts[at].decode()).encode("utf-8", "replace")

    def _showing(self, signs: Iterable[Sign]) -> list[int]:
        joined = self.joined()
        data = np.frombuffer(joined, np.uint8)
        ends, shows = np.flatnonzero(data == END[0]), np.zeros(len(self.texts) + 1, bool)
        for sign in signs:
            if not isinstance(sign, bytes):
                places = np.array([found.start() for found in sign.finditer(joined)], np.intp)
            elif sign[0] in joined:
                places = ends if sign.startswith(END) else np.flatnonzero(data == sign[0])
                for step, byte in enumerate(sign[1:], 1):
                    places = places[data.take(places + step, mode="clip") == byte]
            else:
                continue
            shows[ends.searchsorted(places, "right") - 1] = True
        return np.flatnonzero(shows).tolist()


def batches(texts: Sequence[str]) -> Iterator[Batch]:
    return map(Batch, utf8_runs(texts, BATCH_BYTES))
