"""Which kind of search suits a corpus, and how much of it.

The numbers are those under which most topics come back for the time spent, while nine in ten of those
marked stable do. `python -m tests.benchmarks.stability seeds larger short starts` measures both.
"""

from typing import Any, NamedTuple

from topicframe.plugin import Outline, Workers
from topicframe_cvb0.clustered import ClusteringSearcher
from topicframe_cvb0.runs import Searcher, SoftSearcher, Task
from topicframe_cvb0.sampled import SampledSearcher

MANY_TOPICS = 32  # with fewer, soft counts are as quick as sampled ones, and better at parting close topics
# On this many tokens the samples' noise is slight, and in texts this short soft counts are far slower.
MUCH_TEXT, SHORT_TEXT = 1_000_000, 30
# Texts of fewer tokens, on average, are clustered whole. Longer ones would stay wherever they first landed.
# On little text the other searches are quick enough.
ONE_THEME, LEAST_CLUSTERED = 16, 30_000
LEAST_PER_CLUSTER = 3  # documents, and words: with fewer, all searches would start from nearly the same


class Plan(NamedTuple):
    starts: tuple[str, ...]  # what the searches cluster in turn, or nothing if they start from random topics
    searches: int
    quorum: float  # the share of them that must find a stable topic
    first_passes: int  # of each, with its spare topics
    merge_passes: int  # after each merge
    alpha_updates: int  # of the pooled topics. From clusters, the first finds α too small
    last_passes: int  # after each update
    most_placed: int | None = None  # documents for each cluster, if a pass can place the others sooner


# Documents make truer topics where they are many, and words where they are few. Taking both in turn gives the
# best of each, and a topic that only one kind finds comes back less often.
SPECTRAL = Plan(
    ("words", "documents"), searches=7, quorum=1 / 2, first_passes=5, merge_passes=1, alpha_updates=2,
    last_passes=4,
)  # fmt: skip
# Searches differ most where a topic has little text, and there they cost least.
LITTLE_TEXT, LITTLE_PER_TOPIC = 300_000, 2500  # tokens
THOROUGH = SPECTRAL._replace(searches=12, first_passes=7, merge_passes=3, last_passes=8)
# Clusters leave the shares of overlapping topics far out, and each update of α mends only a part of that.
# With more passes after each, α grows too large for a short warm-up to bring back.
WHOLE_TEXTS = Plan(
    ("documents",), searches=8, quorum=5 / 8, first_passes=2, merge_passes=1, alpha_updates=8, last_passes=1,
    most_placed=20,
)  # fmt: skip


def chosen(task: Task, clusters: int, pinned: int, workers: Workers) -> tuple[Searcher[Any], Plan]:
    """For searches that begin with this many topics."""
    tokens, documents = len(task.corpus.words), len(task.corpus)
    # Clusters know nothing of the topics that keywords or labels pin, and would take their documents.
    is_free = not pinned and task.boosts is None
    is_spectral = is_free and min(documents, len(task.corpus.vocabulary)) >= LEAST_PER_CLUSTER * clusters
    if is_spectral and LEAST_CLUSTERED <= tokens < ONE_THEME * documents:
        return ClusteringSearcher(task), WHOLE_TEXTS
    is_sampled = task.topics >= MANY_TOPICS or MUCH_TEXT < tokens < SHORT_TEXT * documents
    searcher = SampledSearcher(task) if is_sampled else SoftSearcher(task, workers)
    if not is_spectral:
        return searcher, _from_random(tokens, task.topics, is_sampled)
    return searcher, THOROUGH if tokens < max(LITTLE_TEXT, LITTLE_PER_TOPIC * task.topics) else SPECTRAL


def _from_random(tokens: int, topics: int, is_sampled: bool) -> Plan:
    """The symmetry of random topics takes about ten passes to break."""
    # Fewer on a large corpus, or for few topics, where searches differ less and cost more beside sweeps.
    searches = 6 if tokens > 1_200_000 else 9 if tokens > 800_000 or topics <= 20 else 12
    if topics >= MANY_TOPICS and tokens < LITTLE_TEXT:
        searches = 16  # the samples' noise tells most on little text
    # Among many topics, some are found by a third of the searches and still do not come back.
    quorum = 0.4 if is_sampled else Outline._field_defaults["quorum"]
    return Plan((), searches, quorum, first_passes=17, merge_passes=2, alpha_updates=1, last_passes=8)
