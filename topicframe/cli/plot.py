from collections.abc import Sequence
from typing import Any

import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag, write_plot
from topicframe.cli.shared import given, run_argument
from topicframe.cli.view_flags import Catalogue, ViewCommand, set_flag, typed


def _catalogue() -> Catalogue:
    from topicframe.views.plots import every_plot

    return every_plot()


@click.command("plot", cls=ViewCommand, catalogue=_catalogue)
@run_argument
@click.argument("name", default="topics")
@click.option("--out", type=click.Path(), help="A .png, .svg or .pdf file; RUN-NAME.png by default.")
@overwrite_flag
@set_flag
def command(
    run: str, name: str, out: str | None, overwrite: bool, settings: Sequence[str], **flags: Any
) -> None:
    """Draw a figure of a saved fit.

    `topicframe plot NAME --help` explains the options of one.

    \b
    Example:
      topicframe plot run.nc prevalence --by year --topics 0,3 --out trend.png
    """
    out = out or f"{run.removesuffix('.nc')}-{name}.png"
    options = typed(_catalogue().get(name, ()), given(flags), settings)
    Outputs(overwrite, [run]).plot(out)
    write_plot(topicframe.load(run).plot(name, **options), out)
    click.echo(f"Wrote {out}", err=True)
