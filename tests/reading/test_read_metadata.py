"""Columns that come from another table, or that lie among counts."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import topicframe
from topicframe import InputError, read
from topicframe.cli import main

TEXTS = ["tea cake jam tea cake", "bus tram train bus tram", "tea jam bun tea jam"]


@pytest.fixture
def papers(save):
    for name, text in zip(["a/01.txt", "a/02.txt", "b/10.txt"], TEXTS, strict=True):
        save(f"papers/{name}", text)
    return "papers"


@pytest.mark.parametrize(
    "names",
    [
        ["a/01.txt", "a/02.txt", "b/10.txt"],
        ["01", "02", "10"],
        [1, 2, 10],
        ["C:\\x\\01.PDF", "02.pdf", "10.pdf"],
    ],
)
def test_a_table_joins_a_folder_by_file_name(papers, names):
    table = pd.DataFrame({"year": [1850, 1851, 1852], "name": names, "by": ["Ann", "Bo", "Ann"]})[::-1]
    table.to_csv("papers/about.csv", index=False, sep=";")
    for metadata in ("papers/about.csv", table):
        corpus = read(papers, metadata=metadata, authors="by")
        assert (corpus.metadata["year"], corpus.authors) == ([1850, 1851, 1852], [["Ann"], ["Bo"], ["Ann"]])


def test_a_join_that_would_mislead(papers):
    with pytest.warns(UserWarning, match=r"1 of 3 documents.*b/10\.txt"):
        assert read(papers, metadata=pd.DataFrame({"f": ["02", "01"], "x": [7, 8]})).metadata["x"] == [
            8,
            7,
            None,
        ]
    for table, message in (
        ({"f": ["01", "01", "02"]}, "2 rows for '01'"),
        ({"f": ["p", "q", "r"]}, "No column.*metadata_id="),
        ({"f": ["01", "02", "10"], "g": ["02", "01", "10"]}, "could each"),
    ):
        with pytest.raises(InputError, match=message):
            read(papers, metadata=pd.DataFrame(table))


def test_a_table_joins_counts(save):
    save("vocab.txt", "tea\njam\n"), save("x.ldac", "1 0:2\n1 1:1\n")
    corpus = read("x.ldac", metadata=save("m.csv", "doc_id,year\np,2020\nq,2021\n"))
    assert (corpus.ids, corpus.metadata) == (["p", "q"], {"year": [2020, 2021]})
    assert read("x.ldac", metadata=save("m.csv", "id,year\n2,2021\n1,2020\n")).metadata == {
        "year": [2020, 2021]
    }
    with pytest.raises(InputError, match="3 rows for 2 documents"):
        read("x.ldac", metadata=save("m.csv", "year\n2020\n2021\n2022\n"))


def test_years_and_totals_are_no_words():
    rng = np.random.default_rng(0)
    words = ["tea", "jam", "bun", "bus", "tram", "train", "total", "day"]
    counts = pd.DataFrame(rng.poisson(0.8, (12, 8)), [f"d{n}" for n in range(12)], words)
    extra = {"year": range(2000, 2012), "Total": counts.sum(axis=1), "stars": rng.integers(1, 6, 12)}
    corpus = read(counts.assign(**extra), as_typed="stars")
    assert corpus.vocabulary == words
    assert corpus.metadata == {name: list(column) for name, column in extra.items()}
    long = counts.stack().rename_axis(["document", "term"]).reset_index(name="n")
    corpus = read(long.assign(side=long["document"].str[-1] < "5", weight=rng.random(len(long))))
    assert (corpus.to_matrix().toarray() == counts.to_numpy()).all()
    assert corpus.metadata == {"side": [name[-1] < "5" for name in counts.index]}


@pytest.mark.parametrize("split", [None, 2])
def test_a_column_is_added_to_a_saved_fit(papers, save, split):
    corpus = read(papers, split_words=split)
    topicframe.fit(corpus, "lda", topics=2, method="cavi", iterations=2, progress=False).save("run.nc")
    save("m.csv", "file,day\n10,03/04/2020\n01,01/04/2020\n02,02/04/2020\n")
    result = CliRunner().invoke(main, ["add-metadata", "run.nc", "m.csv", "--date-order", "dmy"])
    assert result.exit_code == 0, result.stderr
    fit = topicframe.load("run.nc")
    assert fit.corpus.metadata["day"] == [f"2020-04-0{document + 1}" for document in corpus.wholes]
    with pytest.raises(InputError, match="already has 'day'"):
        fit.with_metadata("m.csv")
    assert fit.with_metadata({"x": [5, 6, 7]}, "none").corpus.metadata["x"] == (corpus.wholes + 5).tolist()
