import json

import pytest
from click.testing import CliRunner

import topicframe
from topicframe.cli import main
from topicframe_models import LDA


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    corpus, _ = LDA(topics=3, alpha=0.2, beta=0.05).simulate(120, 50, 80, seed=0)
    for name, part in zip(("train", "test"), corpus.split(0.25), strict=True):
        lines = [
            json.dumps({"text": " ".join([*words, f"only{d}"])})
            for d, words in zip(part.ids, part.tokens(), strict=True)
        ]
        (folder / f"{name}.jsonl").write_text("\n".join(lines))
    for topics in (1, 3):
        fit(folder, f"{topics}.nc", "--topics", topics)
    return folder


def fit(folder, out, *flags):
    run("fit", folder / "train.jsonl", "--numbers", "--iterations", 60, "--out", folder / out, *flags)


def test_evaluate_gives_pythons_answer_and_compares(folder):
    arguments = "evaluate", folder / "3.nc", folder / "test.jsonl", "--level", "document"
    (found,) = json.loads(run(*arguments, "--compare", folder / "1.nc", "--json").stdout)
    saved = topicframe.load(folder / "3.nc")
    score = saved.evaluate("perplexity", topicframe.read(folder / "test.jsonl", saved), level="document")
    assert (found["value"], found["left_out"]) == (score.value, score.left_out)
    assert found["per_document"] == score.per_document.tolist()
    assert found["better"] == str(folder / "3.nc")
    assert f"{score.tokens:,} tokens scored" in run(*arguments).stdout


def test_evaluate_without_input_scores_the_topics(folder):
    lines = run("evaluate", folder / "3.nc", "--measure", "umass", "--per-topic").stdout.splitlines()
    assert [line.split()[0] for line in lines if line][1:] == [
        "coherence",
        "diversity",
        "exclusivity",
        "topic",
        "0",
        "1",
        "2",
    ]
    assert "umass" in lines[1]


@pytest.mark.parametrize("policy", ["prior", "stand-in"])
def test_each_policy_can_be_reached_from_the_command_line(folder, policy):
    flags = ["--stand-in"] if policy == "stand-in" else ["--words-of", folder / "test.jsonl"]
    scoring = folder / "test.jsonl", "--unknown", policy, "--json"
    assert flags[0] in run("evaluate", folder / "3.nc", *scoring, status=1).stderr
    fit(folder, "policy.nc", "--topics", 3, *flags)
    (found,) = json.loads(run("evaluate", folder / "policy.nc", *scoring).stdout)
    assert (found["left_out"], found["tokens"] + found["observed"]) == (0, 30 * 51)


def test_select(folder):
    plot = folder / "topics.png"
    arguments = "select", folder / "train.jsonl", "--numbers", "--iterations", 60, "--topics", "1-3,5-7:2"
    found = json.loads(run(*arguments, "--json", "--plot", plot).stdout)
    assert [row["topics"] for row in found["candidates"]] == [1, 2, 3, 5, 7]
    assert found["recommended"] == {"model": "lda", "topics": 3}
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate 3.nc --score perplexity", "needs test documents"),
        ("evaluate 3.nc --score diversity --window 5", "Add --score coherence"),
        ("evaluate 3.nc --score coherance", "Did you mean 'coherence'"),
        ("evaluate 3.nc --text body", "no INPUT"),
        ("select train.jsonl --topics 9-2", "--topics takes"),
        ("select train.jsonl --topics ten", "--topics takes"),
        ("select train.jsonl --plot out.txt", "must end in"),
        ("select train.jsonl --plot train.jsonl", "already in use"),
    ],
)
def test_bad_commands(folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    assert message in run(*arguments.split(), status=1).stderr
