"""Batch and stochastic variational inference for models made of parts."""

import math
from dataclasses import dataclass

from topicframe import Method, hookimpl, option
from topicframe.plugin import NoOptions, Options, Wording

WORDINGS = {
    "cavi": Wording(
        "variational EM (Blei, Ng and Jordan 2003)",
        ("Blei, Ng and Jordan (2003). Latent Dirichlet allocation. JMLR 3.",),
    ),
    "svi": Wording(
        "stochastic variational inference (Hoffman, Blei, Wang and Paisley 2013)",
        ("Hoffman, Blei, Wang and Paisley (2013). Stochastic variational inference. JMLR 14.",),
    ),
}


@dataclass(frozen=True, kw_only=True)
class StochasticOptions(Options):
    batch_size: int | None = option(
        None, help="Documents in a mini-batch; by default from the corpus.", parse=int, least=1
    )
    # Steps that shrink slowly, since a pass ends at the sum of its batches and so sheds their noise.
    decay: float = option(
        0.6, help="Step t has size (delay + t)^-decay. From 0.5 to 1.", parse=float, least=0.5, most=1
    )
    delay: float = option(
        16.0, help="A larger delay makes the first steps smaller.", parse=float, least=0, below=math.inf
    )


@hookimpl
def topicframe_methods() -> list[Method]:
    optimisers = (
        ("cavi", "Variational EM by coordinate ascent.", "BatchOptimiser", NoOptions),
        (
            "svi",
            "Stochastic variational inference on mini-batches.",
            "StochasticOptimiser",
            StochasticOptions,
        ),
    )
    # A pass of the author-topic model gains less, since it has no rounds within a document.
    families = (
        (("documents", "weights", "boosts"), "by_document", 1e-4),
        (("mixture", "weights", "boosts"), "one_topic", 1e-5),
        (("authors", "allowed", "boosts"), "by_author", 2e-5),
    )
    return [
        Method(
            name=name,
            summary=summary,
            kind="optimiser",
            objective="elbo",
            kinds=kinds,
            kernel=f"topicframe_cavi.optimisers:{kernel}",
            infer=f"topicframe_cavi.{module}:infer",
            options=options,
            iterations=500,
            tolerance=tolerance,
            # The mean-field counts are too sure of themselves, and gave coefficients 30% too small.
            fits_parts=False,
            spreads=True,
            unsmoothed=True,
            wording=WORDINGS[name],
        )
        for name, summary, kernel, options in optimisers
        for kinds, module, tolerance in families
    ]
