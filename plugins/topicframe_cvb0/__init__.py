"""Zero-order collapsed variational Bayes (CVB0) for LDA, and the search for good topics that it drives."""

from dataclasses import dataclass

from topicframe import Method, hookimpl, option
from topicframe.errors import whole_number

MOST_ROUNDS = 1000


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    rounds: int = option(6, help="Most rounds of splitting and merging topics in the start.", parse=int)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rounds", whole_number("rounds", self.rounds, 0, MOST_ROUNDS))


@hookimpl
def topicframe_methods() -> list[Method]:
    return [
        Method(
            name="cvb0",
            summary="Collapsed variational Bayes: good topics soonest, with no error bars.",
            kind="optimiser",
            objective="leave_one_out",
            models=("lda",),
            kernel="topicframe_cvb0.optimiser:CVB0",
            options=SearchOptions,
            iterations=500,
        )
    ]
