"""Going on with a run."""

from dataclasses import replace
from typing import Any

from topicframe.base.options import build
from topicframe.errors import InputError
from topicframe.results.fit import Fit, run_setup
from topicframe.results.merging import finest
from topicframe.results.record import Record, need_documents, setup_of
from topicframe.running.driver import Execution
from topicframe.running.setup import Setup


def resume(fit: Fit, iterations: int | None = None, **execution: Any) -> Fit:
    """A new Fit that has run for longer, under the same topic numbers and names.

    Parameters
    ----------
    iterations
        How many sweeps or passes to add. Leave it out to finish a run that was stopped.
    """
    (how,) = build(execution, Execution)
    return run_setup(extended(fit, iterations), how, fit.chains)


def extended(fit: Record, iterations: int | None) -> Setup:
    """The setup that `resume` carries out."""
    need_documents(fit, "Resuming")
    if merging := setup_of(fit).merging:
        return replace(setup_of(fit), merging=merging._replace(setup=extended(finest(fit), iterations)))
    if fit.method.kernel is None:
        raise InputError("These topics came from another tool, so there is no run to resume.")
    return setup_of(fit).schedule.extended(fit.chains, iterations)
