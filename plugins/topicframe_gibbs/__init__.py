"""Collapsed Gibbs samplers for models made of parts."""

from dataclasses import dataclass, replace

from topicframe import Method, hookimpl, option
from topicframe.plugin import PoolOptions, StartOptions, Wording

WORDING = Wording("collapsed Gibbs sampling")
# On so many, four times the sweeps gain about 1% in perplexity, which the search makes up for.
AMPLE_DOCUMENTS = 8000
# In the last half of warm-up, real corpora move α by under 0.04, and nearly flat topics by about 0.1. Those
# are the cell `flat` of `python -m tests.benchmarks.effects`.
ALPHA_DRIFT = 0.06


@dataclass(frozen=True, kw_only=True)
class BlockOptions(StartOptions):
    blocks: int | None = option(
        None, help="Vocabulary blocks; by default chosen from the corpus.", parse=int, least=1
    )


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
    mixture = Method(
        name="gibbs",
        summary="Collapsed Gibbs sampling of each document's group.",
        kinds=("mixture", "weights", "boosts", "likelihoods", "token_likelihoods", "share_likelihoods"),
        kernel="topicframe_gibbs.mixture.sampler:MixtureSampler",
        infer="topicframe_gibbs.fold_in.inference:infer_mixture",
        options=PoolOptions,
        iterations=200,
        shortest=100,
        longest=100,
        default=True,
        wording=WORDING,
    )
    # The search knows nothing of the parts' parameters, so these run for longer.
    weighted = replace(
        plain,
        summary="Collapsed Gibbs sampling where each document weighs the topics, as by its covariates.",
        kinds=(*plain.kinds, "weights", "drawn_boosts"),
        shortest=250,
    )
    sliced = replace(
        plain,
        summary="Gibbs sampling of topics whose words vary by slice, exact on any number of threads.",
        kinds=(*plain.kinds, "slices"),
        only_with="slices",
        kernel="topicframe_gibbs.sliced.sampler:SlicedSampler",
        longest=250,  # four times as many sweeps gain little in perplexity
        spreads=False,
    )
    with_data = replace(
        weighted,
        summary="Gibbs sampling where more data on a document depend on its topics, such as a rating.",
        kinds=(*weighted.kinds, "token_likelihoods", "share_likelihoods"),
        kernel="topicframe_gibbs.blocked.owners:DrawnSharesSampler",
        wording=Wording("partly collapsed Gibbs sampling"),
    )

    def mixed(method: Method) -> Method:
        """A mixture of priors moves slowly where texts are few and short. There a long run costs little."""
        return replace(method, kinds=(*method.kinds, "drawn_index"), shortest=plain.shortest, longest=2000)

    return [
        replace(plain, ample_documents=AMPLE_DOCUMENTS, alpha_drift=ALPHA_DRIFT),
        weighted,
        sliced,
        replace(sliced, kinds=(*weighted.kinds, "slices", "drawn_index"), shortest=weighted.shortest),
        with_data,
        mixed(weighted),
        mixed(with_data),
        replace(
            weighted,
            summary="Collapsed Gibbs sampling of author and topic together.",
            kinds=("authors", "weights", "allowed", "boosts", "drawn_boosts", "token_likelihoods"),
            kernel="topicframe_gibbs.blocked.owners:AuthorTopicSampler",
            infer="topicframe_gibbs.fold_in.inference:infer_author_topic",
            rough_infer="topicframe_gibbs.fold_in.inference:rough_author_topic",
        ),
        # With vectors hardly any document is in doubt, so more sweeps only repeat the same groups.
        replace(
            mixture,
            kinds=("mixture", "boosts", "likelihoods"),
            only_with="likelihoods",
            shortest=60,
            longest=60,
        ),
        mixture,
        replace(
            mixture,
            summary="Gibbs sampling of each document's group, where the groups' words vary by slice.",
            kinds=(*mixture.kinds, "slices"),
            kernel="topicframe_gibbs.sliced.mixture:SlicedMixtureSampler",
        ),
    ]
