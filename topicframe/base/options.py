"""Options are declared once, as dataclass fields. Flags, help, signatures and checks come from them."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar, overload

from topicframe.errors import InputError, one_of, real_number, true_or_false, unknown, whole_number

Holder = TypeVar("Holder")


def option(
    default: object = dataclasses.MISSING,
    *,
    help: str,
    parse: Callable[[str], object] = str,
    least: float | None = None,
    most: float | None = None,
    above: float | None = None,
    below: float | None = None,
    choices: Collection[str] = (),
    rare: bool = False,
) -> Any:
    """A field of a dataclass that users may set, from Python or with a flag.

    Parameters
    ----------
    default
        Its value when left out. Where that is None, None is always allowed.
    help
        One sentence on what it means.
    parse
        Turns the text of its flag into a value. With `int` and `least`, only whole numbers are allowed.
    least, most
        The smallest and the largest number allowed.
    above, below
        Bounds on a real number that are not themselves allowed.
    choices
        The names allowed.
    rare
        Show its flag only in the longer help.
    """
    bounds = {"least": least, "most": most, "above": above, "below": below}
    bounds = {name: bound for name, bound in bounds.items() if bound is not None}
    about = {"help": help, "parse": parse, "bounds": bounds, "choices": tuple(choices), "rare": rare}
    return dataclasses.field(default=default, metadata=about)


def check_options(holder: object) -> None:
    """Refuse values that the fields rule out. NumPy's numbers become Python's, which can be saved."""
    for field in declared(holder):
        name, value, about = field.name, getattr(holder, field.name), field.metadata
        if "help" not in about or (value is None and field.default is None):
            continue
        if about.get("choices"):
            one_of(name, value, about["choices"])
        elif bounds := about.get("bounds"):
            is_whole = about["parse"] is int and bounds.keys() in ({"least"}, {"least", "most"})
            check = whole_number if is_whole else real_number
            object.__setattr__(holder, name, check(name, value, **bounds))
        elif field.type is bool:
            object.__setattr__(holder, name, true_or_false(name, value))


@dataclasses.dataclass(frozen=True)
class Options:
    """A base for a dataclass of options, which checks their values whenever one is made."""

    def __post_init__(self) -> None:
        check_options(self)


@dataclasses.dataclass(frozen=True)
class NoOptions:
    """The options of a method or evaluator that has none."""


def declared(holder: Any) -> list[dataclasses.Field[Any]]:
    """The fields of a dataclass that its constructor takes."""
    return [field for field in dataclasses.fields(holder) if field.init]


def values(holder: object) -> dict[str, Any]:
    """The keywords that rebuild a dataclass instance."""
    return {field.name: getattr(holder, field.name) for field in declared(holder)}


def among(given: Mapping[str, object], holder: type) -> dict[str, Any]:
    """Those of the given options that a dataclass declares."""
    return {field.name: given[field.name] for field in declared(holder) if field.name in given}


@overload
def build(given: Mapping[str, object], holder: type[Holder], /) -> list[Holder]: ...
@overload
def build(given: Mapping[str, object], *holders: type, taken: Iterable[str] = ()) -> list[Any]: ...
def build(given: Mapping[str, object], *holders: type, taken: Iterable[str] = ()) -> list[Any]:
    """One instance of each dataclass, each from the options it declares. `taken` names those already used."""
    known = {field.name for holder in holders for field in declared(holder)}.union(taken)
    for name in given:
        if name not in known:
            raise unknown("option", name, known)
    built = []
    for holder in holders:
        for field in declared(holder):
            required = field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
            if required and field.name not in given:
                raise InputError(f"Give {field.name}=.")
        built.append(holder(**among(given, holder)))
        check_options(built[-1])  # a plugin's dataclass need not be an Options
    return built


def as_list(given: object, is_one: Callable[[str], object] | None = None, mark: str = ",") -> list[Any]:
    """The items of an option that takes several: None, one item, a list, or text with commas between.

    `is_one` recognises text that must not be split, such as the name of a column that has a comma in it.
    """
    if isinstance(given, str):
        return [given] if is_one and is_one(given) else [item.strip() for item in given.split(mark)]
    return list(given) if isinstance(given, Iterable) else [] if given is None else [given]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
