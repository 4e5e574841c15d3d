import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topicframe
from tests.views.made import THEMES, Grouped, themed
from topicframe import InputError
from topicframe.tables import write_table


def test_every_table_uses_the_fits_topic_numbers():
    fit = themed()
    topics = fit.table("topics", n=4)
    assert [set(row.split(", ")) for row in topics["words"][:3]] == list(map(set, THEMES))
    assert topics["unused"].tolist() == [False, False, False, True]
    words = fit.table("words", n=3)
    assert words["word"].to_numpy().reshape(4, 3).tolist() == fit.top_words(3)
    assert np.all((words["lower"] <= words["probability"]) & (words["probability"] <= words["upper"]))
    long = fit.table("doc_topic").pivot(index="document", columns="topic", values="share")
    np.testing.assert_array_equal(long.loc[fit.corpus.ids], fit.doc_topic)
    assert fit.table("typical", n=1)["document"].tolist()[:3] == ["doc-2", "doc-20", "doc-29"]
    assert fit.table("authors", minimum=0.9)[["author", "topic"]].to_numpy().tolist() == [
        ["Ann", 0], ["Bo", 1], ["Cy", 2],
    ]  # fmt: skip


def test_documents_has_a_row_for_each_and_only_the_columns_asked_for():
    fit = themed(metadata={"topic": [2**60 + 1, None] + [5] * 29, "email": ["private"] * 31})
    frame = fit.table("documents", show="topic")
    assert list(frame) == [
        "document",
        "tokens",
        "topic",
        "topic_0",
        "topic_1",
        "topic_2",
        "topic_3",
        "topic_",
    ]
    assert frame["document"].tolist() == fit.corpus.ids
    assert frame["topic"].isna().tolist() == [False] * 30 + [True]
    assert frame["topic_"][0] == 2**60 + 1
    frame.loc[0, "topic_0"] = 5
    assert fit.doc_topic[0, 0] < 1


def test_prevalence_is_the_mean_over_documents_with_tokens():
    fit = themed()
    expected = pd.DataFrame(fit.doc_topic[:30]).groupby(np.array(fit.corpus.metadata["party"][:30])).mean()
    # This model does not say how much of a document's shares is in doubt, so nothing is corrected.
    with pytest.warns(UserWarning, match="means of the model's estimated shares"):
        found = fit.table("prevalence", by="party").pivot(index="party", columns="topic", values="share")
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_groups_have_names_and_sizes():
    frame = themed(Grouped(topics=4, names=["pets", None, "sky", None])).table()
    assert frame["name"].fillna("").tolist() == ["pets", "", "sky", ""]
    assert frame["documents"].tolist() == [3, 18, 9, 0]


def test_topics_from_another_tool_claim_no_interval():
    fit = topicframe.from_topics([[3, 1, 0], [0, 1, 1]], list("abc"))
    assert fit.table("words")["lower"].isna().all()
    assert fit.table("documents").empty
    assert fit.table("typical").empty


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("word", {}, "Did you mean 'words'"),
        ("words", {"relevence": 1}, "Did you mean 'relevance'"),
        ("words", {"relevance": 2}, "from 0 to 1"),
        ("words", {"n": 0}, "at least 1"),
        ("doc_topic", {"minimum": 5}, "from 0 to 1"),
        ("prevalence", {}, "needs by="),
        ("prevalence", {"by": "yaer"}, "Did you mean 'year'"),
        ("documents", {"show": 3}, "by its name"),
    ],
)
def test_mistakes_name_their_remedy(name, options, message):
    with pytest.raises(InputError, match=message):
        themed().table(name, **options)


def written(frame, path):
    write_table(frame, path)
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.reader(lines, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
@pytest.mark.parametrize("kind", ["str", "object", "category"])
def test_formulas_become_text_and_numbers_stay_numbers(tmp_path, name, kind):
    cells = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "＝1", "a;=1", "-5", "a-b", 'é, "字"\nb']
    frame = pd.DataFrame({"=head": pd.Series(cells, dtype=kind), "number": -0.5})
    header, *rows = written(frame, tmp_path / name)
    assert header == ["'=head", "number"]
    assert [row[0] for row in rows] == ["'" + cell for cell in cells[:7]] + ["a;'=1", *cells[8:]]
    assert {row[1] for row in rows} == {"-0.5"}
    assert (tmp_path / name).read_bytes().startswith(b"\xef\xbb\xbf")
    assert frame["=head"].tolist() == cells


@given(st.lists(st.text("=+-@ \t\r\n\";,'a1"), min_size=1))
def test_any_text_keeps_its_row_and_starts_no_formula(tmp_path, cells):
    _, *rows = written(pd.DataFrame({"text": cells, "n": 1}), tmp_path / "out.csv")
    assert [row[0].replace("'", "") for row in rows] == [cell.replace("'", "") for cell in cells]
    assert not any(row[0].lstrip().startswith(("=", "@", "+a", "-a")) for row in rows)


def test_long_ids_with_gaps_and_lists_survive(tmp_path):
    frame = pd.DataFrame({"id": pd.Series([2**60 + 1, None], dtype=object), "names": [["=a", "b"], []]})
    assert written(frame, tmp_path / "out.csv")[1:] == [[str(2**60 + 1), "'=a; b"], ["", ""]]


def test_a_name_that_promises_another_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="CSV"):
        write_table(themed().table(), tmp_path / "out.ods")
    assert not list(tmp_path.iterdir())
