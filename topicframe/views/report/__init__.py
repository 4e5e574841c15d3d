"""One HTML file that works offline and is safe to share. Importing this loads nothing heavy."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from topicframe.analysis import naming
from topicframe.base.files import PathLike, check_output, replacing
from topicframe.base.limits import MAX_TOPICS
from topicframe.base.options import Options, as_list, build, option
from topicframe.corpus import Corpus
from topicframe.errors import InputError
from topicframe.results.record import Record


@dataclass(frozen=True, kw_only=True)
class ReportOptions(Options):
    """What goes into a report. No metadata column does, unless `by`, `effects` or `show` names it."""

    title: str | None = option(None, help="The report's heading.")
    summary: str | None = option(None, help="A paragraph of your own, under the report's heading.")
    by: str | Sequence[str] = option((), help="Columns to chart prevalence by, as in party,year:party.")
    effects: str | Sequence[str] = option(
        (), help="Columns whose effects to report, as in party,treatment:party."
    )
    given: str | Sequence[str] | None = option(
        None, help="What effects hold equal, as in 'region + bs(year)'."
    )
    cluster: str | None = option(None, help="A column whose documents are not independent.")
    show: str | Sequence[str] = option((), help="Columns to show beside documents, with commas between.")
    excerpts: bool = option(True, help="Quote the start of each typical document.")
    document_ids: bool = option(True, help="Show the ids of typical documents.")
    author_names: bool = option(True, help="Show authors' names and profiles.")
    top_words: int = option(15, help="Words per topic in the report.", parse=int, least=1, most=200)
    top_documents: int = option(5, help="Typical documents per topic.", parse=int, least=0, most=200)
    bins: int = option(
        30,
        help="Most values of a column to chart; more are merged.",
        parse=int,
        least=2,
        most=1_000,
    )
    merged: int | None = option(
        None, help="Report the level of the tree with this many topics.", parse=int, least=1, most=MAX_TOPICS
    )
    auto_names: bool = option(True, help="Give automatic names to topics that have none.")
    mapped_documents: int = option(
        3000, help="Most documents on their map; 0 for no map.", parse=int, least=0, most=20_000
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("by", "effects", "given", "show"):  # a generator would be spent by its first reader
            if isinstance(names := getattr(self, name), Iterable) and not isinstance(names, str):
                object.__setattr__(self, name, tuple(names))

    def check(self, corpus: Corpus) -> None:
        """Raise InputError now, rather than after a long fit, if these options don't suit the corpus."""
        from topicframe.analysis.axes import Axis, crossed
        from topicframe.analysis.clusters import clusters_of
        from topicframe.analysis.effects import Comparison

        naming.column_names(corpus, self.show)
        clusters_of(corpus, self.cluster)
        for names in self.charts(corpus):
            crossed([Axis.of(corpus, name) for name in names])
        if self.given is not None and not self.compared(corpus):
            raise InputError("given= is for effects. Name their columns in effects=.")
        for name in self.compared(corpus):
            with warnings.catch_warnings(action="ignore"):  # the report itself gives them
                values = Comparison(corpus, name, self.given, self.cluster).values
            if len(values) >= self.bins:
                raise InputError(
                    f"{name!r} has {len(values) + 1:,} values, too many to chart their effects. Raise bins=,"
                    " or use the table effects."
                )

    def compared(self, corpus: Corpus) -> list[str]:
        """What each effect is of: a column, or two with a colon between for their interaction."""
        return [":".join(names) for names in _columns_and_pairs(corpus, self.effects)]

    def charted(self, corpus: Corpus) -> list[str]:
        entries = (*self.charts(corpus), *_columns_and_pairs(corpus, self.effects))
        return [name for names in entries for name in names]

    def named(self, corpus: Corpus) -> list[str]:
        """The columns whose values the report may hold."""
        return [*self.charted(corpus), *naming.column_names(corpus, self.show)]

    def charts(self, corpus: Corpus) -> list[tuple[str, ...]]:
        """The one column of each chart, or the two that `by` joins with a colon."""
        return _columns_and_pairs(corpus, self.by)


def _columns_and_pairs(corpus: Corpus, given: str | Sequence[str]) -> list[tuple[str, ...]]:
    entries = []
    for entry in as_list(given, is_one=corpus.metadata.__contains__):
        try:
            names = naming.column_names(corpus, entry if entry is None else [entry])
        except InputError:
            if not (isinstance(entry, str) and entry.count(":") == 1):
                raise
            names = naming.column_names(corpus, entry.split(":"))
        entries.append(tuple(names))
    return list(filter(None, dict.fromkeys(entries)))


def write_report(fit: Record, path: PathLike, saved_as: PathLike | None = None, **options: object) -> None:
    """Write one HTML file to read and share. It works offline.

    Parameters
    ----------
    path
        The file to write, such as "topics.html".
    saved_as
        The fit's own file, for the commands in the report's advice.
    """
    from topicframe.views.report.page import render

    (chosen,) = build(options, ReportOptions)
    chosen.check(fit.corpus)
    check_output(path)
    page = render(fit, chosen, None if saved_as is None else Path(saved_as).name, Path(path).name)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace", newline="\n")
