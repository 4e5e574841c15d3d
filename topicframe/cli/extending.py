"""The commands for plugins: plugins, new-plugin and check."""

import keyword
import re
import shlex
from collections import Counter
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

import click

from topicframe.cli.shared import json_flag, print_json, print_rows
from topicframe.contracts.registry import plugins
from topicframe.errors import InputError, PluginError, printable

# Each template, and where it goes.
FILES = {
    "pyproject": "pyproject.toml",
    "readme": "README.md",
    "hooks": "$package/__init__.py",
    "model": "$package/model.py",
    "evaluator": "$package/evaluator.py",
    "tests": "tests/test_$package.py",
}


@click.command("plugins")
@json_flag
def plugins_command(as_json: bool) -> None:
    """List the installed models, methods, evaluators, prior estimators, starts and readers."""
    registry = plugins()
    served = {model.name: registry.methods(model) for model in registry.records("model")}
    order = ["model", "method", "evaluator", "estimator", "start", "reader"]
    rows = [
        {
            "kind": entry.category,
            "name": entry.record.name,
            "models": [name for name, methods in served.items() if entry.record in methods],
            "plugin": entry.owner,
            "summary": entry.summary,
        }
        for entry in sorted(registry.entries, key=lambda entry: order.index(entry.category))
    ]
    rows += [
        {"kind": "failed", "name": "", "models": [], "plugin": owner, "summary": reason}
        for owner, reason in registry.failures.items()
    ]
    print_rows(rows, as_json)
    if clashes := registry.clashes():
        raise PluginError(" ".join(clashes))


@click.command("new-plugin")
@click.argument("folder", type=click.Path(path_type=Path))
def new_plugin_command(folder: Path) -> None:
    """Write an installable plugin to start from: a model made of parts, an evaluator and their tests.

    The package is named after FOLDER, which must be new or empty.
    """
    names = _names(folder.resolve().name)
    templates = files("topicframe.cli") / "plugin_template"
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is already there, and is left as it is. Choose another name.")
        for template, place in FILES.items():
            text = Template((templates / f"{template}.txt").read_text("utf-8")).substitute(names)
            path = folder / Template(place).substitute(names)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another place.") from error
    quoted = shlex.quote(str(folder.resolve()))
    click.echo(f"Wrote the model {names['name']!r} to {folder}. Next:")
    click.echo(f"  pip install pytest -e {quoted}\n  pytest {quoted}")


def _names(project: str) -> dict[str, str]:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", project):
        raise InputError(
            f"{project!r} cannot name a package. Use ASCII letters, digits and hyphens, as in my-model."
        )
    package = project.lower().replace("-", "_")
    name = package.removeprefix("topicframe_").replace("_", "-")
    installed = find_spec(package)
    if keyword.iskeyword(package) or package == "tests" or (installed and installed.origin):
        raise InputError(f"The name {package!r} already means something in Python here. Choose another.")
    if any(entry.record.name in (name, f"{name}-entropy") for entry in plugins().entries):
        raise InputError(f"An installed plugin already has the name {name!r}. Choose another.")
    return {"project": project, "package": package, "name": name}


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
def check_command(names: tuple[str, ...], only: tuple[str, ...], seed: int, as_json: bool) -> None:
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
