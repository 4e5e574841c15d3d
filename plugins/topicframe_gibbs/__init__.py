"""Collapsed Gibbs samplers for models made of parts."""

from dataclasses import dataclass, replace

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
    plain = Method(
        name="gibbs",
        summary="Collapsed Gibbs sampling, exact on any number of threads.",
        kinds=("documents", "boosts"),
        kernel="topicframe_gibbs.blocked.documents:DocumentSampler",
        infer="topicframe_gibbs.fold_in.inference:infer_documents",
        rough_infer="topicframe_gibbs.fold_in.inference:rough_documents",
        options=BlockOptions,
        shortest=125,
        longest=500,
        tolerance=2e-3,
        spreads=True,
        default=True,
        wording=WORDING,
    )
    return [
        plain,
        replace(
            plain,
            summary="Collapsed Gibbs sampling where each document weighs the topics, as by its covariates.",
            kinds=("documents", "weights", "boosts"),
            only_with="weights",
            shortest=250,  # the search knows nothing of the weights' parameters
        ),
        replace(
            plain,
            summary="Gibbs sampling of topics whose words vary by slice, exact on any number of threads.",
            kinds=("documents", "weights", "boosts", "slices"),
            only_with="slices",
            kernel="topicframe_gibbs.sliced.sampler:SlicedSampler",
            shortest=250,
            longest=250,  # four times as many sweeps gain little in perplexity
            spreads=False,
        ),
        replace(
            plain,
            summary="Collapsed Gibbs sampling of author and topic together.",
            kinds=("authors", "allowed", "boosts"),
            kernel="topicframe_gibbs.blocked.author_topic:AuthorTopicSampler",
            infer="topicframe_gibbs.fold_in.inference:infer_author_topic",
            rough_infer="topicframe_gibbs.fold_in.inference:rough_author_topic",
            shortest=250,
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
