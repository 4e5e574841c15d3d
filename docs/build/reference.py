"""Fills each `<!-- generated: NAME -->` of a page from the commands' help or the functions' docstrings."""

import inspect
import re

import click

from topicframe.base.signatures import REQUIRED, Parameter, parameters
from topicframe.cli import COMMANDS, main
from topicframe.contracts.reference import Reference, resolve
from topicframe.tables import every_table
from topicframe.views.plots import every_plot

MARKER = re.compile(r"<!-- generated: (commands|tables|plot (\w+)) -->")


def with_reference(page: str) -> str:
    def section(marker: re.Match[str]) -> str:
        if marker[1] == "commands":
            return "\n\n".join(map(_command, COMMANDS))
        if marker[1] == "tables":
            return "\n\n".join(f"### {name}\n\n{_view(makers)}" for name, makers in every_table().items())
        return _view(every_plot()[marker[2]])

    return MARKER.sub(section, page)


def _command(name: str) -> str:
    command = main.get_command(click.Context(main), name)
    context = click.Context(command, info_name=f"topicframe {name}", terminal_width=100)
    context.meta["help_all"] = True
    return f"## {name}\n\n```text\n{command.get_help(context)}\n```"


def _view(makers: list[Reference]) -> str:
    """A table's or plot's description and options. A model may offer its own version, with more options."""
    functions = [resolve(maker) for maker in makers]
    description = re.split(r"\n\w+\n-{3,}\n", inspect.getdoc(functions[0]) or "")[0]
    options = {option.name: option for function in reversed(functions) for option in parameters(function)[1:]}
    rows = [f"| `{name}` | {_default(option)} | {option.meaning} |" for name, option in options.items()]
    header = ["", "| Option | Default | Meaning |", "|---|---|---|"] if rows else []
    return "\n".join([description, *header, *rows])


def _default(option: Parameter) -> str:
    return "Required" if option.default is REQUIRED else f"`{option.default!r}`"
