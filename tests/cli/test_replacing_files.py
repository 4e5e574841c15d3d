"""A command replaces only a file of the kind that it writes, and a kill leaves nothing for good."""

import os
from pathlib import Path

import numpy as np
import pytest

import topicframe
from tests.commands import FIT, before_call, call, spawn, write_notes
from topicframe.base.files import check_output, replacing
from topicframe.results.record import documents_withheld

KILL = "os.kill(os.getpid(), signal.SIGKILL)"
SELECT = ["select", "notes.csv", "--topics", "2", "--iterations", "10", "--plot"]
CROSSCHECK = ["crosscheck", "notes.csv", "--topics", "2"]
WRITERS = [
    [*FIT, "--out", "mine.csv"],
    [*FIT, "--report", "mine.csv"],
    ["resume", "run.nc", "--iterations", "2", "--out", "mine.csv"],
    [*FIT, "--no-documents", "--out", "mine.csv"],
    ["share", "run.nc", "--out", "mine.csv"],
    ["report", "run.nc", "--out", "mine.csv"],
    ["table", "run.nc", "documents", "--out", "mine.csv"],
    ["table", "run.nc", "topics", "--out", "mine.tsv"],
    ["transform", "run.nc", "notes.csv", "--out", "mine.csv"],
    *([*SELECT, f"mine.{suffix}"] for suffix in ("png", "svg", "PDF")),
]
SLOW_WRITERS = [
    ["demo", "--report", "mine.html"],
    *([*CROSSCHECK, flag, "mine.png"] for flag in ("--plot", "--out", "--reference-out")),
]


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notes(tmp_path)
    assert call(*FIT, "--out", "run.nc").exit_code == 0


def hidden():
    return list(Path().glob(".*"))


@pytest.mark.parametrize("command", WRITERS + SLOW_WRITERS, ids=" ".join)
def test_a_users_file_is_kept(command):
    mine = Path(command[-1])
    for content in (b"text\nyears of work\n", b'\xef\xbb\xbf"text"\n"a"\n', b"<!doctype html>", b"\x89PNG"):
        mine.write_bytes(content)
        result = call(*command)
        assert (result.exit_code, mine.read_bytes()) == (1, content)
        assert "--overwrite" in result.stderr


@pytest.mark.parametrize("command", WRITERS, ids=" ".join)
def test_overwrite_replaces_anything_and_a_rerun_needs_no_flag(command):
    (mine := Path(command[-1])).write_text("old")
    assert call(*command, "--overwrite").exit_code == 0
    assert mine.read_bytes() != b"old"
    assert call(*command).exit_code == 0
    assert not hidden()


def spellings(path, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    Path("sub").mkdir()
    Path(soft := "soft" + path.suffix).symlink_to(path)
    os.link(path, hard := "hard" + path.suffix)
    Path("here").symlink_to(".")
    return [str(path), f"sub/../{path}", f"~/{path}", str(path.resolve()), soft, hard, f"here/{path}"]


@pytest.mark.parametrize(
    "command",
    [
        [*FIT, "--keywords", "keywords.csv", "--out"],
        [*FIT, "--keywords", "keywords.csv", "--report"],
        [*FIT, "--model", "dmm", "--embeddings", "vectors.npy", "--out"],
        [*FIT, "--extra-stop-words", "stop.txt", "--report"],
        ["update", "run.nc", "notes.csv", "--out"],
        ["update", "run.nc", "notes.csv", "--embeddings", "vectors.npy", "--out"],
        ["transform", "run.nc", "notes.csv", "--embeddings", "vectors.npy", "--out"],
        ["resume", "run.nc", "--iterations", "2", "--no-documents", "--out"],
        ["share", "run.nc", "--out"],
        ["report", "run.nc", "--out"],
        ["name", "run.nc", "names.csv", "--out"],
    ],
    ids=" ".join,
)
def test_overwrite_never_replaces_an_input_however_it_is_spelt(command, monkeypatch):
    Path("keywords.csv").write_text("topic,keywords\nPets,kitten\n")
    Path("names.csv").write_text("topic,name\n0,Pets\n")
    Path("stop.txt").write_text("puppy\n")
    np.save("vectors.npy", np.random.default_rng(0).normal(size=(40, 4)))
    files = [Path(word) for word in command if Path(word).exists() and word != "notes.csv"]
    before = files[-1].read_bytes()
    for spelling in spellings(files[-1], monkeypatch):
        result = call(*command, spelling, "--overwrite")
        assert (result.exit_code, files[-1].read_bytes()) == (1, before), spelling
        assert "already in use" in result.stderr


def test_overwrite_never_replaces_a_file_of_an_input_folder():
    Path("letters").mkdir()
    for number in range(6):
        Path(f"letters/{number}.txt").write_text("kitten puppy" if number % 2 else "bond stock")
    command = ["fit", "letters", "--topics", "2", "--iterations", "4", "--overwrite", "--report"]
    assert call(*command, "letters/topics.html").exit_code == 0
    assert call(*command, "letters/topics.html").exit_code == 0
    for path in ("letters/page.html", "elsewhere.txt"):
        Path(path).write_text("kitten stock")
    Path("letters/linked.txt").symlink_to("../elsewhere.txt")
    for path in ("letters/page.html", "elsewhere.txt"):
        assert "in an input folder" in call(*command, path).stderr
        assert Path(path).read_text() == "kitten stock"


def test_one_kind_of_output_does_not_replace_another():
    call("table", "run.nc", "documents", "--out", "table.csv")
    call("report", "run.nc")
    assert "is not this table" in call("table", "run.nc", "topics", "--out", "table.csv").stderr
    assert "is not a report" in call(*FIT, "--report", "run.nc").stderr
    assert "is not a saved fit" in call(*FIT, "--out", "run.html").stderr


@pytest.mark.parametrize(
    "command",
    [
        [*FIT, "--no-documents"],
        ["resume", "run.nc", "--iterations", "2", "--no-documents"],
        ["share", "run.nc"],
    ],
)
def test_a_fit_without_documents_never_costs_a_full_one(command):
    assert call(*command, "--out", "topics.nc").exit_code == 0
    assert documents_withheld(topicframe.load("topics.nc"))
    assert call("transform", "topics.nc", "notes.csv").exit_code == 0
    Path("full.nc").write_bytes(full := Path("run.nc").read_bytes())
    assert "without its documents" in call(*command, "--out", "full.nc").stderr
    assert call(*command).exit_code != 0
    assert Path("run.nc").read_bytes() == Path("full.nc").read_bytes() == full


def test_a_table_is_the_same_with_more_topics_but_not_with_a_users_column():
    command = ["transform", "run.nc", "notes.csv", "--out", "shares.csv"]
    call(*command)
    call(*FIT, "--topics", "3", "--out", "run.nc")
    assert call(*command).exit_code == 0
    Path("shares.csv").write_bytes(Path("shares.csv").read_bytes().replace(b"\n", b',"label"\n'))
    assert call(*command).exit_code == 1


@pytest.mark.parametrize("command", [[*FIT, "--out", "run.nc"], ["resume", "run.nc", "--iterations", "2"]])
def test_a_new_run_leaves_a_checkpoint_alone(command):
    (checkpoint := Path("run.checkpoint.nc")).write_bytes(kept := Path("run.nc").read_bytes())
    assert "holds a run that was stopped" in call(*command).stderr
    assert checkpoint.read_bytes() == kept
    assert call(*command, "--overwrite").exit_code == 0
    assert not checkpoint.exists()


@pytest.mark.parametrize("command", [[*FIT, "--out", "run.nc"], ["prepare", "notes.csv", "--out", "ready"]])
def test_a_rerun_clears_away_what_a_kill_left(command):
    assert spawn(*command, prelude=before_call("os", "fsync", KILL)).returncode == -9
    assert hidden()
    assert call(*command).exit_code == 0
    assert not hidden()


def test_a_folder_that_had_made_way_is_put_back():
    command = ["prepare", "notes.csv", "--out", "ready"]
    call(*command)
    assert spawn(*command, prelude=before_call("os", "rename", KILL, 2)).returncode == -9
    assert not Path("ready").exists()
    assert call(*command, "--text", "absent").exit_code == 1
    assert len(topicframe.read("ready")) == 40
    assert not hidden()


def test_only_dead_writers_are_cleared_away():
    (Path(".topicframe-partial-0-0") / "new").mkdir(parents=True)
    with replacing("a.txt") as scratch:
        scratch.write_text("whole")
        check_output("a.txt")
        assert len(hidden()) == 2
        for folder in hidden():
            os.utime(folder, (0, 0))
        check_output("b.txt")
    assert Path("a.txt").read_text() == "whole"
    assert not hidden()
