"""Puts the report's data, style and script into one page."""

import base64
import hashlib
from importlib.resources import files

import jinja2

from topicframe.results.fit import Fit
from topicframe.version import __version__
from topicframe.views.report import ReportOptions, about, privacy
from topicframe.views.report.data import report_data

SCRIPTS = ("parts.js", "topics.js", "main.js")


def render(fit: Fit, options: ReportOptions) -> str:
    def source(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {
        "allow_nan": False, "ensure_ascii": False, "separators": (",", ":"),
    }  # fmt: skip
    script = "\n".join(['"use strict";', *map(source, SCRIPTS)])
    shown = privacy.shown_words(fit, options)
    checks = about.checks(fit, shown)
    data = report_data(fit, options, shown) | {"stability": checks["topics"]}
    return environment.from_string(source("page.html")).render(
        title=options.title or about.plural(fit.model.topics, data["unit"]),
        subtitle=about.subtitle(fit),
        data=data,
        checks=checks,
        trace=about.trace(fit),
        settings=about.settings(fit),
        version=__version__,
        style=source("report.css"),
        script=script,
        # The page's policy lets this script run, and nothing else run or load.
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
