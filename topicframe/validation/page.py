"""Intrusion tasks as one page that works offline, from which a coder saves their answers."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from topicframe.base.files import PathLike, replacing
from topicframe.errors import InputError, printable

if TYPE_CHECKING:
    import pandas as pd


def write_page(sheet: "pd.DataFrame", path: PathLike) -> None:
    """Write intrusion tasks as an HTML page for coders. Like the sheet, it holds no answers.

    Parameters
    ----------
    sheet
        The table intruders, or some of its rows.
    path
        The file to write.
    """
    import jinja2

    if not {"task", "question", "text", "option_1"} <= set(getattr(sheet, "columns", ())):
        raise InputError('write_page needs the sheet of tasks, which is fit.table("intruders").')
    tasks = [
        {name: printable(str(row[name])) for name in ("task", "question", "text")}
        | {
            "options": [
                printable(str(cell))
                for name, cell in row.items()
                if name.startswith("option_") and cell != ""
            ]
        }
        for row in sheet.fillna("").to_dict("records")
    ]
    template, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.js")
    )
    # The page's policy lets this script run, and nothing else run or load.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = (
        jinja2.Environment(autoescape=True)
        .from_string(template)
        .render(tasks=tasks, script=script, digest=digest)
    )
    with replacing(path) as scratch:
        Path(scratch).write_text(page, "utf-8", "replace", newline="\n")
