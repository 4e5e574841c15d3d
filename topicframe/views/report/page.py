"""Puts the report's data, style and script into one page."""

import base64
import hashlib
import shlex
from importlib.resources import files

import jinja2

from topicframe.results.record import Record
from topicframe.tables import FORMULA
from topicframe.version import __version__
from topicframe.views.methods import methods
from topicframe.views.report import ReportOptions, about, privacy
from topicframe.views.report.data import report_data

SCRIPTS = (
    "parts", "address", "labels", "saving", "charts", "columns", "passages", "topics", "names", "compare",
    "search", "printing", "main",
)  # fmt: skip


def render(fit: Record, options: ReportOptions, saved_as: str) -> str:
    def source(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {
        "allow_nan": False, "ensure_ascii": False, "separators": (",", ":"),
    }  # fmt: skip
    script = "\n".join(['"use strict";', *(source(f"script/{name}.js") for name in SCRIPTS)])
    shown = privacy.shown_words(fit, options)
    saved_as = "run.nc" if privacy.is_anonymous(options) else saved_as
    checks, data = about.checks(fit, shown, saved_as), report_data(fit, options, shown)
    topics = [(topic["name"], topic["share"], topic["words"][:1]) for topic in data["topics"]]
    data |= {
        "stability": checks["topics"],
        "intervals": checks["intervals"],
        "run": shlex.quote(saved_as),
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
        version=__version__,
        style=source("report.css"),
        script=script,
        # The page's policy lets this script run, and nothing else run or load.
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
