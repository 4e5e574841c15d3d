"""LDA whose topics follow one another in time."""

from dataclasses import dataclass

import numpy as np
from topicframe import InputError, Part, option
from topicframe_models import LDA


class Eras(Part):
    """The topics' peaks are evenly spaced from the first time to the last. α falls to 0 at the next peak."""

    option = "time"

    def times(self):
        cells = self.corpus.metadata.get(self.given, [None] * len(self.corpus))
        if not all(isinstance(cell, int | float) for cell in cells):
            raise InputError(f"Every document needs a number in the column {self.given!r} (time=, --time).")
        return np.array(cells, float)

    def encode(self):
        """New documents are placed among the training corpus's times, not among their own."""
        return np.linspace(self.times().min(), self.times().max(), self.topics).tolist()

    def topic_names(self):
        return [f"Around {peak:.4g}" for peak in self.encoding]

    def weights(self, values):
        peaks = np.array(self.encoding)
        if len(peaks) != self.topics:
            raise InputError("The eras are fixed by the first fit, so an update cannot add topics.")
        steps = (
            (self.times().clip(peaks[0], peaks[-1])[:, None] - peaks)
            / (np.ptp(peaks) or 1)
            * (self.topics - 1)
        )
        return np.maximum(1 - np.abs(steps), 0)

    @classmethod
    def made_up_columns(cls, model, documents, rng):
        return {model.time: rng.integers(2000, 2020, documents).tolist()}


@dataclass(frozen=True, kw_only=True, eq=False)
class EraLDA(LDA):
    """LDA with a topic for each era, which documents of other times do not use."""

    name = "eras"
    time: str = option("year", help="Column of numbers that say when each document was written (eras).")

    def parts(self):
        return [*super().parts(), Eras]
