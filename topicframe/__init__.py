"""Topic models that are provably correct and fast: files → Corpus → Fit → scores, ArviZ, report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from topicframe.base.options import option
from topicframe.base.progress import stop_if_interrupted
from topicframe.contracts.hooks import Estimator, Evaluator, hookimpl
from topicframe.contracts.method import Job, Kernel, Method
from topicframe.contracts.model import Model
from topicframe.contracts.registry import plugins, register
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError
from topicframe.priors import Prior
from topicframe.state import Dirichlet, Point, State
from topicframe.version import __version__

if TYPE_CHECKING:
    from topicframe.contracts.score import Score
    from topicframe.corpus.reading import read
    from topicframe.crosschecks import crosscheck
    from topicframe.results.create import fit, from_topics
    from topicframe.results.fit import Fit
    from topicframe.results.netcdf import load
    from topicframe.selection.trials import select

# Imported on first use, so that a plugin's announcement and `--help` stay quick.
_HOMES = {
    "Fit": "fitted",
    "Score": "score",
    "crosscheck": "crosschecks",
    "fit": "fitting",
    "from_topics": "fitting",
    "load": "storage",
    "read": "reading",
    "select": "selection",
}

__all__ = [
    "Corpus", "Dirichlet", "Estimator", "Evaluator", "Fit", "InputError", "Job", "Kernel", "Method", "Model",
    "PluginError", "Point", "Prior", "Score", "State", "__version__", "crosscheck", "fit", "from_topics",
    "hookimpl", "load", "option", "plugins", "read", "register", "select",
    "stop_if_interrupted",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'topicframe' has no attribute {name!r}")
    return getattr(import_module(f"topicframe.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
