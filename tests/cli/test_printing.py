"""Printing never ends a command, and never steers a terminal."""

import os
import warnings
from pathlib import Path

import pytest

import topicframe
from tests.commands import FIT, call, spawn, write_notes

CODES = "\x1b]0;title\x07\x9b2J\r\u202e"
BOTH = [*FIT, "--out", "run.nc", "--report", "run.html"]


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notes(tmp_path)


def is_clean(text):
    return not set(text) & set("\x1b\x07\x9b\u202e")


def wrote_both():
    return Path("run.nc").exists() and Path("run.html").exists()


def test_closed_pipes_cost_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    done = spawn(*BOTH, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 0 and wrote_both()


def test_letters_that_the_output_lacks_are_spelt_out():
    done = spawn(*BOTH, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and wrote_both()
    assert "\\u03ba\\u03cc" in done.stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_lost_to_a_full_disk_is_an_error():
    with Path("/dev/full").open("w") as full:
        done = spawn(*BOTH, stdout=full)
    assert done.returncode == 1 and wrote_both()
    assert done.stderr.splitlines()[-1] == "Error: Cannot write the output: No space left on device."


def test_commands_print_no_escape_code():
    Path("odd.csv").write_text(f'"a{CODES}","b{CODES}"\n' + "cats chase mice daily,x\n" * 9, "utf-8")
    for command in (
        [*FIT, "--out", f"{CODES}.nc", "--report", f"{CODES}.html"],
        ["report", f"{CODES}.nc"],
        ["topics", f"absent{CODES}"],
        ["topics", "run.nc", CODES],
        ["fit", "odd.csv", "--topics", "2", "--text", "absent"],
        ["fit", "odd.csv", "--topics", "2", "--iterations", "4"],
    ):
        output = call(*command).output
        assert "title" in output and is_clean(output)


def test_python_prints_no_escape_code():
    (folder := Path(f"texts{CODES}")).mkdir()
    for name in ("a.txt", "b.txt", f"{CODES}.docx", f"{CODES}.bin"):
        (folder / name).write_text("the cats chase the mice")
    Path("odd.csv").write_text(f'"a{CODES}","b{CODES}"\n' + "cats chase mice daily,x\n" * 9, "utf-8")
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        said = [*topicframe.read(folder).notes, *topicframe.read("odd.csv").notes]
        corpus = topicframe.Corpus.from_tokens([[f"a{CODES}", f"b{CODES}"]] * 9, authors=[[CODES]] * 9)
        fit = topicframe.fit(corpus, "at", topics=3, chains=2, iterations=80, progress=False)
        fit.transform([[f"a{CODES}"], ["unheard"]], authors=[[f"new{CODES}"]] * 2)
        said += map(repr, (corpus, fit, fit.diagnose(), fit.evaluate("coherence")))
    with pytest.raises(topicframe.InputError) as refused:
        topicframe.read("odd.csv", text="absent")
    assert warned
    assert not [
        text for text in map(str, [*said, refused.value, *(w.message for w in warned)]) if not is_clean(text)
    ]
