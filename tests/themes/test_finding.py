import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import topicframe
from tests.messages import messages, vectors_of
from tests.tiny_model import write_model
from topicframe import Corpus, InputError
from topicframe.cli import main
from topicframe.results.neighbours import nearest


def test_search_ranks_documents_and_topics(fit, planted):
    found = fit.search("late delivery", n=10)
    assert list(found) == ["document", "topic", "name", "score", "excerpt"]
    assert planted[1][found["document"]].tolist() == [2] * 10
    assert found["score"].is_monotonic_decreasing
    assert fit.search("late delivery", among="topics")["topic"][0] == found["topic"][0]
    merged = fit.merged(3)
    assert merged.search("late delivery", among="topics")["topic"][0] == merged.search("parcel")["topic"][0]
    with pytest.raises(InputError, match="must be some text"):
        fit.search(" ")


def test_with_vectors_a_query_needs_no_known_word(by_vectors, by_words, planted):
    meaning = vectors_of(["parcel courier driver"])
    assert planted[1][by_vectors.search("zebra", embeddings=meaning[0])["document"]].tolist() == [2] * 10
    assert by_words.search("zebra").empty
    from_array = topicframe.fit(planted[0], topics=6, embeddings=by_vectors.corpus.vectors, progress=False)
    found = from_array.search("courier", n=80)
    assert (planted[1][found["document"]] == 2).all()
    assert not found["excerpt"].str.contains("courier").all()


def test_the_map_keeps_subjects_together(fit, planted):
    table = fit.table("map", most=400)
    places, subjects = table[["x", "y"]].to_numpy(), planted[1][table["document"]]
    gaps = np.linalg.norm(places[:, None] - places, axis=2) + 9 * np.eye(400)
    assert (subjects[gaps.argmin(axis=1)] == subjects).mean() > 0.95
    assert np.abs(places).max() == pytest.approx(1)
    assert table.equals(fit.table("map", most=400))
    assert fit.plot("documents", most=100, level=3).axes[0].texts


@pytest.mark.parametrize("documents", [1, 3, 20])
def test_a_map_of_few_equal_documents(documents):
    fit = topicframe.fit(Corpus.from_tokens([["a", "b"]] * documents), iterations=4, progress=False)
    assert np.isfinite(fit.table("map")[["x", "y"]]).all(axis=None)
    fit.plot("documents")


def test_nearest_agrees_with_sorting():
    points = np.random.default_rng(0).normal(size=(2500, 5))
    likeness = points @ points.T - 1e9 * np.eye(2500)
    assert np.array_equal(np.sort(nearest(4, points)), np.sort(np.argsort(-likeness)[:, :4]))


@pytest.mark.slow
def test_the_commands(tmp_path, monkeypatch):
    def command(line):
        result = CliRunner().invoke(main, line.split())
        assert result.exit_code == 0, result.output
        return result

    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": messages(600)[0]}).to_csv("messages.csv", index=False)
    pd.DataFrame({"text": messages(60, [0, 6], seed=1)[0]}).to_csv("new.csv", index=False)
    assert "Chose 6 topics" in command("fit messages.csv --out run.nc --report topics.html").stderr
    assert "top up limit" in command("name run.nc --auto").stdout
    assert len(json.loads(command("table run.nc tree --json").stdout)) == 5
    assert len(json.loads(command("merge run.nc --topics 3 --out broad.nc --json").stdout)) == 3
    rows = json.loads(command("assign run.nc new.csv --json").stdout)
    assert {row["name"] for row in rows if not row["outlier"]} == {"top up limit"}
    command("assign broad.nc new.csv --out assigned.csv")
    assert (
        json.loads(command("search run.nc courier --among topics --json").stdout)[0]["name"]
        == "late delivery"
    )
    command("plot run.nc documents --out map.png")
    assert "New themes" in command("update run.nc new.csv --out more.nc").stderr
    command("resume broad.nc --iterations 10")
    assert topicframe.load("broad.nc").model.topics == 3
    command(f"embed new.csv --model {write_model(tmp_path / 'tiny')} --out vectors.npy")
    assert np.load("vectors.npy").shape == (60, 6)
    np.save("vectors.npy", vectors_of(messages(600)[0]))
    assert "Chose 6 groups" in command("fit messages.csv --embeddings vectors.npy --topics auto").stderr
