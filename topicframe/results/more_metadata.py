"""Columns added to a fit that is already made."""

import warnings
from dataclasses import replace

from topicframe.base.files import PathLike
from topicframe.base.types import Metadata
from topicframe.corpus.columns import ColumnRules, cleaned
from topicframe.corpus.corpus import SOURCE
from topicframe.corpus.recipe import Recipe
from topicframe.errors import InputError, printable
from topicframe.reading import joining
from topicframe.reading.options import ReadOptions, is_none
from topicframe.reading.records import find_columns, listed, matches
from topicframe.results.incoming import RENUMBERED
from topicframe.results.record import Record, need_documents, setup_of
from topicframe.running.setup import Setup


def with_metadata(fit: Record, table: PathLike | Metadata, id: str | None, settings: ReadOptions) -> Setup:
    """The fit's setup with the table's new columns. `settings` say how to read them."""
    need_documents(fit, "Adding metadata")
    corpus = fit.corpus
    if RENUMBERED in corpus.notes and not is_none(id):
        raise InputError(
            f"{RENUMBERED}, so a table cannot be joined by them. Give it a row for each of the fit's "
            "documents, in the order of the documents in the fit, and give id='none'."
        )
    about, columns = joining.table_of(table)
    # The parts of a document share its row.
    split = corpus.whole_numbers is not None and SOURCE in corpus.metadata
    rows = corpus.first_parts.tolist() if split else range(len(corpus))
    names = corpus.metadata[SOURCE] if split else corpus.given_ids or corpus.metadata.get("file")
    ids = None if names is None else [names[row] for row in rows]
    notes: list[str] = []
    found, _ = joining.matched(about, columns, ids, len(rows), id, notes)
    named = {
        option: find_columns(about, option, value, list(found))
        if (value := getattr(settings, option))
        else []
        for option in ("as_typed", "dates")
    }
    recipe = corpus.recipe or Recipe()
    texts = recipe.options.get("text", [])
    held = [name for name in found if matches(name, list(corpus.metadata))]
    found = {name: column for name, column in found.items() if name not in held and not matches(name, texts)}
    if not found:
        has = f" The fit already has {listed(held)}, which cannot change: give the new column another name."
        raise InputError(f"{about.name} has no new column.{has * bool(held)}")
    rules = ColumnRules(
        settings.date_order,
        settings.decimal,
        named["dates"],
        settings.missing_marks,
        {},
        about.decimal_commas,
    )
    clean, readings, more = cleaned({n: c for n, c in found.items() if n not in named["as_typed"]}, rules)
    if held:
        warnings.warn(
            printable(f"The fit already has {listed(held)}, and keeps its own values."), stacklevel=3
        )
    places = corpus.wholes.tolist() if split else range(len(corpus))
    added = {name: [column[place] for place in places] for name, column in (found | clean).items()}
    kept = {option: [*recipe.options.get(option, []), *chosen] for option, chosen in named.items() if chosen}
    corpus = replace(
        corpus,
        metadata={**corpus.metadata, **added},
        notes=(*corpus.notes, *map(printable, [*notes, *more, f"Added the columns {listed(list(added))}"])),
        recipe=replace(recipe, options={**recipe.options, **kept}, columns={**recipe.columns, **readings}),
    )
    if merging := setup_of(fit).merging:  # it is the finer fit that gets resumed, updated and merged again
        merging = merging._replace(setup=replace(merging.setup, corpus=corpus))
    return replace(setup_of(fit), corpus=corpus, merging=merging)
