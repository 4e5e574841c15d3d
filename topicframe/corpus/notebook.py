"""What a notebook shows for a Corpus."""

from collections.abc import Iterable, Sequence
from html import escape

from topicframe.corpus import Corpus

SHOWN_DOCUMENTS = 5  # as pandas shows of a frame
SHOWN_WORDS = 10  # about a line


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
    return html_table(f"Corpus: {corpus.summary()}", ("document", "tokens", "first tokens"), rows, notes)


def html_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], notes: Iterable[str]
) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        parts = (f'<{tag} style="text-align: left">{escape(str(cell))}</{tag}>' for cell in cells)
        return f"<tr>{''.join(parts)}</tr>"

    table = f"<thead>{line('th', header)}</thead><tbody>{''.join(line('td', row) for row in rows)}</tbody>"
    remarks = "".join(f"<div><small>{escape(note)}</small></div>" for note in notes)
    # The classes stop a notebook from typesetting the text between two dollar signs.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<b>{escape(title)}</b><table>{table}</table>{remarks}</div>"
