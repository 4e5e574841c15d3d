"""Effects, shares and their plots and files, as a user gets them from a fit."""

from dataclasses import replace
from functools import cache

import docx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.colors import to_hex

import topicframe
from tests.benchmarks.effects_data import World, order
from tests.commands import call
from topicframe import Fit, InputError
from topicframe.analysis.chains import pooled_shares
from topicframe.analysis.documents import content
from topicframe.results.record import setup_of
from topicframe.tables import write_table
from topicframe.views.drawing import DARK

QUICK = {"topics": 5, "iterations": 60, "threads": 1, "progress": False}


@cache
def corpus():
    rng, size = np.random.default_rng(0), 500
    columns = {
        "party": rng.choice(["R&D", "right"], size),
        "w": rng.uniform(1, 3, size),
        "year": np.arange(size) % 20,
    }
    made = World(documents=size, length=20, clusters=50, signed=True).simulate(0)[0]
    return made.labelled(metadata={name: column.tolist() for name, column in columns.items()})


@cache
def fitted():
    return topicframe.fit(corpus(), **QUICK)


def test_exported_shares_reproduce_the_effects():
    shares = fitted().table("shares", show="party,w,z,authors")
    assert list(shares) == ["document", *(f"topic_{k}" for k in range(5)), "party", "w", "z", "authors"]
    table = fitted().table("effects", of="party", given="z", weights="w")
    for topic, row in table.iterrows():
        exact = smf.wls(f"topic_{topic} ~ party + z", shares, weights=shares["w"]).fit(cov_type="HC2")
        assert row["estimate"] == pytest.approx(exact.params["party[T.right]"])
        assert row["stderr"] == pytest.approx(exact.bse["party[T.right]"], rel=0.02)
    assert (table["documents"] == 500).all() and "weighted by w" in table.attrs["methods"]


def test_shares_have_a_row_for_each_whole_document():
    texts = ["cat dog mouse " * 4, "", "tax bank debt " * 6, "cat tax dog bank " * 2]
    parts = topicframe.Corpus.from_texts(
        texts, ids=list("abcd"), metadata={"n": [1, 2, None, 4]}, split_words=6
    )
    fit = topicframe.fit(parts, **QUICK | {"topics": 2})
    shares = fit.table("shares", show="n")
    assert len(parts) > 4 and shares["document"].tolist() == list("abcd") and shares["n"].dtype == float
    np.testing.assert_allclose(shares["topic_0"] + shares["topic_1"], [1, np.nan, 1, 1])


@pytest.mark.parametrize("options", [{"model": "at"}, {"method": "cvb0", "iterations": None}, {"draws": 2}])
def test_a_fit_without_usable_draws_is_corrected_under_its_own_topics(options, monkeypatch):
    made, topics, _, shares = World(documents=3000, clusters=300, signed=True, effect=1.5).simulate(1)
    fit = topicframe.fit(made, **QUICK | {"iterations": 150} | options)
    monkeypatch.setattr("topicframe.running.chain.Runner.__init__", None)
    table, treated = fit.table("effects", of="x"), np.array(made.metadata["x"]) == "treated"
    truth = shares[treated].mean(axis=0) - shares[~treated].mean(axis=0)
    estimate = table["estimate"].to_numpy()[order(topics, fit.topic_word)]
    assert estimate @ truth / (truth @ truth) == pytest.approx(1, abs=0.08)
    assert table.attrs["cluster"] == "authors" and "corrected" in table.attrs["methods"]
    np.testing.assert_allclose(pooled_shares(fit).values.mean(axis=0), fit.topic_shares, atol=0.01)
    assert not np.allclose(pooled_shares(fit).values, content(fit), atol=0.05)


def test_a_column_that_the_model_observed_is_refused():
    fit = topicframe.fit(corpus(), **QUICK, labels="party")
    for options in ({"of": "Party"}, {"of": "x", "by": "party"}):
        with pytest.raises(InputError, match="circular"):
            fit.table("effects", **options)
    with pytest.warns(UserWarning, match="by construction"):
        fit.table("prevalence", by="party")
    assert fit.table("effects", of="x")["p"].notna().all()


def test_the_plot_colours_by_the_adjusted_p_value():
    table = fitted().table("effects", of="x", by="party", level=0.8)
    assert (table["p"] < 0.2).sum() > (table["p_adjusted"] < 0.2).sum() > 0
    panels = fitted().plot("effects", of="x", by="party", level=0.8).axes
    assert [axes.get_title("left") for axes in panels] == [
        f"treated minus control, party {p}" for p in ("R&D", "right")
    ]
    colours = [to_hex(colour) for axes in panels for colour in axes.collections[1].get_facecolors()]
    assert colours.count(DARK) == (table["p_adjusted"] < 0.2).sum()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("effects", {"of": "x:party"}),
        ("prevalence", {"by": "party", "given": "z"}),
        ("trend", {"by": "year", "df": 1}),
    ],
)
def test_every_plot_marks_what_depends_on_the_run(name, options):
    fit = fitted()
    lacking = [
        found._replace(probabilities=found.probabilities * (found.words == found.words[:, :1]))
        for found in fit.chains[0].searches
    ]
    for own in (fit, Fit(setup_of(fit), [replace(fit.chains[0], searches=lacking)])):
        drawing, table = own.plot(name, **options), own.table(name, **options)
        labels = [
            text
            for axes in drawing.axes
            for text in [axes.get_title("left"), *(t.get_text() for t in axes.get_yticklabels())]
        ]
        marked = {int(label.split()[0]) for label in labels if label.endswith("†")}
        assert marked == set(table.query("depends_on_run")["topic"])
    assert marked and "Depends on the run" in drawing.get_supxlabel()


def test_tables_for_a_paper_keep_text_as_text(tmp_path):
    table = fitted().table("effects", of="x", by="party")
    write_table(table, tmp_path / "t.tex")
    latex = (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert r"R\&D & treated & control" in latex and r"p\_adjusted" in latex and r"95\% intervals" in latex
    assert f"{table['estimate'][0]:.3f}" in latex and "reason" not in latex and "<" not in latex
    write_table(table, tmp_path / "t.docx")
    document = docx.Document(tmp_path / "t.docx")
    rows = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    assert len(rows) == 11 and rows[1][0] == "R&D" and "clustered by authors" in document.paragraphs[-1].text


def test_every_option_is_a_flag(tmp_path):
    fitted().save(run := str(tmp_path / "run.nc"))
    for name, options in [
        ("effects", {"of": "x", "by": "year", "at": "3,15", "weights": "w", "level": 0.9, "cluster": ""}),
        ("prevalence", {"by": "party,year", "breaks": "10", "given": "z"}),
        ("trend", {"by": "year", "breaks": "5,12"}),
    ]:
        flags = [part for key, value in options.items() for part in (f"--{key}", str(value))]
        assert call("table", run, name, *flags, "--out", f"{tmp_path}/{name}.csv").exit_code == 0
        np.testing.assert_allclose(
            pd.read_csv(tmp_path / f"{name}.csv")["upper"], fitted().table(name, **options)["upper"]
        )
    assert call("table", run, "effects", "--of", "x:party", "--out", f"{tmp_path}/t.docx").exit_code == 0
    assert docx.Document(tmp_path / "t.docx").tables


@pytest.mark.parametrize("name", ["t.tex", "t.docx"])
def test_a_typeset_table_replaces_only_an_unedited_one_of_its_kind(tmp_path, name):
    fitted().save(run := str(tmp_path / "run.nc"))
    path = tmp_path / name
    assert call("table", run, "effects", "--of", "x", "--out", str(path)).exit_code == 0
    first = path.read_bytes()
    assert call("table", run, "effects", "--of", "party", "--out", str(path)).exit_code == 0
    assert path.read_bytes() != first
    assert "--overwrite" in call("table", run, "topics", "--out", str(path)).output
    if name == "t.tex":
        path.write_bytes(b"My own caption\n" + path.read_bytes())
    else:
        (document := docx.Document(path)).add_paragraph("My own caption")
        document.save(path)
    edited = path.read_bytes()
    assert "--overwrite" in call("table", run, "effects", "--of", "x", "--out", str(path)).output
    assert path.read_bytes() == edited


def test_a_tables_warning_points_at_the_line_that_asked_for_it():
    corpus = topicframe.Corpus.from_tokens([["a", "b"], ["c", "d"]] * 10, metadata={"side": ["x", "y"] * 10})
    fit = topicframe.fit(corpus, topics=2, method="cavi", progress=False)
    with pytest.warns(UserWarning, match="variational") as caught:
        fit.table("effects", of="side")
    assert [warning.filename for warning in caught] == [__file__]
