"""With budgets near 0, tiny corpora take the paths of huge ones."""

import errno
import json
from pathlib import Path

import numpy as np
import pytest
import xarray
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import topicframe
from topicframe import Corpus, InputError
from topicframe.cli import main
from topicframe.compute import disk, ragged
from topicframe.compute.workers import Workers
from topicframe.corpus.folder import MANIFEST
from topicframe.corpus.text import phrases
from topicframe.corpus.text.tokeniser import Tokeniser

THEMES = ["cats,dogs,mice,stray birds,fish,café", "banks,interest rates,loans,debt,the,bonds"]


@pytest.fixture
def cramped(monkeypatch):
    for name, value in {"HELD_BYTES": 0, "SMALL_BYTES": 0, "PIECE": 500}.items():
        monkeypatch.setattr(disk, name, value)
    monkeypatch.setattr(ragged, "_RUN", 200)
    monkeypatch.setattr(phrases, "BUCKET", 300)


@pytest.fixture
def source(tmp_path):
    rng = np.random.default_rng(0)
    with (tmp_path / "papers.jsonl").open("w") as file:
        for number in range(90):
            words = rng.choice(THEMES[number % 2].split(","), rng.integers(80) * (number != 5))
            row = {"id": f"d{number}", "text": " ".join(words), "year": 1990 + number % 7}
            print(json.dumps(row | {"by": [f"a{number % 5}", f"b{number % 3}"][: number % 3]}), file=file)
    return tmp_path / "papers.jsonl"


LAYOUT = {"text": "text", "id": "id", "authors": "by", "language": "en"}


def assert_same_corpus(one, other):
    for name in ("words", "offsets", "author_ids", "author_offsets"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), strict=True)
    for name in ("vocabulary", "author_names", "ids", "metadata", "rules", "notes"):
        assert getattr(one, name) == getattr(other, name)
    for name in ("texts", "excerpts"):
        assert list(getattr(one, name) or ()) == list(getattr(other, name) or ())


def assert_same_fit(one, other):
    for name in ("topic_word", "doc_topic", "author_topic", "alpha", "beta"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
    np.testing.assert_equal(one.trace, other.trace)


@pytest.mark.parametrize("options", [{}, {"phrases": True}, {"split_words": 20, "max_words": 6}])
def test_a_stored_corpus_is_the_one_in_memory(source, tmp_path, options, request, monkeypatch):
    expected = topicframe.read(source, **LAYOUT, **options)
    assert bool(expected.rules.phrases) == ("phrases" in options)
    request.getfixturevalue("cramped")
    stored = topicframe.read(source, store=tmp_path / "corpus", **LAYOUT, **options)
    monkeypatch.delattr(Tokeniser, "encode")
    for corpus in (stored, topicframe.read(tmp_path / "corpus")):
        assert_same_corpus(corpus, expected)
        assert corpus.folder == tmp_path / "corpus"
        assert type(corpus.words) is np.ndarray and corpus.words.flags.writeable  # or Numba compiles again
    assert expected.folder is None
    assert {path.name for path in tmp_path.iterdir()} == {"papers.jsonl", "corpus"}


def test_counts_in_any_order_and_generators_are_stored(tmp_path, cramped):
    rng = np.random.default_rng(0)
    cells = rng.integers([1, 1, 1], [40, 21, 5], (900, 3))
    np.savetxt(tmp_path / "docword.x.txt", cells, "%d", header="41\n20\n900", comments="")
    words = [f"w{number}" for number in range(20)]
    stored = topicframe.read(tmp_path / "docword.x.txt", vocabulary=words, store=tmp_path / "counts")
    counts = sparse.coo_array((cells[:, 2], (cells[:, 0] - 1, cells[:, 1] - 1)), (41, 20)).toarray()
    assert stored.tokens() == [np.repeat(words, row).tolist() for row in counts]
    np.testing.assert_array_equal(stored.to_matrix().toarray(), counts)

    texts = ["Cats chase mice", None, "Banks raise rates"]
    options = {"language": "en", "tokeniser": str.split}
    stored = topicframe.read(iter(texts), store=tmp_path / "texts", **options)
    assert_same_corpus(stored, topicframe.read(texts, **options))
    assert stored.rules.function is str.split


def test_parts_of_a_stored_corpus_stay_on_disk(source, tmp_path, cramped):
    memory = topicframe.read(source, **LAYOUT)
    stored = topicframe.read(source, store=tmp_path / "corpus", **LAYOUT)
    for change in (
        lambda corpus: corpus.take([80, 3, 3, 5]),
        lambda corpus: corpus.reindex(["mice", "new", "banks"]),
        lambda corpus: corpus.split(0.2)[0],
        lambda corpus: corpus.split(0.2, by="tokens")[1],
    ):
        assert_same_corpus(change(stored), change(memory))
        assert change(stored).folder == stored.folder


@pytest.mark.parametrize(
    ("model", "method"),
    [(model, method) for model in ("lda", "at", "dmm") for method in ("gibbs", "cavi")]
    + [("lda", "svi"), ("lda", "cvb0")],
)
def test_a_fit_on_disk_is_the_fit_in_memory(source, tmp_path, cramped, model, method):
    options = {"topics": 3, "method": method, "progress": False, "tolerance": 0, "draws": 3}
    options |= {"blocks": 24} if method == "gibbs" and model != "dmm" else {}
    memory = topicframe.read(source, **LAYOUT)
    stored = topicframe.read(source, store=tmp_path / "corpus", **LAYOUT)
    fit = topicframe.fit(stored, model, iterations=24, **options)
    assert_same_fit(fit, topicframe.fit(memory, model, iterations=24, **options))
    table = fit.states[-1].tables["topic_word"].counts
    large = [table.data if sparse.issparse(table) else table, fit.doc_topic]
    saved = [array for point in fit.chains[0].checkpoints for array in point.arrays.values()]
    assert saved or method == "cvb0"
    assert all(map(disk.folder_of, [*large, *saved][:3]))

    fit.save(tmp_path / "run.nc")
    (tmp_path / "corpus").rename(tmp_path / "gone")
    loaded = topicframe.load(tmp_path / "run.nc")
    assert loaded.corpus.folder == tmp_path
    assert list(loaded.corpus.excerpts) == memory.excerpts
    assert_same_fit(loaded.resume(6, progress=False), topicframe.fit(memory, model, iterations=30, **options))
    with xarray.open_dataset(tmp_path / "run.nc") as saved:
        np.testing.assert_array_equal(saved["doc_topic"], fit.doc_topic)


def test_commands_take_a_prepared_folder(source, tmp_path, cramped, monkeypatch):
    def run(line, succeeds=True):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert (result.exit_code == 0) == succeeds, result.output
        return result.output

    monkeypatch.chdir(tmp_path)
    run("prepare papers.jsonl --text text --language en --out corpus")
    fitting = "--topics 2 --iterations 20 --quiet --json"
    expected = run(f"fit papers.jsonl --text text --language en {fitting}")
    monkeypatch.delattr(Tokeniser, "encode")
    assert run(f"fit corpus {fitting} --out run.nc --report topics.html") == expected
    assert run(f"fit corpus {fitting} --out run.nc --resume") == expected
    run("transform run.nc corpus --out shares.csv")
    assert len(Path("shares.csv").read_text().splitlines()) == 91
    for flags in ("--min-length 2", "--no-phrases", "--text text"):
        assert "already prepared" in run(f"fit corpus {fitting} {flags}", succeeds=False)


def test_another_fit_tokenises_a_folder_by_its_own_rules(source, tmp_path):
    topicframe.read(source, store=tmp_path / "corpus", max_words=3, **LAYOUT)
    fit = topicframe.fit(topicframe.read(source, **LAYOUT), topics=2, iterations=4, progress=False)
    assert topicframe.read(tmp_path / "corpus", fit).tokens() == fit.corpus.tokens()


def test_damage_to_any_file_is_found(source, tmp_path):
    topicframe.read(source, store=tmp_path / "corpus", **LAYOUT)
    for path in sorted((tmp_path / "corpus").iterdir()):
        whole = path.read_bytes()
        for damaged in (whole[:-4], bytes([whole[0] ^ 1]) + whole[1:], None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"damaged.*Prepare it again"):
                topicframe.read(tmp_path / "corpus")
        path.write_bytes(whole)
    (tmp_path / "corpus" / MANIFEST).write_text('{"format": 99, "version": "9.0"}')
    with pytest.raises(InputError, match="Upgrade"):
        topicframe.read(tmp_path / "corpus")


def test_only_a_prepared_corpus_is_replaced(source, tmp_path):
    store = tmp_path / "corpus"
    first = topicframe.read(source, store=store, **LAYOUT)
    tokens = first.tokens()
    topicframe.read(source, store=store, max_words=2, **LAYOUT)
    assert len(topicframe.read(store).vocabulary) == 2
    assert first.tokens() == tokens

    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "labels.json").write_text("mine")
    (store / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for target in (store, tmp_path / "mine", source, tmp_path, tmp_path / "no" / "such", "", 3):
        with pytest.raises(InputError):
            topicframe.read(source, store=target, **LAYOUT)
    with pytest.raises(InputError, match="inside"):
        topicframe.read(tmp_path / "mine", store=tmp_path / "mine" / "corpus")
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_a_full_disk_is_an_error_that_loses_nothing(source, tmp_path, cramped, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    stored = topicframe.read(source, store=tmp_path / "corpus", **LAYOUT)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        with pytest.raises(InputError, match="No space"):
            topicframe.read(source, store=tmp_path / "corpus", max_words=2, **LAYOUT)
    assert_same_corpus(topicframe.read(tmp_path / "corpus"), stored)
    assert len(list(tmp_path.iterdir())) == 2
    monkeypatch.setattr(disk, "_write", full)
    with pytest.raises(InputError, match=r"No space.*TOPICFRAME_SCRATCH"):
        topicframe.fit(stored, topics=2, iterations=4, progress=False)


def test_scratch_files_go_where_the_environment_says(tmp_path, cramped, monkeypatch):
    with pytest.raises(InputError, match="TOPICFRAME_SCRATCH"):
        disk.zeros(9, int, tmp_path / "unwritable")
    monkeypatch.setenv("TOPICFRAME_SCRATCH", str(tmp_path))
    assert disk.folder_of(disk.zeros(9, int, tmp_path / "unwritable"))
    assert not list(tmp_path.iterdir())


def test_placed_objects_overflow_and_keep_their_meaning(tmp_path, cramped):
    def build():
        whole = np.arange(10.0)
        return {
            "whole": whole,
            "view": whole[::2],
            "table": np.arange(6).reshape(2, 3).T,
            "odd": np.ones(3, "u1"),
        }

    with Workers(1) as workers:
        workers.overflow = disk.Overflow(tmp_path, allowance=60)
        first, second = (workers.place(build).held for _ in range(2))
        unpicklable = build() | {"function": lambda: None}
        assert workers.place(lambda: unpicklable).held is unpicklable
    assert not any(map(disk.folder_of, first.values()))
    np.testing.assert_equal(second, first)
    for name in ("table", "odd"):
        assert disk.folder_of(second[name]) and second[name].ctypes.data % 64 == 0
        assert second[name].strides == first[name].strides
    second["whole"][0] = 7
    assert second["view"][0] == 7


@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=9), min_size=1, max_size=9), st.integers(1, 9))
def test_work_in_runs_matches_plain_lists(documents, run):
    corpus = Corpus.from_tokens(documents)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ragged, "_RUN", run)
        assert corpus.take(slice(None, None, -1)).tokens() == documents[::-1]
        assert corpus.reindex(["d", "a"]).tokens() == [[w for w in row if w in "ad"] for row in documents]
        counts = [[row.count(word) for word in corpus.vocabulary] for row in documents]
        assert corpus.to_matrix().toarray().tolist() == counts
