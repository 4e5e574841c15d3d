"""Every model, part and method together either give the right answer, or are refused before any work."""

import itertools
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import topicframe
from tests.plugins.models.combinations import (
    COMPONENTS,
    CORPUS,
    METHODS,
    MODELS,
    fitted,
    has_option,
    manual_table,
    oracle,
    problem,
    serving,
    with_parts,
)
from topicframe import InputError
from topicframe.contracts.registry import registered
from topicframe.results.record import likelihood_of, setup_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RUNS = {
    "gibbs": {"iterations": 660, "warmup": 60, "draws": 600},
    "nuts": {"iterations": 210, "warmup": 60, "target_accept": 0.8},
    "advi": {"iterations": 120},
}
BATCHES = 10
CLEAR = 0.2  # a part that moves a mean so far also tells the topics apart, so their numbers can be compared


def cases():
    for model, component, method in itertools.product(MODELS, COMPONENTS, METHODS):
        is_slow = method in serving(model, component) and (method in ("advi", "nuts") or "pymc" in component)
        yield pytest.param(model, component, method, marks=[pytest.mark.slow] * is_slow)


def means(tables):
    return np.concatenate([tables["doc_topic"].ravel(), tables["topic_word"].ravel()])


def estimates(fit):
    return {"doc_topic": fit.doc_topic, "topic_word": fit.topic_word}


@cache
def plain(model, method):
    return means(estimates(fitted(model, None, method, **RUNS.get(method, {}))))


def assert_refused(model, component, method, monkeypatch):
    """The message names other methods or models, and each of those does take the part."""
    monkeypatch.setattr(topicframe.Kernel, "__init__", lambda *_: pytest.fail("A kernel began its work."))
    options, parts = COMPONENTS[component]
    if not has_option(model, component) and method not in serving(model, None):
        method = None  # which would be refused first, and with or without the option
    with pytest.raises(InputError) as refusal:
        topicframe.fit(CORPUS, with_parts(MODELS[model], parts), topics=2, method=method, **options)
    if has_option(model, component):
        advised = re.search(r"Choose from: (.*)\.", str(refusal.value))[1].split(", ")
        assert advised == serving(model, component)
    else:
        advised = [
            other for other in MODELS if re.search(rf"\b{other}\b", str(refusal.value)) and other != model
        ]
        assert advised and all(serving(other, component) for other in advised)


@pytest.mark.parametrize(("model", "component", "method"), list(cases()))
def test_nothing_is_dropped(model, component, method, monkeypatch):
    if method not in serving(model, component):
        assert_refused(model, component, method, monkeypatch)
        return
    fit, wanted = fitted(model, component, method, **RUNS.get(method, {})), oracle(model, component)
    found, without = means(estimates(fit)), means(oracle(model))
    assert not np.allclose(found, plain(model, method))
    if np.abs(effect := means(wanted) - without).max() > CLEAR:
        assert (found - without) @ effect / (effect @ effect) == pytest.approx(1, abs=0.35)
    words = np.array([likelihood_of(fit).of_state(state).probabilities() for state in fit.states])
    if not setup_of(fit).is_sampler:  # no more is claimed of an approximation
        assert words.mean(axis=0) == pytest.approx(wanted["next word"], abs=0.3)
        return
    draws = {
        name: [state.tables[name].mean() for state in fit.states] for name in wanted.keys() & fit.parameters
    }
    if np.abs(effect).max() <= CLEAR:
        draws = {}
    # A mixture's state gives a document's group with its own words left out, but the topics with them in.
    slack = {"next word": 0.1 if model == "dmm" and method == "gibbs" else 0.01}
    for name, values in {**draws, "next word": words}.items():
        batches = np.reshape(values, (BATCHES, -1, *wanted[name].shape)).mean(axis=1)
        limit = stats.t(BATCHES - 1).isf(1e-5) * stats.sem(batches) + slack.get(name, 0.02)
        assert np.all(np.abs(batches.mean(axis=0) - wanted[name]) < limit), name


def test_the_manual_shows_which_methods_serve_each():
    assert manual_table() in (Path(__file__).parents[3] / "docs/plugins.md").read_text("utf-8")


def journeys():
    for model, component in itertools.product(MODELS, COMPONENTS):
        is_plugin = bool(COMPONENTS[component][1])
        if "gibbs" in serving(model, component) and not (is_plugin and model != "lda"):
            yield pytest.param(model, component, marks=[pytest.mark.slow] * ("pymc" in component))


@pytest.mark.parametrize(("model", "component"), list(journeys()))
def test_each_option_lasts_from_the_fit_to_the_report(model, component, tmp_path):
    options, parts = COMPONENTS[component]
    # A shared fit pools the components of a mixed prior that have few documents, so those get more.
    repeats = 48 if options.keys() & {"correlated", "outcome"} else 12
    copies, rng = np.tile(np.arange(len(CORPUS)), repeats), np.random.default_rng(0)
    bylines = [[f"{name}{number // 8}" for name in CORPUS.authors[d]] for number, d in enumerate(copies)]
    corpus = replace(CORPUS.take(copies), given_ids=None).labelled(bylines)
    vectors = {}
    if "embeddings" in options:
        options = {"embeddings": options["embeddings"][copies] + rng.normal(0, 0.1, (len(copies), 2))}
        vectors = {"embeddings": options["embeddings"][:4] + 0.01}
    if "groups" in options:
        options, corpus = (
            {"groups": "known"},
            corpus.labelled(metadata={"known": options["groups"] * repeats}),
        )
    kind, run = type(problem(model, component)[0]), {"threads": 1, "progress": False}
    new = replace(corpus.take(slice(4)), given_ids=None)
    new = replace(new, words=new.words[::-1].copy())

    class Plugin:
        @topicframe.hookimpl
        def topicframe_models(self):
            return [kind] * bool(parts)

    with registered(Plugin()):
        fit = topicframe.fit(corpus, kind, topics=2, iterations=24, draws=4, **options, **run)
        said, rows = fit.model.part_wordings(), fit.transform(new, **vectors)
        assert said
        fit.save(tmp_path / "fit.nc")
        loaded = topicframe.load(tmp_path / "fit.nc")
        assert np.array_equal(loaded.transform(new, **vectors), rows)
        resumed, updated = loaded.resume(8, **run), loaded.update(new, **vectors, **run)
        unbroken = topicframe.fit(corpus, kind, topics=2, iterations=32, draws=4, **options, **run)
        assert np.array_equal(np.sort(resumed.topic_word, axis=0), np.sort(unbroken.topic_word, axis=0))
        assert len(updated.corpus) == len(corpus) + len(new)
        for later in (loaded, resumed, updated):
            assert later.model.part_wordings() == said
            assert fit.parameters.keys() <= later.parameters.keys()
        opening = said[0].text.partition("{")[0]
        assert opening in updated.methods()
        updated.report(tmp_path / "report.html")
        assert opening.partition("'")[0] in (tmp_path / "report.html").read_text("utf-8")
        loaded.save(tmp_path / "shared.nc", documents=False)
        shared = topicframe.load(tmp_path / "shared.nc").transform(new, **vectors)
        if model != "at":  # whose authors' own shares stay behind
            assert shared == pytest.approx(rows, abs=0.05)
