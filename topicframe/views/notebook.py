"""What a notebook shows for a Fit."""

from topicframe.analysis import naming
from topicframe.analysis.stability import stability_of
from topicframe.corpus.notebook import SHOWN_WORDS, html_table
from topicframe.results.record import Record

SHOWN_TOPICS = 30  # about a screen of rows


def fit_html(fit: Record) -> str:
    unit, names, words = naming.unit(fit), fit.names, fit.top_words(SHOWN_WORDS)
    unused = fit.unused
    rows = [
        (
            topic if names[topic] is None else f"{topic} {names[topic]}",
            f"{fit.topic_shares[topic]:.1%}",
            "" if unused[topic] else stability_of(fit).marks[topic],
            "(unused)" if unused[topic] else ", ".join(words[topic]),
        )
        for topic in naming.by_size(fit)[:SHOWN_TOPICS]
    ]
    notes = []
    if len(rows) < len(names):
        notes.append(f"The {len(rows)} largest of {len(names):,} {unit}s. fit.table() has them all.")
    if fit.interrupted:
        notes.append("The run was interrupted. fit.resume() finishes it.")
    return html_table(repr(fit)[1:-1], (unit, "share", "stability", "words"), rows, notes)
