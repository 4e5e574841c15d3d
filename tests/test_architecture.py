"""The package's shape, and the names that users' programs rely on."""

import ast
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from pkgutil import resolve_name

import pytest

import topicframe
from tests.test_docs import ROOT
from topicframe_models import DMM, LDA, AuthorTopic

# What the first release's manual and plugin template show.
RELEASED = """
    Corpus Corpus.from_matrix Corpus.from_texts Corpus.from_tokens Dirichlet Estimator Evaluator Fit
    InputError Job Kernel Method Model Point Prior Score Score.of_topics crosscheck fit from_topics hookimpl
    load option plugins read register select jit.compiled simd.LANES matching.match_topics
    priors.PriorOption priors.parse_prior sklearn.TopicTransformer splits.folds splits.with_stand_in
    splits.with_words_of tables.write_table testing.checks testing.check_calibration testing.check_contract
    testing.check_enumeration testing.check_estimator testing.check_evaluator testing.check_evidence
    testing.check_nuts testing.compare testing.exact_posterior testing.small_corpus testing.tiny_corpus
    testing.tiny_problem testing.Inconclusive testing.Skipped
"""
RELEASED_ELSEWHERE = """
    topicframe.cli:main topicframe_models:LDA topicframe_pymc:build topicframe_pymc:observe_groups
    topicframe_pymc:observe_words
"""


def sources():
    return {
        ".".join(path.relative_to(base).with_suffix("").parts).removesuffix(".__init__"): path
        for base, folder in ((ROOT, "topicframe"), (ROOT / "plugins", "."))
        for path in (base / folder).rglob("*.py")
    }


def imported_at_once(node, modules):
    """The project's modules that a module imports outside its functions and TYPE_CHECKING."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        names = (f"{node.module}.{alias.name}" for alias in node.names)
        yield from (name if name in modules else node.module for name in names)
    elif not isinstance(node, ast.FunctionDef) and "TYPE_CHECKING" not in ast.unparse(
        getattr(node, "test", [])
    ):
        for child in ast.iter_child_nodes(node):
            yield from imported_at_once(child, modules)


def test_module_level_imports_form_no_circle():
    modules = sources()
    graph = {
        name: set(imported_at_once(ast.parse(path.read_bytes()), modules)) for name, path in modules.items()
    }
    assert "topicframe.running.schedule" in graph["topicframe.running.setup"]
    TopologicalSorter(graph).prepare()


def test_few_modules_lie_at_the_top():
    assert len(list(Path(topicframe.__file__).parent.glob("*.py"))) <= 16


def test_released_names_need_only_a_plain_import():
    uses = "; ".join(f"topicframe.{name}" for name in ["splits", "jit", *RELEASED.split()])
    subprocess.run([sys.executable, "-c", f"import topicframe; {uses}"], check=True)


@pytest.mark.parametrize("name", RELEASED_ELSEWHERE.split())
def test_released_names_of_other_modules_import(name):
    assert callable(resolve_name(name))


def test_every_reference_resolves():
    """mypy does not read "module:name" strings."""
    written = re.compile(r"\"(topicframe[\w.]*:[\w.]+)\"")
    found = {name for path in sources().values() for name in written.findall(path.read_text("utf-8"))}
    for entry in topicframe.plugins().entries:
        if entry.record.__class__ is not type and is_dataclass(entry.record):
            values = (getattr(entry.record, field.name, None) for field in fields(entry.record))
            found |= {value for value in values if re.fullmatch(r"topicframe[\w.]*:[\w.]+", str(value))}
    assert len(found) > 15
    assert [name for name in sorted(found) if not callable(resolve_name(name))] == []


def test_the_core_reads_no_option_of_a_built_in_model():
    """It asks the model instead. Any model may have the priors alpha and beta."""
    options = {field.name for model in (LDA, DMM, AuthorTopic) for field in fields(model)}
    options -= {field.name for field in fields(topicframe.Model)} | {"alpha", "beta"}
    assert {"content", "embeddings", "keywords"} <= options
    names = "|".join(options)
    reading = re.compile(rf'attr\([\w.()]*model, "(?:{names})"|\bmodel\.(?:{names})\b|"dmm"')
    core = [path for path in (ROOT / "topicframe").rglob("*.py") if path.parent.name != "calls"]
    codes = {path: re.sub(r'(?s)""".*?"""', "", path.read_text("utf-8")) for path in core}
    assert [(name, found) for name, code in codes.items() for found in reading.findall(code)] == []
