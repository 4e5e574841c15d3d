"""A function's options, read from its signature and docstring, so that they are declared only there."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: object
    default: object
    meaning: str


def summary(function: Callable[..., object]) -> str:
    """The first paragraph of its docstring, on one line."""
    return " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())


def parameters(function: Callable[..., object]) -> list[Parameter]:
    """Its named parameters, each with what the docstring's Parameters section says of it."""
    import docstring_parser

    described = docstring_parser.parse(inspect.getdoc(function) or "", docstring_parser.Style.NUMPYDOC).params
    meanings = {
        name.strip(): " ".join((entry.description or "").split())
        for entry in described
        for name in entry.arg_name.split(",")
    }
    types = annotations(function)
    return [
        Parameter(name, types.get(name, object), parameter.default, meanings.get(name, ""))
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    ]


def annotations(declaration: object) -> dict[str, object]:
    """The types of a function or class. Those that only a type checker imports stay as text."""
    try:
        return get_type_hints(declaration)
    except (NameError, TypeError):
        return dict(getattr(declaration, "__annotations__", {}))


def alternatives(annotation: object) -> Iterator[object]:
    """The members of a union, with each literal replaced by its type."""
    if get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from alternatives(member)
    elif get_origin(annotation) is Literal:
        yield from map(type, get_args(annotation))
    else:
        yield annotation
