"""The command line. Each command has a module of its own, which imports nothing heavy at the top."""

import warnings
from importlib import import_module
from typing import Any

import click

from topicframe.base.progress import Stopped, announcing_compiles
from topicframe.cli.terminal import safe_streams
from topicframe.errors import InputError
from topicframe.version import __version__

INTERRUPTED = 130  # the shell's status for Ctrl-C
COMMANDS = (
    "fit", "resume", "update", "topics", "name", "table", "plot", "transform", "evaluate", "diagnose",
    "methods", "report", "select", "robustness", "intruders", "crosscheck", "share", "prepare", "plugins",
    "check", "new-plugin", "demo",
    "add-metadata", "merge", "assign", "search", "embed", "predict",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"topicframe.cli.{cmd_name.replace('-', '_')}").command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        with safe_streams(), warnings.catch_warnings(), announcing_compiles():
            warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
            return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except KeyboardInterrupt as error:
            early = " before the first sweep, so there is nothing to keep" * isinstance(error, Stopped)
            click.echo(f"\nInterrupted{early}.", err=True)
            raise SystemExit(INTERRUPTED) from None
        except MemoryError as error:
            raise click.ClickException("Out of memory. Try fewer topics, draws or chains.") from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__)
def main() -> None:
    """Topic models from your own files, with the checks that say whether to trust them."""
