"""Types, defaults and functions as Python source."""

import re
import textwrap
from collections.abc import Sequence
from itertools import groupby
from types import NoneType, UnionType
from typing import Any, ForwardRef, Literal, Union, get_args, get_origin

from numpy.typing import ArrayLike

from topicframe.base import types
from topicframe.base.files import PathLike
from topicframe.base.signatures import REQUIRED, Parameter

WIDTH = 110  # the project's longest line
# Unions that keep their names. Any that lies within another comes after it.
SHARED = ("Input", "Documents", "Vectors", "Matrix", "Metadata", "Words", "Scheduler", "Authors")
ALIASES = {name: getattr(types, name) for name in SHARED} | {"ArrayLike": ArrayLike, "PathLike": PathLike}
LIBRARIES = {"numpy": "np", "pandas": "pd", "xarray": "xr", "os": "os"}
# For the types that annotations give only as text. Ruff then removes those that a module does not use.
IMPORTS = f"""
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal
import numpy as np
import pandas as pd
import xarray as xr
from distributed import Client
from numpy.typing import ArrayLike
from scipy.sparse import sparray, spmatrix
from topicframe.base.files import PathLike
from topicframe.base.types import {", ".join(SHARED)}
from topicframe.corpus import Corpus
from topicframe.results.fit import Fit
"""


class Speller:
    """Spells types by their short names, and keeps the imports that those need."""

    def __init__(self) -> None:
        self.imports = set(IMPORTS.strip().splitlines())

    def type(self, annotation: object) -> str:
        if isinstance(annotation, ForwardRef):
            annotation = annotation.__forward_arg__
        if isinstance(annotation, str):
            return annotation.replace("Record", "Fit")  # users know a record only as a Fit
        if annotation in (None, NoneType, ...):
            return "..." if annotation is ... else "None"
        if isinstance(annotation, list):
            return f"[{', '.join(map(self.type, annotation))}]"
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin in (Union, UnionType):
            return self.union(arguments)
        if origin is Literal:
            return f"Literal[{', '.join(map(repr, arguments))}]"
        if origin is not None and origin.__module__ != "numpy":
            return f"{self.type(origin)}[{', '.join(map(self.type, arguments))}]"
        cls: Any = origin or annotation
        return self._imported(cls.__module__, cls.__name__)

    def union(self, members: Sequence[object]) -> str:
        flat = [
            one
            for member in members
            for one in (get_args(member) if get_origin(member) in (Union, UnionType) else [member])
        ]
        spelt = []
        for name, alias in ALIASES.items():
            parts = get_args(getattr(alias, "__value__", alias))
            if all(part in flat for part in parts):
                spelt.append(name)
                flat = [member for member in flat if member not in parts]
        spelt += map(self.type, flat)
        return " | ".join(sorted(dict.fromkeys(spelt), key="None".__eq__))

    def _imported(self, module: str, name: str) -> str:
        library = module.partition(".")[0]
        if library in LIBRARIES:
            return f"{LIBRARIES[library]}.{name}"
        if module != "builtins" and not re.search(rf"\b{name}\b", IMPORTS):
            public = module.partition("._")[0]  # pathlib, for one, defines Path in a private module
            self.imports.add(f"from {public} import {name}")
        return name

    def function(
        self, name: str, leading: Sequence[Parameter], keywords: Sequence[Parameter], returns: object,
        text: str, is_method: bool, more: str | None,
    ) -> str:  # fmt: skip
        """A definition whose body is its docstring. `more` says what `**options` are for, if it takes any."""
        listed = ["self"] * is_method + [*map(self._parameter, leading)]
        listed += ["*", *map(self._parameter, keywords)] if keywords else []
        listed += ["**options: object"] * (more is not None)
        meanings = {one.name: one.meaning for one in [*leading, *keywords] if one.meaning}
        meanings |= {"**options": more} if more else {}
        body = _docstring(text, meanings, WIDTH - 4 * (1 + is_method))
        return f"def {name}({', '.join(listed)}) -> {self.type(returns)}:\n{textwrap.indent(body, ' ' * 4)}\n"

    def _parameter(self, parameter: Parameter) -> str:
        default = parameter.default
        spelt = "" if default is REQUIRED else " = ..." if default is ... else f" = {default!r}"
        return f"{parameter.name}: {self.type(parameter.annotation)}{spelt}"


def _docstring(text: str, meanings: dict[str, str], width: int) -> str:
    paragraphs = [
        textwrap.fill(" ".join(part.split()), width - 6) for part in text.split("\n\n") if part.strip()
    ]
    if meanings:
        indented = {"initial_indent": " " * 4, "subsequent_indent": " " * 4}
        alike = ((meaning, ", ".join(names)) for meaning, names in groupby(meanings, meanings.__getitem__))
        entries = (f"{names}\n{textwrap.fill(meaning, width, **indented)}" for meaning, names in alike)
        paragraphs.append("Parameters\n----------\n" + "\n".join(entries))
    joined = "\n\n".join(paragraphs).replace("\\", "\\\\")
    return '"""' + joined + "\n" * ("\n" in joined) + '"""'
