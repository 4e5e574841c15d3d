"""A fit as pyLDAvis's prepared data."""

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from topicframe.analysis.topic_map import overlaps_without_prior, topic_map
from topicframe.errors import InputError
from topicframe.results.record import Record

try:
    import pyLDAvis
    from pyLDAvis.utils import NumPyEncoder
except ImportError:
    raise InputError("This needs pyLDAvis: run pip install pyLDAvis.") from None

FLOOR = 1e-12  # pyLDAvis takes logarithms of probabilities and divides by topics' sizes


class Prepared(pyLDAvis.PreparedData):
    """Prepared data whose page copes with topic 0, and in which a word cannot end the script."""

    def to_json(self) -> str:
        page = self.to_dict()
        if min(page["topic.order"]) == 0:
            # The page reads these as positions from 1, whatever the circles are called.
            page["token.table"]["Topic"] = [topic + 1 for topic in page["token.table"]["Topic"]]
        return str(htmlsafe_json_dumps(page, cls=NumPyEncoder))


def to_pyldavis(fit: Record, **options: object) -> Prepared:
    """`options` go to `pyLDAvis.prepare`. The map is the report's unless `mds` names one of pyLDAvis's."""
    topics, shares = (np.maximum(table, FLOOR) for table in (fit.topic_word, fit.topic_shares))
    tokens = len(fit.corpus.words) or 1_000_000  # with no documents, only the proportions matter

    def our_map(_: object) -> np.ndarray:
        return topic_map(overlaps_without_prior(fit, np.arange(len(topics))), shares)[0]

    settings: dict[str, object] = {"sort_topics": False, "start_index": 0, "n_jobs": 1, "lambda_step": 0.05}
    if "mds" not in options and not options.get("sort_topics"):
        settings |= {"mds": our_map, "plot_opts": {"xlab": "", "ylab": ""}}
    # pyLDAvis uses the documents only to size the topics, so one that stands for them all will do.
    prepared = pyLDAvis.prepare(
        topics, shares[None], [tokens], fit.vocabulary, tokens * shares @ topics, **settings | options
    )
    for axis in ("x", "y"):  # its own scaling can return complex numbers, which JSON cannot hold
        prepared.topic_coordinates[axis] = prepared.topic_coordinates[axis].to_numpy().real
    return Prepared(*prepared)
