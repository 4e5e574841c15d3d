"""The flags of `table` and `plot`, made from the parameters of the functions behind each name."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from types import NoneType
from typing import Any, get_args

import click

from topicframe.base.options import flag
from topicframe.base.signatures import REQUIRED, Parameter, alternatives, parameters, summary
from topicframe.cli.help import Sectioned
from topicframe.contracts.reference import Reference, resolve
from topicframe.errors import InputError

Catalogue = Mapping[str, Sequence[Reference]]  # several models may each have a table of one name

set_flag = click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", help="An option by its Python name, as JSON."
)


class ViewCommand(Sectioned):
    """Has only the flags of the table or plot that its arguments name, so that no other is imported."""

    def __init__(self, *args: Any, catalogue: Callable[[], Catalogue], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.catalogue = catalogue

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        catalogue = self.catalogue()
        ctx.meta["named"] = named = [name for name in args if name in catalogue]
        self._offer(ctx, named)
        try:
            self.make_parser(ctx).parse_args(list(args))
        except click.NoSuchOption:  # a flag of the default, or of another: the library will say which
            self._offer(ctx, catalogue)
        return super().parse_args(ctx, args)

    def _offer(self, ctx: click.Context, names: Iterable[str]) -> None:
        catalogue, fixed = self.catalogue(), {parameter.name for parameter in self.params}
        flags: dict[str, click.Option] = {}
        for name in names:
            for option in options_of(catalogue[name]):
                if option.name not in fixed:
                    flags.setdefault(option.name, _flag_of(option, f"Options of {name}"))
        ctx.meta["view_flags"] = list(flags.values())

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*ctx.meta.get("view_flags", ()), *super().get_params(ctx)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        catalogue = self.catalogue()
        rows = []
        for name in ctx.meta.get("named") or catalogue:
            flags = " ".join(flag(option.name) for option in options_of(catalogue[name]))
            rows.append((name, summary(resolve(catalogue[name][0])) + f"  [{flags}]" * bool(flags)))
        with formatter.section("NAME"):
            formatter.write_dl(rows)
        super().format_options(ctx, formatter)


def options_of(makers: Sequence[Reference]) -> list[Parameter]:
    """The parameters after the fit, each name once."""
    options: dict[str, Parameter] = {}
    for maker in makers:
        for option in parameters(resolve(maker))[1:]:
            options.setdefault(option.name, option)
    return list(options.values())


def _flag_of(option: Parameter, title: str) -> click.Option:
    allowed, text = set(alternatives(option.annotation)) - {NoneType}, option.meaning.replace("`", "")
    if option.default is REQUIRED:
        text += "  [required]"
    elif option.default not in (None, ()):
        text += f"  [default: {option.default}]"
    if allowed == {bool}:
        made = click.Option([f"{flag(option.name)}/{flag('no_' + option.name)}"], default=None, help=text)
    else:
        short = [f"-{option.name}"] * (len(option.name) == 1)
        metavar = "N" if allowed == {int} else "X" if allowed == {float} else "VALUE"
        made = click.Option([*short, flag(option.name)], metavar=metavar, help=text)
    vars(made)["section"] = title
    return made


def typed(
    makers: Sequence[Reference], flags: Mapping[str, object], settings: Sequence[str]
) -> dict[str, Any]:
    """The flags' text as the types that the parameters declare, and the values of --set."""
    types = {option.name: option.annotation for option in options_of(makers)}
    options = {name: _value(name, text, types.get(name, str)) for name, text in flags.items()}
    return options | dict(map(_setting, settings))


def _value(name: str, text: object, annotation: object) -> object:
    """A number where it may be one, a list where it may be a list of numbers, and otherwise text."""
    if not isinstance(text, str):
        return text
    allowed = set(alternatives(annotation)) - {NoneType}
    members = {one for listed in allowed for member in get_args(listed) for one in alternatives(member)}
    if members & {int, float} and "=" not in text and ("," in text or not allowed & {int, float, str}):
        return [_number(name, item.strip(), members) for item in text.split(",")]
    return _number(name, text, allowed)


def _number(name: str, text: str, allowed: set[object]) -> object:
    for number in (int, float):
        if number in allowed:
            with suppress(ValueError):
                return number(text)
    if allowed <= {int, float}:
        wanted = "a number" if float in allowed else "a whole number"
        raise InputError(f"{flag(name)} needs {wanted}, not {text!r:.40}.")
    return text


def _setting(text: str) -> tuple[str, object]:
    """A name and its value: a number, true, false or a list as in JSON, or else plain text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set needs NAME=VALUE, not {text!r}.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
