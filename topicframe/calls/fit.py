"""Methods of Fit.

Written by `make interface` from the options' declarations. Change those, not this file.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from topicframe.calls import passes_on

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from pathlib import Path
    from typing import Literal

    import pandas as pd
    import xarray as xr

    from topicframe.base.files import PathLike
    from topicframe.base.types import Authors, Documents, Metadata, Scheduler, Vectors
    from topicframe.contracts.score import Score
    from topicframe.corpus import Corpus
    from topicframe.results.fit import Fit
    from topicframe.views.drawing import Figure


class FitCalls:
    @passes_on("topicframe.results.transform:evaluate")
    def evaluate(
        self,
        name: str = "perplexity",
        corpus: Documents | None = None,
        metadata: Metadata = None,
        *,
        method: Literal["completion", "tokens", "authors", "left-to-right", "training"] | None = None,
        level: Literal["word", "document"] | None = None,
        unknown: Literal["drop", "prior", "stand-in"] = "drop",
        states: int | None = None,
        particles: int | None = None,
        seed: int = 0,
        threads: int | None = None,
        top: int | None = None,
        measure: Literal["npmi", "umass"] = "npmi",
        window: int | None = None,
        **options: object,
    ) -> Score:
        """Score the fit: by how well it predicts new documents, or by its topics' words.

        Parameters
        ----------
        name
            "perplexity", "coherence", "diversity", "exclusivity", or a plugin's evaluator.
        corpus
            The documents to score on: a Corpus, texts or token lists.
        metadata
            Their columns, where the model needs some.
        method
            Where a document's topics come from: completion, tokens, authors, left-to-right or training. By
            default completion, or tokens for the test half of a split by tokens.
        level
            Average over states by word (the default) or by document.
        unknown
            Words that training never saw: drop, prior or stand-in.
        states
            Use at most this many kept states; all by default.
        particles
            Particles per state for left-to-right.
        seed
            Seed of the halves and of inference.
        threads
            Threads to use; all cores by default.
        top
            Top words per topic: 10 by default, 25 for diversity.
        measure
            The measure of coherence: npmi or umass.
        window
            Tokens in a sliding window; whole documents by default.
        **options
            The options of a plugin's evaluator.
        """

    @passes_on("topicframe.results.update:resume")
    def resume(
        self,
        iterations: int | None = None,
        *,
        threads: int | None = None,
        progress: bool = True,
        client: Scheduler = None,
        checkpoint: PathLike | None = None,
        checkpoint_every: float = 300,
    ) -> Fit:
        """A new Fit that has run for longer, under the same topic numbers and names.

        Parameters
        ----------
        iterations
            How many sweeps or passes to add. Leave it out to finish a run that was stopped.
        threads
            Threads to use; all cores by default.
        progress
            Show a progress bar.
        client
            A Dask client, or the address of a scheduler.
        checkpoint
            A file that keeps the run as it goes.
        checkpoint_every
            Seconds between checkpoints.
        """

    @passes_on("topicframe.results.update:update")
    def update(
        self,
        documents: Documents,
        authors: Authors = None,
        *,
        metadata: Metadata = None,
        embeddings: Vectors | None = None,
        topics: int | str | None = None,
        method: str | None = None,
        min_documents: int | None = ...,
        max_share: float | None = ...,
        max_words: int | None = ...,
        iterations: int | None = ...,
        warmup: int | None = ...,
        draws: int = ...,
        chains: int = ...,
        seed: int = ...,
        tolerance: float | None = ...,
        estimator: str = ...,
        batch_size: int | None = ...,
        decay: float = ...,
        delay: float = ...,
        searches: int | None = ...,
        rounds: int = ...,
        start: str = ...,
        blocks: int | None = ...,
        batches: int | None = ...,
        target_accept: float = ...,
        threads: int | None = None,
        progress: bool = True,
        client: Scheduler = None,
        checkpoint: PathLike | None = None,
        checkpoint_every: float = 300,
        **options: object,
    ) -> Fit:
        """A new Fit that has also learnt from these documents and their new words.

        Options that are left out keep the fit's own values.

        Parameters
        ----------
        documents
            A list of texts or of token lists, a Corpus, a frame or a file.
        authors, metadata
            The documents' authors and columns.
        embeddings
            For a fit made with embeddings: the texts' vectors, or the model if the fit cannot find it.
        topics
            The number of topics in all, to add some. "auto" adds as many as new themes need, and is the
            default for a fit that chose its own number.
        method
            An inference method.
        min_documents
            Drop new words in fewer documents than this.
        max_share
            Drop new words in a larger share than this.
        max_words
            Add the commonest new words, up to this many in all.
        iterations
            Sweeps or passes, warm-up included.
        warmup
            Sweeps thrown away before draws; half by default.
        draws
            Draws kept per chain.
        chains
            Independent runs.
        seed
            Seed of all randomness.
        tolerance
            A run has settled below this relative gain.
        estimator
            The plugin that learns a sampler's priors.
        batch_size
            Documents in a mini-batch; by default from the corpus.
        decay
            Step t has size (delay + t)^-decay. From 0.5 to 1.
        delay
            A larger delay makes the first steps smaller.
        searches
            Independent searches that are pooled into the start, and show which topics are stable.
        rounds
            Most rounds of splitting and merging the pooled topics.
        start
            Where a chain starts: random, or a start that `plugins` lists.
        blocks
            Vocabulary blocks; by default chosen from the corpus.
        batches
            Mini-batches to a pass; by default chosen from the corpus (advi).
        target_accept
            Nearer 1 gives smaller, safer steps (nuts).
        threads
            Threads to use; all cores by default.
        progress
            Show a progress bar.
        client
            A Dask client, or the address of a scheduler.
        checkpoint
            A file that keeps the run as it goes.
        checkpoint_every
            Seconds between checkpoints.
        **options
            The options of a plugin's model or method.
        """

    @passes_on("topicframe.views.report:write_report")
    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        summary: str | None = None,
        by: str | Sequence[str] = (),
        effects: str | Sequence[str] = (),
        given: str | Sequence[str] | None = None,
        cluster: str | None = None,
        show: str | Sequence[str] = (),
        excerpts: bool = True,
        document_ids: bool = True,
        author_names: bool = True,
        top_words: int = 15,
        top_documents: int = 5,
        bins: int = 30,
        merged: int | None = None,
        auto_names: bool = True,
        mapped_documents: int = 3000,
    ) -> None:
        """Write one HTML file to read and share. It works offline.

        Parameters
        ----------
        path
            The file to write, such as "topics.html".
        title
            The report's heading.
        summary
            A paragraph of your own, under the report's heading.
        by
            Columns to chart prevalence by, as in party,year:party.
        effects
            Columns whose effects to report, as in party,treatment:party.
        given
            What effects hold equal, as in 'region + bs(year)'.
        cluster
            A column whose documents are not independent.
        show
            Columns to show beside documents, with commas between.
        excerpts
            Quote the start of each typical document.
        document_ids
            Show the ids of typical documents.
        author_names
            Show authors' names and profiles.
        top_words
            Words per topic in the report.
        top_documents
            Typical documents per topic.
        bins
            Most values of a column to chart; more are merged.
        merged
            Report the level of the tree with this many topics.
        auto_names
            Give automatic names to topics that have none.
        mapped_documents
            Most documents on their map; 0 for no map.
        """

    @passes_on("topicframe.analysis.arviz_export:to_arviz")
    def to_arviz(
        self,
        *,
        words: int | Iterable[int | str] | None = None,
        documents: int | Iterable[int | str] | None = None,
        authors: int | Iterable[int | str] | None = None,
        variables: Sequence[str] | None = None,
        log_likelihood: bool = False,
        posterior_predictive: bool = False,
        log_prior: bool = False,
        prior: bool = False,
        prior_predictive: bool = False,
        match: bool = True,
        seed: int = 0,
    ) -> xr.DataTree:
        """Labelled posterior draws in ArviZ's own container: a DataTree, or an InferenceData before ArviZ
        1.

        Parameters
        ----------
        words
            The words to keep, by name or position; a number n takes each topic's top n.
        documents
            The documents to keep; a number n takes n, evenly spaced.
        authors
            The authors to keep; a number n takes n, evenly spaced.
        variables
            Which of the model's tables to keep.
        log_likelihood
            Add each draw's log-likelihood, for leave-one-out.
        posterior_predictive
            Add words simulated from each draw.
        log_prior
            Add each draw's log prior.
        prior
            Add draws from the prior.
        prior_predictive
            Add words simulated from the prior.
        match
            Match topics across draws and chains; otherwise each keeps its own labels.
        seed
            The seed of the simulated groups.
        """

    @overload
    def table(
        self,
        name: Literal["topics"] = "topics",
        *,
        n: int = 10,
        relevance: float = 1.0,
        frex: float | None = None,
    ) -> pd.DataFrame:
        """Each topic's share of the tokens and its top words.

        Parameters
        ----------
        n
            How many words to give for each topic.
        relevance
            From 0 to 1. At 1 words are ranked by probability; lower values favour those special to the topic.
        frex
            Rank by FREX instead, with this weight from 0 to 1 on exclusivity against frequency; 0.5 is usual.
        """

    @overload
    def table(
        self,
        name: Literal["words"],
        *,
        n: int = 10,
        relevance: float = 1.0,
        frex: float | None = None,
        by: str | None = None,
    ) -> pd.DataFrame:
        """The top words of each topic, with their probabilities and 95% intervals.

        Parameters
        ----------
        n
            How many words to give for each topic.
        relevance
            From 0 to 1. At 1 words are ranked by probability; lower values favour those special to the topic.
        frex
            Rank by FREX instead, with this weight from 0 to 1 on exclusivity against frequency; 0.5 is usual.
        by
            The fit's `content` column, to give each of its slices its own words.
        """

    @overload
    def table(self, name: Literal["stability"], *, n: int = 10) -> pd.DataFrame:
        """Which topics independent runs found again, and what those runs made of the others.

        Parameters
        ----------
        n
            Words to show for each topic.
        """

    @overload
    def table(self, name: Literal["documents"], *, show: str | Sequence[str] = ()) -> pd.DataFrame:
        """A row for each document, with its largest topic and a column for each topic's share.

        Parameters
        ----------
        show
            Metadata columns to add.
        """

    @overload
    def table(
        self, name: Literal["doc_topic"], *, minimum: float = 0.0, show: str | Sequence[str] = ()
    ) -> pd.DataFrame:
        """A row for each document and topic, with its share.

        Parameters
        ----------
        minimum
            Leave out shares below this.
        show
            Metadata columns to add.
        """

    @overload
    def table(
        self, name: Literal["typical"], *, n: int = 5, excerpts: bool = True, show: str | Sequence[str] = ()
    ) -> pd.DataFrame:
        """The documents that best stand for each topic.

        Parameters
        ----------
        n
            How many documents to give for each topic.
        excerpts
            Quote the start of each.
        show
            Metadata columns to add.
        """

    @overload
    def table(self, name: Literal["authors"], *, minimum: float = 0.0) -> pd.DataFrame:
        """Each author's share of each topic.

        Parameters
        ----------
        minimum
            Leave out shares below this.
        """

    @overload
    def table(
        self,
        name: Literal["prevalence"],
        *,
        by: str | Sequence[str],
        bins: int | None = None,
        cluster: str | None = None,
        themes: bool = True,
        given: str | Sequence[str] | None = None,
        breaks: str | Sequence[str | float] | None = None,
        weights: str | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Each topic's expected share at each value of one or two metadata columns.

        Parameters
        ----------
        by
            One or two metadata columns.
        bins
            Merge a column into at most this many values.
        cluster
            A column whose documents are not independent, or authors. By default the authors, where what is
            compared is a property of theirs; empty text is none.
        themes
            Add up the topics that have one name.
        given
            What to hold equal: columns, or a formula such as region + bs(year). By default nothing.
        breaks
            Numbers or dates, each of which starts a range of the last such column in by.
        weights
            A metadata column of survey weights.
        level
            The intervals' level of confidence.
        """

    @overload
    def table(
        self,
        name: Literal["trend"],
        *,
        by: str | Sequence[str],
        cluster: str | None = None,
        themes: bool = True,
        given: str | Sequence[str] | None = None,
        df: int | None = None,
        breaks: str | Sequence[str | float] | None = None,
        weights: str | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Each topic's share as a smooth curve over a number or date, at 50 points.

        Parameters
        ----------
        by
            A column of numbers or dates, and perhaps a second whose values each get a curve.
        cluster
            A column whose documents are not independent, or authors. By default the authors, where what is
            compared is a property of theirs; empty text is none.
        themes
            Add up the topics that have one name.
        given
            What to hold equal: columns, or a formula such as region + bs(year). By default nothing.
        df
            A curve's degrees of freedom: 1 is a line. By default as few as the documents allow.
        breaks
            Numbers or dates at which the curve may bend. If both columns hold those, they cut the second.
        weights
            A metadata column of survey weights.
        level
            The intervals' level of confidence.
        """

    @overload
    def table(
        self,
        name: Literal["effects"],
        *,
        of: str,
        given: str | Sequence[str] | None = None,
        cluster: str | None = None,
        baseline: str | Sequence[str] | None = None,
        themes: bool = True,
        by: str | Sequence[str] | None = None,
        at: str | Sequence[str | float] | None = None,
        weights: str | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """How much each topic's share differs with a metadata column, as a regression table.

        Parameters
        ----------
        of
            A metadata column. C(year) compares each year, bs(age) lets a number's effect curve, and
            treatment:party gives how much one column's effect differs with the other.
        given
            What to hold equal: columns, or a formula such as region + bs(year). By default the fit's own
            prevalence formula; empty text is nothing.
        cluster
            A column whose documents are not independent, or authors. By default the authors, where what is
            compared is a property of theirs; empty text is none.
        baseline
            The value that the others are compared with; by default the first. With two columns, as in
            control:left.
        themes
            Add up the topics that have one name.
        by
            Give the effect within each group of this column, or at some values of a number.
        at
            Values of by to take the effect at. By default all, or a number's quartiles if it has over seven.
        weights
            A metadata column of survey weights.
        level
            The intervals' level of confidence.
        """

    @overload
    def table(self, name: Literal["shares"], *, show: str | Sequence[str] = ()) -> pd.DataFrame:
        """Each whole document's corrected shares, which reproduce the effects in any regression program.

        One document's shares are noisy, and may lie outside 0 and 1. Their means are unbiased.

        Parameters
        ----------
        show
            Metadata columns to add, or "authors". Each must be the same in all the parts of a split document.
        """

    @overload
    def table(self, name: Literal["themes"], *, n: int = 10, cluster: str | None = None) -> pd.DataFrame:
        """The topics of each name together: their share of the tokens, and their expected share in a
        document.

        Parameters
        ----------
        n
            How many words to give for each theme.
        cluster
            A column whose documents are not independent, or authors. By default the authors, where what is
            compared is a property of theirs; empty text is none.
        """

    @overload
    def table(
        self,
        name: Literal["intruders"],
        *,
        kind: Literal["both", "word", "topic"] = "both",
        per_topic: int = 1,
        passages: int = 20,
        seed: int = 0,
    ) -> pd.DataFrame:
        """A sheet of intrusion tasks for coders. It holds neither the answers nor the topics' numbers.

        Parameters
        ----------
        kind
            "word" for words that intrude on a topic, "topic" for topics that intrude on a passage, or "both".
        per_topic
            Word tasks for each topic. The first shows its top five words, the second the next five, and so
            on.
        passages
            Topic tasks, each of which shows the opening of one document.
        seed
            The seed of the choice and order of tasks.
        """

    @overload
    def table(
        self,
        name: Literal["intruder_key"],
        *,
        kind: Literal["both", "word", "topic"] = "both",
        per_topic: int = 1,
        passages: int = 20,
        seed: int = 0,
    ) -> pd.DataFrame:
        """The answers to the table intruders with the same options. Keep it from the coders.

        Parameters
        ----------
        kind
            "word" for words that intrude on a topic, "topic" for topics that intrude on a passage, or "both".
        per_topic
            Word tasks for each topic. The first shows its top five words, the second the next five, and so
            on.
        passages
            Topic tasks, each of which shows the opening of one document.
        seed
            The seed of the choice and order of tasks.
        """

    @overload
    def table(
        self,
        name: Literal["intruder_scores"],
        *,
        answers: pd.DataFrame | str | Path | Sequence[pd.DataFrame | str | Path],
        key: pd.DataFrame | str | Path | None = None,
    ) -> pd.DataFrame:
        """How often coders found the intruders, against chance, and how well they agree: in all and by
        topic.

        Parameters
        ----------
        answers
            The filled sheets: files or frames, or a folder of files. Each is one coder's, unless its column
            coder names several.
        key
            The table intruder_key, or its file. It is needed unless the tasks were made with the default
            options.
        """

    @overload
    def table(
        self, name: Literal["agreement"], *, labels: str | Sequence[str | None], n: int = 5
    ) -> pd.DataFrame:
        """For each code that people gave documents, the topic that best picks out those documents.

        Parameters
        ----------
        labels
            A column of codes, or a code for each document. Documents without one are left out. A document may
            have several, as a list or with semicolons between.
        n
            Words to show for each topic.
        """

    @overload
    def table(self, name: Literal["tree"], *, n: int = 6) -> pd.DataFrame:
        """The topics joined two at a time, from fine to broad: a row for each join.

        Topic k is node k, and each join makes a new `node` from the nodes `first` and `second`.
        `topics` is the number that are left after it, which is what `merged` takes. `copy` marks a join
        of one topic with itself.

        Parameters
        ----------
        n
            How many words to give for each joined topic.
        """

    @overload
    def table(self, name: Literal["map"], *, most: int = 3000) -> pd.DataFrame:
        """Each document's place on a map where like documents lie together, and its largest topic.

        Parameters
        ----------
        most
            A larger corpus is shown by a random sample of this many documents.
        """

    @overload
    def table(self, name: Literal["drift"]) -> pd.DataFrame:
        """What an update changed: each topic's old and new documents, and whether it is new or has moved.

        `drift` is the part of its leading words' probability that a topic has lost, and `kept` the
        share of its earlier documents that it still has.
        """

    @overload
    def table(self, name: Literal["parameters"]) -> pd.DataFrame:
        """Every cell of the model's own parameters, such as its coefficients, with a 95% interval.

        `cell` joins the labels of every axis but the first of topics.
        """

    @overload
    def table(self, name: Literal["trace"]) -> pd.DataFrame:
        """Each chain's objective and priors as the run went on."""

    @overload
    def table(self, name: Literal["distinctive"], *, n: int = 10, by: str | None = None) -> pd.DataFrame:
        """The words that most set each slice's version of a topic apart from the others'.

        Parameters
        ----------
        n
            How many words to give for each slice and topic.
        by
            The fit's `content` column, which is also the default.
        """

    @overload
    def table(
        self,
        name: Literal["wording"],
        *,
        between: str | Sequence[str | int | float] | None = None,
        topics: int | Sequence[int] | None = None,
        n: int = 8,
    ) -> pd.DataFrame:
        """How two groups word a topic, side by side: the words that most favour each, with both
        probabilities.

        Parameters
        ----------
        between
            Two values of the fit's `content` column; by default its only two, or its first and last period.
        topics
            The numbers of the topics to compare; by default all that are in use.
        n
            The most words to give for each of the two.
        """

    @overload
    def table(
        self,
        name: Literal["word_path"],
        *,
        words: str | Sequence[str],
        topics: int | Sequence[int] | None = None,
        by: str | None = None,
    ) -> pd.DataFrame:
        """Some words' probabilities in each slice.

        Parameters
        ----------
        words
            The words to follow.
        topics
            The numbers of the topics to follow them in; by default the one that uses each word most.
        by
            The fit's `content` column, which is also the default.
        """

    @overload
    def table(self, name: Literal["keywords"]) -> pd.DataFrame:
        """How often each keyword occurs, in how many whole documents, and the words that it matched."""

    @overload
    def table(self, name: Literal["keyword_topics"]) -> pd.DataFrame:
        """How well each keyword topic kept to its keywords: the share of its tokens in documents with
        none.
        """

    @overload
    def table(self, name: Literal["suggestions"], *, n: int = 10) -> pd.DataFrame:
        """Further keywords: words that are both frequent in a keyword topic and rare outside it.

        Parameters
        ----------
        n
            The most words to suggest for each topic.
        """

    @overload
    def table(self, name: Literal["correlations"], *, level: float = 0.95) -> pd.DataFrame:
        """The correlation across documents of each topic's share with each other's, with an interval.

        Shares sum to 1, so even topics that have nothing to do with each other correlate a little below
        0. `independent` is that value. Two topics go together where `lower` is above it.

        Parameters
        ----------
        level
            The chance that an interval holds the truth.
        """

    @overload
    def table(
        self, name: Literal["outcome"], *, versus: int | str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """The expected outcome of a document that is wholly of each topic, with an interval.

        For a yes and no it is the chance of a yes. Any controls are held at their means.

        Parameters
        ----------
        versus
            A topic's number or name: give each other topic's difference from it. "each" gives every pair.
        level
            The chance that an interval holds the truth.
        """

    @overload
    def table(self, name: Literal["groups"]) -> pd.DataFrame:
        """Each document's likeliest group and whether it was known beforehand."""

    @overload
    def table(self, name: Literal["evidence"]) -> pd.DataFrame:
        """The exact log p(words, groups) under the fit's priors, when every group is known."""

    @overload
    def table(self, name: Literal["author_shares"]) -> pd.DataFrame:
        """The share of each document's tokens that each of its authors is expected to have written."""

    @overload
    def table(
        self, name: Literal["similar_authors"], *, author: str | Iterable[str] | None = None, n: int = 5
    ) -> pd.DataFrame:
        """The n authors whose topics are most like each author's, by their overlap, from 0 to 1.

        For more than 20,000 authors at once the search is approximate: now and then a close author is
        passed over for the next closest. The overlaps are always exact, and so is the answer for the
        authors that you name.

        Parameters
        ----------
        author
            One name or several; every author by default.
        n
            How many similar authors to list for each.
        """

    @overload
    def table(
        self,
        name: Literal["attribution"],
        *,
        documents: PathLike
        | Corpus
        | pd.DataFrame
        | Iterable[str | None]
        | Iterable[Iterable[str]]
        | None = None,
        candidates: str | Iterable[str] | None = None,
        n: int = 5,
    ) -> pd.DataFrame:
        """The n likeliest sole authors of each text: p(a) ∝ Π_i Σ_k θ_ak φ_ki, with even odds beforehand.

        Parameters
        ----------
        documents
            The texts to attribute; by default the training documents that have no author.
        candidates
            The authors to choose among; all of them by default.
        n
            How many authors to list for each text.
        """

    @overload
    def table(self, name: str, **options: object) -> pd.DataFrame:
        """A plugin's table."""

    @passes_on("topicframe.tables:table")
    def table(self, name: str = "topics", **options: object) -> pd.DataFrame:
        """A tidy pandas table. `fit.tables` lists the names that this fit has.

        Parameters
        ----------
        **options
            The options of that table.
        """

    @overload
    def plot(
        self,
        name: Literal["topics"] = "topics",
        *,
        topics: int | str | Iterable[int | str] | None = None,
        n: int = 5,
    ) -> Figure:
        """A bar for each topic's share of the tokens.

        Parameters
        ----------
        topics
            The numbers or names of the topics to draw; by default the 40 largest.
        n
            How many words to label each topic with.
        """

    @overload
    def plot(
        self,
        name: Literal["words"],
        *,
        topics: int | str | Iterable[int | str] | None = None,
        n: int = 10,
        relevance: float = 1.0,
        frex: float | None = None,
    ) -> Figure:
        """The top words of each topic, with 95% intervals.

        Parameters
        ----------
        topics
            The numbers or names of the topics to draw; by default the 12 largest.
        n
            How many words to give for each topic.
        relevance
            From 0 to 1. At 1 words are ranked by probability; lower values favour those special to the topic.
        frex
            Rank by FREX instead, with this weight from 0 to 1 on exclusivity against frequency; 0.5 is usual.
        """

    @overload
    def plot(self, name: Literal["map"]) -> Figure:
        """A map on which topics with like words lie together, each a circle of its size."""

    @overload
    def plot(self, name: Literal["tree"], *, n: int = 4) -> Figure:
        """The topics joined from fine to broad, with copies marked.

        Parameters
        ----------
        n
            How many words to label each topic with, unless all have names.
        """

    @overload
    def plot(self, name: Literal["documents"], *, most: int = 3000, level: int | None = None) -> Figure:
        """A map of the documents, each in the colour of its largest topic.

        Parameters
        ----------
        most
            A larger corpus is shown by a random sample of this many documents.
        level
            Colour and label them by this many broad topics, as `merged` makes them.
        """

    @overload
    def plot(
        self,
        name: Literal["prevalence"],
        *,
        by: str | Sequence[str],
        topics: int | str | Iterable[int | str] | None = None,
        bins: int = 30,
        cluster: str | None = None,
        themes: bool = True,
        given: str | Sequence[str] | None = None,
        df: int | None = None,
        breaks: str | Sequence[str | float] | None = None,
        weights: str | None = None,
        level: float = 0.95,
    ) -> Figure:
        """Each topic's share at each value of one or two metadata columns: bars, or dots and a curve.

        Parameters
        ----------
        by
            One or two metadata columns.
        topics
            The topics to draw, by number or name.
        bins
            Merge a column into at most this many values.
        cluster
            A column whose documents are not independent, or authors. By default the authors, where what is
            compared is a property of theirs; empty text is none.
        themes
            Add up the topics that have one name.
        given
            What to hold equal: columns, or a formula such as region + bs(year). By default nothing.
        df
            A curve's degrees of freedom: 1 is a line. By default as few as the documents allow.
        breaks
            Numbers or dates, each of which starts a range of the last such column in by.
        weights
            A metadata column of survey weights.
        level
            The intervals' level of confidence.
        """

    @overload
    def plot(
        self,
        name: Literal["trend"],
        *,
        by: str | Sequence[str],
        topics: int | str | Iterable[int | str] | None = None,
        cluster: str | None = None,
        themes: bool = True,
        given: str | Sequence[str] | None = None,
        df: int | None = None,
        breaks: str | Sequence[str | float] | None = None,
        weights: str | None = None,
        level: float = 0.95,
    ) -> Figure:
        """Each topic's share as a smooth curve over a number or date, with its band.

        Parameters
        ----------
        by
            A column of numbers or dates, and perhaps a second whose values each get a curve.
        topics
            The topics to draw, by number or name.
        cluster
            A column whose documents are not independent, or authors. By default the authors, where what is
            compared is a property of theirs; empty text is none.
        themes
            Add up the topics that have one name.
        given
            What to hold equal: columns, or a formula such as region + bs(year). By default nothing.
        df
            A curve's degrees of freedom: 1 is a line. By default as few as the documents allow.
        breaks
            Numbers or dates at which the curve may bend. If both columns hold those, they cut the second.
        weights
            A metadata column of survey weights.
        level
            The intervals' level of confidence.
        """

    @overload
    def plot(
        self,
        name: Literal["effects"],
        *,
        of: str,
        given: str | Sequence[str] | None = None,
        cluster: str | None = None,
        baseline: str | Sequence[str] | None = None,
        topics: int | str | Iterable[int | str] | None = None,
        n: int = 4,
        themes: bool = True,
        by: str | Sequence[str] | None = None,
        at: str | Sequence[str | float] | None = None,
        weights: str | None = None,
        level: float = 0.95,
    ) -> Figure:
        """Each topic's effect and interval, in colour where its adjusted p-value is small.

        There is a panel for each value and group. Without `topics`, they show the 30 with the clearest
        effects.

        Parameters
        ----------
        of
            A metadata column. C(year) compares each year, bs(age) lets a number's effect curve, and
            treatment:party gives how much one column's effect differs with the other.
        given
            What to hold equal: columns, or a formula such as region + bs(year). By default the fit's own
            prevalence formula; empty text is nothing.
        cluster
            A column whose documents are not independent, or authors. By default the authors, where what is
            compared is a property of theirs; empty text is none.
        baseline
            The value that the others are compared with; by default the first. With two columns, as in
            control:left.
        topics
            The topics to draw, by number or name.
        n
            How many words to label a topic with.
        themes
            Add up the topics that have one name.
        by
            Give the effect within each group of this column, or at some values of a number.
        at
            Values of by to take the effect at. By default all, or a number's quartiles if it has over seven.
        weights
            A metadata column of survey weights.
        level
            The intervals' level of confidence.
        """

    @overload
    def plot(self, name: Literal["trace"]) -> Figure:
        """Each chain's objective as the run went on."""

    @overload
    def plot(
        self,
        name: Literal["wording"],
        *,
        between: str | Sequence[str | int | float] | None = None,
        topics: int | Sequence[int] | None = None,
        n: int = 8,
    ) -> Figure:
        """How two groups word a topic, as bars back to back. A bold word's interval of the difference
        misses 0.

        Parameters
        ----------
        between
            Two values of the fit's `content` column; by default its only two, or its first and last period.
        topics
            The numbers or names of the topics to draw; by default the six largest.
        n
            The most words to give for each of the two.
        """

    @overload
    def plot(
        self,
        name: Literal["word_path"],
        *,
        words: str | Sequence[str],
        topics: int | Sequence[int] | None = None,
        by: str | None = None,
    ) -> Figure:
        """A panel for each word and topic: a line with its band where slices are ordered, and else bars.

        Parameters
        ----------
        words
            The words to follow.
        topics
            The numbers of the topics to follow them in; by default the one that uses each word most.
        by
            The fit's `content` column, which is also the default.
        """

    @overload
    def plot(
        self,
        name: Literal["correlations"],
        *,
        topics: int | str | list[int | str] | None = None,
        least: float = 0.1,
        n: int = 3,
    ) -> Figure:
        """A network in which a line joins topics that go together, and is thicker the more they do.

        Parameters
        ----------
        topics
            The numbers or names of the topics to draw; by default the 40 largest.
        least
            Join two topics if their correlation is at least this much above what independence would give, and
            its interval lies wholly above that.
        n
            How many words to label each topic with.
        """

    @overload
    def plot(
        self,
        name: Literal["outcome"],
        *,
        topics: int | str | list[int | str] | None = None,
        versus: int | str | None = None,
        level: float = 0.95,
        n: int = 3,
    ) -> Figure:
        """Each topic's expected outcome with its interval, from the highest to the lowest.

        Parameters
        ----------
        topics
            The numbers or names of the topics to draw; by default the 40 largest.
        versus
            A topic's number or name: draw each other topic's difference from it.
        level
            The chance that an interval holds the truth.
        n
            How many words to label each topic with.
        """

    @overload
    def plot(self, name: str, **options: object) -> Figure:
        """A plugin's plot."""

    @passes_on("topicframe.views.plots:plot")
    def plot(self, name: str = "topics", **options: object) -> Figure:
        """A matplotlib figure. `fit.plots` lists the names that this fit has.

        Parameters
        ----------
        **options
            The options of that plot.
        """
