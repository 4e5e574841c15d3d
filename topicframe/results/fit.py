"""The result of fitting any model by any method: the record of its run, and all that can be done with it."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from topicframe.base.files import PathLike
from topicframe.base.progress import interruptible
from topicframe.base.types import Authors, Documents, Metadata, Vectors
from topicframe.calls.fit import FitCalls
from topicframe.contracts.registry import plugins
from topicframe.errors import InputError, true_or_false
from topicframe.results.merging import merged_like
from topicframe.results.names import renamed
from topicframe.results.record import Record
from topicframe.results.renumbering import numbered
from topicframe.running.chain import Chain
from topicframe.running.driver import Execution, run
from topicframe.running.setup import Setup
from topicframe.version import __version__

if TYPE_CHECKING:
    import pandas as pd

    from topicframe.analysis.phrases import Namer
    from topicframe.analysis.stability import Stability
    from topicframe.analysis.verdict import Diagnosis
    from topicframe.views.ldavis import Prepared


class Fit(FitCalls, Record):
    """A fitted topic model: its estimates, and the tables, plots, scores and files that can be made of it."""

    def __repr__(self) -> str:
        name = plugins().model_name(self.model)
        topics = f"{self.model.topics} topics" + ", interrupted" * self.interrupted
        return f"<Fit: {name} by {self.method.name}, {topics}; {self.corpus.summary()}>"

    def _repr_html_(self) -> str:
        from topicframe.views.notebook import fit_html

        return fit_html(self)

    def named(self, names: Mapping[str, int | Iterable[int]] | PathLike) -> "Fit":
        """A new Fit with names for its topics. Topics that share a name form a theme.

        Parameters
        ----------
        names
            {name: topic or topics}, or a file with the columns topic and name.
        """
        return Fit(replace(self._setup, names=renamed(names, self.names, self._setup.names)), self.chains)

    def with_metadata(
        self,
        table: "PathLike | pd.DataFrame | Mapping[str, Iterable[object]]",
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
        texts: Documents,
        embeddings: Vectors | None = None,
        *,
        authors: Authors = None,
        metadata: Metadata = None,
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
        self, query: str, n: int = 10, among: str = "documents", embeddings: Vectors | None = None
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
        documents: Documents,
        authors: Authors = None,
        metadata: Metadata = None,
        embeddings: Vectors | None = None,
        *,
        method: str | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> np.ndarray:
        """Documents x topics for new documents, with the topics held as they are.

        Parameters
        ----------
        documents
            A list of texts or of token lists, a Corpus, a frame or a file.
        authors, metadata
            The documents' authors and columns, for a model that reads them.
        embeddings
            For a fit made with embeddings: the texts' vectors, or the model if the fit cannot find it.
        method
            The method that infers their shares; by default the model's own.
        seed
            The seed of its randomness.
        threads
            Threads to use; all cores by default.
        """
        from topicframe.results.transform import align, infer

        corpus = align(self, documents, authors, metadata, embeddings, threads)
        return infer(self, corpus, method, seed, threads)

    def predict(
        self,
        documents: Documents,
        metadata: Metadata = None,
        embeddings: Vectors | None = None,
        *,
        seed: int = 0,
        threads: int | None = None,
    ) -> np.ndarray:
        """The expected outcome of each new document, or its chance of a yes. It needs a fit with `outcome=`.

        Parameters
        ----------
        documents
            A list of texts or of token lists, a Corpus, a frame or a file. Their own outcome is never read.
        metadata
            Their columns, where the fit has controls or `prevalence=`.
        embeddings
            For a fit made with embeddings: the texts' vectors, or the model if the fit cannot find it.
        seed
            The seed of its randomness.
        threads
            Threads to use; all cores by default.
        """
        from topicframe.results.transform import align, predicted, predicting_part

        predicting_part(self)
        return predicted(self, align(self, documents, None, metadata, embeddings, threads), seed, threads)

    def save(self, path: PathLike, documents: bool = True) -> None:
        """Write one netCDF file, atomically.

        Parameters
        ----------
        path
            The file, such as "run.nc".
        documents
            With False the saved fit can transform, but holds no text, tokens, ids, authors or metadata.
        """
        from topicframe.results.netcdf import save

        if true_or_false("documents", documents):
            return save(self, path)
        from topicframe.results.sharing import without_documents

        save(without_documents(self), path)

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes for this fit."""
        from topicframe.tables import tables_of

        return list(tables_of(self))

    @property
    def plots(self) -> list[str]:
        """The names that `plot` takes for this fit."""
        from topicframe.views.plots import plots_of

        return list(plots_of(self))

    def diagnose(self, path: str = "run.nc") -> "Diagnosis":
        """Whether the fit can be relied on, and what to do next.

        Parameters
        ----------
        path
            The fit's file, for the commands in the advice.
        """
        from topicframe.analysis.diagnosis import diagnose

        return diagnose(self, path)

    def methods(self) -> str:
        """A paragraph for a paper on how this fit was made and checked, and then its references."""
        from topicframe.views.methods import methods

        return methods(self)

    def to_pyldavis(self, **options: object) -> "Prepared":
        """pyLDAvis's prepared data, with the fit's topic numbers.

        Parameters
        ----------
        **options
            Those of `pyLDAvis.prepare`. The map is the report's unless `mds` names one of pyLDAvis's.
        """
        from topicframe.views.ldavis import to_pyldavis

        return to_pyldavis(self, **options)


def run_setup(
    setup: Setup, execution: Execution, earlier: Sequence[Chain] = (), keep_last: bool = True
) -> Fit:
    """Carry out a setup. With `keep_last`, the checkpoint file ends up holding the result."""
    if setup.merging is not None:
        finer = run_setup(setup.merging.setup, execution, setup.merging.chains, keep_last=False)
        fit = merged_like(finer, setup)
        if keep_last and execution.checkpoint is not None:
            fit.save(execution.checkpoint)
        return fit
    setup = replace(setup, versions=tuple(dict.fromkeys([*setup.versions, __version__])))

    def keep(fit: Fit) -> None:
        if execution.checkpoint is not None:
            try:
                fit.save(execution.checkpoint)
            except InputError as error:  # a full disk must not cost the run as well
                warnings.warn(f"No checkpoint was written. {error}", stacklevel=1)

    def so_far(setup: Setup, chains: list[Chain]) -> Fit:
        return Fit(*numbered(setup, chains, earlier))

    with interruptible():
        fit = so_far(*run(setup, earlier, execution, lambda *done: keep(so_far(*done))))
        if keep_last:
            keep(fit)
        return fit
