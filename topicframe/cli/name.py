import pkgutil

import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import json_flag, run_argument
from topicframe.cli.topics import print_topics
from topicframe.errors import InputError
from topicframe.results.record import documents_withheld


@click.command("name")
@run_argument
@click.argument("names", type=click.Path(), required=False)
@click.option("--auto", is_flag=True, help="Name the topics that have no name, by phrases from their texts.")
@click.option("--namer", metavar="MODULE:FUNCTION", help="Name them by this function instead.")
@click.option("--out", type=click.Path(), help="The file to save in; by default, the run's own.")
@overwrite_flag
@json_flag
def command(
    run: str,
    names: str | None,
    auto: bool,
    namer: str | None,
    out: str | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Name a saved fit's topics from a table with the columns topic and name, or automatically.

    Topics with the same name are a theme. A blank name takes a topic's name away.
    """
    if names is None and not (auto or namer):
        raise InputError("Give a file of names, or --auto.")
    try:
        function = namer and pkgutil.resolve_name(namer)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot load the namer {namer!r}: {error}. Put its folder on PYTHONPATH.") from None
    fit = topicframe.load(run)
    fit = fit if names is None else fit.named(names)
    fit = fit.auto_named(function or None) if auto or namer else fit
    Outputs(overwrite, revised="run").fit(out := out or run, documents=not documents_withheld(fit))
    fit.save(out)
    click.echo(f"Saved {out}", err=True)
    print_topics(fit, as_json=as_json)
