"""Writes the signatures that an editor shows, from the options' own declarations: `make interface`.

An option is declared once, as a dataclass field or as a table's parameter. Functions such as `fit` take those
of many declarations, which no editor can follow. So this spells them out, and a test holds the two together.
"""

import dataclasses
import inspect
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Union

from tools.spelling import Speller
from topicframe.analysis.arviz_draws import ExportOptions
from topicframe.base.options import declared
from topicframe.base.signatures import REQUIRED, Parameter, annotations, parameters
from topicframe.contracts.reference import Reference, resolve
from topicframe.contracts.registry import plugins
from topicframe.corpus.text import TextOptions
from topicframe.reading.options import ReadOptions
from topicframe.results.new_words import WordFilters
from topicframe.running.driver import Execution
from topicframe.running.setup import Settings
from topicframe.tables import every_table
from topicframe.views.plots import every_plot
from topicframe.views.report import ReportOptions

ROOT = Path(__file__).parent.parent
BUILT_IN = {path.name for path in (ROOT / "plugins").iterdir()} | {"topicframe"}
MODULE = '''"""{summary}

Written by `make interface` from the options' declarations. Change those, not this file.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from topicframe.calls import passes_on

if TYPE_CHECKING:
{types}


{body}'''
PLUGINS = "The options of a plugin's {}."


@dataclasses.dataclass(frozen=True)
class Call:
    """`target` does the work. Its `**options` are the fields of the `holders`, and any that `more` names."""

    name: str
    target: str
    holders: Sequence[Reference] = ()
    more: str | None = None
    without: Sequence[str] = ()
    inherited: bool = False  # whether options that are left out keep an earlier fit's values


def is_built_in(reference: Reference) -> bool:
    module = reference if isinstance(reference, str) else reference.__module__
    return re.split("[.:]", module)[0] in BUILT_IN


def built_in(category: str) -> list[Any]:
    return [
        entry.record for entry in plugins().entries if entry.category == category and is_built_in(entry.owner)
    ]


def fields_of(holder: type) -> Iterator[Parameter]:
    types = annotations(holder)
    for field in declared(holder):
        if not field.metadata.get("hidden"):
            default = ... if field.default is dataclasses.MISSING else field.default
            annotation = types.get(field.name, field.type)
            if choices := field.metadata.get("choices"):
                annotation = Literal[choices] | None if default is None else Literal[choices]
            yield Parameter(field.name, annotation, default, field.metadata.get("help", ""))


def merged(options: Sequence[Parameter]) -> list[Parameter]:
    """Each name once, with every type that it is declared with, and a default only if all agree on it."""
    together = []
    for name in dict.fromkeys(option.name for option in options):
        same = [option for option in options if option.name == name]
        default = same[0].default if all(option.default == same[0].default for option in same) else ...
        types = tuple(dict.fromkeys(option.annotation for option in same))
        meaning = next((option.meaning for option in same if option.meaning), "")
        together.append(Parameter(name, Union[types], default, meaning))  # noqa: UP007
    return together


def description(function: Callable[..., object]) -> str:
    return re.split(r"\n(?:Parameters|Returns)\n---", inspect.getdoc(function) or "")[0]


def spelt_call(call: Call, speller: Speller, is_method: bool) -> str:
    target = resolve(call.target)
    kinds = {name: parameter.kind for name, parameter in inspect.signature(target).parameters.items()}
    explicit = [one for one in parameters(target)[is_method:] if one.name not in call.without]
    leading = [one for one in explicit if kinds[one.name] is not inspect.Parameter.KEYWORD_ONLY]
    fields = [
        dataclasses.replace(field, default=...) if call.inherited and holder is not Execution else field
        for holder in map(resolve, call.holders)
        for field in fields_of(holder)
        if field.name not in (*kinds, *call.without)
    ]
    keywords = [*explicit[len(leading) :], *merged(fields)]
    returns = annotations(target).get("return")
    text = speller.function(call.name, leading, keywords, returns, description(target), is_method, call.more)
    return f'@passes_on("{call.target}")\n{text}'


def spelt_views(
    name: str, target: str, catalogue: dict[str, list[Reference]], speller: Speller
) -> Iterator[str]:
    """An overload for each table or plot, and then the method itself."""
    returns = annotations(resolve(target))["return"]
    for view, makers in catalogue.items():
        if functions := [resolve(maker) for maker in makers if is_built_in(maker)]:
            options = merged([option for function in functions for option in parameters(function)[1:]])
            chosen = Parameter("name", Literal[view], view if view == "topics" else REQUIRED, "")
            text = description(functions[0])
            yield "@overload\n" + speller.function(name, [chosen], options, returns, text, True, None)
    other = Parameter("name", str, REQUIRED, "")
    yield "@overload\n" + speller.function(name, [other], [], returns, f"A plugin's {name}.", True, "")
    yield spelt_call(Call(name, target, more=f"The options of that {name}."), speller, True)


def module(summary: str, speller: Speller, definitions: Sequence[str], cls: str | None = None) -> str:
    body = "\n".join(definitions)
    return MODULE.format(
        summary=summary,
        types=textwrap.indent("\n".join(sorted(speller.imports)), " " * 4),
        body=body if cls is None else f"class {cls}:\n{textwrap.indent(body, ' ' * 4)}",
    )


def sources() -> Iterator[tuple[str, str]]:
    """The name of each module, and its text before formatting."""
    methods = [method.options for method in built_in("method")]
    fitting = [*built_in("model"), Settings, *methods]
    of_plugins = PLUGINS.format("model or method")

    speller = Speller()
    calls = [
        Call("read", "topicframe.reading:read", [ReadOptions, TextOptions]),
        Call("fit", "topicframe.results.create:fit", [*fitting, Execution], of_plugins),
        Call("select", "topicframe.selection.trials:select", fitting, of_plugins),
        Call("crosscheck", "topicframe.checks.running:crosscheck", [*fitting, Execution], of_plugins),
    ]
    functions = [spelt_call(call, speller, False) for call in calls]
    yield "functions", module("The package's functions.", speller, functions)

    speller = Speller()
    evaluators = [evaluator.options for evaluator in built_in("evaluator")]
    updating = [WordFilters, Settings, *methods, Execution]
    calls = [
        Call("evaluate", "topicframe.results.transform:evaluate", evaluators, PLUGINS.format("evaluator")),
        Call("resume", "topicframe.results.update:resume", [Execution]),
        Call("update", "topicframe.results.update:update", updating, of_plugins, inherited=True),
        Call("report", "topicframe.views.report:write_report", [ReportOptions], without=["saved_as"]),
        Call("to_arviz", "topicframe.analysis.arviz_export:to_arviz", [ExportOptions]),
    ]
    members = [spelt_call(call, speller, True) for call in calls]
    members += spelt_views("table", "topicframe.tables:table", every_table(), speller)
    members += spelt_views("plot", "topicframe.views.plots:plot", every_plot(), speller)
    yield "fit", module("Methods of Fit.", speller, members, "FitCalls")

    speller = Speller()
    from_texts = Call("from_texts", "topicframe.corpus.text:corpus_from_texts", [TextOptions])
    members = [f"@staticmethod\n{spelt_call(from_texts, speller, False)}"]
    yield "corpus", module("Methods of Corpus.", speller, members, "CorpusCalls")


def formatted(path: str, source: str) -> str:
    for command in (["check", "--fix-only", "--select", "I,F401"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "-q", "--stdin-filename", path, "-"]
        source = subprocess.run(
            ruff, input=source, capture_output=True, check=True, cwd=ROOT, encoding="utf-8"
        ).stdout
    return source


def files() -> dict[Path, str]:
    paths = ((f"topicframe/calls/{name}.py", source) for name, source in sources())
    return {ROOT / path: formatted(path, source) for path, source in paths}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
