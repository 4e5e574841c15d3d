import csv
import json
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from click.testing import CliRunner

import topicframe
from tests.toy_plugin import assert_same_fit
from topicframe.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:The run in .* was interrupted")
THEMES = [["kitten", "puppy", "rabbit", "hamster"], ["bond", "stock", "profit", "dividend"]]
FIT = ["fit", "notes.csv", "--topics", "2"]


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    with (tmp_path / "notes.csv").open("w", newline="") as file:
        rows = [[" ".join(rng.choice(THEMES[n % 2], 12)), 2000 + n % 3] for n in range(40)]
        csv.writer(file).writerows([["text", "year"], *rows])


def call(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_fit_finds_the_themes_and_topics_repeats_them(tmp_path):
    fitted = call(*FIT, "--iterations", "60", "--out", "run.nc", "--report", "run.html", "--by", "year")
    assert fitted.exit_code == 0
    assert call("topics", "run.nc").stdout == fitted.stdout
    topics = json.loads(call("topics", "run.nc", "--words", "4", "--json").stdout)
    assert sorted(sorted(topic["words"]) for topic in topics) == sorted(map(sorted, THEMES))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.csv", "run.html", "run.nc"]


def test_flags_give_the_same_fit_as_keywords():
    call(*FIT, "--iterations", "30", "--alpha", "0.2,0.7", "--seed", "4", "--blocks", "2", "--out", "run.nc")
    options = {"topics": 2, "iterations": 30, "alpha": [0.2, 0.7], "seed": 4, "blocks": 2, "progress": False}
    assert_same_fit(topicframe.load("run.nc"), topicframe.fit(topicframe.read("notes.csv"), **options))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "notes.csv", "--topics", "0"], "topics must be at least 1"),
        (["fit", "absent.csv", "--topics", "2"], "absent.csv"),
        ([*FIT, "--out", "notes.csv"], "already in use"),
        ([*FIT, "--out", "same", "--report", "same"], "already in use"),
        ([*FIT, "--out", "absent/run.nc"], "does not exist"),
        ([*FIT, "--report", "."], "folder"),
        ([*FIT, "--report", "run.html", "--by", "party"], "party"),
        ([*FIT, "--by", "year"], "--report"),
        ([*FIT, "--model", "at"], "--authors"),
        ([*FIT, "--model", "lad"], "Did you mean 'lda'"),
        ([*FIT, "--resume"], "--out"),
        (["topics", "notes.csv"], "not a fit"),
    ],
)
def test_mistakes_get_a_message_before_any_fit(arguments, message, tmp_path, monkeypatch):
    before = (tmp_path / "notes.csv").read_bytes()
    monkeypatch.setattr("topicframe.running.chain.Runner.advance", None)
    result = call(*arguments)
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_resume_makes_a_run_longer():
    call(*FIT, "--iterations", "50", "--out", "run.nc")
    call("resume", "run.nc", "--iterations", "50")
    call(*FIT, "--iterations", "100", "--out", "whole.nc")
    assert_same_fit(topicframe.load("run.nc"), topicframe.load("whole.nc"))


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_process_resumes_to_the_same_arrays(stop, status, tmp_path):
    command = [*FIT, "--iterations", "400", "--out", "run.nc"]
    call(*command)
    whole, earlier = topicframe.load("run.nc"), (tmp_path / "run.nc").read_bytes()
    with subprocess.Popen(
        [sys.executable, "-m", "topicframe", *command, "--checkpoint-every", "0"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (tmp_path / "run.checkpoint.nc").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
    assert process.returncode == status
    assert (tmp_path / "run.nc").read_bytes() == earlier
    assert topicframe.load("run.checkpoint.nc").interrupted
    assert "its seed differs" in call(*command, "--resume", "--seed", "1").stderr
    (tmp_path / "run.nc").unlink()
    assert call(*command, "--resume").exit_code == 0
    assert_same_fit(topicframe.load("run.nc"), whole)
    assert not (tmp_path / "run.checkpoint.nc").exists()


def test_the_demo_prints_recognisable_topics_and_leads_its_report_with_findings(tmp_path):
    result = call("demo", "--iterations", "100")
    lines = [set(line.split()) for line in result.stdout.splitlines()]
    for pair in [{"indians", "lands"}, {"health", "care"}, {"gold", "silver"}, {"navy", "ships"}]:
        assert any(pair & line for line in lines)
    page = (tmp_path / "state-of-the-union.html").read_text(encoding="utf-8")
    assert "State of the Union" in page
    assert "topicframe report state-of-the-union.nc" in page and "--cluster president" in page
    assert call("topics", "state-of-the-union.nc").stdout == result.stdout
    (found,) = re.findall('<p id="summary" dir="auto">(.*)</p>', page)
    assert found in " ".join(result.stderr.split())
    first, last = map(float, re.search(r"from (\S+)% in 1790 to (\S+)%", found).groups())
    assert abs(last - first) > 5
    effect = json.loads(re.search('type="application/json">(.*?)</script>', page, re.DOTALL)[1])["effects"][0]
    clear = [row[effect["values"].index("Republican")] < 0.05 for row in effect["p_adjusted"]]
    divided = re.findall(r"topic (\d+) [^.]* divides the parties", found)
    assert all(clear[int(topic)] for topic in divided) and (divided or "more than chance allows" in found)
    stable = {line.split()[0] for line in result.stdout.splitlines() if line.split()[2:3] == ["stable"]}
    assert [topic in stable for topic in re.findall(r"topic (\d+)", found)] == [True] * (1 + len(divided))
