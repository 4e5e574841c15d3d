"""The command evaluate, with the flags of every installed evaluator."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import click

import topicframe
from topicframe.base.options import among, flag
from topicframe.cli.help import Command, Sectioned, section
from topicframe.cli.inputs import read_input, source_flags
from topicframe.cli.shared import flags_from, given, json_flag, print_json, print_rows, run_argument
from topicframe.cli.wording import print_note
from topicframe.contracts.registry import plugins
from topicframe.contracts.score import Score
from topicframe.errors import InputError
from topicframe.results.fit import Fit

QUALITY = ("coherence", "diversity", "exclusivity")
_OPTIONS = [evaluator.options for evaluator in plugins().records("evaluator")]


def _evaluator_flags(command: Command) -> Command:
    """A flag that several evaluators take is listed under the last of them."""
    for holder in reversed(dict.fromkeys(_OPTIONS)):
        names = [one.name for one in plugins().records("evaluator") if one.options is holder]
        command = section(f"Options of {' and '.join(names)}", flags_from(holder))(command)
    return command


@click.command("evaluate", cls=Sectioned, leading=("names", "compare", "per_topic", "text"))
@run_argument
@partial(source_flags, required=False)
@click.option("--score", "names", multiple=True, metavar="NAME", help="An evaluator; may be repeated.")
@_evaluator_flags
@click.option("--compare", type=click.Path(), help="Another saved fit, to score alike and subtract.")
@click.option("--per-topic", is_flag=True, help="Also print each topic's values.")
@json_flag
def evaluate_command(
    run: str, source: str | None, names: Sequence[str], compare: str | None, per_topic: bool, as_json: bool,
    **flags: Any,
) -> None:  # fmt: skip
    """Score a saved fit: perplexity on the documents in INPUT, or else the quality of its topics."""
    reading = given(flags)
    options = {name: reading.pop(name) for holder in _OPTIONS for name in among(reading, holder)}
    if reading and source is None:
        raise InputError(f"{flag(next(iter(reading)))} says how to read INPUT, but there is no INPUT.")
    plan = _plan(names, options, has_input=source is not None)

    def scores_of(fit: Fit) -> list[Score]:
        corpus = None if source is None else read_input(source, dict(reading), fit, quiet=True)
        return [fit.evaluate(name, corpus, **chosen) for name, chosen in plan.items()]

    fits = [topicframe.load(path) for path in (run, compare) if path is not None]
    scores = scores_of(fits[0])
    compared: list[dict[str, object]] = [{} for _ in scores]
    if compare is not None:
        for columns, score, other in zip(compared, scores, scores_of(fits[1]), strict=True):
            gap = score.compare(other)
            better = {"first": run, "second": compare, None: None}[gap.better]
            columns.update(other=other.value, difference=gap.difference)
            columns.update(difference_stderr=gap.stderr, better=better)
    if as_json:
        print_json([score.to_dict() | columns for score, columns in zip(scores, compared, strict=True)])
    else:
        _print(scores, compared, per_topic, fits[0].names)


def _plan(names: Sequence[str], options: Mapping[str, object], has_input: bool) -> dict[str, dict[str, Any]]:
    """The evaluators to run, each with its own options. With no --score, a flag adds its evaluator."""

    def options_of(name: str) -> dict[str, Any]:
        return among(options, plugins().find("evaluator", name).options)

    plan = {name: options_of(name) for name in names or (("perplexity",) if has_input else QUALITY)}
    for option in options:
        if not any(option in taken for taken in plan.values()):
            owner = next(
                e.name for e in plugins().records("evaluator") if option in among(options, e.options)
            )
            if names:
                raise InputError(f"{flag(option)} is an option of {owner}. Add --score {owner}.")
            plan[owner] = options_of(owner)
    return plan


def _print(
    scores: Sequence[Score],
    compared: Sequence[dict[str, object]],
    per_topic: bool,
    names: Sequence[str | None],
) -> None:
    rows = []
    for score, columns in zip(scores, compared, strict=True):
        row = {"score": score.name, "value": score.value, "stderr": score.stderr, **columns}
        rows.append(row | {"details": score.details})
    print_rows(rows)
    by_topic = {score.name: score.per_topic.tolist() for score in scores if score.per_topic is not None}
    if per_topic and by_topic:
        click.echo()
        topics = enumerate(zip(*by_topic.values(), strict=True))
        named = [{"name": name} if any(names) else {} for name in names]
        print_rows(
            [
                {"topic": topic, **named[topic], **dict(zip(by_topic, values, strict=True))}
                for topic, values in topics
            ]
        )
    for note in dict.fromkeys(note for score in scores for note in score.notes):
        print_note(note)
