"""One HTML file that works offline and is safe to share. Importing this loads nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from topicframe import views
from topicframe.base.files import PathLike, check_output, replacing
from topicframe.base.options import build, option
from topicframe.corpus import Corpus
from topicframe.errors import InputError, whole_number
from topicframe.results.fit import Fit


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """What goes into a report. No metadata column does, unless `by` or `show` names it."""

    title: str | None = option(None, help="The report's heading.")
    by: str | Sequence[str] = option((), help="Columns to chart prevalence by, with commas between.")
    show: str | Sequence[str] = option((), help="Columns to show beside documents, with commas between.")
    excerpts: bool = option(True, help="Quote the start of each typical document.")
    document_ids: bool = option(True, help="Show the ids of typical documents.")
    author_names: bool = option(True, help="Show authors' names and profiles.")
    top_words: int = option(15, help="Words per topic in the report.", parse=int)
    top_documents: int = option(5, help="Typical documents per topic.", parse=int)
    bins: int = option(30, help="Most values of a column to chart; more are merged.", parse=int)

    def __post_init__(self) -> None:
        ranges = {"top_words": (1, 200), "top_documents": (0, 200), "bins": (2, 1_000)}
        for name, (least, most) in ranges.items():
            object.__setattr__(self, name, whole_number(name, getattr(self, name), least, most))
        for name in ("excerpts", "document_ids", "author_names"):
            # The text "no" is true, and would publish what it was meant to hide.
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")

    def check(self, corpus: Corpus) -> None:
        """Raise InputError now, rather than after a long fit, if these options don't suit the corpus."""
        from topicframe.views.prevalence import labelled_documents

        views.column_names(corpus, self.show)
        for name in views.column_names(corpus, self.by):
            labelled_documents(corpus, name)


def write_report(fit: Fit, path: PathLike, **options: Any) -> None:
    """Write the report. `options` are those of `ReportOptions`."""
    from topicframe.views.report.page import render

    (chosen,) = build(options, ReportOptions)
    chosen.check(fit.corpus)
    check_output(path)
    page = render(fit, chosen)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace", newline="\n")
