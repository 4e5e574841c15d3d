"""The outcomes that a fit expects of new documents."""

import numpy as np

from topicframe.contracts.parts import Part
from topicframe.corpus import Corpus
from topicframe.errors import InputError
from topicframe.results.merging import finest
from topicframe.results.record import Record
from topicframe.results.transform import infer


def predicting_part(fit: Record) -> type[Part]:
    """The part that has `predict(shares, values)`."""
    for part in finest(fit).model.parts():
        if part.defines("predict"):
            return part
    raise InputError(
        "This fit has no outcome to predict. Fit again with outcome=, or use transform for the"
        " topics of new documents."
    )


def predicted(fit: Record, corpus: Corpus, seed: int = 0, threads: int | None = None) -> np.ndarray:
    """For an aligned corpus. A merged fit predicts as the finer one behind it does."""
    fine = finest(fit)
    part = predicting_part(fit)(fine.model, corpus)
    return part.predict(infer(fine, corpus, None, seed, threads), fine.parameters)
