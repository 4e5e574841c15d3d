"""The methods paragraph states what was done, and no option escapes it."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest

import topicframe
from topicframe import Corpus, Fit, option, plugins
from topicframe.analysis.estimator import estimator_wording
from topicframe.base.options import declared
from topicframe.contracts.registry import registered
from topicframe.corpus.text.options import TextOptions
from topicframe.results.record import setup_of
from topicframe.running.setup import Settings
from topicframe_models import LDA

QUIET = {"threads": 1, "progress": False}
SUBJECTS = [
    "boats sailed harbour nets tide",
    "banks lending interest bonds loans",
    "schools pupils exams term pens",
]
ROWS = 60
COLUMNS = {"side": ["left", "right"] * 30, "tags": ["secretsea", None, None] * 20, "year": list(range(ROWS))}


@cache
def texts():
    rng = np.random.default_rng(0)
    return [
        " ".join(rng.choice(SUBJECTS[d % 3].split(), 20)) + f" the 1990 once{chr(97 + d % 26)}x"
        for d in range(ROWS)
    ]


@cache
def corpus():
    return Corpus.from_texts(texts(), [[f"a{d % 6}"] for d in range(ROWS)], metadata=COLUMNS, language="en")


def fitted(model="lda", documents=None, **options):
    return topicframe.fit(documents or corpus(), model, **{"topics": 3, "iterations": 8} | QUIET | options)


def without_figures(paragraph):
    """What is said of the options, and not of the result."""
    return paragraph.split(" Over ")[0].split("The Dirichlet priors")[0] + "".join(
        sentence for sentence in paragraph.split(". ") if sentence.startswith(("We also", "Priors were"))
    )


def test_it_states_this_run():
    read = Corpus.from_texts(texts(), metadata=COLUMNS, min_documents=4, language="en")
    fit = fitted(documents=read, prevalence="side", chains=2, searches=3, iterations=80, seed=5)
    paragraph, references = fit.methods().split("\n\nReferences\n")
    for fact in [
        "fewer than 4 documents", "60 documents", f"{len(read.words):,} tokens", "Dirichlet allocation",
        "3 topics", "log-linear in side", "Gibbs", "seed 5", "3 independent searches", "2 chains of 80",
        "first 40", f"β = {fit.beta[0]:.3g} (learnt", "shared between", f"{fit.diagnose().rhat:.3f}",
        "did not meet the usual limits", "Monte Carlo error", estimator_wording(fit).text,
    ]:  # fmt: skip
        assert fact in paragraph
    assert "once" not in paragraph
    assert "We also set" not in paragraph
    assert {"Blei,", "Mimno", "Minka", "Vehtari,"} <= {line.split()[0] for line in references.splitlines()}
    assert "not fitted" in topicframe.from_topics([[1, 2]], ["a", "b"]).methods()


def another_value(field):
    """Something other than the default. An option of a new kind needs an entry in EXAMPLES."""
    if field.name in EXAMPLES:
        return EXAMPLES[field.name]
    if isinstance(field.default, bool):
        return not field.default
    if isinstance(field.default, float):
        return 0.95 * field.default
    assert isinstance(field.default, int) or field.metadata.get("parse") is int, (
        f"Add {field.name} to EXAMPLES."
    )
    return (field.default or 2) + 1


EXAMPLES = {
    "topics": 4, "keywords": {"Sea": ["boats"]}, "prevalence": "side", "labels": "tags", "groups": "tags",
    "content": "side", "outcome": "year", "embeddings": np.random.default_rng(0).normal(size=(ROWS, 4)),
    "start": "random", "tolerance": 0.125, "estimator": "another", "iterations": 9, "draws": 2,
    "language": "de", "tokeniser": "whitespace", "stop_words": ["tide"], "extra_stop_words": ["tide"],
    "keep_words": ["the"], "forms": "stem", "replacements": {"boats": "ships"}, "split_words": 10,
    "own_phrases": ["boats sailed"], "min_documents": 4, "max_share": 0.34, "max_words": 12,
    "correlated": True,
}  # fmt: skip
PRIORS = ("alpha", "beta")


def options_of(holder):
    return [field for field in declared(holder) if field.repr and not field.metadata.get("hidden")]


@pytest.mark.parametrize("name", ["lda", "dmm", "at"])
def test_every_option_of_a_model_is_stated(name):
    plain = without_figures(fitted(name).methods())
    for field in options_of(plugins().find("model", name)):
        if field.name in PRIORS:
            assert "= 0.375 (fixed)" in fitted(name, **{field.name: 0.375}).methods()
            continue
        paragraph = fitted(name, **{field.name: another_value(field)}).methods()
        assert without_figures(paragraph) != plain, field.name
        assert "secret" not in paragraph


def test_every_option_of_the_text_is_stated():
    @cache
    def preparation(name=None):
        options = {"language": "en"} | ({name: another_value(fields[name])} if name else {})
        read = Corpus.from_texts(marked, **options)
        return fitted(documents=read, iterations=2).methods().split(" The corpus had")[0]

    notice = "\n\nThis message is confidential, and is meant for the eyes of its addressee alone."
    marked = [
        text[:60] + " human rights " * (row % 2) + text[60:] + notice for row, text in enumerate(texts())
    ]
    fields = {field.name: field for field in options_of(TextOptions)}
    assert [name for name in fields if preparation(name) == preparation()] == []


def test_every_option_of_a_method_and_of_the_run_is_stated():
    """The paragraph reads the record, so one run stands in for every method's."""
    fit = fitted()
    for method in {(one.name, one.options): one for one in plugins().records("method")}.values():
        method = replace(method, objective=fit.method.objective, needs=None, likelihood=None)
        setup = replace(setup_of(fit), method=method, options=method.options())
        plain = Fit(setup, fit.chains).methods()
        for field in options_of(method.options):
            options = method.options(**{field.name: another_value(field)})
            if field.name != "start":  # which would have left no searches
                assert Fit(replace(setup, options=options), fit.chains).methods() != plain, field.name
    another = topicframe.Estimator(name="another", summary="", function=lambda counts, prior, _: prior)
    plugin = type("Plugin", (), {"topicframe_estimators": topicframe.hookimpl(lambda self: [another])})()
    with registered(plugin):
        for field in options_of(Settings):
            paragraph = fitted(**{field.name: another_value(field)}).methods()
            assert without_figures(paragraph) != without_figures(fit.methods()), field.name
    assert "start=random" in fitted(start="random").methods()


def test_an_option_that_a_plugin_does_not_describe_is_listed_without_its_data():
    @dataclass(frozen=True, kw_only=True, eq=False)
    class Tempered(LDA):
        name = "tempered"
        heat: float = option(1.0, help="")
        source: str | None = option(None, help="")

    fit = fitted()
    model = Tempered(topics=3, heat=0.5, source="/home/someone/secret.csv")
    plugin = type("Plugin", (), {"topicframe_models": topicframe.hookimpl(lambda self: [Tempered])})()
    with registered(plugin):
        paragraph = Fit(replace(setup_of(fit), model=model), fit.chains).methods()
    assert "We also set heat=0.5 and our own source." in paragraph


def test_a_saved_fit_gives_the_same_paragraph_and_a_shared_one_says_what_it_lacks(tmp_path):
    fit = fitted(labels="tags", iterations=None, chains=3)
    fit.save(tmp_path / "run.nc")
    assert topicframe.load(tmp_path / "run.nc").methods() == fit.methods()
    fit.save(tmp_path / "shared.nc", documents=False)
    assert "from the full fit" in topicframe.load(tmp_path / "shared.nc").methods()


def test_choosing_merging_and_naming_are_stated_with_the_run_behind_them():
    fine = fitted(topics=4, prevalence="side", chains=2, iterations=80)
    merged = fine.merged(2).auto_named()
    for fact in ("with 4 topics", "log-linear in side", "2 chains", "summed into 2", "made automatically"):
        assert fact in merged.methods()
    assert merged.diagnose().quantities == fine.diagnose().quantities
    assert len(merged.diagnose().topics) == 2
    assert "chosen automatically" in fitted(topics="auto").methods()
