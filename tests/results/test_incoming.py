"""A fit reads new documents as it read its own, and an update skips those that it holds."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import topicframe
from topicframe import InputError, read
from topicframe.cli import main
from topicframe.results.incoming import additions, prepare

QUICK = {"topics": 2, "method": "cavi", "iterations": 2, "progress": False}
OLD = """key;title;abstract;by;party;day;cost;version
a;Tea;kettles boil water;Ann Lee;Left;25/03/2020;1.200,5;1.10
b;Buses;drivers want more pay;Bo Roy;Right;26/03/2020;800;beta
"""
NEW = """Version,Cost,Day,Party,By,Abstract,Title,Key
1.10,1.200,01/04/2020,LEFT,"Lee, Ann",drivers boil water,Tea,c
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.csv").write_text(OLD), Path("new.csv").write_text(NEW)


@pytest.mark.parametrize("store", [None, "prepared"])
def test_the_recipe_is_saved_and_applied(store):
    corpus = read("old.csv", text="title,abstract", authors="by", id="key", store=store)
    topicframe.fit(corpus, "lda", **QUICK).save("run.nc")
    fit = topicframe.load("run.nc")
    assert fit.corpus.recipe == corpus.recipe
    assert "'title' and 'abstract'" in corpus.recipe.describe()
    expected = {"version": ["1.10"], "cost": [1200], "day": ["2020-04-01"], "party": ["Left"]}
    for new in (
        read("new.csv", fit=fit),
        prepare(fit, "new.csv"),
        prepare(fit, pd.read_csv("new.csv", dtype=str)),
    ):
        assert (new.tokens(), new.ids) == ([["tea", "drivers", "boil", "water"]], ["c"])
        assert (new.authors, new.metadata) == ([["Ann Lee"]], expected)
    assert prepare(fit, ["tea"], metadata={"DAY": ["01/04/2020"]}).metadata == {"day": ["2020-04-01"]}
    result = CliRunner().invoke(main, ["transform", "run.nc", "new.csv", "--json"])
    assert [(row["document"], row["tokens"]) for row in json.loads(result.stdout)] == [("c", 4)]
    result = CliRunner().invoke(main, ["update", "run.nc", "new.csv", "--out", "more.nc", "--quiet"])
    assert result.exit_code == 0, result.stderr
    updated = topicframe.load("more.nc").corpus
    assert (updated.metadata["party"], updated.recipe) == (["Left", "Right", "Left"], corpus.recipe)


def test_a_new_file_of_another_shape():
    fit = topicframe.fit(read("old.csv", text="title,abstract", delimiter=";", header=1), "lda", **QUICK)
    assert len(read("new.csv", fit=fit)) == 1
    Path("lines.txt").write_text("tea\nbuses\n")
    assert read("lines.txt", fit=fit).tokens() == [["tea"], ["buses"]]
    with pytest.raises(InputError, match="no column 'title'"):
        read(pd.DataFrame({"abstract": ["tea"]}), fit=fit)
    assert read("new.csv", fit=fit, text="title").tokens() == [["tea"]]
    with pytest.warns(UserWarning, match="fit=fit"):
        fit.transform(read("new.csv", text="abstract"))


def test_an_update_spoils_no_column():
    old = pd.DataFrame({"day": ["2020-03-25", "2020-03-26"], "text": ["tea jam", "bus tram"]})
    fit = topicframe.fit(read(old), "lda", **QUICK)
    new = pd.DataFrame({"day": ["01/04/2020"], "text": ["tea"]})
    with pytest.raises(InputError, match="date_order="):
        fit.update(new)
    assert additions(fit, read(new, fit=fit, date_order="dmy")).metadata == {"day": ["2020-04-01"]}


def test_a_shareable_recipe_names_no_other_column():
    recipe = read("old.csv", text="title", as_typed="version", id="key").recipe.shareable(["day"])
    assert (recipe.options["as_typed"], recipe.columns) == ([], {"day": "dmy"})


def messages(count, length, seed):
    rng = np.random.default_rng(seed)
    words = [f"{a}{b}word" for a in "abcdefg" for b in "hijklmn"]
    return [" ".join(rng.choice(words, length)) if n % 3 else "thanks team" for n in range(count)]


def added(old, new, **options):
    fit = topicframe.fit(read(old, language="en", **options), "lda", **QUICK)
    return additions(fit, new)


@pytest.mark.filterwarnings("ignore:Skipped")
@pytest.mark.parametrize(("length", "split"), [(4, None), (80, None), (80, 30)])
def test_old_rows_are_skipped_and_repeated_messages_are_not(length, split):
    old, new = messages(30, length, 0), ["late bus", *messages(9, length, 1)]
    shuffled = np.random.default_rng(0).permutation([*old, *new]).tolist()
    for given in (new, [*old, *new], [*new, *old], [*old[-12:], *new], shuffled):
        found = added(old, given, split_words=split)
        assert found.whole_count == len(new)
        assert sum(text == "thanks team" for text in found.excerpts or found.tokens()) in (0, 3)
    if split:
        assert found.ids[0].startswith("30#")


def test_ids_and_columns_tell_rows_apart():
    old = pd.DataFrame({"id": range(9), "day": 1, "text": messages(9, 40, 0)})
    assert len(added(old, old.assign(id=range(10, 19)))) == 9
    assert len(added(old.drop(columns="id"), old.drop(columns="id").assign(day=2))) == 9
    grown = pd.concat([old.tail(2).assign(day=2), old.head(1).assign(id=20)], ignore_index=True)
    with pytest.warns(UserWarning, match="Skipped 2 of the 3"):
        assert added(old, grown).ids == [20]
    with pytest.raises(InputError, match="already holds all 9"):
        added(old, old)


@pytest.mark.filterwarnings("ignore:Skipped", "ignore:.*drift")
def test_a_growing_file_can_be_given_again_and_again():
    texts = [*messages(30, 6, 0), "ahword rare"]
    fit = topicframe.fit(read(texts, min_documents=2, language="en"), "lda", **QUICK)
    for more in (["rare ahword biword"] * 3, ["cjword dkword"]):
        texts += more
        fit = fit.update(texts, progress=False)
        assert len(fit.corpus) == len(texts)
