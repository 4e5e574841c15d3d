"""Learns Dirichlet priors from a sampler's counts."""

from topicframe import Estimator, hookimpl
from topicframe.plugin import Wording


@hookimpl
def topicframe_estimators() -> list[Estimator]:
    return [
        Estimator(
            name="minka",
            summary="Minka's fixed point for the prior under which the counts are likeliest.",
            function="topicframe_minka.fixed_point:estimate",
            wording=Wording(
                "fixed-point iteration (Minka 2000)",
                ("Minka (2000). Estimating a Dirichlet distribution. Technical report.",),
            ),
        )
    ]
