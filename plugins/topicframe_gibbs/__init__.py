"""Collapsed Gibbs samplers for the built-in models."""

from dataclasses import dataclass

from topicframe import Method, hookimpl, option
from topicframe.errors import one_of, whole_number
from topicframe_cvb0 import SearchOptions

STARTS = ("cvb0", "random")


@dataclass(frozen=True, kw_only=True)
class BlockOptions:
    blocks: int | None = option(None, help="Vocabulary blocks; by default chosen from the corpus.", parse=int)

    def __post_init__(self) -> None:
        if self.blocks is not None:
            whole_number("blocks", self.blocks)


@dataclass(frozen=True, kw_only=True)
class LDAOptions(BlockOptions, SearchOptions):
    start: str = option("cvb0", help="Where a chain starts: from a search by cvb0, or random.")

    def __post_init__(self) -> None:
        BlockOptions.__post_init__(self)
        SearchOptions.__post_init__(self)
        one_of("start", self.start, STARTS)


@hookimpl
def topicframe_methods() -> list[Method]:
    return [
        Method(
            name="gibbs",
            summary="Collapsed Gibbs sampling, exact on any number of threads.",
            models=("lda",),
            kernel="topicframe_gibbs.blocked.documents:LDASampler",
            infer="topicframe_gibbs.fold_in.inference:infer_lda",
            rough_infer="topicframe_gibbs.fold_in.inference:rough_lda",
            options=LDAOptions,
            shortest=250,
            tolerance=5e-4,
            spreads=True,
            default=True,
        ),
        Method(
            name="gibbs",
            summary="Collapsed Gibbs sampling of author and topic together.",
            models=("at",),
            kernel="topicframe_gibbs.blocked.author_topic:AuthorTopicSampler",
            infer="topicframe_gibbs.fold_in.inference:infer_author_topic",
            rough_infer="topicframe_gibbs.fold_in.inference:rough_author_topic",
            options=BlockOptions,
            spreads=True,
            default=True,
        ),
        Method(
            name="gibbs",
            summary="Collapsed Gibbs sampling of each document's group.",
            models=("dmm",),
            kernel="topicframe_gibbs.mixture.sampler:DMMSampler",
            infer="topicframe_gibbs.fold_in.inference:infer_dmm",
            iterations=200,
            default=True,
        ),
    ]
