import itertools
import json
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import gammaln, logsumexp

import topicframe
from tests.commands import call
from tests.planted import planted, tokens_on, words_of
from topicframe import Corpus, InputError, Part
from topicframe.priors import Weights
from topicframe.testing import check_contract, check_enumeration, exact_posterior
from topicframe_models import DMM, LDA, AuthorTopic
from topicframe_models.parts.keywords import Keywords

pytestmark = pytest.mark.filterwarnings(
    "ignore:These keywords|No document has|Very few|The fit knows|No word"
)

# Five large themes have three free topics, so each gains by taking a keyword topic over.
SIZES = {"war": 300, "tax": 300, "law": 300, "art": 300, "sea": 300, "bee": 14}
KEYWORDS = {"Bees": ["beea", "beec"], "Dragons": ["dragon*"]}
CORPUS = planted(SIZES, length=12, seed=1)
IS_BEE = np.array(CORPUS.metadata["theme"]) == "bee"
TINY = Corpus.from_tokens([["a", "b"], ["c", "d"], ["c", "b"], ["d"]], [["x"], ["x", "y"], ["y"], ["x"]])


def fit(corpus=CORPUS, model="lda", **options):
    usual = {"topics": 5, "keywords": KEYWORDS, "iterations": 40, "progress": False}
    return topicframe.fit(corpus, model, **usual | options)


@pytest.fixture(scope="module")
def steered():
    return fit()


@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((model, {"method": method}) for model in ("lda", "dmm", "at") for method in ("gibbs", "cavi")),
        ("lda", {"method": "cvb0"}),
        ("lda", {"start": "random"}),
        ("lda", {"prevalence": "side"}),
        ("dmm", {"prevalence": "side"}),
    ],
)
def test_a_small_topic_stays_on_its_concept(model, options):
    found = fit(model=model, **options)
    assert found.names == ["Bees", "Dragons", None, None, None]
    assert set(found.top_words(10)[0]) <= set(words_of("bee"))
    assert found.topic_shares[0] == pytest.approx(IS_BEE.mean(), rel=0.3) and found.topic_shares[1] < 1e-6
    assert found.unused[:2].tolist() == [False, True]
    silent = IS_BEE & [not {"beea", "beec"} & set(tokens) for tokens in CORPUS.tokens()]
    assert silent.sum() >= 3 and (found.doc_topic[silent, 0] > 0.4).mean() > 0.7
    new = found.transform([words_of("bee")[3:15], words_of("war")], metadata={"side": ["left"] * 2})
    assert new[0, 0] > 0.5 and new[1, 0] < 0.01


def test_a_prior_on_words_alone_loses_that_topic():
    assert fit(confine=False).topic_shares[:2].max() > 0.1


def test_every_topic_may_have_keywords():
    corpus = planted({"war": 40, "tax": 40, "law": 40})
    for model in ("lda", "dmm", "at"):
        found = fit(corpus, model, topics=3, keywords=[["taxa"], ["lawa"], ["wara"]])
        assert found.doc_topic.argmax(axis=1).tolist() == [2] * 40 + [0] * 40 + [1] * 40


class Barred(Part):
    def allowed(self):
        return Weights.of(np.array([[1, 1], [0, 1], [1, 0], [1, 1]])[self.corpus.ids])


@dataclass(frozen=True, kw_only=True, eq=False)
class Confined(AuthorTopic):
    def parts(self):
        return [*super().parts(), Barred]


@pytest.mark.parametrize(("model", "confine"), [(LDA, True), (Confined, True), (DMM, False)])
def test_gibbs_matches_enumeration(model, confine):
    assert check_enumeration(
        model(topics=2, keywords={"A": ["a"]}, confine=confine), "gibbs", TINY, draws=1200
    ).passed


def log_beta(shapes):
    return gammaln(shapes).sum() - gammaln(shapes.sum())


def test_a_confined_mixture_matches_enumeration_and_quadrature():
    model = DMM(topics=2, alpha=[0.7, 1.2], beta=2.0, keywords={"A": ["b"]}).adapted(TINY)
    share = stats.beta(0.7, 1.2).ppf((np.arange(2000) + 0.5) / 2000)
    chances = np.stack([share, 1 - share], axis=1)[:, None] * model.compose(TINY).at_start.block()
    chances /= chances.sum(axis=2, keepdims=True)
    beta, counts = np.array([[2, 12, 2, 2], [2.0] * 4]), TINY.to_matrix().toarray()
    states = np.array(list(itertools.product(range(2), repeat=4)))
    words = [sum(log_beta(counts[z == k].sum(axis=0) + beta[k]) for k in range(2)) for z in states]
    logs = np.log([chances[:, range(4), z].prod(axis=1).mean() + 1e-300 for z in states]) + words
    found = topicframe.fit(TINY, model, iterations=4100, warmup=100, draws=2000, progress=False)
    assert found.doc_topic[:, 1] == pytest.approx(np.exp(logs - logsumexp(logs)) @ states, abs=0.025)


def test_confining_authors_conditions_the_plain_model():
    plain, confined = (
        exact_posterior(model(topics=2, alpha=0.5, beta=0.4), TINY) for model in (AuthorTopic, Confined)
    )
    allowed = Confined(topics=2).compose(TINY).allowed.rows()[TINY.token_documents]
    possible = allowed[np.arange(7), plain.assignments % 2].all(axis=1)
    assert 0 < possible.sum() < len(possible)
    assert confined.log_evidence == pytest.approx(logsumexp(plain.log_joints[possible]))


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
def test_the_contract_holds(model):
    check_contract(model, "gibbs", keywords={"One": ["word1"]})


def test_it_says_what_matched_and_suggests_more(steered):
    with pytest.warns(UserWarning) as caught:
        fit(iterations=2, start="random")
    assert "match nothing: 'dragon*'" in str(caught[0].message) and "'Dragons'" in str(caught[1].message)
    table = steered.table("keywords")
    assert table["name"].tolist() == ["Bees", "Bees", "Dragons"]
    assert table["tokens"].tolist() == [
        *(sum(t.count(w) for t in CORPUS.tokens()) for w in KEYWORDS["Bees"]),
        0,
    ]
    assert table["documents"][0] == sum("beea" in tokens for tokens in CORPUS.tokens())
    words = steered.table("suggestions", n=5)["word"]
    assert len(words) == 5 and set(words) <= set(words_of("bee")) - set(KEYWORDS["Bees"])


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
def test_it_says_how_much_of_a_topic_lies_in_documents_with_no_keyword(model):
    table = fit(model=model).table("keyword_topics")
    is_silent = np.array([not {"beea", "beec"} & set(tokens) for tokens in CORPUS.tokens()])
    assert table["documents"].tolist() == [np.count_nonzero(~is_silent), 0]
    assert table["without_keyword"][0] == pytest.approx(is_silent[IS_BEE].mean(), abs=0.1)
    assert np.isnan(table["without_keyword"][1])


TEXTS = ["Climate change and EMISSIONS.", "An emission; change the climate", "The right to life", "Life in C"]


@pytest.mark.parametrize(
    ("reading", "keyword", "counts"),
    [
        ({}, "CLIMATE", [1, 1, 0, 0]),
        ({}, "Emission*", [1, 1, 0, 0]),
        ({}, "climate change", [1, 0, 0, 0]),
        ({}, "climate chan*", [1, 0, 0, 0]),
        ({"extra_stop_words": "right"}, "right to life", [0, 0, 0, 0]),
        ({"min_length": 1, "keep_words": "c"}, "c++", [0, 0, 0, 0]),
        ({"keep_words": "right to life"}, "Right to life", [0, 0, 1, 0]),
        ({"keep_words": "climate change"}, "climate", [1, 1, 0, 0]),
        ({"forms": "stem"}, "emissions", [1, 1, 0, 0]),
        ({"forms": "lemma"}, "emissions", [1, 1, 0, 0]),
        ({"lowercase": False}, "Climate", [1, 0, 0, 0]),
    ],
)
def test_keywords_follow_the_text_rules(reading, keyword, counts):
    corpus = Corpus.from_texts(TEXTS, language="en", **reading)
    assert Keywords(LDA(topics=2, keywords={"A": [keyword]}), corpus).hits.toarray()[:, 0].tolist() == counts


@given(st.lists(st.lists(st.sampled_from(["ab", "abc", "b"]), max_size=6), min_size=1, max_size=5))
def test_counts_equal_a_plain_search(tokens):
    part = Keywords(LDA(topics=2, keywords=[["ab*", "b ab"], ["ab b"]]), Corpus.from_tokens([*tokens, ["z"]]))
    pairs = [list(itertools.pairwise(own)) for own in tokens]
    wanted = [
        [len(own) - own.count("b"), two.count(("b", "ab")), two.count(("ab", "b"))]
        for own, two in zip(tokens, pairs, strict=True)
    ]
    assert part.hits.toarray()[:-1].tolist() == wanted


LISTS = {"Climate": ["climate", "emission*"], "Café": ["free trade"]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("k.json", "\ufeff" + json.dumps(LISTS, ensure_ascii=False)),
        ("k.csv", "topic,keyword\nClimate,climate\nCafé,free trade\nClimate,emission*\n"),
        ("k.csv", "\ufeffName;Keywords;Notes\r\nClimate;climate, emission*;x\r\nCafé;free trade;\r\n"),
        ("k.csv", "topic,keywords\nClimate,climate,emission*\nCafé,free trade\n"),
        ("k.csv", "Climate,climate,emission*\nCafé,free trade,\n"),
        ("k.tsv", "Climate\tCafé\nclimate\tfree trade\nemission*\t\n"),
    ],
)
def test_files_as_people_save_them(name, text, tmp_path):
    (path := tmp_path / name).write_text(text, "utf-8", newline="")
    assert list(LDA(topics=2, keywords=path).keywords.items()) == list(LISTS.items())


@pytest.mark.parametrize(
    "keywords",
    [{}, {"A": []}, {"A": [1]}, {"": ["a"]}, {"A": ["a*b"]}, ["a"], [["a"], ["b"], ["c"]], "no.csv"],
)
def test_bad_keywords_are_refused(keywords):
    with pytest.raises(InputError):
        LDA(topics=2, keywords=keywords)


def test_a_keyword_is_not_taken_for_a_heading(tmp_path):
    (path := tmp_path / "k.csv").write_text("Farming,seeds,crops\nTax,duty,levy\n")
    assert LDA(topics=2, keywords=path).keywords == {"Farming": ["seeds", "crops"], "Tax": ["duty", "levy"]}


def test_a_file_that_reads_either_way_is_refused(tmp_path):
    (path := tmp_path / "k.csv").write_text("war,tax\narmy,duty\n")
    with pytest.raises(InputError, match="first row or the first column"):
        LDA(topics=2, keywords=path)


def test_completion_sees_only_the_observed_half():
    found = fit(corpus := planted({"war": 30, "bee": 6}), topics=2, keywords={"B": ["beea"]}, draws=1)
    seen, pairs = [], [["beec", word] for word in corpus.vocabulary]
    original = Keywords.pieces
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Keywords, "pieces", lambda part: seen.append(part.corpus.lengths) or original(part))
        assert np.isfinite(found.evaluate("perplexity", pairs).value)
    assert {int(n) for lengths in seen if len(lengths) == len(pairs) for n in lengths} == {1}


def test_scores_that_would_peek_refuse(steered):
    with pytest.raises(InputError, match="prior has read"):
        fit(model="dmm").evaluate("perplexity", [["wara", "warb"]], method="left-to-right")
    with pytest.raises(InputError, match="prior has read"):
        steered.to_arviz(log_likelihood=True)


@pytest.mark.parametrize("documents", [True, False])
def test_a_saved_fit_keeps_its_keywords(documents, tmp_path):
    steered = fit(planted(SIZES | {"bee": 40}, length=30, seed=1))
    steered.save(path := tmp_path / "run.nc", documents=documents)
    loaded, new = topicframe.load(path), tokens_on(["bee", "war"], seed=5)
    assert (loaded.model.keywords, loaded.names) == (KEYWORDS, steered.names)
    assert np.array_equal(loaded.transform(new), steered.transform(new))
    loaded.report(page := tmp_path / "r.html")
    assert "Bees" in page.read_text("utf-8")
    if documents:
        assert np.array_equal(loaded.resume(3).doc_topic, steered.resume(3).doc_topic)


@pytest.mark.parametrize("method", ["gibbs", "cavi"])
def test_an_update_can_bring_the_missing_concept(steered, method):
    later = steered.update(tokens_on(["dragon"] * 15, seed=2), method=method, iterations=30, progress=False)
    assert set(later.top_words(5)[1]) <= set(words_of("dragon")) and not later.table("drift")["drifted"].any()


def test_the_command_keeps_keywords_from_every_filter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [" ".join(own) for own in tokens_on(["war", "tax"] * 15, 60)] + ["We want the right to hives"]
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    (path := tmp_path / "k.csv").write_text("topic,keywords\nBees,hive*;Right to;we\nWar,wara\n")
    flags = "--topics", "3", "--iterations", "20", "--split-words", "30", "--out", "run.nc"
    command = "fit", "texts.txt", "--keywords", "k.csv", *flags
    done = call(*command)
    assert "Keywords of Bees: hive* 1, Right to 1, we 1" in done.stderr and "War" in done.stdout
    assert call(*command, "--resume").exit_code == 0
    path.unlink()
    assert json.loads(call("table", "run.nc", "keywords", "--json").stdout)[3]["documents"] <= 15


def test_a_corpus_on_disk_gives_the_same_fit(tmp_path):
    texts = [" ".join(own) for own in tokens_on(["war", "tax", "tax", "bee"] * 20)]
    fits = [fit(topicframe.read(texts, store=store, language="en")) for store in (None, tmp_path / "corpus")]
    assert np.array_equal(fits[0].doc_topic, fits[1].doc_topic)
