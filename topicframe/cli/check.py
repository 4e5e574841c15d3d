from collections import Counter

import click

from topicframe.cli.shared import json_flag, print_json
from topicframe.errors import printable


@click.command("check")
@click.argument("names", nargs=-1)
@click.option(
    "--only",
    multiple=True,
    metavar="GROUP",
    help="contract, enumeration, nuts or calibration. May be repeated.",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Seed of all randomness.")
@json_flag
def command(names: tuple[str, ...], only: tuple[str, ...], seed: int, as_json: bool) -> None:
    """Test the installed plugins against their contracts and against exact answers.

    NAMES narrow the run to some plugins, models, methods, evaluators or estimators, as in
    `topicframe check lda gibbs`. The exit status is 1 if a check fails or is inconclusive.
    """
    from topicframe.checks.suite import GROUPS, checks

    chosen = checks(*names, only=only or GROUPS, seed=seed)
    width = max(len(str(check)) for check in chosen)
    rows = []
    for check in chosen:
        status, reason = check.run()
        rows.append({"subject": check.subject, "check": check.name, "status": status, "reason": reason})
        if not as_json:
            click.echo(printable(f"{status:<5} {check!s:<{width}}  {reason}").rstrip())
    tally = Counter(row["status"] for row in rows)
    if as_json:
        print_json(rows)
    else:
        click.echo(", ".join(f"{count} {status}" for status, count in tally.items()))
    if tally["fail"] or tally["inconclusive"]:
        raise SystemExit(1)
