import keyword
import re
import shlex
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

import click

from topicframe.contracts.registry import plugins
from topicframe.errors import InputError

# Each template, and where it goes.
FILES = {
    "pyproject": "pyproject.toml",
    "readme": "README.md",
    "hooks": "$package/__init__.py",
    "model": "$package/model.py",
    "evaluator": "$package/evaluator.py",
    "tests": "tests/test_$package.py",
}


@click.command("new-plugin")
@click.argument("folder", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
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
