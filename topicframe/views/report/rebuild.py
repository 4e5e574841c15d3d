"""The options that a report was written with, and the command that writes it again."""

import shlex
from pathlib import Path

from topicframe.base.options import declared, flag
from topicframe.views.report import ReportOptions

LEVEL_MARK = "@level@"


def chosen_options(options: ReportOptions) -> dict[str, object]:
    """Those that differ from their defaults."""
    pairs = ((field, getattr(options, field.name)) for field in declared(options))
    return {field.name: value for field, value in pairs if value not in (field.default, None)}


def command(options: ReportOptions, fit_file: str, report_file: str, **changes: object) -> str:
    """For a POSIX shell."""
    words = ["topicframe", "report", "./" * fit_file.startswith("-") + fit_file, *_flag("out", report_file)]
    for name, value in (chosen_options(options) | changes).items():
        words += _flag(name, value)
    return shlex.join(words)


def command_at_any_level(options: ReportOptions, fit_file: str, report_file: str) -> str:
    """With a mark for the number of merged topics. Its file has another name, so that this one stays."""
    return command(options, fit_file, f"{Path(report_file).stem}-{LEVEL_MARK}.html", merged=LEVEL_MARK)


def call(options: ReportOptions, report_file: str) -> str:
    arguments = (
        f"{name}={list(value) if isinstance(value, tuple) else value!r}"
        for name, value in chosen_options(options).items()
    )
    return f"fit.report({', '.join([repr(report_file), *arguments])})"


def _flag(name: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    return [flag(name), ",".join(value) if isinstance(value, tuple) else str(value)]
