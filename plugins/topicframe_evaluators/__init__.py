"""Held-out perplexity and measures of topic quality, for any model and method."""

from dataclasses import dataclass

from topicframe import Evaluator, hookimpl, option
from topicframe.plugin import Options

MAX_TOP_WORDS = 200  # coherence counts every pair of them, in every topic
MAX_PARTICLES = 100_000  # each holds a count for every topic, on every thread
TOP_WORDS, DIVERSITY_WORDS = 10, 25  # the numbers that the literature reports, so that scores compare


@dataclass(frozen=True, kw_only=True)
class PerplexityOptions(Options):
    method: str | None = option(
        None,
        help="Where a document's topics come from: completion, tokens, authors, left-to-right or training. "
        "By default completion, or tokens for the test half of a split by tokens.",
        choices=("completion", "tokens", "authors", "left-to-right", "training"),
    )
    level: str | None = option(
        None, help="Average over states by word (the default) or by document.", choices=("word", "document")
    )
    unknown: str = option(
        "drop",
        help="Words that training never saw: drop, prior or stand-in.",
        choices=("drop", "prior", "stand-in"),
    )
    states: int | None = option(
        None, help="Use at most this many kept states; all by default.", parse=int, least=1, rare=True
    )
    particles: int | None = option(
        None, help="Particles per state for left-to-right.", parse=int, least=1, most=MAX_PARTICLES, rare=True
    )
    seed: int = option(0, help="Seed of the halves and of inference.", parse=int, least=0)
    threads: int | None = option(None, help="Threads to use; all cores by default.", parse=int)


@dataclass(frozen=True, kw_only=True)
class TopWordOptions(Options):
    top: int | None = option(
        None,
        help="Top words per topic: 10 by default, 25 for diversity.",
        parse=int,
        least=1,
        most=MAX_TOP_WORDS,
    )


@dataclass(frozen=True, kw_only=True)
class CoherenceOptions(TopWordOptions):
    measure: str = option("npmi", help="The measure of coherence: npmi or umass.", choices=("npmi", "umass"))
    window: int | None = option(
        None, help="Tokens in a sliding window; whole documents by default.", parse=int, least=2
    )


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
