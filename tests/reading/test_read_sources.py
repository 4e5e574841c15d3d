import gzip
import shutil
import subprocess
import sys

import click
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import io, sparse

import topicframe
from topicframe import InputError, read
from topicframe.base import text_files
from topicframe.cli.inputs import input_flags, read_input
from topicframe.cli.outputs import Outputs

WORDS = ["tea", "the", "cake"]
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def test_a_line_per_document(folder):
    (folder / "lines.txt").write_bytes("tea, cake\r\n\r\nmilk\u2028jam\x0cbun\r\n\r\n".encode())
    (folder / "names.txt").write_text("Ann;Bo\n\nBo\n")
    corpus = read("lines.txt", authors="names.txt")
    assert corpus.tokens() == [["tea", "cake"], [], ["milk", "jam", "bun"]]
    assert corpus.authors == [["Ann", "Bo"], [], ["Bo"]]
    (folder / "names.txt").write_text("Ann\n")
    with pytest.raises(InputError, match=r"names\.txt has 1 lines"):
        read("lines.txt", authors="names.txt")


@pytest.mark.parametrize("archive", [None, "zip", "gztar"])
def test_a_folder_or_archive(folder, archive):
    (folder / "papers/old").mkdir(parents=True)
    for name, content in {
        "b.txt": "café\ntea".encode("utf-16"), "a.txt": b"", "old/c.txt.gz": gzip.compress(b"milk"),
        ".hidden.txt": b"secret", "scan.pdf": b"%PDF",
    }.items():  # fmt: skip
        (folder / "papers" / name).write_bytes(content)
    with pytest.warns(UserWarning, match=r"scan\.pdf"):
        corpus = read(shutil.make_archive("all", archive, "papers") if archive else "papers")
    assert corpus.ids == ["a.txt", "b.txt", "old/c.txt.gz"]
    assert corpus.tokens() == [[], ["café", "tea"], ["milk"]]
    assert corpus.metadata == {"folder": [None, None, "old"]}


@pytest.mark.filterwarnings("error")
def test_a_file_that_starts_as_ascii_is_utf_8(folder, monkeypatch):
    monkeypatch.setattr(text_files, "_SAMPLE_BYTES", 16)
    (folder / "mail.txt").write_bytes("tea and cake with milk café".encode())
    assert read("mail.txt", language="en").tokens() == [["tea", "cake", "milk", "café"]]


def test_a_source_that_is_not_there():
    with pytest.raises(InputError, match=r"nothing\.csv: No such file"):
        read("nothing.csv")
    with pytest.raises(InputError, match="no text files"):
        read(".")


@given(arrays(np.int64, st.tuples(st.sampled_from([1, 2, 5]), st.just(3)), elements=st.integers(0, 3)))
def test_every_format_of_counts(tmp_path_factory, counts):
    assume(counts.any())
    folder, matrix = tmp_path_factory.mktemp("counts"), sparse.coo_array(counts)
    (folder / "vocab.txt").write_text("\n".join(WORDS) + "\n\n")
    cells = [f"{d + 1} {w + 1} {n}" for d, w, n in zip(*matrix.coords, matrix.data, strict=True)]
    (folder / "docword.x.txt").write_text("\n".join([str(len(counts)), "3", str(len(cells)), *cells[::-1]]))
    rows = ([f"{w}:{n}" for w, n in enumerate(row) if n] for row in counts)
    (folder / "x.ldac").write_text("".join(f"{len(row)} {' '.join(row)}\n" for row in rows))
    for name, saved in (("x", matrix), ("dense", counts), ("transposed", matrix.T.astype(float))):
        io.mmwrite(folder / f"{name}.mtx", saved, comment="counts")
    for name in ("docword.x.txt", "x.ldac", "x.mtx", "dense.mtx", "transposed.mtx"):
        corpus = read(folder / name)
        assert corpus.vocabulary == WORDS
        assert corpus.to_matrix().toarray().tolist() == counts.tolist()


def test_a_symmetric_pattern(folder):
    (folder / "x.mtx").write_text("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n1 1\n3 1\n")
    assert read("x.mtx", vocabulary=WORDS).tokens() == [["tea", "cake"], [], ["tea"]]


def test_counts_are_filtered_only_on_request():
    counts = sparse.csr_array([[1, 1, 1], [1, 1, 0]])
    assert read(counts, vocabulary={"cake": 2, "tea": 0, "the": 1}, authors=["Ann", "Bo"]).vocabulary == WORDS
    assert read(counts, vocabulary=WORDS, language="en", min_documents=2).tokens() == [["tea"], ["tea"]]
    with pytest.raises(InputError, match="phrases"):
        read(counts, vocabulary=WORDS, phrases=True)
    with pytest.raises(InputError, match="vocabulary="):
        read(counts)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.ldac", "1 0:1\n2 0:1\n", "line 2"),
        ("x.ldac", "1 0:1\n1 3:1\n", "line 2"),
        ("x.ldac", "1 0:-1\n", "line 1"),
        ("x.ldac", "1 0:9999999999\n", "limit"),
        ("x.uci", "99999999999\n3\n1\n1 1 1\n", "line 3.*documents.*limit"),
        ("x.uci", "1\n99999999999\n1\n1 1 1\n", "line 3.*words.*limit"),
        ("x.uci", "1\n3\n99999999999\n1 1 1\n", "line 3.*entries.*limit"),
        ("x.uci", "1\n3\n2\n1 1 2000000000\n1 2 2000000000\n", "limit"),
        ("x.uci", "1\n4\n1\n1 1 1\n", "line 3.*vocabulary"),
        ("x.uci", "1\n3\n2\n1 1 1\n", "line 4.*ends"),
        ("x.uci", "1\n3\n1\n1 1 1\n1 2 1\n", "line 5.*more"),
        ("x.uci", "1\n3\n2\n1 1 1\n1 0 1\n", "line 5"),
        ("x.uci", "1\n3\n2\n1 1 1\n1 x\n", "line 5"),
        ("x.uci", "tea\n", "line 1"),
        ("x.mtx", BANNER + "1 3 1\n1 1 0.5\n", "line 3.*whole"),
        ("x.mtx", BANNER + "1 3 1\n1 1 nan\n", "line 3.*whole"),
        ("x.mtx", "1 3 1\n1 1 1\n", "line 1"),
    ],
)
def test_malformed_counts_are_refused(folder, name, content, message):
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, vocabulary=WORDS)


@pytest.mark.parametrize("content", ["tea\n\ncake\n", "tea\ntea\ncake\n"])
def test_a_vocabulary_that_would_shift_words_is_refused(folder, content):
    (folder / "words.txt").write_text(content)
    with pytest.raises(InputError, match=r"words\.txt, line 2"):
        read([[1, 1, 1]], vocabulary="words.txt")


def fitted(**options):
    corpus = read(["tea cake the", "tea cake", "milk jam", "milk jam bun"], min_documents=2, **options)
    return topicframe.fit(corpus, "lda", topics=2, method="cavi", iterations=2, progress=False)


def test_new_documents_follow_the_fit(folder):
    fit = fitted(extra_stop_words=["scone"])
    (folder / "new.txt").write_text("Tea scone toast\nthe\n")
    new = read("new.txt", fit=fit)
    assert new.tokens() == [["tea", "toast"], []]
    assert list(new.excerpts) == ["Tea scone toast", "the"]
    assert read(["the"], fit=fit).tokens() == [[]]
    with pytest.raises(InputError, match="min_documents"):
        read("new.txt", fit=fit, min_documents=2)


def test_a_loaded_fit_asks_for_its_own_tokeniser():
    fitted(tokeniser=lambda text: text.upper().split()).save("run.nc")
    fit = topicframe.load("run.nc")
    with pytest.raises(InputError, match="tokeniser="):
        fit.transform(["tea"])
    new = read(["tea"], fit=fit, tokeniser=lambda text: text.upper().split())
    assert new.tokens() == [["TEA"]]
    assert fit.transform(new, method="cavi").shape == (1, 2)


def test_flags_reach_the_reader(folder):
    @click.command()
    @input_flags
    @click.option("--other")
    def command(source, **options):
        paths = sorted(path.name for path in Outputs(overwrite=False).in_use)
        click.echo((paths, read_input(source, options).tokens(), options))

    for name, content in {
        "x.ldac": "2 0:1 2:1\n",
        "vocab.txt": "tea\nthe\ncake\n",
        "stop.txt": "cake",
    }.items():
        (folder / name).write_text(content)
    result = CliRunner().invoke(command, ["x.ldac", "--stop-words", "stop.txt", "--other", "1"])
    assert result.stdout == "(['stop.txt', 'vocab.txt', 'x.ldac'], [['tea']], {'other': '1'})\n"
    assert "Kept 1 documents" in result.stderr


def test_a_small_file_loads_nothing_heavy(folder):
    (folder / "t.csv").write_text("text\ntea\n")
    code = "import sys, topicframe; topicframe.read('t.csv'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {
        "numba",
        "pandas",
        "scipy",
        "pyarrow",
        "icu4py",
        "simplemma",
        "selectolax",
        "rispy",
        "dateutil",
    } & set(loaded.split())
