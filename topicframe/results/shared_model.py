"""The model of a fit that is saved without its documents, from what it and its parts declare."""

import json
from collections.abc import Mapping, Sized
from dataclasses import MISSING, fields, replace
from typing import Any, TypeVar

import numpy as np

from topicframe.contracts.model import Model
from topicframe.contracts.parts import Part
from topicframe.errors import InputError
from topicframe.privacy import FEWEST, Shared
from topicframe.results.record import Record
from topicframe.results.withheld import crowd_of
from topicframe.state import Table

Options = TypeVar("Options")


def shared_model(fit: Record) -> tuple[Model, list[Shared]]:
    """With every declaration, whose tables the states need."""
    parts = [part(fit.model, fit.corpus) for part in fit.model.parts()]
    declared = [_as_shared(part.for_sharing(fit)) for part in parts] + [
        _as_shared(fit.model.for_sharing(fit))
    ]
    changes = {name: value for shared in declared for name, value in shared.options.items()}
    model, encodings = public_options(fit.model, fit, changes), {}
    for part, shared in zip(parts, declared, strict=False):
        if type(part) in model.parts():
            if not part.defines("for_sharing"):
                _refuse_rare_encoding(part, fit)
            encodings[part.key(model)] = part.encoding if shared.encoding is None else shared.encoding
    return replace(model, encodings=encodings or None), declared


def _as_shared(declared: Shared | Mapping[str, Table]) -> Shared:
    return declared if isinstance(declared, Shared) else Shared(tables=lambda state: declared)


def _refuse_rare_encoding(part: Part, fit: Record) -> None:
    """A part that declares nothing may keep its encoding if it would learn the same without what is rare."""
    if part.encoding is None:
        return
    try:
        blurred = type(part)(fit.model, crowd_of(fit).blurred_corpus())
        encodings = {
            json.dumps(version.encode(), default=lambda array: np.asarray(array).tolist())
            for version in (part, blurred)
        }
    except (ValueError, TypeError, LookupError):  # what a part raises on a blank cell, InputError among it
        encodings = set()
    if len(encodings) != 1:
        raise InputError(
            f"The part {type(part).__name__} remembers something that fewer than {FEWEST} documents have. It"
            " needs a method for_sharing that says what may leave. Share a report or a table instead."
        )


def public_options(holder: Options, fit: Record, changes: Mapping[str, Any]) -> Options:
    """Options that name a column, or list anything but a prior, go back to their defaults."""
    needed, defaults = {*fit.priors, *fit.model.options_for_new_documents(), *changes}, {}
    for field in fields(holder):  # type: ignore[arg-type]
        value = getattr(holder, field.name)
        if field.name in needed:
            continue
        if value in fit.corpus.metadata if isinstance(value, str) else isinstance(value, Sized):
            if field.default is MISSING:
                raise InputError(
                    f"The option {field.name} may describe documents, and has no default to take its place."
                    " Share a report or a table instead."
                )
            defaults[field.name] = field.default
    return replace(holder, **defaults, **changes)  # type: ignore[type-var]
