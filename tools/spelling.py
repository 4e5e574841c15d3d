"""Types, defaults and functions as Python source."""

import sys
import textwrap
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Any, ForwardRef, Literal, Union, get_args, get_origin

from numpy.typing import ArrayLike

from topicframe.base.signatures import REQUIRED, Parameter

WIDTH = 110
LIBRARIES = {"numpy": "np", "pandas": "pd", "os": "os"}


class Speller:
    """Spells types by their short names, and keeps the imports that those need."""

    def __init__(self, named: dict[str, str]) -> None:
        self.named = named  # the module of each type that annotations give as text
        self.imports: set[str] = set()

    def type(self, annotation: object) -> str:
        if isinstance(annotation, ForwardRef):
            annotation = annotation.__forward_arg__
        if isinstance(annotation, str):
            return self._text(annotation)
        if annotation in (None, NoneType, ...):
            return "..." if annotation is ... else "None"
        if annotation in (Any, object):
            return self._imported("typing", "Any")
        if isinstance(annotation, list):
            return f"[{', '.join(map(self.type, annotation))}]"
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin in (Union, UnionType):
            return self.union(arguments)
        if origin is Literal:
            return f"{self._imported('typing', 'Literal')}[{', '.join(map(repr, arguments))}]"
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
        array = get_args(getattr(ArrayLike, "__value__", ArrayLike))
        is_array = all(member in flat for member in array)
        spelt = [self._imported("numpy.typing", "ArrayLike")] if is_array else []
        spelt += [self.type(member) for member in flat if not (is_array and member in array)]
        return " | ".join(sorted(dict.fromkeys(spelt), key="None".__eq__))

    def _text(self, annotation: str) -> str:
        for name in "".join(
            letter if letter.isalnum() or letter == "." else " " for letter in annotation
        ).split():
            if name in self.named:
                self._imported(self.named[name], name)
            for library, alias in LIBRARIES.items():
                if name.startswith(f"{alias}."):
                    self._imported(library, name)
        return annotation

    def _imported(self, module: str, name: str) -> str:
        library = module.partition(".")[0]
        if library in LIBRARIES and not module.endswith("typing") and name != "ArrayLike":
            self.imports.add(f"import {library} as {LIBRARIES[library]}".removesuffix(f" as {library}"))
            return f"{LIBRARIES[library]}.{name}"
        if module != "builtins":
            # A type that a package defines in a private module, such as pathlib's Path, is imported from it.
            public = (
                module.partition("._")[0]
                if library in sys.stdlib_module_names or library == "numpy"
                else module
            )
            self.imports.add(f"from {'numpy.typing' if name == 'ArrayLike' else public} import {name}")
        return name

    def function(
        self, name: str, leading: Sequence[Parameter], keywords: Sequence[Parameter], returns: object,
        text: str, is_method: bool, more: str | None,
    ) -> str:  # fmt: skip
        """A definition whose body is its docstring. `more` says what `**options` are for, if it takes any."""
        listed = ["self"] * is_method + [*map(self._parameter, leading)]
        listed += ["*", *map(self._parameter, keywords)] if keywords else []
        listed += [f"**options: {self.type(Any)}"] * (more is not None)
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
        entries = (
            f"{name}\n{textwrap.fill(meaning, width, **indented)}" for name, meaning in meanings.items()
        )
        paragraphs.append("Parameters\n----------\n" + "\n".join(entries))
    joined = "\n\n".join(paragraphs).replace("\\", "\\\\")
    return '"""' + joined + "\n" * ("\n" in joined) + '"""'
