"""Options are declared once, as dataclass fields. Flags, help and errors come from them."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from topicframe.errors import InputError, unknown


def option(default: Any = dataclasses.MISSING, *, help: str, parse: Callable[[str], Any] = str) -> Any:
    """A dataclass field that users may set. `parse` turns the text of its flag into a value."""
    return dataclasses.field(default=default, metadata={"help": help, "parse": parse})


@dataclasses.dataclass(frozen=True)
class NoOptions:
    """The options of a method or evaluator that has none."""


def declared(holder: Any) -> list[dataclasses.Field[Any]]:
    """The fields of a dataclass that its constructor takes."""
    return [field for field in dataclasses.fields(holder) if field.init]


def values(holder: Any) -> dict[str, Any]:
    """The keywords that rebuild a dataclass instance."""
    return {field.name: getattr(holder, field.name) for field in declared(holder)}


def among(given: Mapping[str, Any], holder: type) -> dict[str, Any]:
    """Those of the given options that a dataclass declares."""
    return {field.name: given[field.name] for field in declared(holder) if field.name in given}


def build(given: Mapping[str, Any], *holders: type) -> list[Any]:
    """One instance of each dataclass, each from the options it declares."""
    known = {field.name for holder in holders for field in declared(holder)}
    for name in given:
        if name not in known:
            raise unknown("option", name, known)
    built = []
    for holder in holders:
        for field in declared(holder):
            required = field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
            if required and field.name not in given:
                raise InputError(f"Give {field.name}= ({flag(field.name)} on the command line).")
        built.append(holder(**among(given, holder)))
    return built


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
