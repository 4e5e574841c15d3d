"""The library's messages name Python options. The command line shows them as its own flags."""

import re
import shlex

import click

from topicframe.base.options import flag
from topicframe.errors import printable

_QUOTED = r"""(?:'[^']*'|"[^"]*")"""
_MARKS = "'\""
_PIECES = re.compile(
    rf"(?<!\w){_QUOTED}"  # the user's own text, and Python calls, are matched only to be passed over
    r"|\w\([^()]*\)"
    rf"|(?<![^\s(])(?P<option>[a-z_]+)=(?P<value>{_QUOTED}|-?\w+(?:\.\d+)?)?(?=[.,;:)]*(?:\s|$))"
)


def with_flags(message: str) -> str:
    """`text=` as `--text`, `topics='auto'` as `--topics auto`, and `documents=False` as `--no-documents`."""

    def spelt(piece: re.Match[str]) -> str:
        option, value = piece["option"], piece["value"]
        if option is None or not _is_flag(flag(option)) or flag(option) in message:
            return piece[0]
        if value in (None, "True", "False"):
            return flag(f"no_{option}" if value == "False" else option)
        return f"{flag(option)} {shlex.quote(value[1:-1] if value[0] in _MARKS else value)}"

    return _PIECES.sub(spelt, message)


def print_note(note: str) -> None:
    click.echo(with_flags(printable(note)), err=True)


def _is_flag(spelling: str) -> bool:
    """Of the present command, or of `fit`, since advice is often to fit again."""
    context = click.get_current_context(silent=True)
    root = context and context.find_root()
    if root is None or not isinstance(root.command, click.Group):
        return False
    commands = (root.command.get_command(root, name) for name in (root.invoked_subcommand or "fit", "fit"))
    return any(spelling in one.opts for command in commands if command for one in command.get_params(root))
