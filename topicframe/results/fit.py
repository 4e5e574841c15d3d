"""The result of fitting any model by any method: the record of its run, and all that can be done with it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from topicframe.base.files import PathLike
from topicframe.base.options import build
from topicframe.base.progress import interruptible
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.contracts.score import Score
from topicframe.corpus import Authors
from topicframe.errors import InputError
from topicframe.results.merging import finest, merged_like
from topicframe.results.names import renamed
from topicframe.results.record import Record
from topicframe.results.renumbering import numbered
from topicframe.running.chain import Chain
from topicframe.running.driver import Execution, run
from topicframe.running.setup import Setup

if TYPE_CHECKING:
    import pandas as pd

    from topicframe.analysis.phrases import Namer
    from topicframe.analysis.stability import Stability


class Fit(Record):
    """A fitted topic model. Its methods are thin: each hands the record to the module that does the work."""

    @classmethod
    def run(
        cls, setup: Setup, execution: Execution, earlier: Sequence[Chain] = (), keep_last: bool = True
    ) -> "Fit":
        """Carry out a setup. With `keep_last`, the checkpoint file ends up holding the result."""
        if setup.merging is not None:
            finer = cls.run(setup.merging.setup, execution, setup.merging.chains, keep_last=False)
            fit = merged_like(finer, setup)
            if keep_last and execution.checkpoint is not None:
                fit.save(execution.checkpoint)
            return fit

        def keep(fit: "Fit") -> None:
            if execution.checkpoint is not None:
                try:
                    fit.save(execution.checkpoint)
                except InputError as error:  # a full disk must not cost the run as well
                    warnings.warn(f"No checkpoint was written. {error}", stacklevel=1)

        def so_far(setup: Setup, chains: list[Chain]) -> "Fit":
            return cls(*numbered(setup, chains, earlier))

        with interruptible():
            fit = so_far(*run(setup, earlier, execution, lambda *done: keep(so_far(*done))))
            if keep_last:
                keep(fit)
            return fit

    def __repr__(self) -> str:
        name = plugins().model_name(self.model)
        topics = f"{self.model.topics} topics" + ", interrupted" * self.interrupted
        return f"<Fit: {name} by {self.method.name}, {topics}; {self.corpus.summary()}>"

    def _repr_html_(self) -> str:
        from topicframe.views.notebook import fit_html

        return fit_html(self)

    def named(self, names: Mapping[Any, Any] | PathLike) -> "Fit":
        """A new Fit with these names: {name: topic or topics}, or a file with the columns topic and name."""
        return Fit(replace(self.setup, names=renamed(names, self.names, self.setup.names)), self.chains)

    def with_metadata(
        self,
        table: "PathLike | pd.DataFrame | Mapping[str, Sequence[Any]]",
        id: str | None = None,
        *,
        date_order: str | None = None,
        dates: str | Sequence[str] | None = None,
        decimal: str | None = None,
        missing: str | Sequence[str] | None = None,
        as_typed: str | Sequence[str] | None = None,
    ) -> "Fit":
        """A new Fit whose documents also have the columns of a table. The topics do not change.

        Parameters
        ----------
        table
            A file, a frame or a dictionary of columns, with a row for each document.
        id
            The table's column of ids or file names, or "none" to join in order. Found if left out.
        date_order, dates, decimal, missing, as_typed
            How to read the new columns, as in `topicframe.read`.
        """
        from topicframe.reading.options import ReadOptions
        from topicframe.results.more_metadata import with_metadata

        rules = ReadOptions(
            date_order=date_order, dates=dates, decimal=decimal, missing=missing, as_typed=as_typed
        )
        return Fit(with_metadata(self, table, id, rules), self.chains)

    def auto_named(self, namer: "Namer | None" = None) -> "Fit":
        """A new Fit in which each topic in use has a name: one that it was given, or else an automatic one.

        Parameters
        ----------
        namer
            A function from a topic's sketch to its name. The sketch has `words`, `phrases` and typical
            `texts`, and as a string it is a prompt. By default names are phrases from the texts.
        """
        from topicframe.analysis.phrases import auto_named

        return auto_named(self, namer)

    def merged(self, n: int) -> "Fit":
        """A new Fit with fewer topics, each the sum of some of these, as the table "tree" joins them.

        Parameters
        ----------
        n
            How many topics to leave.
        """
        from topicframe.analysis.tree import merged

        return merged(self, n)

    def assign(
        self,
        texts: Any,
        embeddings: Any = None,
        *,
        authors: Authors = None,
        metadata: Any = None,
        outliers: float = 0.05,
        threads: int | None = None,
    ) -> "pd.DataFrame":
        """A row for each new text: `topic`, `name`, `probability`, `novelty`, and if it is an `outlier`.

        Parameters
        ----------
        texts
            A list of texts or of token lists, a Corpus, a frame or a file.
        embeddings
            For a fit made with embeddings: the texts' vectors, or the model if the fit cannot find it.
        authors, metadata
            The texts' authors and columns, for a model that reads them.
        outliers
            The share of texts like the fit's own that are marked as outliers.
        threads
            Threads to use; all cores by default.
        """
        from topicframe.results.assigning import assign

        return assign(self, texts, embeddings, authors, metadata, outliers, threads)

    def search(
        self, query: str, n: int = 10, among: str = "documents", embeddings: Any = None
    ) -> "pd.DataFrame":
        """The documents or topics that best answer a query: by meaning if there are vectors, else by words.

        Parameters
        ----------
        query
            Some words, or a whole message.
        n
            How many results to give.
        among
            "documents" or "topics".
        embeddings
            For a fit made with embeddings: the query's vector, or the model if the fit cannot find it.
        """
        from topicframe.views.exploring import search

        return search(self, query, n, among, embeddings)

    @property
    def stability(self) -> "Stability":
        """Which topics independent runs find. `stable` has a flag for each topic, and `marks` a word."""
        from topicframe.analysis.stability import stability_of

        return stability_of(self)

    def transform(
        self,
        documents: Any,
        authors: Authors = None,
        metadata: Any = None,
        embeddings: Any = None,
        **options: Any,
    ) -> np.ndarray:
        """Documents x topics for a Corpus, texts or token lists. Takes `method`, `seed` and `threads`."""
        from topicframe.results.transform import align, infer

        return infer(self, align(self, documents, authors, metadata, embeddings), **options)

    def evaluate(
        self, name: str = "perplexity", corpus: Any = None, metadata: Any = None, **options: Any
    ) -> Score:
        """Score the fit with an evaluator plugin, on a Corpus, texts or token lists."""
        from topicframe.results.incoming import prepare

        evaluator = plugins().find("evaluator", name)
        (built,) = build(options, evaluator.options)
        return resolve(evaluator.function)(
            self, None if corpus is None else prepare(self, corpus, None, metadata), built
        )

    def resume(self, iterations: int | None = None, **execution: Any) -> "Fit":
        """A new Fit with more iterations, under the same topic numbers. With none, finish a stopped run.

        Takes `threads`, `progress` and `checkpoint`, as `fit` does.
        """
        (how,) = build(execution, Execution)
        return Fit.run(self.extended(iterations), how, self.chains)

    def extended(self, iterations: int | None) -> Setup:
        """The setup that `resume` carries out."""
        self.need_documents("Resuming")
        if merging := self.setup.merging:
            return replace(self.setup, merging=merging._replace(setup=finest(self).extended(iterations)))
        if self.method.kernel is None:
            raise InputError("These topics came from another tool, so there is no run to resume.")
        return self.setup.schedule.extended(self.chains, iterations)

    def update(self, documents: Any, authors: Authors = None, **options: Any) -> "Fit":
        """A new Fit that has also learnt from these documents and their new words."""
        from topicframe.results.update import update

        return update(self, documents, authors, **options)

    def save(self, path: PathLike, documents: bool = True) -> None:
        """Write one netCDF file, atomically.

        With `documents=False` it can transform, but holds no text, tokens, ids, authors or metadata.
        """
        from topicframe.results.netcdf import save

        if documents not in (True, False):  # the text "no" is true, and would publish what it meant to hide
            raise InputError(f"documents must be True or False, not {documents!r:.40}.")
        if documents:
            return save(self, path)
        from topicframe.results.sharing import without_documents

        save(without_documents(self), path)

    def to_arviz(self, **options: Any) -> Any:
        """Labelled posterior draws in ArviZ's own container, with topics matched across draws and chains."""
        from topicframe.analysis.arviz_export import to_arviz

        self.need_documents("Exporting to ArviZ")
        return to_arviz(self, **options)

    def diagnose(self, **options: Any) -> Any:
        """Would a longer run change what it reports, would another seed, and what to do next."""
        from topicframe.analysis.diagnosis import diagnose

        return diagnose(self, **options)

    def methods(self) -> str:
        """A paragraph for a paper on how this fit was made and checked, and then its references."""
        from topicframe.views.methods import methods

        return methods(self)

    def table(self, name: str = "topics", **options: Any) -> Any:
        """A tidy pandas table: one that every fit has, or one of the model's own."""
        from topicframe.tables import table

        return table(self, name, **options)

    def plot(self, name: str = "topics", **options: Any) -> Any:
        """A matplotlib figure."""
        from topicframe.views.plots import plot

        return plot(self, name, **options)

    def report(self, path: PathLike, **options: Any) -> None:
        """Write one HTML file that works offline."""
        from topicframe.views.report import write_report

        write_report(self, path, **options)

    def to_pyldavis(self, **options: Any) -> Any:
        """pyLDAvis's prepared data, with our topic numbers."""
        from topicframe.views.ldavis import to_pyldavis

        return to_pyldavis(self, **options)
