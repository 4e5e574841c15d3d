"""The package's functions.

Written by `make interface` from the options' declarations. Change those, not this file.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from topicframe.calls import passes_on

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from pathlib import Path
    from typing import Literal

    import numpy as np

    from topicframe.base.files import PathLike
    from topicframe.base.types import Input, Metadata, Scheduler, Vectors, Words
    from topicframe.checks.result import Crosscheck
    from topicframe.contracts.model import Model
    from topicframe.corpus import Corpus
    from topicframe.results.fit import Fit
    from topicframe.selection.choice import Selection


@passes_on("topicframe.reading:read")
def read(
    source: Input,
    fit: Fit | None = None,
    store: PathLike | None = None,
    *,
    text: str | int | Sequence[str | int] | None = None,
    authors: PathLike | int | Iterable[object] | None = None,
    id: PathLike | int | Iterable[object] | None = None,
    metadata: Metadata | PathLike = None,
    metadata_id: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: int | str | None = None,
    sheet: int | str | None = None,
    separator: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    dates: str | int | Sequence[str | int] | None = None,
    decimal: Literal[".", ","] | None = None,
    missing: str | int | Sequence[str | int] | None = None,
    as_typed: str | int | Sequence[str | int] | None = None,
    author_separator: str | None = None,
    vocabulary: Words = None,
    language: str | Sequence[str] | None = None,
    stop_words: Words | bool = None,
    extra_stop_words: Words = None,
    keep_words: Words = None,
    forms: Literal["lemma", "stem"] | None = None,
    replacements: Words | Mapping[str, str] = None,
    own_phrases: Words = None,
    boilerplate: bool = False,
    repair: bool = True,
    tokeniser: str | Callable[[str], Iterable[str]] = "words",
    lowercase: bool = True,
    numbers: bool = False,
    min_length: int = 2,
    min_documents: int | None = None,
    max_share: float = 1.0,
    max_words: int | None = None,
    phrases: bool = False,
    split_words: int | None = None,
) -> Corpus:
    """Read a file, a folder, a pandas frame, a list of texts or a matrix of counts.

    `corpus.notes` says what was kept and dropped.

    Parameters
    ----------
    source
        A file or folder, a frame, a list of texts, or a documents x words matrix with `vocabulary`.
    fit
        A Fit for which these documents are new. They are read and tokenised as its own were, and nothing is
        filtered.
    store
        A folder to write the corpus to, where it stays on disk. That folder can then be a `source`.
    text
        Column of text, or several to join; found if it is evident.
    authors
        Column of authors, or a file with a line per document.
    id
        Column of document ids, or none; found if it is evident.
    metadata
        A table of more columns, joined to the documents by id or file name.
    metadata_id
        Column of that table that names the documents, or none to join in order; else found.
    format
        A format that `topicframe plugins` lists, or counts; by the file's name if left out.
    encoding
        Text encoding, such as cp1250; found if left out.
    delimiter
        Character between cells; found if left out.
    quote
        Character around cells, or none; found if left out.
    header
        Row of the column names, or none, which names the columns 1, 2, 3; found if left out.
    sheet
        Name or number of the sheet in a workbook, or of the object in an R workspace.
    separator
        The line between documents, or how each opens and then *; or blank, blanks, date or none.
    date_order
        dmy, mdy or ymd, for dates such as 01/02/24.
    dates
        Columns whose numbers are dates: 20240131, Unix times or a spreadsheet's days.
    decimal
        The decimal mark, for numbers such as 1,234.
    missing
        More marks of a missing value, such as NA or -99.
    as_typed
        Columns to leave exactly as they are.
    author_separator
        Text between the names in a cell of authors, or none.
    vocabulary
        For counts: a file with a word per line.
    language
        Language of the stop list, such as de, or several as en,fr; found if left out.
    stop_words
        Stop words instead of the language's: a file, words joined by commas, or none.
    extra_stop_words
        More stop words: a file, or words joined by commas.
    keep_words
        Words, phrases and patterns such as tax* that no stop list or filter drops.
    forms
        Count the forms of a word as one, by their lemma or stem.
    replacements
        Spellings to change: a file of two columns, or old=new joined by commas.
    own_phrases
        Phrases to make one word of: a file, or phrases joined by commas.
    boilerplate
        Keep passages and placeholders that repeat across documents.
    repair
        Parse HTML, drop bare addresses and join broken words (the default).
    tokeniser
        words, whitespace, or your own as module:function.
    lowercase
        Put words in lower case (the default).
    numbers
        Keep words that have no letter.
    min_length
        Fewest letters in a word of an alphabet that has capitals.
    min_documents
        Drop words in fewer documents than this; 1 to 5 by the size of the corpus.
    max_share
        Drop words in more than this share of the documents.
    max_words
        Keep this many of the commonest words; 100,000 for raw text.
    phrases
        Join common pairs of words, as in human_rights.
    split_words
        Cut long documents into parts of about this many words.
    """


@passes_on("topicframe.results.create:fit")
def fit(
    corpus: Corpus,
    model: str | Model | type[Model] | None = None,
    *,
    topics: int | Literal["auto"] = "auto",
    method: str | None = None,
    alpha: str | float | Sequence[float] | np.ndarray = ...,
    beta: str | float | Sequence[float] | np.ndarray = "symmetric",
    keywords: str | Path | Mapping[str, Sequence[str]] | None = None,
    confine: bool = True,
    prevalence: str | None = None,
    labels: str | None = None,
    content: str | None = None,
    slices: int = 32,
    outcome: str | None = None,
    correlated: bool | None = None,
    groups: str | Sequence[object] | None = None,
    embeddings: Vectors | None = None,
    iterations: int | None = None,
    warmup: int | None = None,
    draws: int = 20,
    chains: int = 1,
    seed: int = 0,
    tolerance: float | None = None,
    estimator: str = "minka",
    batch_size: int | None = None,
    decay: float = 0.6,
    delay: float = 16.0,
    searches: int | None = None,
    rounds: int = 0,
    start: str = "cvb0",
    blocks: int | None = None,
    batches: int | None = None,
    target_accept: float = 0.9,
    threads: int | None = None,
    progress: bool = True,
    client: Scheduler = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: float = 300,
    **options: object,
) -> Fit:
    """Fit a topic model.

    `threads`, `progress`, `client` and `checkpoint` never change the result.

    Parameters
    ----------
    corpus
        The documents, from `topicframe.read` or `Corpus.from_texts`.
    model
        "lda", "dmm" (the mixture), "at" (author-topic), a plugin's name, or a Model. By default it is LDA, or
        the mixture if `embeddings` are given.
    topics
        The number of topics. "auto" chooses it from the documents, or leaves it to a Model that was given.
    method
        "gibbs", "cvb0", "cavi", "svi", "advi", "nuts" or a plugin's; by default the model's own.
    alpha
        Prior over topics: fixed numbers, or 'symmetric' or 'asymmetric' to learn it.
    beta
        Prior over words, given in the same way.
    keywords
        Topics' names and their keywords: a dict, or a CSV or JSON file.
    confine
        Keep a keyword topic to the documents about it (the default).
    prevalence
        A formula of the columns that topics' shares depend on, such as 'party + year'.
    labels
        Column of labels, with ; between them: each label gets a topic.
    content
        A column by which topics' words vary, such as party or year (lda, dmm).
    slices
        Bin an ordered content column into at most this many slices.
    outcome
        A column for the topics to predict, with any controls: 'stars' or 'stars ~ price' (lda, dmm).
    correlated
        Let topics go together; on by default only with an outcome (lda).
    groups
        Column of known groups, blank where unknown (dmm).
    embeddings
        The texts' vectors: a .npy file, or a model's name or folder (dmm).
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


@passes_on("topicframe.selection.trials:select")
def select(
    corpus: Corpus,
    model: str | Model | type[Model] | Sequence[str | Model | type[Model]] | None = None,
    *,
    topics: int | Iterable[int] | None = None,
    folds: int = 1,
    fraction: float | None = None,
    by: str = "documents",
    level: str = "word",
    unknown: str = "drop",
    method: str | None = None,
    threads: int | None = None,
    client: Scheduler = None,
    progress: bool = True,
    alpha: str | float | Sequence[float] | np.ndarray = ...,
    beta: str | float | Sequence[float] | np.ndarray = "symmetric",
    keywords: str | Path | Mapping[str, Sequence[str]] | None = None,
    confine: bool = True,
    prevalence: str | None = None,
    labels: str | None = None,
    content: str | None = None,
    slices: int = 32,
    outcome: str | None = None,
    correlated: bool | None = None,
    groups: str | Sequence[object] | None = None,
    embeddings: Vectors | None = None,
    iterations: int | None = None,
    warmup: int | None = None,
    draws: int = 20,
    chains: int = 1,
    seed: int = 0,
    tolerance: float | None = None,
    estimator: str = "minka",
    batch_size: int | None = None,
    decay: float = 0.6,
    delay: float = 16.0,
    searches: int | None = None,
    rounds: int = 0,
    start: str = "cvb0",
    blocks: int | None = None,
    batches: int | None = None,
    target_accept: float = 0.9,
    **options: object,
) -> Selection:
    """Fit each model with each number of topics, and recommend one that predicts well and can be read.

    The options of `fit` may be given too, and each goes to the models that take it.

    Parameters
    ----------
    corpus
        The documents.
    model
        A model as for `fit`, or a list of them to compare.
    topics
        The numbers of topics to try.
    folds
        Hold everything out once, in this many folds. With 1 there is a single split.
    fraction
        The share that a single split holds out; 0.2 by default.
    by
        Hold out "documents" or "tokens".
    level
        Perplexity at "word" or "document" level.
    unknown
        Words that training never saw: "drop", "prior" or "stand-in".
    method
        An inference method; by default each model's own.
    threads
        Threads to use; all cores by default. This never changes the result.
    client
        A Dask client, or the address of a scheduler. Nor does this change the result.
    progress
        Show a progress bar.
    alpha
        Prior over topics: fixed numbers, or 'symmetric' or 'asymmetric' to learn it.
    beta
        Prior over words, given in the same way.
    keywords
        Topics' names and their keywords: a dict, or a CSV or JSON file.
    confine
        Keep a keyword topic to the documents about it (the default).
    prevalence
        A formula of the columns that topics' shares depend on, such as 'party + year'.
    labels
        Column of labels, with ; between them: each label gets a topic.
    content
        A column by which topics' words vary, such as party or year (lda, dmm).
    slices
        Bin an ordered content column into at most this many slices.
    outcome
        A column for the topics to predict, with any controls: 'stars' or 'stars ~ price' (lda, dmm).
    correlated
        Let topics go together; on by default only with an outcome (lda).
    groups
        Column of known groups, blank where unknown (dmm).
    embeddings
        The texts' vectors: a .npy file, or a model's name or folder (dmm).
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
    **options
        The options of a plugin's model or method.
    """


@passes_on("topicframe.checks.running:crosscheck")
def crosscheck(
    corpus: Corpus,
    model: str | Model | type[Model] = "lda",
    *,
    method: str | None = None,
    reference: str | None = None,
    reference_options: Mapping[str, object] | None = None,
    sample: bool = True,
    topics: int = ...,
    alpha: str | float | Sequence[float] | np.ndarray = ...,
    beta: str | float | Sequence[float] | np.ndarray = "symmetric",
    keywords: str | Path | Mapping[str, Sequence[str]] | None = None,
    confine: bool = True,
    prevalence: str | None = None,
    labels: str | None = None,
    content: str | None = None,
    slices: int = 32,
    outcome: str | None = None,
    correlated: bool | None = None,
    groups: str | Sequence[object] | None = None,
    embeddings: Vectors | None = None,
    iterations: int | None = None,
    warmup: int | None = None,
    draws: int = 20,
    chains: int = 1,
    seed: int = 0,
    tolerance: float | None = None,
    estimator: str = "minka",
    batch_size: int | None = None,
    decay: float = 0.6,
    delay: float = 16.0,
    searches: int | None = None,
    rounds: int = 0,
    start: str = "cvb0",
    blocks: int | None = None,
    batches: int | None = None,
    target_accept: float = 0.9,
    threads: int | None = None,
    progress: bool = True,
    client: Scheduler = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: float = 300,
    **options: object,
) -> Crosscheck:
    """Compare a method's posterior with a reference's.

    Priors that would be learnt are fixed. With no reference named, a sampler gets "exact", which sees
    the smallest errors, then "nuts", which reaches a larger sample, and then simulated corpora whose
    documents are as long as the corpus's own.

    Parameters
    ----------
    corpus
        The documents.
    model
        A model, as for `fit`.
    method
        The method to test; by default the model's own.
    reference
        "exact", "nuts", "advi" or any other method.
    reference_options
        Options of `fit` for the reference alone.
    sample
        Take a sample of a corpus that is too large for the reference.
    topics
        Number of topics.
    alpha
        Prior over topics: fixed numbers, or 'symmetric' or 'asymmetric' to learn it.
    beta
        Prior over words, given in the same way.
    keywords
        Topics' names and their keywords: a dict, or a CSV or JSON file.
    confine
        Keep a keyword topic to the documents about it (the default).
    prevalence
        A formula of the columns that topics' shares depend on, such as 'party + year'.
    labels
        Column of labels, with ; between them: each label gets a topic.
    content
        A column by which topics' words vary, such as party or year (lda, dmm).
    slices
        Bin an ordered content column into at most this many slices.
    outcome
        A column for the topics to predict, with any controls: 'stars' or 'stars ~ price' (lda, dmm).
    correlated
        Let topics go together; on by default only with an outcome (lda).
    groups
        Column of known groups, blank where unknown (dmm).
    embeddings
        The texts' vectors: a .npy file, or a model's name or folder (dmm).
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
