"""What the author of a model, kernel or evaluator may use, beside the names in `topicframe` itself.

docs/internals.md describes them. Those that load Numba are imported on first use.
"""

from typing import TYPE_CHECKING

from topicframe.base import limits
from topicframe.base.lazy import on_first_use
from topicframe.base.options import NoOptions, Options, as_list
from topicframe.base.quiet import quiet_import
from topicframe.base.types import Documents, Vectors
from topicframe.compute import directions, disk, neighbours, ragged
from topicframe.compute.workers import Placed, Workers, turns
from topicframe.contracts.likelihood import (
    HIDDEN,
    NEW_DOCUMENT,
    PRIOR,
    ROW_SUM_ERROR,
    SHAREABLE,
    WORDS,
    Likelihood,
    Plain,
    read_by_a_method,
)
from topicframe.contracts.model import ENUMERATION, Doubt, Simulated
from topicframe.contracts.parts import (
    DATA,
    KINDS,
    TUNING,
    Columns,
    Encoding,
    Slices,
    Tally,
    Tensor,
    Values,
    filled,
)
from topicframe.contracts.reference import resolve
from topicframe.contracts.start import LEAST_SEARCHED, Guess, PoolOptions, SearchOptions, StartOptions
from topicframe.contracts.word_mixture import WordMixture, words_in_use
from topicframe.contracts.wording import Wording
from topicframe.matching import Outline
from topicframe.results.names import clean_name

if TYPE_CHECKING:
    from topicframe.analysis import intervals
    from topicframe.analysis.matched_chains import shown_chain
    from topicframe.analysis.naming import free_name
    from topicframe.compute import blends, share_moments
    from topicframe.compute.compaction import compact
    from topicframe.compute.dirichlet_mixture import draw_row, drawn_rows
    from topicframe.compute.merging import Pool, merge_homes, merged
    from topicframe.compute.random_bits import (
        fraction,
        pick,
        pick_in_lane,
        pick_lane,
        pick_of_four,
        random_bits,
        seeds,
        uniform,
    )
    from topicframe.corpus import covariates, fingerprints
    from topicframe.corpus.design import Design
    from topicframe.reading.rows import read_rows
    from topicframe.results.merging import finest, summed
    from topicframe.results.record import (
        documents_withheld,
        likelihood_of,
        listed_words,
        need_documents,
        once_per_fit,
        setup_of,
        state_doc_topic,
        top_word_ids,
    )
    from topicframe.results.transform import align, infer, predict
    from topicframe.results.update import joined
    from topicframe.views import drawing

__getattr__ = on_first_use(
    __name__,
    {
        "topicframe.compute.blends": "",
        "topicframe.compute.share_moments": "",
        "topicframe.compute.compaction": "compact",
        "topicframe.compute.merging": "Pool merge_homes merged",
        "topicframe.compute.dirichlet_mixture": "draw_row drawn_rows",
        "topicframe.compute.random_bits": (
            "fraction pick pick_in_lane pick_lane pick_of_four random_bits seeds uniform"
        ),
        "topicframe.corpus.covariates": "",
        "topicframe.corpus.design": "Design",
        "topicframe.corpus.fingerprints": "",
        "topicframe.reading.rows": "read_rows",
        "topicframe.analysis.matched_chains": "shown_chain",
        "topicframe.results.merging": "finest summed",
        "topicframe.results.record": (
            "documents_withheld likelihood_of listed_words need_documents "
            "once_per_fit setup_of state_doc_topic top_word_ids"
        ),
        "topicframe.results.transform": "align infer predict",
        "topicframe.results.update": "joined",
        "topicframe.analysis.naming": "free_name",
        "topicframe.views.drawing": "",
        "topicframe.analysis.intervals": "",
    },
)

__all__ = [
    "DATA",
    "ENUMERATION",
    "HIDDEN",
    "KINDS",
    "LEAST_SEARCHED",
    "NEW_DOCUMENT",
    "PRIOR",
    "ROW_SUM_ERROR",
    "SHAREABLE",
    "TUNING",
    "WORDS",
    "Columns",
    "Design",
    "Documents",
    "Doubt",
    "Encoding",
    "Guess",
    "Likelihood",
    "NoOptions",
    "Options",
    "Outline",
    "Placed",
    "Plain",
    "Pool",
    "PoolOptions",
    "SearchOptions",
    "Simulated",
    "Slices",
    "StartOptions",
    "Tally",
    "Tensor",
    "Values",
    "Vectors",
    "WordMixture",
    "Wording",
    "Workers",
    "align",
    "as_list",
    "blends",
    "clean_name",
    "compact",
    "covariates",
    "directions",
    "disk",
    "documents_withheld",
    "draw_row",
    "drawing",
    "drawn_rows",
    "filled",
    "finest",
    "fingerprints",
    "fraction",
    "free_name",
    "infer",
    "intervals",
    "joined",
    "likelihood_of",
    "limits",
    "listed_words",
    "merge_homes",
    "merged",
    "need_documents",
    "neighbours",
    "on_first_use",
    "once_per_fit",
    "pick",
    "pick_in_lane",
    "pick_lane",
    "pick_of_four",
    "predict",
    "quiet_import",
    "ragged",
    "random_bits",
    "read_by_a_method",
    "read_rows",
    "resolve",
    "seeds",
    "setup_of",
    "share_moments",
    "shown_chain",
    "state_doc_topic",
    "summed",
    "top_word_ids",
    "turns",
    "uniform",
    "words_in_use",
]
