"""Zero-order collapsed variational Bayes (CVB0), and the search for good topics that it drives."""

from topicframe import Method, Start, hookimpl
from topicframe.plugin import SearchOptions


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
        )
    ]


@hookimpl
def topicframe_starts() -> list[Start]:
    summary = "A search that fits spare topics by CVB0, and merges them."
    return [Start(name="cvb0", summary=summary, function="topicframe_cvb0.search:start")]
