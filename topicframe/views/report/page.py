"""Puts the report's data, style and script into one page, with the command that writes it again."""

import base64
import hashlib
import shlex
from importlib.resources import files
from pathlib import Path

import jinja2

from topicframe.analysis.tree import merged
from topicframe.base.options import declared, flag
from topicframe.compute.workers import single_threaded_libraries
from topicframe.results.merging import finest
from topicframe.results.record import Record
from topicframe.version import __version__
from topicframe.views.methods import methods
from topicframe.views.report import ReportOptions, about
from topicframe.views.report.data import report_data
from topicframe.views.report.privacy import Reported
from topicframe.views.table_files import FORMULA

USUAL_FIT_FILE, USUAL_REPORT_FILE = "run.nc", "topics.html"
SCRIPTS = (
    "parts", "address", "labels", "saving", "charts", "columns", "passages", "topics", "names", "compare",
    "levels", "scatter", "search", "printing", "main",
)  # fmt: skip
LEVEL_MARK = "@level@"


@single_threaded_libraries()
def render(record: Record, options: ReportOptions, fit_file: str | None, report_file: str) -> str:
    """The files' names are for the commands that the page prints. `fit_file` is None if it is not known."""

    def source(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {
        "allow_nan": False, "ensure_ascii": False, "separators": (",", ":"),
    }  # fmt: skip
    script = "\n".join(['"use strict";', *(source(f"script/{name}.js") for name in SCRIPTS)])
    if options.merged is not None:
        record = merged(record, options.merged)
    fit = Reported(record, options)
    # A file's name may say whose documents these are.
    saved_as = USUAL_FIT_FILE if fit.is_anonymous or fit_file is None else fit_file
    report_file = USUAL_REPORT_FILE if fit.is_anonymous else report_file
    checks, data = about.checks(fit, saved_as), report_data(fit, options)
    topics = [(topic["name"], topic["share"], topic["words"][:1]) for topic in data["topics"]]
    data |= {
        "stability": checks["topics"],
        "intervals": checks["intervals"],
        "run": shlex.quote(saved_as),
        "rebuild": _command(options, saved_as, report_file),
        "rebuildMerged": _command_at_any_level(options, saved_as, report_file),
        "levelMark": LEVEL_MARK,
        "formula": FORMULA.pattern.replace(r"\Z", "$"),
        # A reader's names are kept under this, and so only for these topics.
        "fingerprint": hashlib.sha256(ascii(topics).encode()).hexdigest()[:16],
    }
    return environment.from_string(source("page.html")).render(
        title=options.title or about.size(fit),
        size=about.size(fit),
        summary=options.summary,
        methods=methods(fit).splitlines(),
        subtitle=about.subtitle(fit),
        data=data,
        checks=checks,
        trace=about.trace(fit),
        settings=about.settings(fit),
        choice=finest(record).choice,
        call=_call(options, report_file),
        unsaved_as=saved_as if fit_file is None else None,
        version=__version__,
        style=source("report.css"),
        script=script,
        # The page's policy lets this script run, and nothing else run or load.
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _chosen_options(options: ReportOptions) -> dict[str, object]:
    """Those that differ from their defaults."""
    pairs = ((field, getattr(options, field.name)) for field in declared(options))
    return {field.name: value for field, value in pairs if value not in (field.default, None)}


def _command(options: ReportOptions, fit_file: str, report_file: str, **changes: object) -> str:
    """For a POSIX shell."""
    words = ["topicframe", "report", "./" * fit_file.startswith("-") + fit_file, *_flag("out", report_file)]
    for name, value in (_chosen_options(options) | changes).items():
        words += _flag(name, value)
    return shlex.join(words)


def _command_at_any_level(options: ReportOptions, fit_file: str, report_file: str) -> str:
    """With a mark for the number of merged topics. Its file has another name, so that this one stays."""
    return _command(options, fit_file, f"{Path(report_file).stem}-{LEVEL_MARK}.html", merged=LEVEL_MARK)


def _call(options: ReportOptions, report_file: str) -> str:
    arguments = (
        f"{name}={list(value) if isinstance(value, tuple) else value!r}"
        for name, value in _chosen_options(options).items()
    )
    return f"fit.report({', '.join([repr(report_file), *arguments])})"


def _flag(name: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    return [flag(name), ",".join(value) if isinstance(value, tuple) else str(value)]
