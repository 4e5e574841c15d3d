"""Flags and output that several commands share."""

import dataclasses
import json
import math
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from topicframe.base.options import declared, flag
from topicframe.cli.help import Command, Decorator, section
from topicframe.contracts.registry import plugins
from topicframe.errors import printable
from topicframe.running.setup import Settings

if TYPE_CHECKING:
    import pandas as pd

PRIORS = ("alpha", "beta")  # learnt by default, so few need to set them
FINE_SETTINGS = ("warmup", "draws", "tolerance", "estimator")

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
threads_flag = click.option("--threads", type=int, metavar="N", help="Threads to use; all cores by default.")
scheduler_flag = click.option("--scheduler", "client", metavar="ADDRESS", help="Run on this Dask cluster.")
quiet_flag = click.option("--quiet", is_flag=True, help="Show no progress.")
in_place_flag = click.option(
    "--out", type=click.Path(), help="The file to save in; by default, the run's own."
)
run_argument = click.argument("run", type=click.Path())


def flags_from(*holders: type, skip: Collection[str] = (), only: Collection[str] = ()) -> Decorator:
    """A flag for each option of these dataclasses. One that is not given arrives as None: see `given`."""
    fields = {field.name: field for holder in reversed(holders) for field in reversed(declared(holder))}

    def decorate(command: Command) -> Command:
        taken = {parameter.name for parameter in getattr(command, "__click_params__", [])}
        for name, field in fields.items():
            if name in skip or name in taken or (only and name not in only) or field.metadata.get("hidden"):
                continue
            command = _flag_of(field)(command)
            vars(command)["__click_params__"][-1].fine = field.metadata.get("rare", False)
        return command

    return decorate


def _flag_of(field: dataclasses.Field[Any]) -> Decorator:
    text, parse = field.metadata.get("help", ""), field.metadata.get("parse")
    if isinstance(field.default, bool) or parse is bool:
        return click.option(f"{flag(field.name)}/{flag('no_' + field.name)}", default=None, help=text)
    if field.default not in (None, (), dataclasses.MISSING):
        text += f"  [default: {field.default}]"
    parse = parse or (field.type if field.type in (int, float) else str)
    metavar = {int: "N", float: "X"}.get(parse, "VALUE")
    return click.option(flag(field.name), type=parse, metavar=metavar, help=text)


def run_flags(skip: Collection[str] = ()) -> Decorator:
    """The flags of the run, and of every method."""
    methods = [method.options for method in plugins().records("method")]
    usual = section("The run", flags_from(Settings, skip=[*skip, *FINE_SETTINGS]))
    fine = section("Fine controls", flags_from(Settings, *methods, skip=skip), fine=True)
    return lambda command: fine(usual(command))


def fit_flags(skip: Collection[str] = ()) -> Decorator:
    """The flags of every model, and those of the run."""
    models = plugins().records("model")
    usual = section("The model", flags_from(*models, skip=[*skip, *PRIORS]))
    fine = section("Fine controls", flags_from(*models, skip=skip), fine=True)
    return lambda command: fine(usual(run_flags(skip)(command)))


def given(options: Mapping[str, object]) -> dict[str, Any]:
    """The options whose flags the user gave."""
    return {name: value for name, value in options.items() if value is not None}


def print_json(value: object) -> None:
    """Strict JSON: NaN and infinities become null."""

    def plain(item: object) -> object:
        if isinstance(item, np.ndarray | np.generic):
            return plain(item.tolist())
        if isinstance(item, Mapping):
            return {key: plain(part) for key, part in item.items()}
        if isinstance(item, list | tuple):
            return [plain(part) for part in item]
        return None if isinstance(item, float) and not math.isfinite(item) else item

    click.echo(json.dumps(plain(value), allow_nan=False, default=str))


def print_frame(frame: "pd.DataFrame", as_json: bool = False) -> None:
    cells = frame.astype(object).where(frame.notna(), None)
    print_rows(cells.to_dict("records"), as_json)


def print_rows(rows: Sequence[Mapping[Any, object]], as_json: bool = False) -> None:
    """Rows with the same keys, as an aligned table or as JSON."""
    if as_json:
        print_json(list(rows))
        return

    def cell(value: object) -> str:
        if isinstance(value, list | tuple):
            return " ".join(map(cell, value))
        if isinstance(value, float):
            return f"{value:,.1f}" if abs(value) >= 1000 else f"{value:.4g}"
        return "" if value is None else printable(str(value))

    lines = [[cell(name) for name in row] for row in rows[:1]]
    lines += [[cell(value) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(text.ljust(width) for text, width in zip(line, widths, strict=True)).rstrip())
