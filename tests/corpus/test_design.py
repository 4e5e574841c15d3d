import json

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix

import topicframe
from topicframe import Corpus, InputError
from topicframe.plugin import Design

RNG = np.random.default_rng(0)
COLUMNS = {
    "party": RNG.choice(["Whig", "Tory", "Green"], 90).tolist(),
    "region": RNG.choice(["north", "south"], 90).tolist(),
    "year": RNG.integers(1990, 2020, 90).tolist(),
    "size": RNG.lognormal(size=90).tolist(),
}


def having(**columns):
    return Corpus.from_tokens([["a"]] * len(next(iter(columns.values()))), metadata=columns)


def projection(matrix):
    whole = np.column_stack([np.ones(len(matrix)), matrix])
    return whole @ np.linalg.pinv(whole, 1e-13)


@pytest.mark.parametrize(
    "formula",
    ["party", "~ party * year", "party:year", "party:region", "region / size", "C(year) + log(size + 1)",
     "party * bs(size, df=5)", "region:bs(size, df=4)", "poly(size, 3) + I(year > 2000)",
     "(party + region + size)**2"],
)  # fmt: skip
def test_the_columns_span_what_formulaic_makes_and_none_is_spare(formula):
    corpus = having(**COLUMNS)
    design = Design.learn(formula, corpus)
    matrix, expected = design.matrix(corpus), model_matrix(formula, pd.DataFrame(COLUMNS)).to_numpy(float)
    assert np.allclose(projection(matrix), projection(expected), atol=1e-6)
    assert np.linalg.matrix_rank(matrix) == matrix.shape[1] == len(design.names) == len(design.terms)


@pytest.mark.parametrize("curve", ["bs(year, df=5)", "cr(year, 3)", "cc(year, df=3)", "poly(year, degree=3)"])
def test_a_saved_design_gives_each_row_alone_as_in_training(curve):
    corpus = having(**COLUMNS)
    design = Design.learn(f"party * {curve} + size", corpus)
    loaded = Design.from_json(json.loads(json.dumps(design.to_json())))
    assert loaded == design
    alone = np.vstack([loaded.matrix(corpus.take([row])) for row in range(9)])
    assert np.allclose(alone, design.matrix(corpus)[:9], atol=1e-12)
    assert loaded.matrix(corpus.take([])).shape == (0, len(design.names))


def test_years_are_standardised_and_factors_are_contrasts():
    corpus = having(**COLUMNS)
    design = Design.learn("party * year", corpus)
    assert design.names[:4] == ["party[Tory]", "party[Whig]", "year", "party[Tory]:year"]
    assert design.terms[:4] == ["party", "party", "year", "party:year"]
    assert design.variables == {"party": ["Green", "Tory", "Whig"], "year": None}
    tory, _, year, product, _ = design.matrix(corpus).T
    assert tory.tolist() == [party == "Tory" for party in COLUMNS["party"]]
    assert np.allclose([year.mean(), year.std()], [0, 1]) and np.allclose(product, tory * year)


def test_names_and_levels_match_in_any_case():
    corpus = having(
        **{"Vote Share": [1, 2, 4, 9], "class": ["a", "B", "A ", "b"], "my.flag": [True] * 3 + [False]}
    )
    formula = "log(`vote share`) + CLASS + my.flag"
    design = Design.learn(formula, corpus)
    assert Design.variables_of(formula) == ["vote share", "CLASS", "my.flag"]
    assert design.matrix(corpus)[:, 1:].tolist() == [[0, 1], [1, 1], [0, 1], [1, 0]]


def test_dates_are_years_and_splines_stay_level_past_their_ends():
    dated = having(day=["2001-01-01", "2002-07-02T12:00", "2004-01"])
    plain = having(day=[2001, 2002.5, 2004])
    assert np.allclose(Design.learn("day", dated).matrix(dated), Design.learn("day", plain).matrix(plain))
    design = Design.learn("bs(year)", having(**COLUMNS))
    with pytest.warns(UserWarning, match="far outside"):
        beyond, edge = design.matrix(having(year=[2100, max(COLUMNS["year"])]))
    assert np.array_equal(beyond, edge)


@pytest.mark.parametrize(
    ("values", "formula"),
    [(range(1, 13), "cc(x)"), (range(0, 24), "cc(x, df=3)"), (range(3, 11), "cc(x, df=3, period=12)")],
)
def test_a_cycle_takes_one_step_from_its_last_value_to_its_first(values, formula):
    every = having(x=range(24) if len(values) == 24 else range(1, 13))
    rows = Design.learn(formula, having(x=values)).matrix(every)
    steps = np.linalg.norm(rows - np.roll(rows, 1, axis=0), axis=1)
    assert 0.3 < steps[0] / np.median(steps) < 3


@pytest.mark.parametrize("formula", ["year", "poly(year, 3)", "bs(year)", "year * size"])
def test_far_off_numbers_give_shares_and_an_update_tells_later_years_apart(formula):
    tokens = [["old", "aged"] * 3 if year < 2005 else ["new", "young"] * 3 for year in COLUMNS["year"]]
    corpus = Corpus.from_tokens(tokens, metadata=COLUMNS)
    fit = topicframe.fit(corpus, topics=2, prevalence=formula, iterations=30, threads=1, progress=False)
    with pytest.warns(UserWarning, match="far outside"):
        shares = fit.transform([["old"], ["new"]], metadata={"year": [20240101, -9999], "size": [1e9, 1]})
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    later = {"year": list(range(2030, 2090)), "size": [1.0] * 60}
    updated = fit.update(
        Corpus.from_tokens([["old", "new"]] * 60, metadata=later), iterations=10, progress=False
    )
    priors = updated.states[-1].tables["doc_topic"].row_prior.block(np.arange(90, 150))
    assert len(np.unique(priors[:, 0])) == 60


def test_an_empty_cell_of_an_interaction_is_dropped():
    assert Design.learn("a * b", having(a=list("xxyyz"), b=list("pqpqp"))).names[-1] == "a[y]:b[q]"


@pytest.mark.parametrize(
    ("formula", "columns", "message"),
    [
        ("x", {"x": [1, None, 3]}, "no value for 1 of 3"),
        ("x", {"x": ["a", " ", "b"]}, "no value for 1 of 3"),
        ("x", {"x": ["a", "A "]}, "same in every document"),
        ("I(x > 9)", {"x": [1, 2]}, "same in every document"),
        ("x + y", {"x": [1, 2, 3], "y": [3, 5, 7]}, "y is collinear"),
        ("x", {"x": [["a", "b"], ["a"]]}, "holds lists"),
        ("x", {"x": [1, 2, 3, 4, "five"]}, "but also 'five'"),
        ("x", {"x": ["2020-01-01", "2020-02-31"]}, "2020-02-31"),
        ("x", {"x": [1.0, float("inf")]}, "inf"),
        ("log(x)", {"x": [0, 1]}, "no finite value where x is 0"),
        ("bs(x)", {"x": [1, 2, 3]}, "more than 5 different"),
        ("bs(x)", {"x": ["a", "b"]}, "must hold numbers"),
        ("C(x)", {"x": list(range(1200))}, "1,200 levels"),
        ("yaer", {"year": [1, 2]}, "Did you mean 'year'"),
        ("y ~ x", {"x": [1, 2]}, "one side only"),
        ("x - 1", {"x": [1, 2]}, "intercept"),
        ("x +", {"x": [1, 2]}, "syntax"),
        ("", {"x": [1, 2]}, "names no metadata column"),
        ("*".join("abcdefghijklmnopqrstuvwxyz"), {"x": [1, 2]}, "too many terms"),
        ("I(x + 9**9**9)", {"x": [1, 2]}, "no finite value"),
    ],
)
def test_bad_input_is_named(formula, columns, message):
    with pytest.raises(InputError, match=message):
        Design.learn(formula, having(**columns))


def test_new_documents_need_known_levels_and_every_column():
    design = Design.learn("party", having(**COLUMNS))
    with pytest.raises(InputError, match="'Liberal'"):
        design.matrix(having(party=["Liberal"]))
    with pytest.raises(InputError, match="needs party"):
        design.matrix(having(year=[1]))


@pytest.mark.parametrize(
    "code",
    [
        "open('{}', 'w')",
        "I(open('{}', 'w'))",
        "{{open('{}', 'w')}}",
        "bs(x, df=open('{}', 'w'))",
        "x.tofile('{}')",
    ],
)
def test_a_formula_runs_no_code_even_from_a_file(code, tmp_path):
    corpus, formula = having(x=[1, 2]), code.format(tmp_path / "made")
    with pytest.raises(InputError):
        Design.learn(formula, corpus)
    with pytest.raises(InputError):
        Design.from_json(Design.learn("x", corpus).to_json() | {"formula": formula})
    assert not list(tmp_path.iterdir())
