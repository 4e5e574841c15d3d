"""The command line. A module of commands is loaded on demand, and imports nothing heavy at the top."""

import warnings
from pkgutil import resolve_name
from typing import Any

import click

from topicframe.base.progress import Stopped, announcing_compiles
from topicframe.cli.terminal import safe_streams
from topicframe.cli.wording import with_flags
from topicframe.errors import InputError
from topicframe.version import __version__

INTERRUPTED = 130  # the shell's status for Ctrl-C
# Under each heading of the help: the commands, and the module that defines each as NAME_command.
GROUPS = {
    "Fit a model": {
        "fit": "fitting", "demo": "demo", "prepare": "preparing", "embed": "preparing", "select": "select",
        "resume": "fitting", "update": "fitting",
    },
    "Read the results": {
        "topics": "showing", "report": "showing", "table": "viewing", "plot": "viewing", "search": "showing",
        "methods": "showing",
    },
    "Revise or share a fit": dict.fromkeys(["name", "merge", "add-metadata", "share"], "revising"),
    "Apply it to new documents": dict.fromkeys(["transform", "assign", "predict"], "applying"),
    "Check it": {
        "diagnose": "showing", "evaluate": "evaluate", "robustness": "validating", "intruders": "validating",
        "crosscheck": "validating",
    },
    "Plugins": dict.fromkeys(["plugins", "new-plugin", "check"], "extending"),
}  # fmt: skip
COMMANDS = {name: module for group in GROUPS.values() for name, module in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return resolve_name(f"topicframe.cli.{COMMANDS[cmd_name]}:{cmd_name.replace('-', '_')}_command")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, names in GROUPS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{one.name:{width}}", one.get_short_help_str(200)) for one in commands])

    def main(self, *args: Any, **kwargs: Any) -> Any:
        with safe_streams(), warnings.catch_warnings(), announcing_compiles():
            warnings.showwarning = _show_warning
            return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(with_flags(str(error))) from error
        except KeyboardInterrupt as error:
            early = " before the first sweep, so there is nothing to keep" * isinstance(error, Stopped)
            click.echo(f"\nInterrupted{early}.", err=True)
            raise SystemExit(INTERRUPTED) from None
        except MemoryError as error:
            raise click.ClickException("Out of memory. Try fewer topics, draws or chains.") from error


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"Warning: {with_flags(str(message))}", err=True)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__)
def main() -> None:
    """Topic models from your own files, with the checks that say whether to trust them.

    Start with `topicframe fit messages.csv --report topics.html`, or with `topicframe demo`.
    """
