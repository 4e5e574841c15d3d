"""What a notebook shows for a Corpus or a Fit."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from topicframe import views
from topicframe.corpus import Corpus

if TYPE_CHECKING:
    from topicframe.results.fit import Fit

SHOWN_DOCUMENTS = 5
SHOWN_TOPICS = 30
SHOWN_WORDS = 10


def corpus_html(corpus: Corpus) -> str:
    first = corpus.take(slice(SHOWN_DOCUMENTS))
    rows = [
        (id_, f"{len(tokens):,}", " ".join(tokens[:SHOWN_WORDS]) + " …" * (len(tokens) > SHOWN_WORDS))
        for id_, tokens in zip(first.ids, first.tokens(), strict=True)
    ]
    commonest = (-corpus.word_counts).argsort(kind="stable")[:SHOWN_WORDS]
    notes = ["Commonest words: " + ", ".join(corpus.vocabulary[word] for word in commonest), *corpus.notes]
    if corpus.metadata:
        notes.append("Metadata: " + ", ".join(corpus.metadata))
    return _html(f"Corpus: {corpus.summary()}", ("document", "tokens", "first tokens"), rows, notes)


def fit_html(fit: "Fit") -> str:
    unit, names, words, unused = (
        views.unit(fit),
        views.topic_names(fit),
        fit.top_words(SHOWN_WORDS),
        fit.unused,
    )
    rows = [
        (
            topic if names[topic] is None else f"{topic} {names[topic]}",
            f"{fit.topic_shares[topic]:.1%}",
            "(unused)" if unused[topic] else ", ".join(words[topic]),
        )
        for topic in views.by_size(fit)[:SHOWN_TOPICS]
    ]
    notes = []
    if len(rows) < len(names):
        notes.append(f"The {len(rows)} largest of {len(names):,} {unit}s. fit.table() has them all.")
    if fit.interrupted:
        notes.append("The run was interrupted. fit.resume() finishes it.")
    return _html(repr(fit)[1:-1], (unit, "share", "words"), rows, notes)


def _html(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], notes: Iterable[str]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        parts = (f'<{tag} style="text-align: left">{escape(str(cell))}</{tag}>' for cell in cells)
        return f"<tr>{''.join(parts)}</tr>"

    table = f"<thead>{line('th', header)}</thead><tbody>{''.join(line('td', row) for row in rows)}</tbody>"
    remarks = "".join(f"<div><small>{escape(note)}</small></div>" for note in notes)
    # The classes stop a notebook from typesetting the text between two dollar signs.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<b>{escape(title)}</b><table>{table}</table>{remarks}</div>"
