import json

import numpy as np
import pytest
import xarray

import topicframe
from tests.commands import FIT, call, write_notes
from tests.views.made import Grouped, themed
from topicframe import InputError
from topicframe.tables import write_table

NAMES = {"Trade": 1, "=Nature, $x^2$ <b>": [0, 2]}
NATURE = list(NAMES)[1]


@pytest.fixture(scope="module")
def named():
    return topicframe.fit(themed().corpus, "lda", topics=4, iterations=20).named(NAMES)


def test_topics_of_one_name_are_a_theme():
    plain = themed()
    fit = plain.named(NAMES)
    assert plain.names == [None] * 4 and "name" not in plain.table()
    assert fit.names == [NATURE, "Trade", NATURE, None]
    assert fit.display_names == [f"{NATURE} (0)", "Trade", f"{NATURE} (2)", "3"]
    assert (fit.themes.names, fit.themes.topics) == ([NATURE, "Trade", None], [[0, 2], [1], [3]])
    assert (np.array([1, 2, 4, 8]) @ fit.themes.matrix).tolist() == [5, 2, 8]
    assert len(set(plain.named({"3": 0}).display_names)) == 4


def test_a_name_stands_for_just_the_topics_last_given():
    fit = themed(Grouped(topics=4, names=["a", "b", "c"]))
    assert fit.named({"Trade": 0}).named({"Trade": 3}).names == [None, "b", "c", "Trade"]
    assert fit.named({None: 1, "c": [], " x\n y ": np.int64(0)}).names == ["x y", None, None, None]


@pytest.mark.parametrize(
    "given",
    [{"a": 4}, {"a": -1}, {"a": "1"}, {"a": True}, {"a": 1, "b": [1]}, {3: "a"}, ["a"], {"a" * 201: 0}],
)
def test_bad_names_are_refused(given):
    with pytest.raises(InputError):
        themed().named(given)


def test_names_are_in_every_table_plot_and_export(named, tmp_path):
    for name in ("topics", "words", "doc_topic", "typical", "authors"):
        frame = named.table(name).fillna({"name": ""})
        assert frame["name"].tolist() == [named.names[topic] or "" for topic in frame["topic"]]
    wide = named.table("documents")
    assert np.allclose(wide[f"theme_{NATURE}"], named.doc_topic[:, [0, 2]].sum(axis=1))
    assert wide["name"].isna().iloc[-1]
    for name, options in {"topics": {}, "words": {}, "map": {}, "prevalence": {"by": "year"}}.items():
        figure = named.plot(name, **options)
        assert any("Trade" in text.get_text() for text in figure.findobj(lambda o: hasattr(o, "get_text")))
    draws = named.to_arviz(match=False).posterior
    assert draws["topic"].values.tolist() == named.display_names
    named.report(page := tmp_path / "r.html", excerpts=False, document_ids=False, author_names=False)
    assert "Trade" in page.read_text("utf-8") and "$ <b>" not in page.read_text("utf-8")


def test_a_column_called_name_makes_way():
    frame = themed(metadata={"name": ["x"] * 31}).named(NAMES).table("doc_topic", show="name")
    assert set(frame["name_"]) == {"x"} and frame["name"][1] == "Trade"


def test_names_last(named, tmp_path):
    for documents in (True, False):
        named.save(path := tmp_path / "run.nc", documents=documents)
        assert topicframe.load(path).names == named.names
    with xarray.open_dataset(path) as saved:
        assert saved["name"].values.tolist() == [NATURE, "Trade", NATURE, ""]
    assert named.resume(5).names == named.update([["cat", "tax"]], iterations=4).names == named.names


@pytest.mark.parametrize(
    "text",
    [
        "topic,name\n1,Trade\n0,Café\n2,Café\n",
        "\ufeffName;Topic\r\nTrade;1\r\n\r\nCafé ;0\r\nCafe\u0301;2\r\n;3\r\n",
        "1,Trade\n0,Café\n2.0,Café\n3,\n",
        "Nr\tThema\n1\tTrade\n0\tCafé\n2\tCafé\n",
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (path := tmp_path / "names.csv").write_text(text, "utf-8", newline="")
    assert themed().named(path).names == ["Café", "Trade", "Café", None]


def test_a_written_table_reads_back_and_a_bad_one_names_its_line(named, tmp_path):
    write_table(named.table(), path := tmp_path / "names.csv")
    assert themed().named(path).names == named.names
    for text, message in {"0,a\nx,b\n": "line 2", "0,a\n1,b,c\n": "two columns"}.items():
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            named.named(path)


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notes(tmp_path)
    call(*FIT, "--out", "run.nc")
    (tmp_path / "names.csv").write_text("topic,name\n1,Money\n")
    assert call("name", "run.nc", "names.csv", "--out", "notes.csv").exit_code == 1
    assert "Money" in call("name", "run.nc", "names.csv").stdout
    assert [row["name"] for row in json.loads(call("topics", "run.nc", "--json").stdout)] == [None, "Money"]
    assert "Money: " in call("transform", "run.nc", "notes.csv").stdout
    assert "Money" in call("evaluate", "run.nc", "--per-topic").stdout
