"""The reference of the command line, from each command's own help."""

import click

from topicframe.cli import COMMANDS, main


def commands_page() -> str:
    sections = [
        "# Commands\n\nEach section is what `topicframe COMMAND --help` prints."
    ]
    for name in COMMANDS:
        command = main.get_command(click.Context(main), name)
        context = click.Context(command, info_name=f"topicframe {name}", terminal_width=100)
        context.meta["help_all"] = True
        sections.append(f"## {name}\n\n```text\n{command.get_help(context)}\n```")
    return "\n\n".join(sections) + "\n"
