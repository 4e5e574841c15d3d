"""Help in sections, with the flags that most people need first and the fine controls on request."""

from collections.abc import Callable, Sequence
from typing import Any

import click

Command = Callable[..., object]  # the function that click makes a command of
Decorator = Callable[[Command], Command]
LEADING = "Most used"
OTHER = "Other options"


def section(title: str, *flags: Decorator, fine: bool = False) -> Decorator:
    """Add these flags under one heading, unless they have one. Only --help-all shows the `fine` ones."""

    def decorate(function: Command) -> Command:
        earlier = len(getattr(function, "__click_params__", []))
        for add in reversed(flags):
            function = add(function)
        for parameter in getattr(function, "__click_params__", [])[earlier:]:
            vars(parameter).setdefault("section", title)
            vars(parameter)["fine"] = fine or getattr(parameter, "fine", False)
        return function

    return decorate


class Sectioned(click.Command):
    """A command whose help opens with the `leading` flags, and then has a heading for each `section`."""

    def __init__(self, *args: Any, leading: Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.leading = list(leading)
        self.params.append(
            click.Option(
                ["--help-all"], is_flag=True, is_eager=True, expose_value=False, callback=_print_all,
                help="Show every option, with the fine controls.",
            )
        )  # fmt: skip

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = [flag for flag in self.get_params(ctx) if isinstance(flag, click.Option)]
        shown = [(flag, row) for flag in flags if (row := flag.get_help_record(ctx))]
        first = {flag.name: row for flag, row in shown if flag.name in self.leading}
        usual = {getattr(flag, "section", OTHER) for flag, _ in shown if not getattr(flag, "fine", False)}
        sections = {LEADING: [first[name] for name in self.leading if name in first]}
        for flag, row in shown:
            if flag.name not in first and (ctx.meta.get("help_all") or not getattr(flag, "fine", False)):
                sections.setdefault(getattr(flag, "section", OTHER), []).append(row)
        for title in sorted(sections, key=lambda title: (title == OTHER, title not in {LEADING, *usual})):
            if sections[title]:
                with formatter.section(title):
                    formatter.write_dl(sections[title])


def _print_all(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        ctx.meta["help_all"] = True
        click.echo(ctx.get_help())
        ctx.exit()
