"""A secret is planted in one document in every way that it could leave, and then looked for in what does."""

import json
import re
import warnings
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

import topicframe
from tests.saved_files import contents
from topicframe import Corpus, InputError, Part, hookimpl
from topicframe.contracts.registry import registered
from topicframe.plugin import Design
from topicframe.privacy import Crowd
from topicframe.results.merging import finest
from topicframe_models import LDA
from topicframe_models.parts.shared_design import shared_design

ALL_OFF = {"excerpts": False, "document_ids": False, "author_names": False}
THEMES = [["cat", "dog", "mouse", "horse"], ["tax", "budget", "debt", "bank"]]
COUNT = 60
LEAST, GREATEST = 1234.5678, 98765.4321


@cache
def planted(holders=1, split=None):
    """The first `holders` documents have a secret word, level, label and number, and each has its own id."""
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(THEMES[d % 2], 12)) + " colour" for d in range(COUNT)]
    texts[:holders] = ["secretword secretfirst secretlast secretstop secretold secretkept cat " * 9] * holders
    incomes = rng.uniform(20_000, 40_000, COUNT)
    incomes[:holders], incomes[-1] = GREATEST, LEAST

    def column(secret, others):
        return [secret if d < holders else others[d % len(others)] for d in range(COUNT)]

    metadata = {
        "party": column("a secret party", ["left", "right"]),  # first in order, and so the baseline
        "region": column("secret region", ["east", "north", "west"]),
        "tags": column("secret label", ["pets", "money", None]),
        "income": incomes.tolist(),
        "wave": column(7, [3]),
        "score": incomes[::-1].tolist(),
        "born": [1900 + d for d in range(COUNT)],
        "email": [f"secret{d}@example.org" for d in range(COUNT)],
    }
    rules = {
        "extra_stop_words": ["secretstop", "secretstop's"], "keep_words": ["secretkept", "secretk*"],
        "own_phrases": ["secretfirst secretlast"], "replacements": {"secretold": "cat", "colour": "color"},
    }  # fmt: skip
    ids, authors = (
        [f"secret id {d}" for d in range(COUNT)],
        [[f"secret author {d % 3}"] for d in range(COUNT)],
    )
    return Corpus.from_texts(
        texts, authors, ids=ids, metadata=metadata, language="en", min_documents=1, split_words=split, **rules
    )


def fitted(corpus, model="lda", **options):
    with warnings.catch_warnings(action="ignore"):
        return topicframe.fit(
            corpus, model, **{"topics": 4, "iterations": 20} | options, progress=False, threads=1
        )


def report(fit, tmp_path, **options):
    with warnings.catch_warnings(action="ignore"):
        fit.report(tmp_path / "secret.html", **ALL_OFF | options)
    page = (tmp_path / "secret.html").read_text(encoding="utf-8")
    return page, json.loads(re.findall('type="application/json">(.*?)</script>', page, re.DOTALL)[0])


def shared(fit, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        fit.save(tmp_path / "shared.nc", documents=False)
    return contents(tmp_path / "shared.nc"), topicframe.load(tmp_path / "shared.nc")


def secrets_in(content):
    content = content.encode() if isinstance(content, str) else content
    numbers = [form for n in (LEAST, GREATEST) for form in (str(n)[:7].encode(), np.float64(n).tobytes())]
    return {*re.findall(rb"(?i)secret[\w ]*", content), *(form for form in numbers if form in content)}


MODELS = {
    "lda": {},
    "authors": {"model": "at"},
    "mixture": {"model": "dmm", "chains": 2},
    "groups": {"model": "dmm", "groups": "tags"},
    "labels": {"labels": "tags"},
    "keywords": {"keywords": {"Pets": ["cat", "secretword"], "secret theme": ["secretkept"]}},
    "prevalence": {"prevalence": "party + region + bs(income, df=4)"},
    "mixture with prevalence": {"model": "dmm", "prevalence": "party + cr(income, df=3)"},
    "outcome": {"outcome": "score ~ party + bs(income, df=4)", "correlated": True},
    "outcome with covariates": {"outcome": "score ~ region", "prevalence": "party"},
    "content": {"content": "party"},
    "ordered content": {"content": "income", "slices": 4},
}


@pytest.mark.parametrize(("holders", "split"), [(4, 10), pytest.param(1, None, marks=pytest.mark.slow)])
@pytest.mark.parametrize("options", MODELS.values(), ids=MODELS)
def test_no_secret_of_fewer_than_five_documents_leaves(options, holders, split, tmp_path):
    fit = fitted(planted(holders, split), **options)
    charts = {
        "by": "party,income,region:born",
        "effects": "region,wave,income,party:income",
        "given": "",
        "show": "email,party",
    }
    page, _ = report(fit, tmp_path, **charts)
    assert not secrets_in(page)
    content, copy = shared(fit, tmp_path)
    assert not secrets_in(content)
    assert not any("rare" in word for words in copy.top_words(30) for word in words)


def test_the_search_finds_them_where_five_have_them(tmp_path):
    fit = fitted(planted(5), labels="tags", prevalence="party")
    found = secrets_in(report(fit, tmp_path, by="region", effects="party")[0])
    assert found >= {b"secretword", b"secret region", b"secret party", b"secret label"}
    assert secrets_in(shared(fit, tmp_path)[0]) >= {b"secretword", b"secret party", b"secretold"}


def test_an_anonymous_report_keeps_the_tables_figures_for_the_other_values(tmp_path):
    fit = fitted(planted())
    _, data = report(fit, tmp_path, by="party,born", effects="party,wave")
    (party, born), (effect, wave) = data["columns"], data["effects"]
    topic = next(n for n, topic in enumerate(data["topics"]) if "withheld" not in topic)
    shares = fit.table("prevalence", by="party").query(f"topic == {topic} and documents >= 5")
    assert party["values"] == [["left", "right"]]
    np.testing.assert_allclose(party["share"][topic], shares["share"], rtol=5e-3)
    assert len(born["values"][0]) > 2 and min(born["documents"][topic]) >= 5
    with warnings.catch_warnings(action="ignore"):
        table = fit.table("effects", of="party", baseline=effect["baseline"])
    assert (effect["baseline"], effect["values"], wave["values"]) == ("right", ["left"], [])
    expected = table.query(f"topic == {topic} and value == 'left'")["estimate"]
    np.testing.assert_allclose(effect["share"][topic], expected, rtol=5e-3)


def test_a_report_with_no_authors_to_name_is_anonymous_without_that_option(tmp_path):
    corpus = Corpus.from_tokens(planted().tokens())
    assert not secrets_in(report(fitted(corpus), tmp_path, author_names=True)[0])


@pytest.mark.parametrize("seed", range(20))
def test_each_blurred_number_stands_for_five_whole_documents(seed):
    rng = np.random.default_rng(seed)
    wholes = rng.integers(40, size=90)
    numbers = rng.lognormal(0, 2, 40).round(seed % 3)[wholes]
    corpus = Corpus.from_tokens([["a"]] * 90, metadata={"source_document": wholes.tolist()})
    blurred = Crowd(corpus).blurred(numbers)
    assert min(len(set(wholes[blurred == value])) for value in blurred) >= 5
    assert (np.diff(blurred[np.argsort(numbers)]) >= 0).all()
    is_common = np.array([len(set(wholes[numbers == value])) >= 5 for value in numbers])
    np.testing.assert_array_equal(blurred[is_common], numbers[is_common])
    wilder = np.where((numbers == numbers.max()) & ~is_common, 1e12, numbers)
    np.testing.assert_array_equal(Crowd(corpus).blurred(wilder), blurred)


@pytest.mark.parametrize(
    "name", ["lda", "keywords", "prevalence", "mixture with prevalence", "content", "ordered content"]
)
def test_a_shared_fit_still_gives_the_full_fits_shares_for_common_words_and_values(name, tmp_path):
    fit = fitted(planted(), **MODELS[name] | {"iterations": 60})
    texts = ["cat dog", "tax bank", "horse mouse", "bank debt"]
    metadata = {
        "party": ["left", "right"] * 2,
        "region": ["east", "west"] * 2,
        "income": [26e3, 29e3, 33e3, 35e3],
    }
    full, copy = (own.transform(texts, metadata=metadata) for own in (fit, shared(fit, tmp_path)[1]))
    np.testing.assert_allclose(copy, full, atol=0.1)


@pytest.mark.parametrize(
    ("formula", "error"), [("party * income + region", 1e-9), ("party + bs(born, df=5)", 0.05)]
)
def test_a_shared_design_gives_the_same_predictor_without_its_rare_baseline(formula, error):
    corpus = planted()
    design = Design.learn(formula, corpus)
    public, change = shared_design(design, Crowd(corpus))
    inner = corpus.take(np.argsort(corpus.metadata["income"])[20:40])
    inner = inner.take([1910 < born < 1950 for born in inner.metadata["born"]])
    old, new = (np.insert(own.matrix(inner), 0, 1, axis=1) for own in (design, public))
    np.testing.assert_allclose(new @ change, old, atol=error * np.abs(old).max())
    assert public.variables["party"] == ["left", "right"]


class Regions(Part):
    option = "regions"

    def encode(self):
        return sorted(set(self.corpus.metadata[self.given]))

    def weights(self, values):
        return np.ones((len(self.corpus), self.topics))


@dataclass(frozen=True, kw_only=True, eq=False)
class Regional(LDA):
    name = "regional"
    regions: str = "region"

    def parts(self):
        return [*super().parts(), Regions]


def test_a_part_that_declares_nothing_is_shared_only_if_it_remembers_nothing_rare(tmp_path):
    with registered(SimpleNamespace(topicframe_models=hookimpl(lambda: [Regional]))):
        assert b"secret region" in shared(fitted(planted(5), "regional"), tmp_path)[0]
        with pytest.raises(InputError, match="Regions remembers"):
            shared(fitted(planted(4), "regional"), tmp_path)


def test_the_recipe_that_is_shared_has_no_path_sheet_or_other_column(tmp_path):
    rows = [f'{" ".join(THEMES[d % 2])},"{d % 3},5",0{d % 9 + 1}/20/2020' for d in range(30)]
    (path := tmp_path / "secret file.csv").write_text("\n".join(["body,score,secret day", *rows]))
    corpus = topicframe.read(path, text="body")
    content, copy = shared(fitted(corpus, prevalence="score"), tmp_path)
    assert not secrets_in(content) and copy.corpus.recipe.options["text"] == ["body"]


@pytest.mark.parametrize("merges", [False, True])
def test_a_group_of_four_takes_its_vector_and_outcome_with_it(merges, tmp_path):
    vectors = np.eye(6)[np.arange(COUNT) % 2] + np.random.default_rng(0).normal(0, 0.1, (COUNT, 6))
    vectors[:4] = np.eye(6)[5]
    fit = fitted(planted(4), "dmm", topics=3, embeddings=vectors, outcome="income", iterations=60)
    fit = fit.auto_named().merged(3) if merges else fit.auto_named()
    rare = fit.doc_topic[0].argmax()
    assert fit.table("outcome")["estimate"][rare] == pytest.approx(GREATEST, rel=0.1)
    content, copy = shared(fit, tmp_path)
    assert not secrets_in(content) and not secrets_in(report(fit, tmp_path, by="party")[0])
    assert np.isnan(copy.table("outcome")["estimate"][rare])
    assert not finest(copy).parameters["vector_means"][rare].any()
    assert copy.predict(["cat"], embeddings=vectors[:1])[0] < 50_000
