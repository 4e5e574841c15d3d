"""Collapsed Gibbs samplers for models made of parts."""

from dataclasses import dataclass

from topicframe import Method, hookimpl, option
from topicframe.errors import whole_number
from topicframe.plugin import PoolOptions, StartOptions, Wording

WORDING = Wording("collapsed Gibbs sampling")


@dataclass(frozen=True, kw_only=True)
class BlockOptions(StartOptions):
    blocks: int | None = option(None, help="Vocabulary blocks; by default chosen from the corpus.", parse=int)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.blocks is not None:
            whole_number("blocks", self.blocks)


@hookimpl
def topicframe_methods() -> list[Method]:
    return [
        Method(
            name="gibbs",
            summary="Collapsed Gibbs sampling, exact on any number of threads.",
            kinds=("documents", "weights", "boosts"),
            kernel="topicframe_gibbs.blocked.documents:DocumentSampler",
            infer="topicframe_gibbs.fold_in.inference:infer_documents",
            rough_infer="topicframe_gibbs.fold_in.inference:rough_documents",
            options=BlockOptions,
            shortest=250,
            longest=500,
            tolerance=5e-4,
            spreads=True,
            default=True,
            wording=WORDING,
        ),
        Method(
            name="gibbs",
            summary="Gibbs sampling of topics whose words vary by slice, exact on any number of threads.",
            kinds=("documents", "weights", "boosts", "slices"),
            only_with="slices",
            kernel="topicframe_gibbs.sliced.sampler:SlicedSampler",
            infer="topicframe_gibbs.fold_in.inference:infer_documents",
            rough_infer="topicframe_gibbs.fold_in.inference:rough_documents",
            options=BlockOptions,
            shortest=250,
            longest=250,  # four times as many sweeps gain little in perplexity
            wording=WORDING,
            default=True,
        ),
        Method(
            name="gibbs",
            summary="Collapsed Gibbs sampling of author and topic together.",
            kinds=("authors", "allowed", "boosts"),
            kernel="topicframe_gibbs.blocked.author_topic:AuthorTopicSampler",
            infer="topicframe_gibbs.fold_in.inference:infer_author_topic",
            rough_infer="topicframe_gibbs.fold_in.inference:rough_author_topic",
            options=BlockOptions,
            shortest=250,
            longest=500,
            tolerance=5e-4,
            spreads=True,
            default=True,
            wording=WORDING,
        ),
        Method(
            name="gibbs",
            summary="Collapsed Gibbs sampling of each document's group.",
            kinds=("mixture", "weights", "boosts", "likelihoods"),
            kernel="topicframe_gibbs.mixture.sampler:MixtureSampler",
            infer="topicframe_gibbs.fold_in.inference:infer_mixture",
            options=PoolOptions,
            iterations=200,
            shortest=100,
            longest=100,
            default=True,
            wording=WORDING,
        ),
    ]
