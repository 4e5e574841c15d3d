"""Held-out perplexity and measures of topic quality, for any model and method."""

from dataclasses import dataclass

from topicframe import Evaluator, hookimpl, option
from topicframe.errors import one_of, whole_number

MAX_TOP_WORDS = 200
MAX_PARTICLES = 100_000


@dataclass(frozen=True, kw_only=True)
class PerplexityOptions:
    method: str | None = option(
        None,
        help="Where a document's topics come from: completion, tokens, authors, left-to-right or training. "
        "By default completion, or tokens for the test half of a split by tokens.",
    )
    level: str | None = option(None, help="Average over states by word (the default) or by document.")
    unknown: str = option("drop", help="Words that training never saw: drop, prior or stand-in.")
    states: int | None = option(None, help="Use at most this many kept states; all by default.", parse=int)
    particles: int | None = option(None, help="Particles per state for left-to-right.", parse=int)
    seed: int = option(0, help="Seed of the halves and of inference.", parse=int)
    threads: int | None = option(None, help="Threads to use; all cores by default.", parse=int)

    def __post_init__(self) -> None:
        if self.method is not None:
            methods = "completion", "tokens", "authors", "left-to-right", "training"
            one_of("perplexity method", self.method, methods)
        if self.level is not None:
            one_of("level", self.level, ("word", "document"))
        one_of("policy for unknown words", self.unknown, ("drop", "prior", "stand-in"))
        if self.states is not None:
            whole_number("states", self.states)
        if self.particles is not None:
            whole_number("particles", self.particles, most=MAX_PARTICLES)
        whole_number("seed", self.seed, 0)


@dataclass(frozen=True, kw_only=True)
class TopWordOptions:
    top: int | None = option(None, help="Top words per topic: 10 by default, 25 for diversity.", parse=int)

    def __post_init__(self) -> None:
        if self.top is not None:
            whole_number("top", self.top, most=MAX_TOP_WORDS)


@dataclass(frozen=True, kw_only=True)
class CoherenceOptions(TopWordOptions):
    measure: str = option("npmi", help="The measure of coherence: npmi or umass.")
    window: int | None = option(
        None, help="Tokens in a sliding window; whole documents by default.", parse=int
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("measure", self.measure, ("npmi", "umass"))
        if self.window is not None:
            whole_number("window", self.window, 2)


@hookimpl
def topicframe_evaluators() -> list[Evaluator]:
    return [
        Evaluator(
            name="perplexity",
            summary="How well held-out tokens are predicted; lower is better.",
            function="topicframe_evaluators.perplexity:perplexity",
            options=PerplexityOptions,
        ),
        Evaluator(
            name="coherence",
            summary="How often a topic's top words occur together, by NPMI or UMass.",
            function="topicframe_evaluators.coherence:coherence",
            options=CoherenceOptions,
        ),
        Evaluator(
            name="diversity",
            summary="The share of all topics' top words that are distinct.",
            function="topicframe_evaluators.top_words:diversity",
            options=TopWordOptions,
        ),
        Evaluator(
            name="exclusivity",
            summary="How much of its top words' probability a topic has to itself.",
            function="topicframe_evaluators.top_words:exclusivity",
            options=TopWordOptions,
        ),
    ]
