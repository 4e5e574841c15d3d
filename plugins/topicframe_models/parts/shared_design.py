"""A formula's design for a fit that is shared, without the levels, knots or extremes of few documents."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topicframe import Corpus, InputError
from topicframe.plugin import Design
from topicframe.privacy import FEWEST, Crowd


class SharedDesign(NamedTuple):
    """`change` turns the old design's coefficients into the new one's. Each has its intercept first."""

    design: Design
    change: np.ndarray


def shared_design(design: Design, crowd: Crowd) -> SharedDesign | None:
    """The design learnt again from blurred numbers and common levels, or None if nothing in it is rare."""
    corpus = crowd.corpus
    exact, rows = design.values_of(corpus), np.arange(len(corpus))
    values = {name: one if design.variables[name] else crowd.blurred(one) for name, one in exact.items()}
    kept = np.ones(len(corpus), bool)
    for term in dict.fromkeys(design.terms):  # each cell of an interaction has a coefficient of its own
        if factors := [values[name] for name in Design.variables_of(term) if design.variables.get(name)]:
            cells = np.unique(factors, axis=1, return_inverse=True)[1].ravel()
            kept &= crowd.backs(rows, cells, int(cells.max()) + 1)[cells]
    if kept.all() and all(np.array_equal(values[name], exact[name]) for name in exact):
        return None
    columns = {
        name: (values[name] if levels is None else np.array(levels, object)[values[name]])[kept].tolist()
        for name, levels in design.variables.items()
    }
    common = Corpus(np.zeros(0, np.int32), np.zeros(kept.sum() + 1, np.int64), [], metadata=columns)
    try:
        relearnt = replace(Design.learn(design.formula, common), compact_dates=design.compact_dates)
    except InputError as error:
        raise InputError(
            f"A shared fit leaves out the values that fewer than {FEWEST} documents have, and then the"
            f" formula {design.formula!r} no longer holds. {error}"
        ) from None
    old, new = (np.insert(one.matrix(common), 0, 1, axis=1) for one in (design, relearnt))
    return SharedDesign(relearnt, np.linalg.lstsq(new, old, rcond=None)[0])
