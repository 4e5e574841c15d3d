"""Names that a module offers without importing them until they are used."""

from collections.abc import Callable, Iterable, Mapping
from pkgutil import resolve_name
from typing import Any


def on_first_use(
    module: str, homes: Mapping[str, str], submodules: Iterable[str] = ()
) -> Callable[[str], Any]:
    """A `__getattr__` for `module`. `homes` lists, under each module, the names to take from it.

    Where it lists none, the module itself is offered, as are the `submodules` of a package.
    """
    places = {name: f"{home}:{name}" for home, names in homes.items() for name in names.split()}
    places |= {home.rpartition(".")[2]: home for home, names in homes.items() if not names}
    places |= {name: f"{module}.{name}" for name in submodules}

    def find(name: str) -> Any:
        if name not in places:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return resolve_name(places[name])

    return find
