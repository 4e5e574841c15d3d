"""The INPUT argument and the flags that say how to read it."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

import click

from topicframe.base.limits import MAX_TOPICS
from topicframe.base.options import among, build, declared
from topicframe.cli.help import Command, section
from topicframe.cli.shared import flags_from, given
from topicframe.cli.wording import print_note
from topicframe.contracts.registry import plugins
from topicframe.corpus import Corpus
from topicframe.corpus.folder import is_prepared
from topicframe.corpus.text import TextOptions, word_lists
from topicframe.errors import InputError
from topicframe.reading import read
from topicframe.reading.options import ReadOptions, as_path, is_none
from topicframe.results.fit import Fit

_TEXT_OPTIONS = [field.name for field in declared(TextOptions)]
_OPTIONS = [field.name for field in declared(ReadOptions)] + _TEXT_OPTIONS


def input_flags(command: Command, required: bool = True, skip: Collection[str] = ()) -> Command:
    """Adds INPUT, as the parameter `source`, and every flag for reading and preparing text."""
    metavar = "INPUT" if required else "[INPUT]"
    argument = click.argument("source", metavar=metavar, type=click.Path(), required=required)
    reading = section("Reading the file", flags_from(ReadOptions, skip=skip))
    words = section("Preparing the words", flags_from(TextOptions, skip=skip))
    return argument(reading(words(command)))


# For new documents, which a fit prepares by its own rules.
source_flags = partial(input_flags, skip=set(_TEXT_OPTIONS) - {"tokeniser"})


def read_input(
    source: str,
    options: dict[str, Any],
    fit: Fit | None = None,
    quiet: bool = False,
    store: str | None = None,
) -> Corpus:
    """Reads INPUT, and takes the flags for that out of `options`."""
    chosen = given({name: options.pop(name, None) for name in _OPTIONS})
    corpus = read(source, fit, store, **chosen)
    for note in () if quiet else corpus.notes:
        print_note(note)
    one_will_do = fit is not None or store is not None or is_none(chosen.get("separator"))
    if len(corpus) == 1 and corpus.texts is not None and not one_will_do:
        raise InputError(
            f"{source} came out as one document, and topics are found by comparing many. Give --separator "
            "the line between its documents (or 'blank'), or cut it into parts with --split-words 200."
        )
    return corpus


def keep_models_words(source: str, names: Iterable[str], options: dict[str, Any]) -> None:
    """Add to `keep_words` what these models will look for, given the other options."""
    sized = options | {"topics": MAX_TOPICS}  # their number changes no word
    models = (plugins().find("model", name) for name in names)
    built = (build(among(sized, model), model)[0] for model in models)
    words = [word for model in built for word in model.words_to_keep()]
    if words and not is_prepared(as_path(source)):
        options["keep_words"] = [*word_lists.entries("keep_words", options.get("keep_words")), *words]
