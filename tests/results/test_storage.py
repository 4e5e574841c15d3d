import io
import subprocess
import sys
from pathlib import Path

import h5netcdf
import h5py
import numpy as np
import pytest
import xarray
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import topicframe
from tests import toy_plugin
from tests.toy_plugin import assert_same_fit
from topicframe import Corpus, InputError
from topicframe.contracts.registry import registered
from topicframe.results import json_arrays

TEXTS = [
    "Cats purr and kittens purr.",
    "Stocks and bonds fell.",
    "Kittens chase cats.",
    "Bonds rose.",
    "",
] * 4


def fit(model="lda", **options):
    authors = [["Ann"], ["Bo", "Cy"], ["Ann", "Bo"], [], ["Cy"]] * 4
    columns = {"year": [2001, None, 2003.5, "n/a", True] * 4, "$array": range(20)}
    corpus = Corpus.from_texts(TEXTS, authors, ids=[f"doc {n}" for n in range(20)], metadata=columns)
    return topicframe.fit(corpus, model, **{"topics": 3, "iterations": 50, "progress": False} | options)


@pytest.fixture
def saved(tmp_path):
    fit().save(tmp_path / "run.nc")
    return tmp_path / "run.nc"


def python(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
def test_a_loaded_fit_is_whole_and_goes_on_as_if_never_stopped(model, tmp_path):
    first = fit(model, chains=2)
    first.save(tmp_path / "run.nc")
    loaded = topicframe.load(tmp_path / "run.nc")
    assert_same_fit(loaded, first)
    for name in ("vocabulary", "authors", "ids", "metadata", "rules", "excerpts"):
        assert getattr(loaded.corpus, name) == getattr(first.corpus, name)
    np.testing.assert_array_equal(loaded.transform(["CATS purr"]), first.transform(["CATS purr"]))
    assert_same_fit(loaded.resume(50, progress=False), fit(model, chains=2, iterations=100), resumed=True)


def test_a_new_process_resumes_and_scores_the_same(saved):
    new = ["cats purr kittens chase", "stocks fell bonds rose"]
    script = (
        "import sys, topicframe; fit = topicframe.load(sys.argv[1]).resume(50, progress=False);"
        f"fit.save(sys.argv[1]); print(fit.evaluate('perplexity', {new}).value)"
    )
    done, whole = python(script, saved), fit(iterations=100)
    assert float(done.stdout) == whole.evaluate("perplexity", new).value
    assert_same_fit(topicframe.load(saved), whole)


def test_xarray_reads_labelled_estimates(saved):
    with xarray.open_dataset(saved) as data:
        assert data.attrs["topicframe_format"] == 3
        assert data["word"].values.tolist() == fit().vocabulary
        np.testing.assert_array_equal(data["topic_word"], fit().topic_word)
        np.testing.assert_array_equal(data["doc_topic"].sel(document="doc 3"), fit().doc_topic[3])


def test_any_spelling_survives(tmp_path):
    words = ["", "a\0b", "\udc80", "naïve", "中文", "x\ny"]
    topicframe.from_topics(np.eye(6), words, alpha=np.arange(1, 7)).save(tmp_path / "run.nc")
    loaded = topicframe.load(tmp_path / "run.nc")
    assert loaded.vocabulary == words
    assert loaded.alpha.tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_a_clear_error(saved, share):
    whole = saved.read_bytes()
    saved.write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(InputError, match="cut short"):
        topicframe.load(saved)


def test_a_changed_byte_is_noticed(saved):
    with h5py.File(saved) as file:
        chunk = file["run/json"].id.get_chunk_info(0)
    whole = bytearray(saved.read_bytes())
    whole[chunk.byte_offset + chunk.size // 2] ^= 1
    saved.write_bytes(whole)
    with pytest.raises(InputError, match="damaged"):
        topicframe.load(saved)


def test_foreign_missing_and_newer_files_are_clear_errors(saved, tmp_path):
    xarray.Dataset({"x": ("n", [1])}).to_netcdf(tmp_path / "foreign.nc")
    with h5netcdf.File(saved, "a") as file:
        file.attrs["topicframe_format"] = 99
    for name, message in [("foreign.nc", "not a fit"), ("none.nc", "no file"), ("run.nc", "Upgrade")]:
        with pytest.raises(InputError, match=message):
            topicframe.load(tmp_path / name)


def test_a_missing_plugin_is_named(tmp_path):
    with registered(toy_plugin):
        fit("toy", beta=1).save(tmp_path / "run.nc")
    with pytest.raises(InputError, match=r"Install or register.*'toy'"):
        topicframe.load(tmp_path / "run.nc")


@pytest.mark.parametrize("room", [100, 9_000, 30_000])
def test_a_full_disk_leaves_the_earlier_file_whole(saved, room):
    before = saved.read_bytes()
    script = (
        "import resource, sys, topicframe; fit = topicframe.load(sys.argv[1]); fit.doc_topic;"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room})); fit.save(sys.argv[1])"
    )
    done = python(script, saved)
    assert done.returncode == 1
    assert "InputError: Cannot write" in done.stderr.splitlines()[-1]
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_kill_while_saving_leaves_the_earlier_file_whole(saved):
    before = saved.read_bytes()
    script = (
        "import os, sys, topicframe, topicframe.results.json_arrays as archive;"
        "archive.write = lambda *_: os.kill(os.getpid(), 9); topicframe.load(sys.argv[1]).save(sys.argv[1])"
    )
    assert python(script, saved).returncode == -9
    assert saved.read_bytes() == before


@pytest.mark.parametrize("name", ["lda-gibbs", "at-cavi"])
def test_a_file_saved_in_format_1_opens_whole_and_goes_on(name):
    path = Path(__file__).parent / "format-1" / f"{name}.nc"
    saved = topicframe.load(path)
    with xarray.open_dataset(path) as written:
        for table in ("topic_word", "doc_topic", "alpha", "beta"):
            np.testing.assert_allclose(getattr(saved, table), written[table], rtol=1e-12)
    assert saved.corpus.ids[:2] == ["doc 0", "doc 1"]
    assert not saved.interrupted
    assert saved.resume(iterations=2, progress=False).iterations == saved.iterations + 2


@given(
    st.lists(
        hnp.arrays(
            hnp.integer_dtypes(endianness="=") | hnp.floating_dtypes(endianness="="),
            hnp.array_shapes(min_side=0),
        )
    )
)
def test_arrays_come_back_in_their_own_types_whatever_they_are_stored_in(arrays):
    arrays = [*arrays, *(array.T for array in arrays), np.array([True, False])]
    with h5netcdf.File(io.BytesIO(), "w") as file:
        json_arrays.write(file, arrays)
        for found, given_array in zip(json_arrays.read(file), arrays, strict=True):
            np.testing.assert_array_equal(found, given_array, strict=True)
