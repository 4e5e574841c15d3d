"""NUTS and ADVI for any model that has `pymc_model`."""

from dataclasses import dataclass

from topicframe import Method, hookimpl, option
from topicframe.plugin import Options, Wording, on_first_use

# Imported on first use, so that announcing the methods does not load PyMC.
__getattr__ = on_first_use(
    __name__,
    {"topicframe_pymc.graph": "build", "topicframe_pymc.words": "observe_groups observe_words"},
)


@dataclass(frozen=True, kw_only=True)
class NUTSOptions(Options):
    # Above PyMC's 0.8, since sparse Dirichlets curve sharply near their edges.
    target_accept: float = option(
        0.9, help="Nearer 1 gives smaller, safer steps (nuts).", parse=float, above=0, below=1
    )


@dataclass(frozen=True, kw_only=True)
class ADVIOptions(Options):
    batches: int | None = option(
        None, help="Mini-batches to a pass; by default chosen from the corpus (advi).", parse=int, least=1
    )


@hookimpl
def topicframe_methods() -> list[Method]:
    return [
        Method(
            name="advi",
            summary="Mean-field variational inference by automatic differentiation of the PyMC model.",
            kind="optimiser",
            needs="pymc_model",
            kernel="topicframe_pymc.advi:ADVI",
            likelihood="topicframe_pymc.likelihood:GraphLikelihood",
            options=ADVIOptions,
            default=True,
            iterations=3000,
            objective="elbo",
            wording=Wording(
                "automatic differentiation variational inference (Kucukelbir et al. 2017) in PyMC",
                ("Kucukelbir et al. (2017). Automatic differentiation variational inference. JMLR 18.",),
            ),
        ),
        Method(
            name="nuts",
            summary="PyMC's No-U-Turn sampler, with assignments summed out. For small corpora.",
            needs="pymc_model",
            kernel="topicframe_pymc.nuts:NUTS",
            options=NUTSOptions,
            draws=1000,  # every step of a usual run, since ArviZ reads divergences and energies by draw
            objective="log_density",
            wording=Wording(
                "the No-U-Turn sampler (Hoffman and Gelman 2014) in PyMC",
                ("Hoffman and Gelman (2014). The No-U-Turn sampler. JMLR 15.",),
            ),
        ),
    ]
