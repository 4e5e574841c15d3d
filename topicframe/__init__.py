"""Fast topic models, tested against exact answers: files → Corpus → Fit → scores, ArviZ, report."""

from typing import TYPE_CHECKING

from topicframe.base.lazy import on_first_use
from topicframe.version import __version__

if TYPE_CHECKING:
    from topicframe.base.options import option
    from topicframe.base.progress import stop_if_interrupted
    from topicframe.calls.functions import crosscheck, fit, read, select
    from topicframe.contracts.hooks import Estimator, Evaluator, Start, hookimpl
    from topicframe.contracts.method import Job, Kernel, Method
    from topicframe.contracts.model import Model
    from topicframe.contracts.parts import Part
    from topicframe.contracts.reader import Reader
    from topicframe.contracts.registry import plugins, register
    from topicframe.contracts.score import Score
    from topicframe.corpus import Corpus
    from topicframe.errors import InputError, PluginError
    from topicframe.priors import Prior
    from topicframe.results.create import from_topics
    from topicframe.results.fit import Fit
    from topicframe.results.netcdf import load
    from topicframe.state import Dirichlet, Point, State
    from topicframe.validation.refits import robustness
    from topicframe_embeddings import embed

_PUBLIC_MODULES = (
    "contracts", "corpus", "datasets", "errors", "jit", "matching", "nested", "plugin", "priors", "privacy",
    "simd", "sklearn", "splits", "state", "tables", "testing", "validation",
)  # fmt: skip
# Imported on first use, so that a plugin's announcement and the program's start stay quick.
__getattr__ = on_first_use(
    __name__,
    {
        "topicframe.base.options": "option",
        "topicframe.base.progress": "stop_if_interrupted",
        "topicframe.contracts.hooks": "Estimator Evaluator Start hookimpl",
        "topicframe.contracts.method": "Job Kernel Method",
        "topicframe.contracts.model": "Model",
        "topicframe.contracts.parts": "Part",
        "topicframe.contracts.reader": "Reader",
        "topicframe.contracts.registry": "plugins register",
        "topicframe.corpus": "Corpus",
        "topicframe.errors": "InputError PluginError",
        "topicframe.priors": "Prior",
        "topicframe.state": "Dirichlet Point State",
        "topicframe.contracts.score": "Score",
        "topicframe.calls.functions": "crosscheck fit read select",
        "topicframe.results.create": "from_topics",
        "topicframe.results.fit": "Fit",
        "topicframe.results.netcdf": "load",
        "topicframe.validation.refits": "robustness",
        "topicframe_embeddings": "embed",
    },
    _PUBLIC_MODULES,
)

__all__ = [
    "Corpus", "Dirichlet", "Estimator", "Evaluator", "Fit", "InputError", "Job", "Kernel", "Method", "Model",
    "Part", "PluginError", "Point", "Prior", "Reader", "Score", "Start", "State", "__version__",
    "crosscheck", "embed", "fit", "from_topics", "hookimpl", "load", "option", "plugins", "read", "register",
    "robustness", "select", "stop_if_interrupted",
]  # fmt: skip


def __dir__() -> list[str]:
    return __all__
