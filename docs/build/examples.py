"""Runs the examples of a page, and puts what they print into it.

A `python` block is executed, and a `text` block straight after it holds its output. In a `console` block,
each line that opens with `$ ` is run and followed by its output. All share one namespace and one folder.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

from topicframe.contracts.registry import registered

EXAMPLE = re.compile(
    r"^```(?P<language>python|console)\n(?P<code>.*?)^```\n(?P<output>\n?```text\n.*?^```\n)?",
    re.DOTALL | re.MULTILINE,
)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)
LINKED_FILE = re.compile(r"\]\((?:[\w.]+/)*((?:images|live)/[\w.-]+)\)")
TABLE_LAYOUT = ("display.width", 120, "display.max_columns", 20, "display.max_colwidth", 70)


@dataclass(frozen=True)
class Executed:
    """A page with real output, and the figures and reports that it made and links to, by path in docs/."""

    text: str
    files: dict[str, bytes]


def execute(page: Path) -> Executed:
    import matplotlib
    import pandas as pd

    matplotlib.use("agg")
    text = page.read_text(encoding="utf-8")
    namespace: dict[str, object] = {"__name__": "__main__"}

    def with_output(example: re.Match[str]) -> str:
        if example["language"] == "console":
            return f"```console\n{''.join(map(_run_command, COMMAND.findall(example['code'])))}```\n"
        line = text.count("\n", 0, example.start("code"))
        printed = _run_python("\n" * line + example["code"], str(page), namespace)
        return f"```python\n{example['code']}```\n" + (f"\n```text\n{printed}```\n" if printed else "")

    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        pd.option_context(*TABLE_LAYOUT),
        registered(object(), "nothing"),  # undoes whatever the page registers
    ):
        text = EXAMPLE.sub(with_output, text)
        made = {link: Path(Path(link).name) for link in LINKED_FILE.findall(text)}
        return Executed(text, {link: path.read_bytes() for link, path in made.items() if path.exists()})


def _run_python(code: str, file: str, namespace: dict[str, object]) -> str:
    printed = io.StringIO()
    unshown = io.StringIO()  # progress bars and notices
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(unshown), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: print(f"UserWarning: {message}")
        exec(compile(code, file, "exec"), namespace)
    return _tidy(printed.getvalue())


def _run_command(command: str) -> str:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ended = subprocess.run(
        command, shell=True, env=os.environ | {"PATH": path}, capture_output=True, encoding="utf-8"
    )
    if ended.returncode:
        raise RuntimeError(f"{command}\n{ended.stderr}")
    return f"$ {command}\n{_tidy(ended.stdout)}"


def _tidy(printed: str) -> str:
    return "".join(f"{line.rstrip()}\n" for line in printed.rstrip().splitlines())
