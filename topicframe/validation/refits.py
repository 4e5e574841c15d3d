"""Does a finding survive other numbers of topics, other seeds and other preparations of the text?"""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from topicframe.analysis.naming import free_name
from topicframe.base.files import PathLike
from topicframe.base.progress import progress_bar
from topicframe.corpus import Corpus, folder
from topicframe.errors import InputError, several_numbers, whole_number
from topicframe.results.fit import Fit, run_setup
from topicframe.results.merging import finest
from topicframe.results.record import model_names, need_documents, setup_of
from topicframe.running.driver import Execution
from topicframe.running.setup import Setup
from topicframe.validation.following import Followed, follow, themes_in_use, whole_places
from topicframe.validation.survival import COLUMNS, FIGURES, ORIGINAL, Robustness

MOST_REFITS = 1000  # each is a whole fit, so more is likely a slip
WORDS = 5  # that describe a topic in the table

Preparation = Corpus | PathLike


class _Refit(NamedTuple):
    preparation: str
    setup: Setup


def robustness(
    fit: Fit,
    of: str,
    *,
    topics: int | Iterable[int] | None = None,
    seeds: int | Iterable[int] = 3,
    preparations: Mapping[str, Preparation] | Sequence[Preparation] = (),
    given: str | Sequence[str] | None = None,
    by: str | None = None,
    baseline: str | float | None = None,
    cluster: str | None = None,
    weights: str | None = None,
    level: float | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Robustness:
    """Fit the model again in other ways, follow each topic into every refit, and estimate its effect there.

    Parameters
    ----------
    fit
        The fit that the finding comes from. Refits keep its model, method and options, with one chain each.
    of
        The column whose effect is wanted, as in the table of effects.
    topics
        The numbers of topics to try; by default the fit's own, half of it and twice it.
    seeds
        How many new seeds to try with each, or the seeds themselves.
    preparations
        The same documents read with other text options, by name: each a Corpus or a prepared folder.
    given
        Columns to adjust for, as in the table of effects.
    by
        A column within whose groups the effect is estimated, as in the table of effects.
    baseline
        The value of `of` that the others are compared with.
    cluster
        A column whose groups of documents are not independent.
    weights
        A column of survey weights.
    level
        The coverage of the intervals; 0.95 by default.
    threads
        Threads to use; all cores by default. This never changes the result.
    progress
        Show a progress bar.

    Returns
    -------
    Robustness
        With `summary()`, `table()`, `plot()` and `methods()`.
    """
    if not isinstance(fit, Fit):
        raise InputError(f"robustness needs a Fit, not a {type(fit).__name__}. Use topicframe.fit or load.")
    need_documents(fit, "Refitting")
    if fit.method.kernel is None or fit.interrupted:
        raise InputError("robustness repeats a finished run of topicframe's, and this fit is not one.")
    asked = {
        "given": given,
        "by": by,
        "baseline": baseline,
        "cluster": cluster,
        "weights": weights,
        "level": level,
    }
    question = {"of": of} | {name: value for name, value in asked.items() if value is not None}
    themes = themes_in_use(fit)
    itself = [Followed("original", theme, [], 1.0) for theme in themes]
    frames = [_rows(fit, fit, itself, ORIGINAL, question)]  # first, so that a wrong question fails at once
    refits = list(_refits(fit, topics, seeds, preparations))
    with progress_bar(len(refits), "robustness", progress) as advance, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # the fit's own table has given them
        for preparation, setup in refits:
            other = run_setup(setup, Execution(threads=threads, progress=False))
            if other.interrupted:
                raise KeyboardInterrupt
            frames.append(_rows(fit, other, follow(fit, other), preparation, question))
            advance(1)
    return Robustness(fit, of, frames)


def _refits(
    fit: Fit,
    topics: int | Iterable[int] | None,
    seeds: int | Iterable[int],
    preparations: Mapping[str, Preparation] | Sequence[Preparation],
) -> Iterator[_Refit]:
    """Each is checked, so that none fails after others have run."""
    size, first = fit.model.topics, fit.settings.seed + 1
    made = finest(fit)  # merging drops a model's options
    if topics is None:
        named = max((topic + 1 for topic, name in enumerate(model_names(made)) if name), default=0)
        topics = [half for half in [size // 2] if half >= max(named + 1, 2)] + [size, 2 * size]
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        seeds = range(first, first + whole_number("seeds", seeds, most=MOST_REFITS))
    sizes, chosen_seeds = (
        several_numbers("topics", topics, 1, MOST_REFITS),
        several_numbers("seeds", seeds, 0, MOST_REFITS),
    )
    corpora = {ORIGINAL: fit.corpus, **_corpora(fit.corpus, preparations)}
    whole_number("The number of refits", len(corpora) * len(sizes) * len(chosen_seeds), most=MOST_REFITS)
    for name, corpus in corpora.items():
        for count in sizes:
            # What the model remembers of its corpus, such as where its keywords are, is worked out afresh.
            model = replace(made.model, topics=count, encodings=None)
            setup = Setup(corpus, model, fit.method, setup_of(fit).options, replace(fit.settings, chains=1))
            setup.check()
            for seed in chosen_seeds:
                yield _Refit(name, replace(setup, settings=replace(setup.settings, seed=seed)))


def _corpora(
    original: Corpus, preparations: Mapping[str, Preparation] | Sequence[Preparation]
) -> dict[str, Corpus]:
    """Each with the columns and vectors of the fit's documents, wherever it has none of its own."""
    if isinstance(preparations, Corpus | str | os.PathLike):
        preparations = [preparations]
    if not isinstance(preparations, Mapping):
        preparations = {f"preparation {number}": one for number, one in enumerate(preparations, 1)}
    corpora = {}
    for name, corpus in preparations.items():
        if isinstance(corpus, str | os.PathLike) and folder.is_prepared(path := Path(corpus).expanduser()):
            corpus = folder.load(path)
        if not isinstance(corpus, Corpus) or name == ORIGINAL:
            raise InputError(
                f"The preparation {name!r:.40} must be a Corpus or a prepared folder, and not be called"
                f' {ORIGINAL!r}. Read the same documents again, as in topicframe.read(source, forms="stem").'
            )
        whole_places(original, corpus)
        if corpus.ids == original.ids:
            vectors = original.vectors if corpus.vectors is None else corpus.vectors
            corpus = replace(corpus, metadata={**original.metadata, **corpus.metadata}, vectors=vectors)
        corpora[str(name)] = corpus
    return corpora


def _rows(
    fit: Fit, other: Fit, followed: list[Followed], preparation: str, question: Mapping[str, object]
) -> pd.DataFrame:
    """A row for each of the fit's themes and each contrast. A lost theme has a blank figure."""
    effects = _effects_of_sums(
        other, [tuple(one.topics) for one in followed if one.topics] or [(0,)], question
    )
    blank = next(iter(effects.values())).assign(**dict.fromkeys(FIGURES, np.nan))
    frames = []
    for theme, (how, topics, merged_with, likeness) in zip(themes_in_use(fit), followed, strict=True):
        masses = other.topic_shares[topics] @ other.topic_word[topics]
        words = [
            other.vocabulary[word] for word in np.argsort(-masses, kind="stable")[: WORDS * bool(topics)]
        ]
        frames.append(
            effects.get(tuple(topics), blank).assign(
                topic=theme[0], preparation=preparation, topics=other.model.topics, seed=other.settings.seed,
                match=how, matched=", ".join(map(str, topics)), merged_with=", ".join(map(str, merged_with)),
                likeness=likeness, share=other.topic_shares[topics].sum(), words=", ".join(words),
            )
        )  # fmt: skip
    return pd.concat(frames, ignore_index=True)


def _effects_of_sums(
    fit: Fit, sums: list[tuple[int, ...]], question: Mapping[str, object]
) -> dict[tuple[int, ...], pd.DataFrame]:
    """The contrasts and their figures for each set of topics.

    The table of effects adds up the topics that share a name. A topic has one name, so sets that overlap take
    turns.
    """
    found: dict[tuple[int, ...], pd.DataFrame] = {}
    while waiting := [topics for topics in dict.fromkeys(sums) if topics not in found]:
        names = [""] * fit.model.topics
        turn = {}
        for number, topics in enumerate(waiting):
            if not any(names[topic] for topic in topics):
                turn[name := f"set {number}"] = topics
                names = [name if topic in topics else known for topic, known in enumerate(names)]
        frame = Fit(replace(setup_of(fit), names=tuple(names)), fit.chains).table("effects", **question)
        leading = list(frame)[: list(frame).index("estimate")]
        contrast = [column for column in leading if column not in ("topic", "name", "topics")]
        for name, topics in turn.items():
            rows = frame.loc[frame["name"] == name, [*contrast, *FIGURES]]
            found[topics] = rows.rename(columns=lambda column: free_name(COLUMNS, column))
    return found
