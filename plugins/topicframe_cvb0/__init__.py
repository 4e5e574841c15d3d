"""Zero-order collapsed variational Bayes (CVB0), and the search for good topics that it drives."""

from topicframe import Method, Start, hookimpl
from topicframe.plugin import SearchOptions, Wording

WORDING = Wording(
    "collapsed variational Bayes (CVB0; Asuncion, Welling, Smyth and Teh 2009)",
    ("Asuncion, Welling, Smyth and Teh (2009). On smoothing and inference for topic models. UAI.",),
)


@hookimpl
def topicframe_methods() -> list[Method]:
    return [
        Method(
            name="cvb0",
            summary="Collapsed variational Bayes: good topics soonest, with no error bars.",
            kind="optimiser",
            objective="leave_one_out",
            kinds=("documents", "weights", "boosts"),
            kernel="topicframe_cvb0.optimiser:CVB0",
            options=SearchOptions,
            iterations=500,
            wording=WORDING,
        )
    ]


@hookimpl
def topicframe_starts() -> list[Start]:
    summary = "Independent searches by CVB0, pooled."
    return [Start(name="cvb0", summary=summary, function="topicframe_cvb0.search:start", wording=WORDING)]
